"""Predictions under many weightings of their rows, with the sums that metrics share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from sentilab.arrays import Flags, Floats, Integers

if TYPE_CHECKING:
    from sentilab.targets import Labels, Target


@dataclass(frozen=True)
class Predictions:
    truth: "Labels"
    predicted: "Labels"
    scores: Floats
    """One column a class."""
    groups: Integers
    """Rows with the same number are drawn together."""
    target: "Target"

    @property
    def is_right(self) -> Flags:
        return self.target.is_right(self.truth, self.predicted)

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, **{name: values[rows] for name, values in vars(self).items() if name != "target"})

    def as_sample(self) -> "Sample":
        """Every row once."""
        return Sample(replace(self, groups=np.zeros(len(self.truth), np.int64)), np.ones((1, 1)))

    def score(self, metric: str) -> float:
        return float(self.as_sample().score(metric)[0])


@dataclass(frozen=True)
class Sample:
    predictions: Predictions
    weights: Floats
    """A row for each group and a column for each draw."""

    def score(self, metric: str) -> Floats:
        from sentilab.metrics import METRICS

        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(self.total > 0, METRICS[metric].score(self), np.nan)

    def mean(self, row_values: NDArray[Any]) -> Floats:
        return np.asarray(self._sum(row_values) / self.total)

    @cached_property
    def total(self) -> Floats:
        return self._sum(None)

    @cached_property
    def actual(self) -> Floats:
        """The weight of each class's rows: a row for each class and a column for each draw."""
        return self._by_class(*self.predictions.target.entries(self.predictions.truth))

    @cached_property
    def claimed(self) -> Floats:
        return self._by_class(*self.predictions.target.entries(self.predictions.predicted))

    @cached_property
    def hits(self) -> Floats:
        target = self.predictions.target
        rows, classes = target.entries(self.predictions.truth)
        found = target.has(self.predictions.predicted[rows], classes)
        return self._by_class(rows[found], classes[found])

    def _sum(self, row_values: NDArray[Any] | None) -> Floats:
        return np.asarray(np.bincount(self.predictions.groups, row_values, len(self.weights)) @ self.weights)

    def _by_class(self, rows: Integers, classes: Integers) -> Floats:
        from scipy import sparse

        shape = len(self.predictions.target.classes), len(self.weights)
        tally = sparse.coo_array((np.ones(len(rows)), (classes, self.predictions.groups[rows])), shape=shape)
        return np.asarray(tally @ self.weights).reshape(shape[0], -1)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """0 where it is undefined."""
    return np.asarray(top / np.where(bottom > 0, bottom, 1))


def defined_mean(values: Floats) -> Floats:
    """The mean over the first axis of what is not NaN, without NumPy's warning where nothing is."""
    counts = (~np.isnan(values)).sum(axis=0)
    return np.asarray(np.nansum(values, axis=0) / np.where(counts > 0, counts, np.nan))
