"""Linear models over several views, weighted by how they do on held-out training rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.utils._param_validation import Interval

from sentilab.data.dealing import deal
from sentilab.errors import SentilabError
from sentilab.features.weighting import texts_holding
from sentilab.models.base import LinearClassifier
from sentilab.models.fitted import Combiner, Floats, LinearModel, Link
from sentilab.models.training import Integers, Training

_INNER_FOLDS = 5
# Large data needs fewer inner folds to settle a handful of weights: two on 25,000 rows, one from 40,000.
_ENOUGH_ROWS = 40_000
_LEAST_WEIGHT = 0.01

Members = Mapping[str, Sequence[LinearClassifier]]


class Stack(LinearClassifier):
    """`members` maps each view's name to the shipped models that are fitted on it.

    Their scores are summed with one weight each, learned by inner cross-validation of the training rows: the
    weights are not negative, and `shrinkage` draws them toward each other, which matters on small data.
    """

    link: ClassVar[Link] = "softmax"
    needs_counts = True
    cost = 16
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "members": [dict],
        "shrinkage": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(self, members: Members, *, shrinkage: float = 5.0, random_state: int = 0) -> None:
        self.members = members
        self.shrinkage = shrinkage
        self.random_state = random_state

    def check(self) -> None:
        super().check()
        for view, models in self.members.items():
            for model in models if isinstance(models, list | tuple) and models else [None]:
                if (
                    not isinstance(model, LinearClassifier)
                    or isinstance(model, Stack)
                    or getattr(model, "alpha", 1) == 0
                ):
                    raise ValueError(f"model.members.{view} must list shipped single models, with alpha above 0.")
                model.check()

    def learn(self, training: Training, classes: Sequence[Any]) -> LinearModel:
        if not self.members or not self.members.keys() <= training.views.keys():
            raise SentilabError(f"model.members must name some of the views: {', '.join(training.views)}.")
        folds = list(self._inner_folds(training))
        members, held_scores = [], []
        for name, models in self.members.items():
            matrix, view = training.views[name], list(training.views).index(name)
            whole = Training({name: matrix}, training.labels, training.groups)
            members += [replace(model.learn(whole, classes).members[0], views=(view,)) for model in models]
            by_fold = [_held_scores(models, whole, fit, held) for fit, held in folds]
            held_scores += [np.concatenate(scores) for scores in zip(*by_fold, strict=True)]
        if not folds:
            return LinearModel(tuple(members), self.link, Combiner(np.ones(len(members)), np.zeros(len(classes))))
        truth = training.labels[np.concatenate([held for _, held in folds])]
        combiner = _fit_combiner(np.array(held_scores), truth, self.shrinkage)
        used = np.flatnonzero(combiner.weights)
        return LinearModel(
            tuple(members[m] for m in used), self.link, replace(combiner, weights=combiner.weights[used])
        )

    def _inner_folds(self, training: Training) -> Iterator[tuple[Integers, Integers]]:
        hands = deal(training.labels, training.groups, [1 / _INNER_FOLDS] * _INNER_FOLDS, [self.random_state])
        for hand in range(min(_INNER_FOLDS, math.ceil(_ENOUGH_ROWS / len(hands)))):
            fit, held = np.flatnonzero(hands != hand), np.flatnonzero(hands == hand)
            if len(held) and len(np.unique(training.labels[fit])) > 1:
                yield fit, held


def _held_scores(models: Sequence[LinearClassifier], whole: Training, fit: Integers, held: Integers) -> list[Floats]:
    rows: sparse.csr_array = whole.matrix[fit]
    # The outer rows chose the columns. Applying their cut again keeps out n-grams that only the held rows vouch for.
    texts = texts_holding(rows)
    columns = np.flatnonzero(texts >= min(whole.totals(presence=True).sum(axis=1).min(), texts.max()))
    rows = rows[:, columns]
    present, labels = np.unique(whole.labels[fit], return_inverse=True)
    inner, held_rows = Training({"inner": rows}, labels, whole.groups[fit]), whole.matrix[held][:, columns]
    all_scores = []
    for model in models:
        own = model.learn(inner, list(present)).scores([held_rows])
        # A class that these rows lack scores as low as any.
        scores = own.min(axis=1, keepdims=True).repeat(len(whole.class_sizes), axis=1)
        scores[:, present] = own
        all_scores.append(scores)
    return all_scores


def _fit_combiner(scores: Floats, truth: Integers, shrinkage: float) -> Combiner:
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
