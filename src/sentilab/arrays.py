"""Short names for NumPy's array types, and small steps on row numbers."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


def blocks_of(sizes: NDArray[np.integer], limit: int) -> list[tuple[int, int]]:
    """The start and the end of runs of whole rows, each of about `limit` in size."""
    starts = np.unique((sizes.cumsum() - sizes) // limit, return_index=True)[1].tolist()
    return list(pairwise([*starts, len(sizes)]))


def first_rows(numbers: Integers) -> Integers:
    """For each row, the first row that has the same number."""
    _, firsts, inverse = np.unique(numbers, return_index=True, return_inverse=True)
    return firsts[inverse]


def renumber(numbers: Integers) -> Integers:
    """From 0, in order of first appearance."""
    firsts = first_rows(numbers)
    return np.asarray((firsts == np.arange(len(numbers))).cumsum()[firsts] - 1)
