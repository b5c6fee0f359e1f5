"""Read a store: its experiments, runs and artifacts."""

import itertools
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from sentilab.config.study import Study
from sentilab.errors import SentilabError
from sentilab.tracking import records
from sentilab.tracking.connection import connect, local_path, store_errors
from sentilab.tracking.location import Location
from sentilab.tracking.ranking import leaderboards
from sentilab.tracking.records import RunRecord

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment

LAST_USED, LAST_RUN = "sentilab.last_used", "sentilab.last_run"
"""Tags of an experiment. A sweep that skips every run still sets them."""
STUDY_FILE = "study.json"
_PAGE = 1000
Content = TypeVar("Content")


def texts_file(data_hash: str) -> str:
    return f"texts/{data_hash}.parquet"


class Store:
    def __init__(self, location: Location, say: Callable[[str], None] = lambda message: None) -> None:
        self.location, self._say = location, say

    @cached_property
    def client(self) -> "MlflowClient":
        if self.location.is_new:
            raise SentilabError(
                f"There is no store at {self.location!r}. Run sentilab here first, or name a store with --uri."
            )
        return connect(self.location)

    def experiment(self, name: str | None = None) -> "Experiment":
        """The named experiment, or the one that sentilab used last."""
        with store_errors(self.location):
            found = self.find_experiment(name)[1] if name else None
            if found is not None:
                return found
            used = [each for each in self.client.search_experiments(max_results=5000) if LAST_USED in each.tags]
        if name or not used:
            known = f"It has: {', '.join(each.name for each in used)}." if used else "Run sentilab first."
            raise SentilabError(
                f"The store at {self.location!r} has no experiment{f' {name!r}' if name else ''}. {known}"
            )
        return max(used, key=lambda each: int(each.tags[LAST_USED]))

    def find_experiment(self, name: str) -> tuple[str, "Experiment | None"]:
        """A deleted experiment keeps its name, and can be restored, so work goes on under NAME-2."""
        for candidate in itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2))):
            found = self.client.get_experiment_by_name(candidate)
            if found is None or found.lifecycle_stage == "active":
                break
        return candidate, found

    def runs(self, experiment: "Experiment") -> list[RunRecord]:
        """All of sentilab's runs in it, whatever their status, the newest first."""
        return [run for run in self.search([experiment.experiment_id]) if records.FINGERPRINT in run.tags]

    def search(self, experiment_ids: list[str], condition: str = "") -> Iterator[RunRecord]:
        token = None
        while True:
            with store_errors(self.location):
                page = self.client.search_runs(experiment_ids, condition, max_results=_PAGE, page_token=token)
            yield from map(as_record, page)
            if not (token := page.token):
                return

    def resolve(self, reference: str, experiment: str | None = None) -> RunRecord:
        """A finished run by its id, the start of its id, its name, `last` or `best`."""
        if reference in ("last", "best"):
            return self._last_or_best(reference, self.experiment(experiment))
        with store_errors(self.location):
            scope = [self.experiment(experiment)] if experiment else self.client.search_experiments(max_results=5000)
        ids, quote = [each.experiment_id for each in scope], '"' if "'" in reference else "'"
        found = [] if quote in reference else list(self.search(ids, f"attributes.run_name = {quote}{reference}{quote}"))
        if not found and re.fullmatch("[0-9a-f]+", reference):
            found = list(self.search(ids, f"attributes.run_id LIKE '{reference}%'"))
        return _only_match(reference, [run for run in found if records.FINGERPRINT in run.tags], self.location)

    def file(self, run: RunRecord, name: str) -> Path:
        """A run's artifact on this machine. A downloaded one lasts as long as this store object."""
        if int(run.tags.get(records.FORMAT, 1)) > records.RUN_FORMAT:
            raise SentilabError(f"The run {run.name} was written by a newer sentilab. Upgrade sentilab.")
        path = self._fetch(run.artifact_uri, name)
        if path is None:
            raise SentilabError(f"The run {run.name} ({run.id[:8]}) has no {name} in {run.artifact_uri}.")
        return path

    def read(self, run: RunRecord, name: str, parse: Callable[[Path], Content]) -> Content:
        """What `parse` makes of a run's artifact. If it fails, the message names the damaged file."""
        path = self.file(run, name)
        try:
            return parse(path)
        except SentilabError:
            raise
        except Exception as error:
            raise SentilabError(
                f"{name} of the run {run.name} ({run.id[:8]}) is damaged: {str(error)[:200]}. "
                "Run its command again with tracking.rerun=true."
            ) from None

    def texts(self, run: RunRecord) -> list[str] | None:
        """The run's texts, by `row`, if they were stored."""
        import pyarrow.parquet as pq

        with store_errors(self.location):
            home = self.client.get_experiment(run.experiment_id).artifact_location
        path = self._fetch(home, texts_file(run.tags[records.DATA_HASH]))
        return None if path is None else list(pq.ParquetFile(path).read()["text"].to_pylist())

    def study(self, experiment: "Experiment") -> Study | None:
        path = self._fetch(experiment.artifact_location, STUDY_FILE)
        return None if path is None else Study.model_validate_json(path.read_bytes())

    def repository(self, uri: str) -> Any:
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        return get_artifact_repository(uri, tracking_uri=self.location.uri)

    def has(self, uri: str, name: str) -> bool:
        listed = self.repository(uri).list_artifacts(name.rpartition("/")[0] or None)
        return any(entry.path == name for entry in listed)

    def _fetch(self, uri: str, name: str) -> Path | None:
        if (folder := local_path(uri)) is not None:
            return folder / name if (folder / name).exists() else None
        with store_errors(self.location):
            if not self.has(uri, name):
                return None
            return Path(self.repository(uri).download_artifacts(name, tempfile.mkdtemp(dir=self._downloads.name)))

    @cached_property
    def _downloads(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory(prefix="sentilab-")

    def _last_or_best(self, reference: str, experiment: "Experiment") -> RunRecord:
        if reference == "last" and LAST_RUN in experiment.tags:
            for run in self.search([experiment.experiment_id], f"attributes.run_id = '{experiment.tags[LAST_RUN]}'"):
                return run
        finished = [run for run in self.runs(experiment) if run.finished and not run.is_outside]
        if not finished:
            raise SentilabError(f"The experiment {experiment.name!r} has no finished run.")
        last = max(finished, key=lambda run: (run.id == experiment.tags.get(LAST_RUN), run.used))
        if reference == "last":
            return last
        # Scores on other data or folds say nothing about which is better, so the last run sets the field.
        key = f"{last.select}_{last.metric}"
        found = leaderboards(finished, last.metric, last.select)
        fields = [each for each in found if last.scored_on in each[0].scored_on]
        ranked = max(fields, key=lambda each: any(last in candidate.runs for candidate in each), default=None)
        if ranked is None or (len(ranked) > 1 and not ranked[0].has(key)):
            raise SentilabError(f"`best` goes by {key}, which the last run does not have. Name a run instead.")
        best = ranked[0].runs[0]
        self._say(f"best is {best.name} ({best.id[:8]}), by {key}")
        return best


def _only_match(reference: str, found: list[RunRecord], location: Location) -> RunRecord:
    finished = [run for run in found if run.finished]
    if not found:
        raise SentilabError(
            f"No run in {location!r} is called {reference!r}. Give a run's id or name, `last` or `best`."
        )
    if not finished:
        raise SentilabError(f"The run {reference} did not finish: it is {found[0].status}.")
    if len({run.tags[records.FINGERPRINT] for run in finished}) > 1:
        listed = ", ".join(f"{run.id[:8]} ({run.tags[records.DATASET]})" for run in finished[:8])
        raise SentilabError(f"{len(finished)} runs match {reference!r}; the newest first: {listed}. Give one's id.")
    return finished[0]


def as_record(run: Any) -> RunRecord:
    info, data = run.info, run.data
    return RunRecord(
        id=info.run_id,
        name=info.run_name,
        experiment_id=info.experiment_id,
        status=info.status,
        started=info.start_time or 0,
        ended=info.end_time or 0,
        params=data.params,
        metrics=data.metrics,
        tags=data.tags,
        artifact_uri=info.artifact_uri,
    )
