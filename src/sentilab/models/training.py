"""One fold's training rows, with the sums that every model fitted on them can share."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sentilab.models.fitted import Floats, presence_flags, side_by_side

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Training:
    views: dict[str, sparse.csr_array]
    labels: Integers
    """Class numbers; every class occurs."""
    groups: Integers
    _totals: dict[bool, Floats] = field(default_factory=dict)

    @cached_property
    def class_sizes(self) -> Integers:
        return np.bincount(self.labels)

    @property
    def view_numbers(self) -> tuple[int, ...]:
        return tuple(range(len(self.views)))

    @cached_property
    def matrix(self) -> sparse.csr_array:
        return side_by_side(list(self.views.values()))

    @cached_property
    def flags(self) -> sparse.csr_array:
        return presence_flags(self.matrix)

    def totals(self, presence: bool) -> Floats:
        """Each feature's sum (rows) in each class (columns)."""
        if presence not in self._totals:
            matrix, n_classes = self.flags if presence else self.matrix, len(self.class_sizes)
            if n_classes <= 4:
                totals = matrix.T @ np.eye(n_classes)[self.labels]
            else:
                # One pass over the entries, where the product would make one for each class.
                cells = matrix.indices * np.int64(n_classes) + self.labels.repeat(np.diff(matrix.indptr))
                totals = np.bincount(cells, matrix.data, matrix.shape[1] * n_classes).reshape(-1, n_classes)
            # Column-major, as sums over a short last axis are slow.
            self._totals[presence] = np.asfortranarray(totals)
        return self._totals[presence]
