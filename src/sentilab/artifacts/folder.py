"""Write a result as the files of a run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from sentilab.artifacts import names
from sentilab.artifacts.figures import confusion_figure, save_png, top_tokens_figure
from sentilab.artifacts.tables import write_csv
from sentilab.config.run import RunConfig
from sentilab.evaluation.result import Result
from sentilab.serving.storage import save_classifier

_TOKEN_COLUMNS = ("label", "rank", "token", "weight", "folds", "texts")
_FOLD_COLUMNS = ("repeat", "fold", "fit_rows", "held_rows")


def write_artifacts(result: Result, dataset: Mapping[str, Any], folder: Path) -> None:
    config, classes = result.config, result.classifier.classes
    folder.mkdir(parents=True, exist_ok=True)
    (folder / names.CONFIG).write_text(_repeatable(config), encoding="utf-8")
    (folder / names.DATASET).write_text(json.dumps(dataset, indent=2, ensure_ascii=False), encoding="utf-8")
    pq.write_table(result.predictions, folder / names.PREDICTIONS, use_dictionary=["part", "label", "predicted"])
    pq.write_table(result.split, folder / names.SPLIT, use_dictionary=["part", "fold", "label"])
    write_csv(_table(result.folds, _FOLD_COLUMNS), folder / names.FOLDS)
    write_csv(_table(result.top_tokens, _TOKEN_COLUMNS), folder / names.TOP_TOKENS)
    write_csv(result.vocabulary, folder / names.VOCABULARY)
    write_csv(pa.table([classes, *result.confusion.T], ["true \\ predicted", *classes]), folder / names.CONFUSION)
    figures = {
        names.CONFUSION: confusion_figure(result.confusion, classes, result.confusion_part),
        names.TOP_TOKENS: top_tokens_figure(result.top_tokens, classes, config.model.rank_by, len(result.folds)),
    }
    for name, figure in figures.items():
        save_png(figure, (folder / name).with_suffix(".png"))
    if config.tracking.save_model:
        save_classifier(result.classifier, folder / names.CLASSIFIER)


def _table(rows: list[dict[str, Any]], first: tuple[str, ...]) -> pa.Table:
    """Has its header even with no rows, and a column that only some rows have."""
    columns = dict.fromkeys([*first, *(key for row in rows for key in row)])
    return pa.table({key: [row.get(key) for row in rows] for key in columns})


def _repeatable(config: RunConfig) -> str:
    """Leaves out the store's address, which may hold a password, and what belongs to one sweep."""
    tracking: dict[str, Any] = {**config.tracking.model_dump(), "uri": None, "tags": {}, "rerun": False}
    text: str = yaml.dump(config.resolved | {"tracking": tracking}, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
    # The values are resolved already, so what looks like an interpolation is a user's text.
    return text.replace("${", "\\${")


_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
