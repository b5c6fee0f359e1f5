"""Short names for NumPy's array types, and the cutting of rows into blocks."""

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
