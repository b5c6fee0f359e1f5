"""Training rows as a learner sees them. Nothing here leads to the label of any other row."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sentilab.arrays import Floats, Integers
from sentilab.features.base import FoldView, Inputs, Prepared, side_by_side
from sentilab.features.weighting import presence_flags
from sentilab.targets import Labels, Target

InnerSplitter = Callable[[Integers, int], list[tuple[Integers, Integers]]]
_FEW_CLASSES = 4


@dataclass(frozen=True)
class Fold:
    """Views are fitted on first use, and sums are kept for every model that is fitted on the same rows."""

    sources: Mapping[str, Prepared]
    rows: Integers
    labels: Labels
    target: Target
    inner_splitter: InnerSplitter
    cores: int = 1
    """How many a learner may keep busy."""
    _views: dict[str, FoldView] = field(default_factory=dict)

    def view(self, name: str) -> FoldView:
        if name not in self._views:
            self._views[name] = self.sources[name].fit(self.rows)
        return self._views[name]

    def inputs(self, rows: Integers) -> Inputs:
        """Any rows of the corpus, in this fold's views."""
        return {name: self.view(name).take(rows) for name in self.sources}

    def only(self, names: Iterable[str]) -> "Fold":
        sources = {name: self.sources[name] for name in names}
        return self if list(sources) == list(self.sources) else replace(self, sources=sources)

    def relabelled(self, labels: Labels, target: Target) -> "Fold":
        return replace(self, labels=labels, target=target)

    def subset(self, places: Integers) -> "Fold":
        """Its views are fitted anew, so it knows nothing of the other rows."""
        return replace(self, rows=self.rows[places], labels=self.labels[places], cores=1, _views={})

    def inner_splits(self, count: int) -> list[tuple[Integers, Integers]]:
        """Places to fit and to hold out, split by the rules of the outer splits. Tiny data may give none."""
        return self.inner_splitter(self.rows, count)

    @cached_property
    def class_sizes(self) -> Integers:
        return self.target.sizes(self.labels)

    @property
    def positive_classes(self) -> range:
        """Those that need a column of weights, one against the rest."""
        count = len(self.target.classes)
        return range(1, 2) if count == 2 and self.target.exclusive else range(count)

    @cached_property
    def matrix(self) -> Any:
        """All views side by side."""
        return side_by_side([self.view(name).matrix for name in self.sources])

    @cached_property
    def flags(self) -> sparse.csr_array:
        return presence_flags(self.matrix)

    @cached_property
    def class_texts(self) -> sparse.csc_array:
        """How many texts of each class (columns) hold each feature (rows)."""
        if len(self.class_sizes) <= _FEW_CLASSES:
            return sparse.csr_array(self._flag_totals.T).T
        rows, classes = (each.astype(np.int32) for each in self.target.entries(self.labels))
        members = sparse.csr_array((np.ones(len(rows)), (classes, rows)), (len(self.class_sizes), len(self.rows)))
        return (members @ self.flags).T

    def texts_of_class(self, c: int, columns: Integers) -> Floats:
        """How many of a class's texts hold each of these features."""
        if len(self.class_sizes) <= _FEW_CLASSES:
            return self._flag_totals[columns, c]
        entries, counts = slice(*self.class_texts.indptr[c : c + 2]), np.zeros(self.class_texts.shape[0], np.float32)
        counts[self.class_texts.indices[entries]] = self.class_texts.data[entries]
        return counts[columns].astype(np.float64)

    def totals(self, presence: bool) -> Floats:
        """Each feature's sum (rows) in each class (columns)."""
        return self._flag_totals if presence else self._value_totals

    @cached_property
    def _flag_totals(self) -> Floats:
        return self._totals(self.flags)

    @cached_property
    def _value_totals(self) -> Floats:
        return self._totals(self.matrix)

    def _totals(self, matrix: sparse.csr_array) -> Floats:
        members = np.zeros((len(self.rows), len(self.class_sizes)))
        members[self.target.entries(self.labels)] = 1
        # The sparse product makes one pass over the entries, and the dense one a quicker pass for each class.
        totals = (
            matrix.T @ members
            if members.shape[1] <= _FEW_CLASSES
            else (sparse.csr_array(members.T) @ matrix).toarray().T
        )
        # Column-major, as sums over a short last axis are slow.
        return np.asfortranarray(totals)
