"""A fitted model as plain arrays: linear members over views, with an optional combiner and calibrator.

Nothing here needs scikit-learn, so a saved model loads and answers quickly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sentilab.features.weighting import with_values

Floats = NDArray[np.float64]
Matrices = Sequence[sparse.csr_array]
Link = Literal["softmax", "logistic"] | None


@dataclass(frozen=True)
class Member:
    """score = x · weights / norm + bias, where norm is 1 or sqrt(x² · norm_weights).

    `weights` has a column for each class, or a single one for the second of two classes against the first.
    """

    views: tuple[int, ...]
    weights: Floats
    bias: Floats
    presence: bool = False
    """Whether x is 1 for every feature present, whatever the view's weighting."""
    norm_weights: Floats | None = None

    def features(self, matrices: Matrices) -> sparse.csr_array:
        matrix = side_by_side([matrices[view] for view in self.views])
        return presence_flags(matrix) if self.presence else matrix

    def norms(self, features: sparse.csr_array) -> Floats:
        if self.norm_weights is None:
            return np.ones((features.shape[0], 1))
        squares = (features if self.presence else with_values(features, features.data**2)) @ self.norm_weights
        return np.sqrt(np.where(squares > 0, squares, 1))

    def scores(self, matrices: Matrices) -> Floats:
        features = self.features(matrices)
        scores = features @ self.weights
        if self.norm_weights is not None:
            scores /= self.norms(features)
        return for_each_class(scores + self.bias)


@dataclass(frozen=True)
class Combiner:
    """The model's scores are the members' scores, weighted and summed, plus a bias for each class."""

    weights: Floats
    bias: Floats


@dataclass(frozen=True)
class LinearModel:
    members: tuple[Member, ...]
    link: Link
    """How scores become probabilities, if they do."""
    combiner: Combiner | None = None
    fallback: Floats | None = None
    """The scores of a text for which weights of minus infinity rule out every class."""
    calibrator: float | None = None
    """A factor under which the softmax of the scores gives calibrated probabilities. It changes no label."""

    @property
    def has_probabilities(self) -> bool:
        return self.link is not None or self.calibrator is not None

    @property
    def member_weights(self) -> Floats:
        return np.ones(len(self.members)) if self.combiner is None else self.combiner.weights

    def scores(self, matrices: Matrices) -> Floats:
        scores = self.members[0].scores(matrices)
        if self.combiner is not None:
            scores = scores * self.combiner.weights[0] + self.combiner.bias
            for member, weight in zip(self.members[1:], self.combiner.weights[1:], strict=True):
                scores += weight * member.scores(matrices)
        if self.fallback is not None:
            scores[np.isneginf(scores).all(axis=1)] = self.fallback
        return scores

    def predict(self, matrices: Matrices) -> tuple[NDArray[np.int64], Floats]:
        """Each row's class, and its probabilities if the model has them, else its scores."""
        scores = self.scores(matrices)
        predicted = scores.argmax(axis=1)
        if self.calibrator is not None:
            return predicted, softmax(scores * self.calibrator)
        if self.link == "logistic":
            return predicted, softmax(-np.logaddexp(0, -scores))
        return predicted, softmax(scores) if self.link == "softmax" else scores


@dataclass(frozen=True)
class ForeignModel:
    """Any other scikit-learn classifier, fitted on class numbers over all views side by side."""

    estimator: Any
    n_classes: int

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def predict(self, matrices: Matrices) -> tuple[NDArray[np.int64], Floats]:
        matrix = side_by_side(matrices)
        predicted = np.asarray(self.estimator.predict(matrix), np.int64)
        if self.has_probabilities:
            scores = self.estimator.predict_proba(matrix)
        elif hasattr(self.estimator, "decision_function"):
            scores = for_each_class(self.estimator.decision_function(matrix).reshape(len(predicted), -1))
        else:
            scores = np.eye(self.n_classes)[predicted]
        return predicted, np.asarray(scores, np.float64)

    def as_linear(self, n_views: int) -> LinearModel | None:
        """The same scores as weights, if the estimator is one of scikit-learn's linear or multinomial kinds."""
        from sklearn.linear_model._base import LinearClassifierMixin
        from sklearn.naive_bayes import MultinomialNB

        estimator, views = self.estimator, tuple(range(n_views))
        if isinstance(estimator, MultinomialNB):
            return LinearModel((Member(views, estimator.feature_log_prob_.T, estimator.class_log_prior_),), "softmax")
        if isinstance(estimator, LinearClassifierMixin):
            weights = np.atleast_2d(estimator.coef_).T
            return LinearModel((Member(views, weights, np.zeros(weights.shape[1]) + estimator.intercept_),), None)
        return None


Model = LinearModel | ForeignModel


def side_by_side(matrices: Matrices) -> sparse.csr_array:
    return matrices[0] if len(matrices) == 1 else sparse.hstack(matrices, format="csr")


def presence_flags(matrix: sparse.csr_array) -> sparse.csr_array:
    """For a matrix that stores positive values only."""
    return matrix if (matrix.data == 1).all() else with_values(matrix, np.ones(matrix.nnz))


def for_each_class(columns: Floats) -> Floats:
    """One column, for the second of two classes, becomes a column for each."""
    return np.hstack([-columns, columns]) if columns.shape[1] == 1 else columns


def softmax(scores: Floats) -> Floats:
    exponentials: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    exponentials /= exponentials.sum(axis=1, keepdims=True)
    return exponentials
