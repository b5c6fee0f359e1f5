"""Carry out a plan against a store: skip what is finished, run the rest, and leave nothing half-written."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sentilab.errors import SentilabError
from sentilab.sweeps.listener import FailedRun, Listener
from sentilab.sweeps.planning import Plan
from sentilab.tracking import records
from sentilab.tracking.location import Location
from sentilab.tracking.recorder import Recorder
from sentilab.tracking.records import RunRecord
from sentilab.tracking.writer import Writer

if TYPE_CHECKING:
    from sentilab.sweeps.jobs import Data, Job

# Runs the given jobs elsewhere, each with the given tags, and returns the error of each one that has any.
Launch = Callable[[Sequence["Job"], "Data", dict[str, str]], Sequence[str | None]]


@dataclass(frozen=True)
class Summary:
    """The fate of each run, in the order of the plan."""

    outcomes: Sequence[RunRecord | FailedRun]
    writer: Writer
    experiment: str
    places: Sequence[int]
    """Of the outcomes, in the plan."""
    keeps_texts: bool
    """Whether this command may put texts into the store."""

    @property
    def runs(self) -> list[RunRecord]:
        return [outcome for outcome in self.outcomes if isinstance(outcome, RunRecord)]

    @property
    def failures(self) -> list[FailedRun]:
        return [outcome for outcome in self.outcomes if isinstance(outcome, FailedRun)]

    def describe_failures(self) -> str:
        if len(self.outcomes) == 1:
            return self.failures[0].message
        lines = [f"  {run.name}: {run.message}" for run in self.failures]
        return "\n".join([f"{len(lines)} of {len(self.outcomes)} runs failed:", *lines])


def run_plan(
    plan: Plan,
    listener: Listener,
    command: str,
    *,
    background: bool,
    launch: Launch | None = None,
    frame: Any = None,
    sweep_tags: dict[str, str] | None = None,
) -> Summary:
    places = {(run.config.tracking.uri, run.config.tracking.experiment) for run in plan.runs}
    if len(places) > 1:
        raise SentilabError("One sweep goes to one store and experiment. Run a command for each.")
    uri, name = places.pop()
    writer = Writer(Location.of(uri), name)
    is_new = writer.location.is_new
    # Loaded before the recorder starts, which then need not load them again.
    import pandas  # noqa: F401

    with _recording(Recorder(writer, background=background)) as recorder:
        recorder.ask(Writer.warm_up)
        from sentilab.sweeps.execution import Execution
        from sentilab.sweeps.jobs import Data, prepare

        data = Data(frame)
        jobs = prepare([run.config for run in plan.runs], data, listener)
        opened = recorder.open()
        tags = sweep_tags or {records.SWEEP: plan.id, records.COMMAND: command[:5000]}
        outcomes: dict[str, RunRecord | FailedRun] = (
            {} if is_new else dict(_finished(jobs, recorder, tags[records.SWEEP]))
        )
        pending = list({job.fingerprint: job for job in jobs if job.fingerprint not in outcomes}.values())
        listener.planned(len(outcomes) + len(pending), len(outcomes))
        execution = Execution(recorder, data, listener, tags)
        if launch is None:
            outcomes |= execution.run(pending)
        elif pending:
            opened.result()
            errors = launch(pending, data, tags)
            outcomes |= _collect(pending, errors, recorder, tags[records.SWEEP])
        for job in {job.dataset["hash"]: job for job in jobs}.values():
            execution.store_texts(job)
        in_order = [outcomes[job.fingerprint] for job in sorted(jobs, key=lambda job: job.place)]
        summary = Summary(
            in_order, writer, opened.result(), sorted(job.place for job in jobs), all(map(execution.keeps_texts, jobs))
        )
        if summary.runs and not sweep_tags:
            recorder.ask(Writer.mark_last, summary.runs[-1].id).result()
        if plan.study:
            recorder.ask(Writer.save_study, plan.study).result()
    _mention_store(summary, name, is_new, listener)
    return summary


def _finished(jobs: Sequence["Job"], recorder: Recorder, sweep: str) -> Iterator[tuple[str, RunRecord]]:
    skippable = {job.fingerprint: job for job in jobs if not job.config.tracking.rerun}
    for fingerprint, run in recorder.ask(Writer.finished, list(skippable)).result().items():
        # A run's name and tags can change without changing the run.
        config = skippable[fingerprint].config
        tags = {key: value for key, value in config.tracking.tags.items() if key != records.SWEEP}
        tags |= {records.METRIC: config.metric, records.SELECT: config.select, records.IN_SWEEP + sweep: ""}
        is_named = config.resolved["tracking"]["run_name"] and records.SWEEP not in config.tracking.tags
        yield (
            fingerprint,
            recorder.ask(Writer.reuse, run, config.tracking.run_name if is_named else None, tags).result(),
        )


def _collect(
    jobs: Sequence["Job"], errors: Sequence[str | None], recorder: Recorder, sweep: str
) -> dict[str, RunRecord | FailedRun]:
    """The store has the last word on what other processes did."""
    recorder.ask(Writer.close_abandoned, sweep).result()
    finished = recorder.ask(Writer.finished, [job.fingerprint for job in jobs]).result()
    outcomes: dict[str, RunRecord | FailedRun] = {}
    for job, error in zip(jobs, errors, strict=True):
        run = finished.get(job.fingerprint)
        is_stale = run is not None and job.config.tracking.rerun and run.tags[records.SWEEP] != sweep
        unexplained = "The job left no run with this data, code and library versions. Do all machines have the same?"
        outcomes[job.fingerprint] = FailedRun(job.name, error or unexplained) if run is None or is_stale else run
    return outcomes


@contextmanager
def _recording(recorder: Recorder) -> Iterator[Recorder]:
    try:
        yield recorder
    except BaseException as error:
        # The store may be what failed; the next command then marks these runs.
        with suppress(SentilabError, BrokenProcessPool):
            if recorder.is_open:
                recorder.ask(Writer.kill_started).result()
        if isinstance(error, BrokenProcessPool):
            raise SentilabError("The process that writes to the store was killed. Run the command again.") from None
        raise
    finally:
        recorder.close()


def _mention_store(summary: Summary, name: str, is_new: bool, listener: Listener) -> None:
    if summary.experiment != name:
        listener.note(
            f"The experiment {name!r} was deleted, so these runs are in {summary.experiment!r}. "
            "`mlflow experiments restore` brings the old one back."
        )
    database = summary.writer.location.database
    if is_new and database is not None and any(database.parent.glob("mlruns/[0-9]*/meta.yaml")):
        listener.note(
            "mlruns/ holds an old file store. It is untouched, but a bare `mlflow ui` stops at it: use `sentilab ui` "
            "for the new runs, and `mlflow migrate-filestore` to convert the old ones."
        )
