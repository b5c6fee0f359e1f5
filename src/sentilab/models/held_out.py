"""Cross-validation within a model's own training rows, and the weights that are learned from it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from sentilab.features.weighting import texts_holding
from sentilab.models.fitted import Combiner, Floats, LinearModel
from sentilab.models.training import Integers, Training
from sentilab.splitting.stratified import deal

Learner = Callable[[Training, Sequence[Any]], LinearModel]
Folds = list[tuple[Integers, Integers]]

# Holding out this many rows settles a handful of weights, so large data needs only some of the folds.
_ENOUGH_ROWS = 8000
_LEAST_WEIGHT = 0.01


def inner_folds(training: Training, count: int, seed: int) -> Folds:
    """The rows to fit and to hold out. Tiny data may give no fold."""
    hands = deal(training.labels, training.groups, [1 / count] * count, [seed])
    needed = min(count, math.ceil(count * _ENOUGH_ROWS / len(hands)))
    folds = ((np.flatnonzero(hands != hand), np.flatnonzero(hands == hand)) for hand in range(needed))
    return [(fit, held) for fit, held in folds if len(held) and len(np.unique(training.labels[fit])) > 1]


def held_labels(training: Training, folds: Folds) -> Integers:
    return np.concatenate([training.labels[held] for _, held in folds])


def held_scores(learners: Sequence[Learner], training: Training, folds: Folds) -> list[Floats]:
    """For each learner, its scores for the held rows of all folds."""
    by_fold = [_fold_scores(learners, training, fit, held) for fit, held in folds]
    return [np.concatenate(scores) for scores in zip(*by_fold, strict=True)]


def _fold_scores(learners: Sequence[Learner], whole: Training, fit: Integers, held: Integers) -> list[Floats]:
    rows: sparse.csr_array = whole.matrix[fit]
    # The outer rows chose the columns. Applying their cut again keeps out n-grams that only the held rows vouch for.
    texts = texts_holding(rows)
    columns = np.flatnonzero(texts >= min(whole.totals(presence=True).sum(axis=1).min(), texts.max()))
    rows = rows[:, columns]
    present, labels = np.unique(whole.labels[fit], return_inverse=True)
    inner, held_rows = Training({"inner": rows}, labels, whole.groups[fit]), whole.matrix[held][:, columns]
    all_scores = []
    for learn in learners:
        own = learn(inner, list(present)).scores([held_rows])
        # A class that these rows lack scores as low as any.
        scores = own.min(axis=1, keepdims=True).repeat(len(whole.class_sizes), axis=1)
        scores[:, present] = own
        all_scores.append(scores)
    return all_scores


def fit_combiner(scores: Floats, truth: Integers, shrinkage: float) -> Combiner:
    """`scores` is members by rows by classes. Minimises the summed log loss plus the penalties."""
    n_members, _, n_classes = scores.shape
    means = scores.mean(axis=1, keepdims=True)
    centred = scores - means
    centred -= centred.mean(axis=2, keepdims=True)
    spreads = np.sqrt((centred**2).mean(axis=(1, 2))) + 1e-12
    centred /= spreads[:, None, None]
    targets = np.eye(n_classes)[truth]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights, bias = parameters[:n_members], parameters[n_members:]
        log_probabilities = log_softmax(np.tensordot(weights, centred, 1) + bias, axis=1)
        errors, apart = np.exp(log_probabilities) - targets, weights - weights.mean()
        value = -(targets * log_probabilities).sum() + shrinkage * apart @ apart + parameters @ parameters / 2
        slopes = np.concatenate([np.tensordot(centred, errors, 2) + 2 * shrinkage * apart, errors.sum(axis=0)])
        return float(value), slopes + parameters

    start = np.concatenate([np.full(n_members, 1 / n_members), np.zeros(n_classes)])
    bounds = [(0, None)] * n_members + [(None, None)] * n_classes
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    weights = best[:n_members] if best[:n_members].any() else np.full(n_members, _LEAST_WEIGHT)
    weights = np.where(spreads > 1e-9, weights / spreads, _LEAST_WEIGHT)
    return Combiner(weights, best[n_members:] - weights @ means[:, 0])
