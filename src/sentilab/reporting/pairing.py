"""The right test for entries that were scored on the same rows."""

from collections.abc import Sequence
from itertools import combinations
from math import comb

import numpy as np

from sentilab.arrays import Floats
from sentilab.reporting.bootstrap import paired_difference
from sentilab.reporting.files import RunFiles
from sentilab.reporting.significance import T_TEST, Difference, as_family, corrected_t
from sentilab.tracking.ranking import Entry

_MOST_TESTED_IN_PAIRS = 50


def paired(files: RunFiles, first: Sequence[Entry], second: Sequence[Entry], metric: str, part: str) -> Difference:
    """The mean score of the first entries minus that of the second. Seeds count as further repeats of the folds."""
    if part == "cv":
        differences = _by_fold(files, first, metric) - _by_fold(files, second, metric)
        differences = differences[~np.isnan(differences)]
        if len(differences) > len(first[0].runs):
            held, fit = (_by_fold(files, [*first, *second], size).mean() for size in ("held_rows", "fit_rows"))
            return corrected_t(differences, held / fit)
    one, other = ([files.replicates(entry, part) for entry in side] for side in (first, second))
    return paired_difference(one, other, metric)


def gaps_to(files: RunFiles, best: Entry, others: Sequence[Entry], metric: str) -> list[Difference]:
    """In cross-validation, with Holm's correction over all pairs.

    The same scores picked the best, so any pair could have been among these. A correction over the gaps alone
    raises too many false alarms.
    """
    gaps = [paired(files, [entry], [best], metric, "cv") for entry in others]
    if len(others) < _MOST_TESTED_IN_PAIRS and all(gap.test == T_TEST for gap in gaps):
        return as_family(gaps, [paired(files, [a], [b], metric, "cv").p for a, b in combinations(others, 2)])
    # Pairs that would take too long to test still count, which errs on the safe side.
    return as_family(gaps, [1.0] * comb(len(others), 2))


def _by_fold(files: RunFiles, entries: Sequence[Entry], key: str) -> Floats:
    each = [np.concatenate([files.folds(run)[key] for run in entry.runs]) for entry in entries]
    return np.asarray(np.mean(each, axis=0))
