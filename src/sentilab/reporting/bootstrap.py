"""Intervals, paired differences and the honest score of a winner, by drawing whole groups of scored rows.

The draws are seeded, so the same predictions always give the same figures.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentilab.arrays import Floats, Integers
from sentilab.metrics import METRICS
from sentilab.metrics.sample import Predictions, Sample, defined_mean
from sentilab.reporting.significance import BOOTSTRAP, LEVEL, MCNEMAR, Difference, mcnemar

Replicates = Sequence[Predictions]
"""One model's predictions under each seed. Its score is their mean. Models that are compared list the same rows."""

FEWEST_DRAWS, MOST_DRAWS, SELECTION_DRAWS = 1000, 10_000, 500
_WORK = 20_000_000
"""Groups times draws times models: small samples get more draws, and so finer p-values, for nothing."""
_BLOCK = 1 << 22


@dataclass(frozen=True)
class Optimism:
    """What choosing the best of several candidates added to the winner's score."""

    amount: float
    below: float
    above: float
    """How far the 95% interval of the corrected score reaches to either side."""


def interval(model: Replicates, metric: str) -> tuple[float, float]:
    return _percentiles(_drawn_scores([model], metric)[0])


def paired_difference(first: Sequence[Replicates], second: Sequence[Replicates], metric: str) -> Difference:
    """The mean score of the first models minus that of the second. One draw of rows serves them all.

    For the accuracy of two models on rows that stand alone, the p-value is McNemar's exact one.
    """
    sides = [[each for model in side for each in model] for side in (first, second)]
    scores = [float(defined_mean(np.array([each.score(metric) for each in side]))) for side in sides]
    drawn = _drawn_scores([*first, *second], metric)
    differences = (drawn[: len(first)].mean(axis=0) - drawn[len(first) :].mean(axis=0)).round(12)
    differences = differences[~np.isnan(differences)]
    one, other = sides[0][0], sides[1][0]
    if metric == "accuracy" and len(sides[0]) == 1 and len(np.unique(one.groups)) == len(one.groups):
        right, also_right = one.is_right, other.is_right
        p, test = mcnemar(int((right & ~also_right).sum()), int((also_right & ~right).sum())), MCNEMAR
    else:
        beyond_zero = min(int((differences <= 0).sum()), int((differences >= 0).sum()))
        p, test = min(1.0, 2 * (beyond_zero + 1) / (len(differences) + 1)), BOOTSTRAP
    return Difference(scores[0] - scores[1], *_percentiles(differences), p, test)


def optimism(winner: Replicates, others: Iterable[Replicates], metric: str) -> Optimism:
    """Bootstrap bias-corrected cross-validation (Tsamardinos et al. 2018), from out-of-fold predictions.

    Each draw picks a winner on the drawn rows and scores it on the rest. The optimism is how much better the actual
    winner does on those same rows, which cancels most of the draws' noise. `others` is read one model at a time.
    """
    groups, n_groups = _numbered(winner)
    # On a corpus so large that the weights would not fit in memory, a few draws are precise enough.
    draws = int(np.clip(100_000_000 // n_groups, 50, SELECTION_DRAWS))
    drawn = np.hstack([block.astype(np.uint8) for block in _draw(np.ones(n_groups, np.int64), draws)])
    left_out = drawn == 0

    def scores(model: Replicates, weights: NDArray[Any]) -> Floats:
        return METRICS[metric].direction * _mean_scores(_regrouped(model, groups), metric, weights)

    best, claimed = scores(winner, drawn), scores(winner, left_out)
    earned = claimed.copy()
    for model in others:
        own = scores(model, drawn)
        if (wins := own > best).any():
            best[wins], earned[wins] = own[wins], scores(model, left_out[:, wins])
    amount = max(0.0, float(defined_mean(claimed - earned)))
    earned *= METRICS[metric].direction
    (low, high), mean = _percentiles(earned), float(defined_mean(earned))
    return Optimism(METRICS[metric].direction * amount, mean - low, high - mean)


def _drawn_scores(models: Sequence[Replicates], metric: str) -> Floats:
    """One row a model and one column a draw."""
    groups, n_groups = _numbered(models[0])
    models, copies = [_regrouped(model, groups) for model in models], np.ones(n_groups, np.int64)
    if METRICS[metric].needs == "labels" and len(groups) == 1 and models[0][0].target.exclusive:
        models, copies = _merge_alike([model[0] for model in models])
    width = max(len(copies), models[0][0].scores.shape[1]) * len(models) * len(groups)
    draws = int(np.clip(_WORK // width, FEWEST_DRAWS, MOST_DRAWS))
    return np.hstack([[_mean_scores(model, metric, block) for model in models] for block in _draw(copies, draws)])


def _merge_alike(models: Sequence[Predictions]) -> tuple[list[Replicates], Integers]:
    """Keeps one of the lone rows that agree in their label and in every prediction, and says how many it stands for.

    Drawing from these few kinds gives the same distribution as drawing rows, at a cost that does not grow with them.
    """
    first, n_classes = models[0], models[0].scores.shape[1]
    alone = np.bincount(first.groups)[first.groups] == 1
    kinds = np.where(alone, first.truth, n_classes + first.groups)
    for model in models:
        kinds = np.unique(kinds * n_classes + model.predicted * alone, return_inverse=True)[1]
    _, examples, counts = np.unique(kinds, return_index=True, return_counts=True)
    kept = ~alone
    kept[examples] = True
    return [[replace(model, groups=kinds).take(kept)] for model in models], np.where(alone[examples], counts, 1)


def _draw(copies: Integers, draws: int) -> Iterator[Integers]:
    """Blocks of weights, one column a draw. `copies` says how many groups each row of the weights stands for."""
    random, total, step = np.random.default_rng(0), int(copies.sum()), max(1, _BLOCK // len(copies))
    for start in range(0, draws, step):
        count = min(step, draws - start)
        if total > len(copies):
            yield np.ascontiguousarray(random.multinomial(total, copies / total, count).T)
        else:
            yield np.array(
                [np.bincount(random.integers(total, size=total), None, total) for _ in range(count)]
            ).T.copy()


def _numbered(model: Replicates) -> tuple[list[Integers], int]:
    """Each replicate's groups, numbered from 0 across them all, and how many there are."""
    distinct = np.unique(np.concatenate([each.groups for each in model]))
    return [np.searchsorted(distinct, each.groups) for each in model], len(distinct)


def _regrouped(model: Replicates, groups: Sequence[Integers]) -> Replicates:
    return [replace(each, groups=numbers) for each, numbers in zip(model, groups, strict=True)]


def weighted_scores(predictions: Predictions, metric: str, weights: NDArray[Any]) -> Floats:
    """`weights` has a row for each group and a column for each draw. They are taken in blocks, to bound memory."""
    size = predictions.scores.shape[1] if METRICS[metric].needs == "labels" else predictions.truth.size
    step = max(1, _BLOCK // 4 // max(size, len(weights)))
    blocks = (weights[:, start : start + step].astype(np.float64) for start in range(0, weights.shape[1], step))
    return np.concatenate([Sample(predictions, block).score(metric) for block in blocks])


def _mean_scores(model: Replicates, metric: str, weights: NDArray[Any]) -> Floats:
    return defined_mean(np.array([weighted_scores(each, metric, weights) for each in model]))


def _percentiles(values: Floats) -> tuple[float, float]:
    defined = values[~np.isnan(values)]
    if not len(defined):
        return math.nan, math.nan
    low, high = np.quantile(defined, [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)
