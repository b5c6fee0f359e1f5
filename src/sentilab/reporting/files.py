"""A run's files, read back from the store."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sentilab.arrays import Floats, Integers
from sentilab.artifacts import names
from sentilab.artifacts.tables import read_csv
from sentilab.metrics.sample import Predictions
from sentilab.targets import SCORE, target_of
from sentilab.tracking.ranking import Entry
from sentilab.tracking.records import RunRecord
from sentilab.tracking.store import Store


class RunFiles:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._folds: dict[str, dict[str, Floats]] = {}

    def dataset(self, run: RunRecord) -> dict[str, Any]:
        return dict(json.loads(self.store.file(run, names.DATASET).read_bytes()))

    def rows(self, run: RunRecord, name: str) -> list[dict[str, str]]:
        """Of a CSV file."""
        header, *rows = read_csv(self.store.file(run, name).read_bytes())
        return [dict(zip(header, row, strict=True)) for row in rows]

    def folds(self, run: RunRecord) -> dict[str, Floats]:
        """The columns of folds.csv, with NaN for a score that a fold lacks."""
        if run.id not in self._folds:
            # It holds only numbers, and a report may read thousands, so it is spared a CSV parser.
            header, *lines = self.store.file(run, names.FOLDS).read_text(encoding="utf-8").splitlines()
            keys = header.replace('"', "").split(",")
            values = np.array([[float(cell or "nan") for cell in line.split(",")] for line in lines])
            self._folds[run.id] = dict(zip(keys, values.reshape(-1, len(keys)).T, strict=True))
        return self._folds[run.id]

    def split(self, run: RunRecord) -> pa.Table:
        return pq.ParquetFile(self.store.file(run, names.SPLIT)).read()

    def scored(self, run: RunRecord, part: str) -> pa.Table:
        """The part's rows of predictions.parquet."""
        table = pq.ParquetFile(self.store.file(run, names.PREDICTIONS)).read(use_threads=False)
        # Each part's rows lie together.
        places = np.flatnonzero(class_numbers(table["part"], [part]) == 0)
        return table.slice(int(places[0]) if len(places) else 0, len(places))

    def replicates(self, entry: Entry, part: str) -> list[Predictions]:
        return [as_predictions(self.scored(run, part)) for run in entry.runs]


def classes_of(scored: pa.Table) -> list[str]:
    return [name.removeprefix(SCORE) for name in scored.column_names if name.startswith(SCORE)]


def class_numbers(labels: pa.ChunkedArray, classes: Sequence[str]) -> Integers:
    """-1 for a label that is not among the classes."""
    return np.asarray(pc.index_in(labels, pa.array(classes, pa.string())).fill_null(-1).to_numpy(), dtype=np.int64)


def as_predictions(scored: pa.Table) -> Predictions:
    target = target_of(scored)
    _, first, groups = np.unique(scored["group"].to_numpy(), return_index=True, return_inverse=True)
    # A seed that samples other rows numbers its groups anew, but a row's place in its file stays.
    places = scored["source_row"].to_numpy()
    lowest = places[first]
    np.minimum.at(lowest, groups, places)
    return Predictions(
        truth=target.from_column(scored["label"]),
        predicted=target.from_column(scored["predicted"]),
        scores=np.column_stack([scored[SCORE + label].to_numpy() for label in target.classes]),
        groups=lowest[groups],
        target=target,
    )
