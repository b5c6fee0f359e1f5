"""The exchange with outside models: a run's split goes out, and a file of their predictions comes back."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentilab.arrays import Flags, Floats, Integers
from sentilab.artifacts.tables import unguard
from sentilab.data.labels import MatchedLabels, match_labels
from sentilab.data.loading import read_table
from sentilab.data.spelling import canonical_label
from sentilab.data.strings import as_strings
from sentilab.data.wording import counted, listed, shown
from sentilab.errors import SentilabError
from sentilab.metrics import METRICS
from sentilab.reporting.files import RunFiles, each_row_once, parts_of
from sentilab.targets import SCORE, Labels, Target, marked, target_of
from sentilab.tracking.records import RunRecord
from sentilab.tracking.store import Store

_PREDICTED = ("predicted", "prediction", "predictions", "pred")


def split_table(store: Store, run: RunRecord, with_texts: bool) -> pa.Table:
    """Every row's part, fold, text and label."""
    split = RunFiles(store).split(run)
    split = split.select([name for name in split.column_names if name != "copy"])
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
    parts: Mapping[str, pa.Table]
    """Each predicted part's rows of the run's predictions.parquet, with the outside model's answers for its own."""
    are_probabilities: bool


def read_predictions(
    path: Path, files: RunFiles, run: RunRecord, metric: str, parts: Sequence[str]
) -> OutsidePredictions:
    """Those of `parts` that the file predicts. The scores are NaN if it has none."""
    # A model's predictions for the rows it was trained on prove nothing, so those count only when asked for.
    offered = parts or [part for part in parts_of(run) if part != "cv"] or ["cv"]
    scored = {part: each_row_once(files.scored(run, part)) for part in offered}
    split, target = files.split(run), target_of(scored[offered[0]])
    table = _read(path, target)
    columns = {canonical_label(name): cells for name, cells in zip(table.column_names, table.columns, strict=True)}
    names = [name for name in _PREDICTED if name in columns] or list(columns) * (len(columns) == 1)
    if not names:
        raise SentilabError(f"{path} needs a column named predicted, and has {listed(table.column_names)}.")
    rows = _rows(columns, split, files, run, offered, path)
    line_of = np.full(len(split), -1)
    line_of[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    matched = _matched(columns[names[0]], target)
    if matched.unknown:
        raise SentilabError(
            f"{path} predicts {listed(sorted(matched.unknown))}, but the run's classes are "
            f"{listed(target.classes, 20)}. Use those."
        )
    if "label" in columns and names[0] != "label":
        _check_truth(_matched(columns["label"], target), target.from_column(split["label"]), rows, target, path)
    lines = {part: line_of[own["row"].to_numpy()] for part, own in scored.items()}
    covered = [part for part, own in lines.items() if not matched.is_empty[own[own >= 0]].all()]
    if not covered and "cv" not in offered and "cv" in parts_of(run):
        raise SentilabError(
            f"{path} predicts none of the run's {' or '.join(offered)} rows. Predict those (`sentilab split` lists "
            "them), or add --part cv if each training row was predicted by a model that left out its fold."
        )
    covered = covered or list(offered)
    for part in covered:
        # Of several labels, none is an answer too.
        is_missing = (lines[part] < 0) | np.append(matched.is_empty & target.exclusive, True)[lines[part]]
        _check_whole(scored[part]["row"].to_numpy(), is_missing, part, path)
    used = np.concatenate([lines[part] for part in covered])
    scores, are_probabilities = _scores(table, used, target, metric, path)
    answered = {p: _with_answers(scored[p], target, matched.labels[lines[p]], scores[lines[p]]) for p in covered}
    return OutsidePredictions(answered, are_probabilities)


def _read(path: Path, target: Target) -> pa.Table:
    """A list of labels, one a line, needs no header."""
    table = read_table(path, header=True)
    is_bare = table.num_columns == 1 and not _matched(pa.chunked_array([table.column_names]), target).unknown
    return read_table(path, header=False) if is_bare else table


def _matched(cells: pa.ChunkedArray, target: Target) -> MatchedLabels:
    """In any spelling, or with the apostrophe that our CSV files put before a formula."""
    matched = match_labels(cells, target)
    is_guarded = any(name.startswith("'") for name in matched.unknown) and not pa.types.is_nested(cells.type)
    return match_labels(unguard(as_strings(cells)), target) if is_guarded else matched


def _rows(
    columns: Mapping[str, pa.ChunkedArray],
    split: pa.Table,
    files: RunFiles,
    run: RunRecord,
    parts: Sequence[str],
    path: Path,
) -> Integers:
    """The run's `row` for each line of the file, or -1 for one that the run left out of its data."""
    ids = [name for name in (canonical_label(run.params.get("dataset.id", "id")), "id") if name in columns]
    wanted = [part.replace("cv", "train") for part in parts]
    if "row" in columns:
        rows = _by_number(_cells(columns["row"]), len(split), path)
    elif ids and "id" in split.column_names:
        rows = _by_id(_cells(columns[ids[0]]), split, wanted, path)
    else:
        data = files.dataset(run)
        spare = sum(data["dropped"].values()) if wanted[-1] in data["given_parts"] else 0
        rows = _by_order(len(next(iter(columns.values()))), split, wanted[-1], spare, path)
        cells = _cells(columns[ids[0]]) if ids else []
        if cells != sorted(cells, key=lambda cell: (len(cell), cell)):
            raise SentilabError(
                f"{path} has ids out of order, but the run has none to match them with. Run it again with "
                "dataset.id=COLUMN, or drop that column if the lines are in the order of the test file."
            )
    if len(twice := np.flatnonzero(np.bincount(rows[rows >= 0]) > 1)):
        raise SentilabError(f"{path} lists row {twice[0]} more than once. Give one prediction a row.")
    return rows


def _cells(column: pa.ChunkedArray) -> list[str]:
    try:
        # A data frame with gaps writes whole numbers as 12.0.
        return [cell.removesuffix(".0") for cell in unguard(as_strings(column)).to_pylist()]
    except pa.ArrowException:
        raise SentilabError(f"A column of rows or ids holds {column.type} values. Give one a line.") from None


def _by_number(cells: Sequence[str], n_rows: int, path: Path) -> Integers:
    for cell in cells:
        if not (cell.isdecimal() and len(cell) < 19 and int(cell) < n_rows):
            raise SentilabError(
                f"{path} has the row {shown(cell)}, but the run's rows go from 0 to {n_rows - 1}. "
                "Take row from `sentilab split`."
            )
    return np.array(list(map(int, cells)), np.int64)


def _by_id(cells: Sequence[str], split: pa.Table, parts: Sequence[str], path: Path) -> Integers:
    """The files of two parts may use the same ids. They then mean the later part."""
    known: dict[str, int] = {}
    for part in parts:
        own = split.filter(pc.equal(split["part"], part))
        rows = dict(zip(_cells(own["id"]), own["row"].to_pylist(), strict=True))
        if len(rows) < len(own):
            raise SentilabError(f"Some {part} rows share an id, so {path} needs the column row of `sentilab split`.")
        known = known | rows if known.keys().isdisjoint(rows) else rows
    return np.array([known.get(cell, -1) for cell in cells], np.int64)


def _by_order(n_lines: int, split: pa.Table, part: str, spare: int, path: Path) -> Integers:
    """A line for each of the part's rows, or for each row of its file, of which up to `spare` were left out."""
    own = split.filter(pc.equal(split["part"], part))
    rows, places = own["row"].to_numpy(), own["source_row"].to_numpy()
    if n_lines == len(rows):
        return np.asarray(rows)
    if not places.max() < n_lines <= len(rows) + spare:
        raise SentilabError(
            f"{path} has {counted(n_lines, 'prediction')}, and the run has {len(rows):,} {part} rows. "
            "Give one for each, in order; or add the column row of `sentilab split`, or that of dataset.id."
        )
    found = np.full(n_lines, -1)
    found[places] = rows
    return found


def _check_truth(claimed: MatchedLabels, truth: Labels, rows: Integers, target: Target, path: Path) -> None:
    """True labels that came along reveal rows that were shuffled or numbered anew."""
    is_known = claimed.labels >= 0 if target.exclusive else ~claimed.is_empty
    if len(wrong := rows[(rows >= 0) & is_known & ~target.is_right(truth[rows], claimed.labels)]):
        raise SentilabError(
            f"The column label of {path} differs from the run's true label in {counted(len(wrong), 'row')}, such as "
            f"row {wrong[0]}. Keep row as `sentilab split` wrote it; if label means something else, drop that column."
        )


def _check_whole(rows: Integers, is_missing: Flags, part: str, path: Path) -> None:
    if is_missing.any():
        raise SentilabError(
            f"{path} has no prediction for {is_missing.sum():,} of the {len(rows):,} {part} rows, such as "
            f"row {rows[is_missing][0]}. A fair comparison needs them all; `sentilab split` lists them."
        )


def _scores(table: pa.Table, used: Integers, target: Target, metric: str, path: Path) -> tuple[Floats, bool]:
    """For each line of the file, and whether they are probabilities."""
    needs, scores = METRICS[metric].needs, np.full((len(table), len(target.classes)), np.nan)
    spellings = [[prefix + label for label in target.classes] for prefix in (SCORE, "probability_")]
    wanted = next((names for names in spellings if set(names) <= set(table.column_names)), None)
    if wanted is None:
        if needs != "labels":
            raise SentilabError(
                f"{metric} needs the columns {listed(spellings[0])} in {path}. Add them, or use --metric accuracy."
            )
        return scores, False
    with suppress(pa.ArrowException):
        scores[used] = np.column_stack([pc.cast(table[name].take(used), pa.float64()).to_numpy() for name in wanted])
    if np.isnan(own := scores[used]).any():
        raise SentilabError(f"The columns {listed(wanted)} of {path} must hold a number in every row.")
    add_up = not target.exclusive or np.allclose(own.sum(axis=1), 1, atol=0.01)
    are_probabilities = bool(add_up and own.min() >= 0 and own.max() <= 1)
    if needs == "probabilities" and not are_probabilities:
        raise SentilabError(f"{metric} needs probabilities, but the scores in a row of {path} do not add up to 1.")
    return scores, are_probabilities


def _with_answers(scored: pa.Table, target: Target, predicted: Labels, scores: Floats) -> pa.Table:
    answers = {SCORE + label: scores[:, c] for c, label in enumerate(target.classes)}
    own = dict(zip(scored.column_names, scored.columns, strict=True))
    return marked(pa.table(own | {"predicted": target.to_column(predicted)} | answers), target)
