"""The right test for entries that were scored on the same rows."""

from collections.abc import Sequence

import numpy as np

from sentilab.evaluation.bootstrap import paired_difference
from sentilab.evaluation.metrics import Floats
from sentilab.evaluation.significance import Difference, corrected_t
from sentilab.reporting.files import RunFiles
from sentilab.tracking.ranking import Entry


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


def _by_fold(files: RunFiles, entries: Sequence[Entry], key: str) -> Floats:
    each = [np.concatenate([files.folds(run)[key] for run in entry.runs]) for entry in entries]
    return np.asarray(np.mean(each, axis=0))
