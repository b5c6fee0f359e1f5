"""Write to one experiment. A run turns FINISHED last of all, so a finished run is always whole."""

import json
import os
import re
import shutil
import socket
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from sentilab.artifacts import names
from sentilab.config.study import Study
from sentilab.tracking import records
from sentilab.tracking.connection import HOME, artifact_home, connect, import_mlflow, local_path, store_errors
from sentilab.tracking.location import Location, redact
from sentilab.tracking.pyfunc import save_pyfunc
from sentilab.tracking.records import RunRecord
from sentilab.tracking.store import LAST_RUN, LAST_USED, STUDY_FILE, Store, texts_file

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class RunStart:
    name: str
    params: Mapping[str, str]
    tags: Mapping[str, str]
    dataset: Mapping[str, Any]


@dataclass(frozen=True)
class RunEnd:
    metrics: Mapping[str, float]
    fold_metrics: Mapping[str, Sequence[float]]
    tags: Mapping[str, str]
    folder: Path
    """Holds the artifacts. In a local store it is the run's own folder."""


class Writer(Store):
    def __init__(self, location: Location, experiment: str) -> None:
        super().__init__(location)
        self._name = experiment
        self._started: dict[str, str] = {}

    @cached_property
    def client(self) -> "MlflowClient":
        return connect(self.location)

    @cached_property
    def current(self) -> "Experiment":
        return _despite_race(self._find_or_create)

    def _find_or_create(self) -> "Experiment":
        name, found = self.find_experiment(self._name)
        if found is not None:
            return found
        tags, folder = {"mlflow.experimentKind": "custom_model_development"}, None
        if self.location.database is not None:
            home = artifact_home(self.location.database)
            # Not the experiment's number, which an old file store in the same folder may be using.
            folder = (
                home / ("_".join(re.findall("[a-z0-9]+", name.lower()))[:40] + f"-{os.urandom(2).hex()}")
            ).as_uri()
            tags[HOME] = home.as_uri()
        return self.client.get_experiment(self.client.create_experiment(name, folder, tags))

    def warm_up(self) -> None:
        import_mlflow()

    def open(self) -> str:
        """Returns the experiment's name."""
        _despite_race(lambda: self.client.set_experiment_tag(self.current.experiment_id, LAST_USED, _now()))
        self.close_abandoned()
        return str(self.current.name)

    def finished(self, fingerprints: Sequence[str]) -> dict[str, RunRecord]:
        """The newest finished run of each fingerprint that has one."""
        return {fingerprint: twins[-1] for fingerprint in fingerprints if (twins := self._twins(fingerprint))}

    def start(self, run: RunStart) -> tuple[str, Path | None]:
        """Returns the run's id, and its folder if artifacts can be written straight to it."""
        from mlflow.entities import Dataset, DatasetInput, InputTag, Param

        info = self.client.create_run(self.current.experiment_id, tags=dict(run.tags), run_name=run.name[:240]).info
        self._started[info.run_id] = info.artifact_uri
        self.client.log_batch(info.run_id, params=[Param(key[:250], value[:6000]) for key, value in run.params.items()])
        data = run.dataset
        source, profile = json.dumps({"uri": redact(data["source"])}), json.dumps({"num_rows": data["rows"]})
        dataset = Dataset(data["name"], data["hash"][:12], "local", source, profile=profile)
        inputs = [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])]
        _despite_race(lambda: self.client.log_inputs(info.run_id, inputs))
        return info.run_id, local_path(info.artifact_uri) if self.location.database else None

    def finish(self, run_id: str, end: RunEnd) -> RunRecord:
        from mlflow.entities import Metric, RunTag

        if (classifier := end.folder / names.CLASSIFIER).exists():
            save_pyfunc(classifier, end.folder / names.MODEL)
            shutil.rmtree(classifier)
        if end.folder != local_path(self._started[run_id]):
            self.client.log_artifacts(run_id, str(end.folder))
            shutil.rmtree(end.folder)
        now = _now()
        metrics = [Metric(key, value, now, 0) for key, value in end.metrics.items()]
        metrics += [
            Metric(key, value, now, n) for key, values in end.fold_metrics.items() for n, value in enumerate(values)
        ]
        self.client.log_batch(run_id, metrics, tags=[RunTag(key, value) for key, value in end.tags.items()])
        self._end(run_id, "FINISHED")
        return self._keep_one(run_id, end.tags[records.FINGERPRINT])

    def add(
        self, like: RunRecord, name: str, params: Mapping[str, str], metrics: Mapping[str, float], folder: Path
    ) -> RunRecord:
        """Log an outside model's files and scores as a finished run on the data and folds of `like`."""
        dataset = self.read(like, names.DATASET, lambda path: json.loads(path.read_bytes()))
        shutil.copy(self.file(like, names.DATASET), folder)
        data = (records.DATASET, records.DATA_HASH, records.SOURCE_HASH, records.FOLDS_HASH)
        tags = {key: like.tags[key] for key in data if key in like.tags} | {
            records.FINGERPRINT: os.urandom(16).hex(),
            records.OUTSIDE: "true",
            records.METHOD: name,
            records.HAS_MODEL: "false",
            records.CONVERGED: "true",
            records.FORMAT: str(records.RUN_FORMAT),
            records.OWNER: owner(os.getpid()),
        }
        shared = {
            key: value for key, value in like.params.items() if key.partition(".")[0] in ("dataset", "cv", "seed")
        }
        own = {"model": name, "tokenizer": "none", "vectorizer": "none", "metric": like.metric, "select": like.select}
        with store_errors(self.location):
            run_id, _ = self.start(RunStart(name, shared | own | dict(params), tags, dataset))
            return self.finish(run_id, RunEnd(metrics, {}, tags, folder))

    def fail(self, run_id: str, message: str, details: str) -> None:
        self.client.set_tag(run_id, records.ERROR, redact(message)[:5000])
        self.client.log_text(run_id, redact(details or message), names.ERROR)
        self._end(run_id, "FAILED")

    def kill_started(self) -> None:
        for run_id in list(self._started):
            self._kill(run_id)
        self.close_abandoned()

    def close_abandoned(self, ended_sweep: str = "") -> None:
        """Mark the runs whose process died without a word: on this machine, or anywhere if their sweep has ended."""
        for run in list(self.search([self.current.experiment_id], "attributes.status = 'RUNNING'")):
            host, _, process = run.tags.get(records.OWNER, "").partition(" ")
            has_died = host == socket.gethostname() and owner(int(process.split()[0])) != run.tags[records.OWNER]
            if has_died or run.tags.get(records.SWEEP) == ended_sweep:
                self._kill(run.id)

    def mark_last(self, run_id: str) -> None:
        _despite_race(lambda: self.client.set_experiment_tag(self.current.experiment_id, LAST_RUN, run_id))

    def reuse(self, run: RunRecord, name: str | None, tags: Mapping[str, str]) -> RunRecord:
        """Make a finished run the current one of its kind again, as after an edit that was undone."""
        from mlflow.entities import RunTag

        tags = {**tags, records.USED: str(_now()), **({"mlflow.runName": name} if name else {})}
        _despite_race(lambda: self.client.log_batch(run.id, tags=[RunTag(key, value) for key, value in tags.items()]))
        return replace(run, name=name or run.name, tags={**run.tags, **tags})

    def texts_destination(self, data_hash: str) -> tuple[bool, Path | None]:
        """Whether these texts still need storing, and the local file for them if there is one."""
        home, name = self.current.artifact_location, texts_file(data_hash)
        folder = local_path(home)
        return not self.has(home, name), folder and folder / name

    def upload(self, path: Path, name: str) -> None:
        """Store a file with the experiment, under `name`, which ends in the file's own name."""
        self.repository(self.current.artifact_location).log_artifact(str(path), name.rpartition("/")[0] or None)

    def save_study(self, study: Study) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / STUDY_FILE).write_text(study.model_dump_json(), encoding="utf-8")
            self.upload(Path(folder) / STUDY_FILE, STUDY_FILE)

    def log_report(self, folder: Path) -> None:
        """An experiment has one run for its report, which holds the latest."""
        experiment_id = self.current.experiment_id
        earlier = list(self.search([experiment_id], f"tags.`{records.REPORT}` = 'true'"))
        tags = {records.REPORT: "true", records.OWNER: owner(os.getpid())}
        run_id = self.client.create_run(experiment_id, tags=tags, run_name="report").info.run_id
        self.client.log_artifacts(run_id, str(folder))
        self.client.set_terminated(run_id)
        for run in earlier:
            self.client.delete_run(run.id)

    def _kill(self, run_id: str) -> None:
        # It may have finished in its last moment.
        if self.client.get_run(run_id).info.status == "RUNNING":
            self._end(run_id, "KILLED")

    def _end(self, run_id: str, status: str) -> None:
        self.client.set_terminated(run_id, status)
        self._started.pop(run_id, None)

    def _twins(self, fingerprint: str) -> list[RunRecord]:
        """Finished runs, the oldest first."""
        condition = f"tags.`{records.FINGERPRINT}` = '{fingerprint}' AND attributes.status = 'FINISHED'"
        return sorted(self.search([self.current.experiment_id], condition), key=lambda run: (run.ended, run.id))

    def _keep_one(self, run_id: str, fingerprint: str) -> RunRecord:
        """Commands that started together may have done the same work. All agree on which run stays."""
        finished = self._twins(fingerprint)
        forced = [run for run in finished if records.RERUN in run.tags]
        for extra in [run for run in finished if run not in forced][1:]:
            self.client.delete_run(extra.id)
        return next((run for run in forced if run.id == run_id), finished[0])


def owner(pid: int) -> str:
    """Names a living process in a way that a later process with the same number does not match."""
    import psutil

    try:
        process = psutil.Process(pid)
        born = None if process.status() == psutil.STATUS_ZOMBIE else process.create_time() - psutil.boot_time()
    except psutil.Error:
        born = None
    return f"{socket.gethostname()} {pid} {born and round(born, 2)}"


def _despite_race(write: Callable[[], Answer]) -> Answer:
    """MLflow looks for a row and then inserts it. The command that loses that race finds the row next time."""
    from mlflow.exceptions import MlflowException

    try:
        return write()
    except MlflowException:
        return write()


def _now() -> int:
    return time.time_ns() // 1_000_000
