"""How a run and a sweep end on the terminal. All of it is read from the store."""

import math
import re
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sentilab.artifacts import names
from sentilab.cli.text import one_line
from sentilab.metrics import METRICS
from sentilab.tracking import records
from sentilab.tracking.ranking import Entry, boards
from sentilab.tracking.records import RunRecord
from sentilab.tracking.store import Store

PARTS = ("cv", "dev", "test")
_MOST_CLASSES = 12


def table(*headers: str, left: int = 1) -> Table:
    """The first `left` columns hold words, and the rest numbers."""
    made = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for place, header in enumerate(headers):
        made.add_column(
            Text(header), justify="left" if place < left else "right", overflow="fold", no_wrap=place >= left
        )
    return made


def show(console: Console, title: str, body: Table | str) -> None:
    console.print(Text(f"\n{title}", "bold"), soft_wrap=True)
    console.print(body)


def score_text(run: RunRecord) -> str:
    metric = run.metric
    key = next((key for part in PARTS if (key := f"{part}_{metric}") in run.metrics), None)
    return f"{key} {run.metrics[key]:.4f}" if key else ""


def show_run(console: Console, run: RunRecord, store: Store) -> None:
    from sentilab.artifacts.tables import read_csv

    entry, parts = Entry((run,)), [part for part in PARTS if f"{part}_accuracy" in run.metrics]
    choices = ", ".join(f"{group}={run.params[group]}" for group in ("tokenizer", "vectorizer", "model", "cv"))
    scores = table("", *parts)
    for metric in METRICS:
        if any(f"{part}_{metric}" in run.metrics for part in parts):
            style = "bold" if metric == run.metric else None
            scores.add_row(metric, *(_figure(entry, f"{part}_{metric}") for part in parts), style=style)
    show(console, f"Run {run.id[:8]}: {one_line(choices)}", scores)

    header, *rows = read_csv(store.file(run, names.CONFUSION).read_bytes())
    title = f"Confusion matrix ({names.PART_NAMES[run.tags[records.CONFUSION_PART]]})"
    if len(rows) <= _MOST_CLASSES:
        confusion = table(*(one_line(name, 16) for name in header))
        for label, *counts in rows:
            confusion.add_row(one_line(label, 24), *(f"{int(count):,}" for count in counts))
    else:
        title += ": the commonest errors"
        confusion = table("true", "predicted", "texts", left=2)
        cells = ((int(n), row[0], header[c]) for row in rows for c, n in enumerate(row[1:], 1) if header[c] != row[0])
        for count, true, predicted in sorted(cells, reverse=True)[:10]:
            confusion.add_row(one_line(true, 30), one_line(predicted, 30), f"{count:,}")
    show(console, title, confusion)

    by_class: dict[str, list[str]] = {}
    for label, _, token, *_ in read_csv(store.file(run, names.TOP_TOKENS).read_bytes())[1:]:
        by_class.setdefault(label, []).append(one_line(names.visible(token), 30))
    tokens = table("class", "heaviest first", left=2)
    for label, heaviest in list(by_class.items())[: 2 * _MOST_CLASSES]:
        tokens.add_row(one_line(label, 24), " · ".join(heaviest[:10]))
    show(console, "Top tokens", tokens if by_class else "This model has no weights for tokens.")


def show_leaderboards(console: Console, runs: Sequence[RunRecord]) -> None:
    metric = runs[0].metric
    all_boards = boards(runs, metric, runs[0].select)
    datasets = [board[0].runs[0].tags[records.DATASET] for board in all_boards]
    for board, dataset in zip(all_boards, datasets, strict=True):
        first = board[0].runs[0]
        keys = [key for key in (f"{part}_{metric}" for part in PARTS) if any(key in e.runs[0].metrics for e in board)]
        is_ranked = f"{runs[0].select}_{metric}" in keys
        title = f"Leaderboard: {one_line(dataset)}"
        title += (
            f" (its own rows or folds: {first.tags[records.DATA_HASH][:4]}-{first.tags[records.FOLDS_HASH][:4]})"
            if datasets.count(dataset) > 1
            else ""
        )
        title += f", mean of {len(board[0].runs)} seeds" if len(board[0].runs) > 1 else ""
        title += "" if is_ranked else ", unranked without cross-validation"
        shown = table("#", "run", *keys, "id", left=2)
        for rank, entry in enumerate(board, 1):
            name = re.sub(r"-seed=\d+", "", entry.runs[0].name) if len(entry.runs) > 1 else entry.runs[0].name
            cells = (one_line(name), *(_figure(entry, key) for key in keys), entry.runs[0].id[:8])
            shown.add_row(str(rank) if is_ranked else "", *cells, style="bold" if is_ranked and rank == 1 else None)
        show(console, title, shown)


def cautions(runs: Sequence[RunRecord]) -> Iterator[str]:
    for run in runs:
        scored = next(part for part in PARTS if f"{part}_accuracy" in run.metrics)
        for part in PARTS:
            accuracy, majority = (run.metrics.get(f"{part}_{key}", 0) for key in ("accuracy", "majority_accuracy"))
            # The margin covers the difference between a mean over folds and a pooled share.
            if accuracy < majority - 0.001:
                scores = f"{part} accuracy {accuracy:.4f} against {majority:.4f}"
                yield f"{one_line(run.name)} scores below the majority class: {scores}."
                break
        recalls = (value for key, value in run.metrics.items() if key.startswith(f"{scored}_recall_class_"))
        if run.params["model"] != "majority" and (missed := sum(value == 0 for value in recalls)):
            yield f"{one_line(run.name)} gets no text right in {missed} of the classes. A rare class needs more rows."
        if run.tags[records.CONVERGED] != "true":
            yield f"{one_line(run.name)}: a fit did not converge. Raise model.max_iter or lower model.C."


def _figure(entry: Entry, key: str) -> str:
    mean, spread = entry.mean(key), entry.mean(f"{key}_std")
    return "" if math.isnan(mean) else f"{mean:.4f}" + ("" if math.isnan(spread) else f" ± {spread:.4f}")
