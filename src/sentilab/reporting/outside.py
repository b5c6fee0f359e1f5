"""The exchange with outside models: a run's split goes out, and a file of their predictions comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentilab.arrays import Floats, Integers
from sentilab.artifacts.tables import unguard
from sentilab.data.labels import canonical_label
from sentilab.data.loading import read_table
from sentilab.data.strings import as_strings
from sentilab.data.wording import counted, listed, shown
from sentilab.errors import SentilabError
from sentilab.metrics import METRICS
from sentilab.metrics.sample import Predictions
from sentilab.reporting.files import RunFiles, class_numbers
from sentilab.targets import SCORE
from sentilab.tracking.records import RunRecord
from sentilab.tracking.store import Store


def split_table(store: Store, run: RunRecord, with_texts: bool = True) -> pa.Table:
    """Every row's part, fold, text and label."""
    split = RunFiles(store).split(run)
    if not with_texts:
        return split
    if (texts := store.texts(run)) is None:
        raise SentilabError(
            f"The texts of the run {run.name} are not in the store. Repeat its command with tracking.log_texts=true, "
            "which stores them and fits nothing again; or add --no-texts, and find each text by its source_row."
        )
    return split.add_column(split.column_names.index("label"), "text", pa.array(texts, pa.large_string()))


@dataclass(frozen=True)
class OutsidePredictions:
    """By the run's `row`."""

    path: Path
    predicted: Integers
    """-1 where the file has no prediction."""
    scores: Floats

    def count(self, rows: Integers) -> int:
        return int((self.predicted[rows] >= 0).sum())

    def beside(self, ours: Predictions, rows: Integers, part: str) -> Predictions:
        if len(missing := rows[self.predicted[rows] < 0]):
            raise SentilabError(
                f"{self.path} has no prediction for {len(missing):,} of the {len(rows):,} {part} rows, such as "
                f"row {missing[0]}. A fair comparison needs them all; `sentilab split` lists them."
            )
        return replace(ours, predicted=self.predicted[rows], scores=self.scores[rows])


def read_predictions(path: Path, split: pa.Table, classes: Sequence[str], metric: str) -> OutsidePredictions:
    table = read_table(path, header=True)
    columns = {canonical_label(name): table.column(place) for place, name in enumerate(table.column_names)}
    if not {"row", "predicted"} <= columns.keys():
        raise SentilabError(
            f"{path} needs the columns row and predicted, and has {listed(table.column_names)}. "
            "Take row from `sentilab split`."
        )
    rows, labels = _rows(_cells(columns["row"]), len(split), path), _cells(columns["predicted"])
    numbers = _classes(labels, classes)
    if unknown := sorted({label for label, number in zip(labels, numbers, strict=True) if number < 0 and label}):
        raise SentilabError(
            f"{path} predicts {listed(unknown)}, but the run's classes are {listed(classes, 20)}. Use those."
        )
    if "label" in columns:
        _check_truth(_classes(_cells(columns["label"]), classes), class_numbers(split["label"], classes), rows, path)
    predicted, scores = np.full(len(split), -1), np.zeros((len(split), len(classes)))
    predicted[rows] = numbers
    if METRICS[metric].needs != "labels":
        scores[rows[numbers >= 0]] = _scores(table.filter(numbers >= 0), classes, metric, path)
    return OutsidePredictions(path, predicted, scores)


def _cells(column: pa.ChunkedArray) -> list[str]:
    try:
        return list(as_strings(column).to_pylist())
    except pa.ArrowException:
        raise SentilabError(f"A column of predictions holds {column.type} values. Give one label a row.") from None


def _rows(cells: Sequence[str], n_rows: int, path: Path) -> Integers:
    # A data frame with gaps writes whole numbers as 12.0.
    digits = [cell.removesuffix(".0") for cell in cells]
    for cell in digits:
        if not (cell.isdecimal() and len(cell) < 19 and int(cell) < n_rows):
            raise SentilabError(
                f"{path} has the row {shown(cell)}, but the run's rows go from 0 to {n_rows - 1}. "
                "Take row from `sentilab split`."
            )
    rows = np.array(list(map(int, digits)), np.int64)
    if len(twice := np.flatnonzero(np.bincount(rows) > 1)):
        raise SentilabError(f"{path} lists row {twice[0]} more than once. Give one prediction a row.")
    return rows


def _classes(labels: Sequence[str], classes: Sequence[str]) -> Integers:
    """-1 for what is no class in any spelling, nor with the apostrophe that our CSV files put before a formula."""
    known = {canonical_label(label): number for number, label in enumerate(classes)}
    known |= {label: number for number, label in enumerate(classes)}
    distinct = list(set(labels))
    found = {
        label: next((known[form] for form in (label, bare, canonical_label(bare)) if form in known), -1)
        for label, bare in zip(distinct, unguard(pa.array(distinct, pa.string())).to_pylist(), strict=True)
    }
    return np.array([found[label] for label in labels], np.int64)


def _check_truth(claimed: Integers, truth: Integers, rows: Integers, path: Path) -> None:
    """True labels that came along reveal rows that were shuffled or numbered anew."""
    if len(wrong := rows[(claimed >= 0) & (claimed != truth[rows])]):
        raise SentilabError(
            f"The column label of {path} differs from the run's true label in {counted(len(wrong), 'row')}, such as "
            f"row {wrong[0]}. Keep row as `sentilab split` wrote it; if label means something else, drop that column."
        )


def _scores(table: pa.Table, classes: Sequence[str], metric: str, path: Path) -> Floats:
    wanted = [SCORE + label for label in classes]
    if not set(wanted) <= set(table.column_names):
        raise SentilabError(
            f"{metric} needs the columns {listed(wanted)} in {path}. Add them, or use --metric accuracy."
        )
    try:
        scores = np.column_stack([pc.cast(table[name], pa.float64()).to_numpy() for name in wanted])
    except pa.ArrowException:
        scores = np.array([[np.nan]])
    if np.isnan(scores).any():
        raise SentilabError(f"The columns {listed(wanted)} of {path} must hold a number in every row.")
    if metric == "log_loss" and ((scores < 0).any() or not np.allclose(scores.sum(axis=1), 1, atol=0.01)):
        raise SentilabError(f"log_loss needs probabilities, but the scores in a row of {path} do not add up to 1.")
    return scores
