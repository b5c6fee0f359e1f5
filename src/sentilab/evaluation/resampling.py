"""One metric of saved predictions under many weightings of their rows at once."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sentilab.evaluation.metrics import Floats, Integers, label_scores, row_losses

NEED_SCORES = ("roc_auc", "pr_auc", "log_loss")
_BLOCK = 1 << 20
"""Numbers worked on at a time, which bounds memory whatever the rows and classes."""


@dataclass(frozen=True)
class Predictions:
    truth: Integers
    predicted: Integers
    scores: Floats
    """One column a class."""
    groups: Integers
    """Rows with the same number are drawn together."""

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, **{name: values[rows] for name, values in vars(self).items()})

    def score(self, metric: str) -> float:
        as_one_group = replace(self, groups=np.zeros_like(self.groups))
        return float(weighted_scores(as_one_group, metric, np.ones((1, 1)))[0])


def weighted_scores(predictions: Predictions, metric: str, weights: NDArray[Any]) -> Floats:
    """`weights` has a row for each group and a column for each draw. NaN where a draw leaves the metric undefined."""
    size = len(predictions.truth) if metric in NEED_SCORES else predictions.scores.shape[1] ** 2
    step = max(1, _BLOCK // max(size, len(weights)))
    blocks = (weights[:, start : start + step].astype(np.float64) for start in range(0, weights.shape[1], step))
    with np.errstate(invalid="ignore", divide="ignore"):
        if metric == "log_loss":
            losses = row_losses(predictions.truth, predictions.scores)
            sums, sizes = (np.bincount(predictions.groups, each, len(weights)) for each in (losses, None))
            return np.concatenate([sums @ block / (sizes @ block) for block in blocks])
        if metric in NEED_SCORES:
            curves = _Curves(predictions, len(weights))
            return np.concatenate([curves.area(metric, block) for block in blocks])
    n_classes = predictions.scores.shape[1]
    cells = _tally(
        predictions.truth * n_classes + predictions.predicted, predictions.groups, n_classes**2, len(weights)
    )
    confusions = ((cells @ block).T.reshape(-1, n_classes, n_classes) for block in blocks)
    return np.concatenate([np.where(each.any(axis=(1, 2)), label_scores(each)[metric], np.nan) for each in confusions])


def _tally(bins: Integers, groups: Integers, n_bins: int, n_groups: int) -> Any:
    """How many rows each group has in each bin. Times the weights, it gives each draw's count in each bin."""
    return sparse.coo_array((np.ones(len(bins)), (bins, groups)), shape=(n_bins, n_groups))


class _Curves:
    """The areas of `metrics.ranking_scores`, with each class's scores sorted once for all draws."""

    def __init__(self, predictions: Predictions, n_groups: int) -> None:
        n_classes, self._tallies = predictions.scores.shape[1], []
        for c in [1] if n_classes == 2 else range(n_classes):
            thresholds, steps = np.unique(-predictions.scores[:, c], return_inverse=True)
            sides = (predictions.truth == c, predictions.truth != c)
            self._tallies.append([_tally(steps[s], predictions.groups[s], len(thresholds), n_groups) for s in sides])

    def area(self, metric: str, weights: Floats) -> Floats:
        areas = []
        for positives, negatives in self._tallies:
            hits, misses = positives @ weights, negatives @ weights
            found, wrong = hits.cumsum(axis=0), misses.sum(axis=0)
            if metric == "roc_auc":
                areas.append((misses * (found - hits / 2)).sum(axis=0) / (found[-1] * wrong))
            else:
                precision = found / np.maximum(found + misses.cumsum(axis=0), 1)
                areas.append(np.where(wrong > 0, (hits * precision).sum(axis=0) / found[-1], np.nan))
        return defined_mean(np.array(areas))


def defined_mean(values: Floats) -> Floats:
    """The mean over the first axis of what is not NaN, without NumPy's warning where nothing is."""
    counts = (~np.isnan(values)).sum(axis=0)
    return np.asarray(np.nansum(values, axis=0) / np.where(counts > 0, counts, np.nan))
