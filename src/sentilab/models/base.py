"""What makes a recipe for a linear model into a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from sentilab.models.fitted import Floats, LinearModel, Link
from sentilab.models.training import Training

ClassWeight = dict[Any, float] | str | None


class LinearClassifier(ClassifierMixin, BaseEstimator):
    """Subclasses write `learn`. Runs call it directly, so that models fitted on one fold share its sums."""

    link: ClassVar[Link] = None
    needs_counts: ClassVar[bool] = False
    """Whether negative features make no sense to it."""
    cost: ClassVar[int] = 4
    """How slow a fit is, roughly, where Naive Bayes is 1."""
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {}

    def learn(self, training: Training, classes: Sequence[Any]) -> LinearModel:
        raise NotImplementedError

    def check(self) -> None:
        """Raise ValueError if the parameters are not valid."""
        self._validate_params()

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.check()
        X, y = validate_data(self, X, y, accept_sparse="csr", accept_large_sparse=False, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"{type(self).__name__} needs two classes or more, but the data has one class.")
        self.model_ = self.learn(
            Training({"main": self._stored(X)}, labels, np.arange(len(labels))), list(self.classes_)
        )
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        matrices = self._matrices(X)
        return np.asarray(self.classes_[self.model_.scores(matrices).argmax(axis=1)])

    def decision_function(self, X: ArrayLike) -> Floats:
        matrices = self._matrices(X)
        scores = self.model_.scores(matrices)
        if scores.shape[1] > 2:
            return scores
        return np.nan_to_num(scores[:, 1] - scores[:, 0]) if self.link == "softmax" else scores[:, 1]

    @available_if(lambda self: self.link is not None)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike) -> Floats:
        matrices = self._matrices(X)
        return self.model_.predict(matrices)[1]

    @property
    def coef_(self) -> Floats:
        return self.model_.members[0].weights.T

    @property
    def intercept_(self) -> Floats:
        return self.model_.members[0].bias

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = tags.classifier_tags.poor_score = self.needs_counts
        return tags

    def _matrices(self, X: ArrayLike) -> list[sparse.csr_array]:
        check_is_fitted(self, "model_")
        return [self._stored(validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False))]

    def _stored(self, X: Any) -> sparse.csr_array:
        """With no stored zeros or repeated entries, an entry means that its feature is present."""
        if self.needs_counts:
            check_non_negative(X, type(self).__name__)
        matrix = sparse.csr_array(X)
        if self.needs_counts and not (matrix.data.all() and matrix.has_canonical_format):
            matrix = matrix.copy()
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
        return matrix


def class_weights(class_weight: ClassWeight, training: Training, classes: Sequence[Any]) -> Floats:
    if class_weight is None:
        return np.ones(len(classes))
    names = np.array(classes, object)
    return np.asarray(compute_class_weight(class_weight, classes=names, y=names[training.labels]))


def positive_classes(n_classes: int) -> range:
    """Those that get a column of weights, one against the rest."""
    return range(1, 2) if n_classes == 2 else range(n_classes)
