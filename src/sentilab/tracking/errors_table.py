"""A run's misclassified texts, in the form that the MLflow UI shows as a table."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from sentilab.evaluation.predictions import as_predictions, worst_errors
from sentilab.evaluation.scores import Scores
from sentilab.tracking.screens import ERRORS_FILE

_MOST_ROWS, _MOST_CHARACTERS = 100, 1000


def write_errors(scores: Scores, texts: pa.Array | None, folder: Path) -> None:
    """The most confident first, from the part that the run's figures show."""
    part = scores.confusion_part
    scored = scores.predictions.filter(pc.equal(scores.predictions["part"], part))
    are_probabilities = f"{part}_log_loss" in scores.metrics
    places, confidence = worst_errors(as_predictions(scored), scored["row"].to_numpy(), are_probabilities)
    worst = scored.take(places[:_MOST_ROWS])
    columns = {name: worst[name].to_pylist() for name in ("label", "predicted")}
    columns = {name: [c if isinstance(c, str) else ", ".join(c) for c in cells] for name, cells in columns.items()}
    columns["probability" if are_probabilities else "margin"] = confidence[:_MOST_ROWS].round(3).tolist()
    if texts is not None:
        columns = {"text": pc.utf8_slice_codeunits(texts.take(worst["row"]), 0, _MOST_CHARACTERS).to_pylist()} | columns
    columns |= {name: worst[name].to_pylist() for name in ("id", "source_row") if name in worst.column_names}
    table = {"columns": list(columns), "data": list(zip(*columns.values(), strict=True))}
    (folder / ERRORS_FILE).write_text(json.dumps(table, ensure_ascii=False, default=str), encoding="utf-8")
