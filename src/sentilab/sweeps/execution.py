"""Compute jobs in this process and hand their results to the recorder."""

import os
import tempfile
import time
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sentilab.evaluation.fitting import Failure
from sentilab.evaluation.result import Result
from sentilab.evaluation.runner import evaluate
from sentilab.sweeps.fingerprint import versions
from sentilab.sweeps.jobs import Data, Job, in_batches
from sentilab.sweeps.listener import FailedRun, Listener
from sentilab.tracking import records
from sentilab.tracking.connection import store_errors
from sentilab.tracking.recorder import Recorder
from sentilab.tracking.records import RunRecord
from sentilab.tracking.store import texts_file
from sentilab.tracking.writer import RunEnd, RunStart, Writer, owner


class Execution:
    def __init__(self, recorder: Recorder, data: Data, listener: Listener, tags: Mapping[str, str]) -> None:
        self._recorder, self._data, self._listener, self._tags = recorder, data, listener, tags
        self._outcomes: dict[str, RunRecord | FailedRun] = {}
        self._finishing: deque[Future[RunRecord]] = deque()
        self._stored_texts: set[str] = set()

    def run(self, jobs: Sequence[Job]) -> dict[str, RunRecord | FailedRun]:
        for batch in in_batches(jobs):
            corpus, splits = self._data.of_job(batch[0])
            began = time.perf_counter()
            starts = [self._recorder.ask(Writer.start, self._start_of(job, splits.hash)) for job in batch]
            for outcome in evaluate([job.config for job in batch], corpus, splits, self._working):
                job, (run_id, folder) = batch[outcome.place], starts[outcome.place].result()
                if isinstance(outcome.result, Failure):
                    self._fail(job, run_id, outcome.result)
                else:
                    self.store_texts(job)
                    self._finish(job, run_id, folder, outcome.result, (time.perf_counter() - began) / len(batch))
                self._announce(wait=False)
        self._announce(wait=True)
        return self._outcomes

    def keeps_texts(self, job: Job) -> bool:
        """A server gets texts only if the user asks."""
        wanted = job.config.tracking.log_texts
        return self._recorder.writer.location.database is not None if wanted is None else wanted

    def store_texts(self, job: Job) -> None:
        """Once for each corpus, so that reports can quote errors."""
        location, data_hash = self._recorder.writer.location, job.dataset["hash"]
        if data_hash in self._stored_texts or not self.keeps_texts(job):
            return
        self._stored_texts.add(data_hash)
        is_missing, destination = self._recorder.ask(Writer.texts_destination, data_hash).result()
        if not is_missing:
            return
        name = texts_file(data_hash)
        with store_errors(location):
            if destination is not None:
                destination.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=destination and destination.parent) as folder:
                draft = Path(folder) / Path(name).name
                table = pa.table({"text": self._data.of_job(job)[0].texts})
                pq.write_table(table, draft, compression="lz4", use_dictionary=False, write_statistics=False)
                if destination is None:
                    self._recorder.ask(Writer.upload, draft, name).result()
                else:
                    draft.replace(destination)

    def _start_of(self, job: Job, folds_hash: str) -> RunStart:
        tags = {
            **self._tags,
            **job.config.tracking.tags,
            **{records.VERSION + library: version for library, version in versions().items()},
            **({records.RERUN: "true"} if job.config.tracking.rerun else {}),
            records.FINGERPRINT: job.fingerprint,
            records.DATASET: job.dataset["name"],
            records.DATA_HASH: job.dataset["hash"],
            records.SOURCE_HASH: job.dataset["source_hash"],
            records.FOLDS_HASH: folds_hash,
            records.CODE: job.code,
            records.FORMAT: str(records.RUN_FORMAT),
            records.OWNER: owner(os.getpid()),
            "mlflow.source.name": "sentilab",
            "mlflow.source.type": "LOCAL",
        }
        return RunStart(job.name, job.params, tags, job.dataset)

    def _finish(self, job: Job, run_id: str, folder: Path | None, result: Result, seconds: float) -> None:
        from sentilab.artifacts.folder import write_artifacts

        with store_errors(self._recorder.writer.location):
            folder = folder or Path(tempfile.mkdtemp(prefix="sentilab-"))
            write_artifacts(result, job.dataset, folder)
        by_fold = {
            f"fold_{metric}": [fold[metric] for fold in result.folds if metric in fold]
            for metric in ("accuracy", "f1_macro", job.config.metric)
        }
        tags = {
            records.FINGERPRINT: job.fingerprint,
            records.CONVERGED: str(result.converged).lower(),
            records.CONFUSION_PART: result.confusion_part,
            records.HAS_MODEL: str(job.config.tracking.save_model).lower(),
        }
        end = RunEnd(result.metrics | {"seconds": seconds}, by_fold, tags, folder)
        self._finishing.append(self._recorder.ask(Writer.finish, run_id, end))

    def _fail(self, job: Job, run_id: str, failure: Failure) -> None:
        self._recorder.ask(Writer.fail, run_id, failure.message, failure.details).result()
        self._outcomes[job.fingerprint] = failed = FailedRun(job.name, failure.message)
        self._listener.failed(failed)

    def _working(self, step: str, done: int, total: int) -> None:
        # A fault of the store is not raised from here, where it would pass for a fault of the runs being fitted.
        if not any(future.done() and future.exception() for future in self._finishing):
            self._announce(wait=False)
        self._listener.working(step, done, total)

    def _announce(self, wait: bool) -> None:
        while self._finishing and (wait or self._finishing[0].done()):
            run = self._finishing.popleft().result()
            self._outcomes[run.tags[records.FINGERPRINT]] = run
            self._listener.finished(run)
