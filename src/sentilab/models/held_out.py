"""Cross-validation within a model's own training rows, and the weights that are learned from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from sentilab.arrays import Floats
from sentilab.features.base import NoFeatures
from sentilab.features.fold import Fold
from sentilab.models.base import Learner
from sentilab.targets import Labels

Member = tuple[Learner, Sequence[str]]
"""A learner and the views that it reads."""
_LEAST_WEIGHT = 0.01
# Each of several labels gets its own threshold, and so needs its own rows.
_ROWS_A_LABEL = 200


@dataclass(frozen=True)
class Combination:
    weights: Floats
    bias: Floats

    def __call__(self, scores: Floats) -> Floats:
        return np.asarray(np.tensordot(self.weights, scores, 1) + self.bias)


def held_scores(members: Sequence[Member], fold: Fold, count: int, enough: int) -> tuple[Floats, Labels]:
    """Members by held rows by classes, and those rows' labels. Of `count` inner splits, only as many are fitted as
    hold out `enough` rows. Tiny data may give no row.
    """
    enough = enough if fold.target.exclusive else max(enough, _ROWS_A_LABEL * len(fold.class_sizes))
    scores, truth = [np.empty((len(members), 0, len(fold.class_sizes)))], [fold.labels[:0]]
    for fit, held in fold.inner_splits(count)[: math.ceil(count * enough / len(fold.rows))]:
        if fold.target.exclusive:
            # The final model knows every class, so a row of one that these rows lack says nothing about it.
            known = fold.target.sizes(fold.labels[fit]) > 0
            held = held[known[fold.labels[held]] & (known.sum() > 1)]
        if not len(held):
            continue
        try:
            scores.append(_scores(members, fold, fit, fold.rows[held]))
        except NoFeatures:
            continue
        truth.append(fold.labels[held])
    return np.concatenate(scores, axis=1), np.concatenate(truth)


def _scores(members: Sequence[Member], fold: Fold, fit: Labels, held_rows: Labels) -> Floats:
    scores, last_views = [], None
    for learner, views in members:
        # Neighbours on the same views share them. Others let them go, so that memory holds one at a time.
        if views != last_views:
            inner, last_views = fold.only(views).subset(fit), views
            inputs = inner.inputs(held_rows)
        scores.append(learner.fit_fold(inner).scores(inputs))
    return np.array(scores)


def fit_combination(scores: Floats, truth: Labels, fold: Fold, shrinkage: float, *, biased: bool = True) -> Combination:
    """Minimises the log loss, with weights that are not negative and that `shrinkage` draws toward each other.

    The bias is a constant, plus a multiple of each class's log share, plus a small term of the class's own. A class
    with few held rows so gets the bias of classes of its size.
    """
    target, (n_members, n_rows, n_classes) = fold.target, scores.shape
    if not n_rows:
        return Combination(np.ones(n_members), np.zeros(n_classes))
    centres = scores.mean(axis=2, keepdims=True) if target.exclusive else scores.mean(axis=(1, 2), keepdims=True)
    scaled = scores - centres
    spreads = np.sqrt(np.maximum(scaled.var(axis=1).mean(axis=1), 0)) if biased else scaled.std(axis=(1, 2))
    varies = spreads > 1e-9
    scaled *= np.divide(1, spreads, where=varies, out=np.zeros(n_members))[:, None, None]
    scaled = scaled.reshape(n_members, -1)
    shares = np.log(fold.class_sizes + 0.5)
    basis = np.array([np.full(n_classes, 3.0), shares - shares.mean()]) * biased
    rows, classes = target.entries(truth)
    at_truth, sizes = scaled[:, rows * n_classes + classes].sum(axis=1), target.sizes(truth)

    def bias_of(parameters: Floats) -> Floats:
        return np.asarray(parameters[n_members : n_members + 2] @ basis + parameters[n_members + 2 :] * biased)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights, bias = parameters[:n_members], bias_of(parameters)
        normaliser, probabilities = target.normalise((weights @ scaled).reshape(n_rows, n_classes) + bias)
        apart, errors = weights - weights.mean(), probabilities.sum(axis=0) - sizes
        value = normaliser - weights @ at_truth - bias @ sizes + shrinkage * apart @ apart + parameters @ parameters / 2
        slopes = [scaled @ probabilities.ravel() - at_truth + 2 * shrinkage * apart, basis @ errors, errors * biased]
        return float(value), np.concatenate(slopes) + parameters

    start = np.concatenate([np.full(n_members, 1 / n_members), np.zeros(2 + n_classes)])
    bounds = [(0, None)] * n_members + [(None, None)] * (2 + n_classes)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-5}).x
    weights = best[:n_members] if best[:n_members].any() else np.full(n_members, _LEAST_WEIGHT)
    weights = np.divide(weights, spreads, where=varies, out=np.full(n_members, _LEAST_WEIGHT))
    return Combination(weights, bias_of(best) - (0 if target.exclusive else weights @ centres.ravel()))
