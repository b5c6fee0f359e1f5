"""One run against another, or against an outside model's predictions, on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from sentilab.arrays import Integers
from sentilab.errors import SentilabError
from sentilab.metrics.sample import Predictions
from sentilab.reporting.bootstrap import paired_difference
from sentilab.reporting.files import RunFiles, as_predictions, classes_of
from sentilab.reporting.outside import read_predictions
from sentilab.reporting.pairing import paired
from sentilab.reporting.significance import Difference, corrected_t
from sentilab.tracking import records
from sentilab.tracking.ranking import Entry
from sentilab.tracking.records import RunRecord
from sentilab.tracking.store import Store

_PARTS = ("cv", "dev", "test")


@dataclass(frozen=True)
class PartComparison:
    part: str
    first: float
    second: float
    difference: Difference
    """First minus second."""


@dataclass(frozen=True)
class Comparison:
    metric: str
    parts: Sequence[PartComparison]
    disagreements: pa.Table
    """Of the last part: row, source_row, part, label, predicted_a, predicted_b, and text if it is stored."""
    rows: int
    """How many were looked through for disagreements."""
    cautions: Sequence[str]


def compare_runs(
    store: Store, first: RunRecord, second: RunRecord, metric: str | None = None, part: str | None = None
) -> Comparison:
    files, metric = RunFiles(store), metric or first.params["metric"]
    cautions = _check_pairing(files, first, second, part)
    compared = []
    for each in _parts(first, metric, part):
        key = f"{each}_{metric}"
        _parts(second, metric, each)
        difference = paired(files, [Entry((first,))], [Entry((second,))], metric, each)
        compared.append(PartComparison(each, first.metrics[key], second.metrics[key], difference))
    ours, theirs = (_once(files.scored(run, compared[-1].part)) for run in (first, second))
    disagreements = _disagreements(store, first, ours, as_predictions(theirs).predicted)
    return Comparison(metric, compared, disagreements, len(ours), cautions)


def compare_with_file(
    store: Store, run: RunRecord, path: Path, metric: str | None = None, part: str | None = None
) -> Comparison:
    files, metric = RunFiles(store), metric or run.params["metric"]
    scored = {each: _once(files.scored(run, each)) for each in _parts(run, metric, part)}
    outside = read_predictions(path, files.split(run), classes_of(next(iter(scored.values()))), metric)
    # A model's predictions for the rows it was trained on prove nothing, so those count only when asked for.
    offered = [each for each in scored if each != "cv"] or ["cv"]
    covered = [each for each in offered if outside.count(scored[each]["row"].to_numpy())]
    if not covered and part is None and "cv" in scored and offered != ["cv"]:
        raise SentilabError(
            f"{path} predicts none of the run's {' or '.join(offered)} rows. Predict those (`sentilab split` lists "
            "them), or add --part cv if each training row was predicted by a model that left out its fold."
        )
    compared = []
    for each in covered or offered:
        ours = as_predictions(scored[each])
        theirs = outside.beside(ours, scored[each]["row"].to_numpy(), each)
        compared.append(_against(files, run, scored[each], (ours, theirs), metric))
    last, cautions = scored[compared[-1].part], []
    if compared[0].part == "cv":
        cautions.append("This holds only if the model that predicted each row was fitted without that row's fold.")
        if files.folds(run)["repeat"].any():
            cautions.append("Only the first repeat of the folds is compared, as `sentilab split` exports only that.")
    return Comparison(metric, compared, _disagreements(store, run, last, theirs.predicted), len(last), cautions)


def _against(
    files: RunFiles, run: RunRecord, scored: pa.Table, both: tuple[Predictions, Predictions], metric: str
) -> PartComparison:
    folds, part = scored["fold"].to_numpy(), scored["part"][0].as_py()
    scores = np.array([[side.take(folds == fold).score(metric) for side in both] for fold in np.unique(folds)])
    scores = scores[~np.isnan(scores).any(axis=1)]
    if len(scores) > 1:
        sizes = files.folds(run)
        difference = corrected_t(scores[:, 0] - scores[:, 1], sizes["held_rows"].mean() / sizes["fit_rows"].mean())
    else:
        difference = paired_difference([[both[0]]], [[both[1]]], metric)
    first, second = scores.mean(axis=0).tolist()
    return PartComparison(part, first, second, difference)


def _parts(run: RunRecord, metric: str, wanted: str | None) -> list[str]:
    present = [part for part in _PARTS if f"{part}_accuracy" in run.metrics]
    if wanted and wanted not in present:
        raise SentilabError(f"The run {run.name} has no {wanted} part. It has: {', '.join(present)}.")
    parts = [part for part in present if wanted in (None, part) and f"{part}_{metric}" in run.metrics]
    if not parts:
        raise SentilabError(f"The run {run.name} has no {metric}. Choose another with --metric, such as accuracy.")
    return parts


def _check_pairing(files: RunFiles, first: RunRecord, second: RunRecord, part: str | None) -> list[str]:
    """Raises unless the two were scored on the same rows. Returns what the reader must be told."""
    if first.scored_on == second.scored_on:
        return ["A and B are the same run."] * (first.id == second.id)
    differing = [
        f"{key} ({value} and {second.params[key]})"
        for key, value in first.params.items()
        if key.startswith(("dataset", "cv", "seed")) and second.params.get(key, value) != value
    ]
    cause = f"They differ in {', '.join(differing[:3])}." if differing else "The data changed between them."
    fix = "Run both with the same dataset and cv options and the same seed"
    if first.tags[records.DATA_HASH] != second.tags[records.DATA_HASH]:
        raise SentilabError(f"These runs had different data, so they cannot be paired. {cause} {fix}.")
    rows = [[files.scored(run, each)["row"].to_pylist() for run in (first, second)] for each in ("dev", "test")]
    shared = [each for each, (ours, theirs) in zip(("dev", "test"), rows, strict=True) if ours and ours == theirs]
    if part in shared:
        return [f"These runs had different folds, but the same {part} rows."]
    other_way = f"; or add --part {shared[-1]}, since their {shared[-1]} rows are the same" if shared else ""
    raise SentilabError(f"These runs had different folds, so they cannot be paired. {cause} {fix}{other_way}.")


def _once(scored: pa.Table) -> pa.Table:
    """Each row once: of repeated folds, the first repeat."""
    return scored.filter(scored["repeat"].to_numpy() <= 0)


def _disagreements(store: Store, run: RunRecord, scored: pa.Table, theirs: Integers) -> pa.Table:
    places = np.flatnonzero(as_predictions(scored).predicted != theirs)
    kept = [name for name in ("row", "source_row", "id", "part", "label", "predicted") if name in scored.column_names]
    table = scored.select(kept).take(places).rename_columns({"predicted": "predicted_a"})
    table = table.append_column("predicted_b", pa.array(classes_of(scored)).take(theirs[places]))
    if (texts := store.texts(run)) is not None:
        table = table.append_column("text", pa.array([texts[row] for row in table["row"].to_pylist()], pa.string()))
    return table.sort_by("row")
