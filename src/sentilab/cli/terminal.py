"""What the terminal shows while a sweep runs."""

import shlex
import sys
import time
from collections.abc import Iterator, Mapping
from typing import Any, Self

from rich.console import Console
from rich.text import Text

from sentilab.cli.results import cautions, score_text, show_leaderboards, show_run
from sentilab.cli.text import one_line, printable
from sentilab.sweeps.listener import FailedRun, Listener
from sentilab.sweeps.session import Summary
from sentilab.tracking.location import redact
from sentilab.tracking.records import RunRecord

# Where progress cannot be redrawn in place, as in a log, a line comes this often.
_LOG_SECONDS = 15


class Terminal(Listener):
    def __init__(self, *, brief: bool = False) -> None:
        self._out = Console(highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else 200)
        self._brief = brief
        self._done, self._total = 0, 1
        self._started = self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._status("")

    def note(self, message: str, style: str = "yellow") -> None:
        self._status("")
        self._out.print(Text(printable(message), style), soft_wrap=True)
        self._last_line = time.monotonic()

    def read(self, dataset: Mapping[str, Any]) -> None:
        if not self._brief:
            for line, style in _describe(dataset):
                self.note(line, style)

    def planned(self, total: int, skipped: int) -> None:
        self._done, self._total = skipped, total
        if skipped and not self._brief:
            subject = "This run is" if total == 1 else f"{skipped} of {total} runs are"
            self.note(f"{subject} already finished. Add tracking.rerun=true to run again.", "dim")

    def working(self, step: str, done: int, total: int) -> None:
        filled = 20 * done // max(total, 1)
        bar = f" {'━' * filled}{'·' * (20 - filled)} {done}/{total}" if total else ""
        runs = f"{self._done}/{self._total} runs done, " if self._total > 1 else ""
        line = f"{runs}{step}{bar}  {time.monotonic() - self._started:.0f}s"
        if not sys.stderr.isatty() and time.monotonic() - self._last_line > _LOG_SECONDS:
            print(line, file=sys.stderr)
            self._last_line = time.monotonic()
        self._status(line)

    def finished(self, run: RunRecord) -> None:
        self._done += 1
        if self._total > 1 or self._brief:
            self.note(f"{self._counter()}{one_line(run.name)}  {score_text(run)}", "dim")

    def failed(self, run: FailedRun) -> None:
        self._done += 1
        if self._total > 1 or self._brief:
            self.note(f"{self._counter()}{one_line(run.name)}  FAILED: {redact(run.message)}", "red")

    def conclude(self, summary: Summary, *, is_study: bool) -> None:
        if not summary.runs:
            return
        is_single = len(summary.outcomes) == 1
        if is_single:
            show_run(self._out, summary.runs[0], summary.writer)
        else:
            show_leaderboards(self._out, summary.runs)
        for caution in cautions(summary.runs):
            self.note(caution)
        self.note(f"\nSaved in the experiment {summary.experiment} of {summary.writer.location!r}", "dim")
        if not is_study:
            is_ranked = not is_single and "cv_accuracy" in summary.runs[-1].metrics
            report = shlex.join(["sentilab", "report", summary.experiment])
            predict = f'sentilab predict {"best" if is_ranked else "last"} "a text"'
            self.note(f"Next:  {report}   |   {predict}   |   sentilab ui", "dim")

    def _counter(self) -> str:
        return "" if self._brief else f"[{self._done:>{len(str(self._total))}}/{self._total}] "

    def _status(self, line: str) -> None:
        # No thread redraws this: workers are forked, and a thread could hold the stream's lock just then.
        if sys.stderr.isatty() and not self._brief:
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def _describe(dataset: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    labels = [f"{one_line(label, 30)} {count:,}" for label, count in dataset["labels"].items()]
    more = f" and {len(labels) - 20} more" if len(labels) > 20 else ""
    parts = ", ".join(f"{part} {count:,}" for part, count in dataset["parts"].items() if count)
    yield f"{dataset['name']}: {dataset['rows']:,} rows ({parts})", "bold"
    if dataset["reading"]:
        yield "  read     " + "; ".join(f"{key} {value}" for key, value in dataset["reading"].items()), ""
    yield f"  labels   {', '.join(labels[:20])}{more}", ""
    if dataset["dropped"]:
        yield "  dropped  " + "; ".join(f"{count:,} {reason}" for reason, count in dataset["dropped"].items()), ""
    if dataset["duplicates"]:
        yield f"  repeats  {dataset['duplicates']:,} rows repeat an earlier text", ""
    warnings = {
        "unused": "rows are not used: they repeat a text of another group, and would tie the groups together",
        "train_test_overlap": "test rows overlap train (the same text), which flatters the test score",
        "train_dev_overlap": "dev rows overlap train (the same text), which flatters the dev score",
        "fold_overlap": "held-out rows have their text in the same fold's training rows",
        "train_test_group_overlap": "test rows share a group with train",
    }
    yield from ((f"  note     {dataset[key]:,} {words}", "yellow") for key, words in warnings.items() if dataset[key])
