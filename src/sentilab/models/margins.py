"""Logistic regression and linear SVMs, plain or on Naive Bayes features, one class against the rest.

The objectives and solvers are liblinear's. What is added is the choice of the solver that converges first.
"""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.utils._param_validation import Interval, Options, StrOptions

from sentilab.features.weighting import scale_to_unit_rows, with_values
from sentilab.models.base import ClassWeight, LinearClassifier, class_weights
from sentilab.models.fitted import Floats, LinearModel, Link, Member
from sentilab.models.training import Training

# liblinear's own default for its dual solvers; scikit-learn's 1e-4 reaches the same objective three times later.
_DUAL_TOLERANCE = 0.1
_PRIMAL_TOLERANCE = 1e-4
_DUAL_PASSES = 300
_POSITIVE = Interval(Real, 0, None, closed="neither")


class _OneAgainstRest(LinearClassifier):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "C": [_POSITIVE],
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "fit_intercept": ["boolean"],
        "tol": [_POSITIVE, None],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
        "l1_ratio": [Options(Real, {0, 1})],
        "penalty": [StrOptions({"l1", "l2"})],
        "loss": [StrOptions({"hinge", "squared_hinge"})],
        "alpha": [_POSITIVE],
        "beta": [Interval(Real, 0, 1, closed="both")],
        "unit_rows": ["boolean"],
    }

    def __init__(
        self,
        C: float,
        class_weight: ClassWeight,
        fit_intercept: bool,
        tol: float | None,
        max_iter: int,
        random_state: int,
    ) -> None:
        self.C = C
        self.class_weight = class_weight
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Any:
        self.n_iter_ = 0
        return super().fit(X, y)

    def learn(self, training: Training, classes: Sequence[Any]) -> LinearModel:
        row_weights = class_weights(self.class_weight, training, classes)[training.labels]
        fits = [self._solve(training.matrix, training.labels == c, row_weights) for c in _positive_classes(classes)]
        weights, bias = zip(*fits, strict=True)
        return LinearModel((Member(training.view_numbers, np.column_stack(weights), np.array(bias)),), self.link)

    def _solver(self, **options: Any) -> Any:
        if self.link == "logistic":
            return LogisticRegression(solver="liblinear", **options)
        return LinearSVC(**options)

    def _forms(self) -> tuple[bool, ...]:
        """Whether to use the dual form, for each attempt in turn."""
        return True, False

    def _solve(
        self, matrix: sparse.csr_array, is_positive: NDArray[np.bool_], row_weights: Floats
    ) -> tuple[Floats, float]:
        forms = self._forms()
        if len(forms) > 1 and _favours_primal(matrix, self.C):
            forms = forms[1:]
        for dual in forms:
            is_last = dual == forms[-1]
            solver = self._solver(
                C=self.C,
                dual=dual,
                tol=self.tol or (_DUAL_TOLERANCE if dual else _PRIMAL_TOLERANCE),
                max_iter=self.max_iter if is_last else min(self.max_iter, _DUAL_PASSES),
                fit_intercept=self.fit_intercept,
                random_state=self.random_state,
            )
            with warnings.catch_warnings(), config_context(assume_finite=True):
                if not is_last:
                    warnings.simplefilter("ignore", ConvergenceWarning)
                solver.fit(matrix, is_positive, sample_weight=row_weights)
            self.n_iter_ = int(np.max(solver.n_iter_)) or 1
            if self.n_iter_ < solver.max_iter:
                break
        return solver.coef_[0], float(np.ravel(solver.intercept_)[0])


class LogReg(_OneAgainstRest):
    """Logistic regression with an L2 penalty, or L1 with `l1_ratio=1`."""

    link: ClassVar[Link] = "logistic"

    def __init__(
        self,
        *,
        C: float = 1.0,
        l1_ratio: float = 0,
        class_weight: ClassWeight = None,
        fit_intercept: bool = True,
        tol: float | None = None,
        max_iter: int = 1000,
        random_state: int = 0,
    ) -> None:
        super().__init__(C, class_weight, fit_intercept, tol, max_iter, random_state)
        self.l1_ratio = l1_ratio

    def _solver(self, **options: Any) -> Any:
        return super()._solver(l1_ratio=self.l1_ratio, **options)

    def _forms(self) -> tuple[bool, ...]:
        return (False,) if self.l1_ratio else super()._forms()


class LinearSVM(_OneAgainstRest):
    """A linear SVM, by default with an L2 penalty and the squared hinge."""

    def __init__(
        self,
        *,
        C: float = 1.0,
        penalty: str = "l2",
        loss: str = "squared_hinge",
        class_weight: ClassWeight = None,
        fit_intercept: bool = True,
        tol: float | None = None,
        max_iter: int = 1000,
        random_state: int = 0,
    ) -> None:
        super().__init__(C, class_weight, fit_intercept, tol, max_iter, random_state)
        self.penalty = penalty
        self.loss = loss

    def check(self) -> None:
        super().check()
        if not self._forms():
            raise ValueError("penalty=l1 needs loss=squared_hinge.")

    def _solver(self, **options: Any) -> Any:
        return super()._solver(penalty=self.penalty, loss=self.loss, **options)

    def _forms(self) -> tuple[bool, ...]:
        return (True,) * (self.penalty == "l2") + (False,) * (self.loss == "squared_hinge")


class NBSVM(_OneAgainstRest):
    """An SVM on presence flags times r, Naive Bayes' log-count ratio (Wang and Manning, 2012).

    Each weight w then becomes (1 - beta) mean|w| + beta w, which leans the model toward Naive Bayes. The
    intercept is blended likewise with Naive Bayes' own, the log ratio of the class sizes.
    With `unit_rows`, each row is scaled to unit length first.
    """

    needs_counts = True

    def __init__(
        self,
        *,
        C: float = 1.0,
        alpha: float = 1.0,
        beta: float = 0.25,
        unit_rows: bool = False,
        class_weight: ClassWeight = None,
        fit_intercept: bool = True,
        tol: float | None = None,
        max_iter: int = 1000,
        random_state: int = 0,
    ) -> None:
        super().__init__(C, class_weight, fit_intercept, tol, max_iter, random_state)
        self.alpha = alpha
        self.beta = beta
        self.unit_rows = unit_rows

    def learn(self, training: Training, classes: Sequence[Any]) -> LinearModel:
        row_weights = class_weights(self.class_weight, training, classes)[training.labels]
        flags, totals = training.flags, training.totals(presence=True)
        everywhere = totals.sum(axis=1)
        weights, biases, ratios = [], [], []
        for positive in _positive_classes(classes):
            inside, outside = totals[:, positive] + self.alpha, everywhere - totals[:, positive] + self.alpha
            ratio = np.log((inside / inside.sum()) / (outside / outside.sum()))
            values = ratio[flags.indices]
            if self.unit_rows:
                scale_to_unit_rows(values, flags.indptr)
            is_positive = training.labels == positive
            fitted, intercept = self._solve(with_values(flags, values), is_positive, row_weights)
            lean = (1 - self.beta) * np.abs(fitted).mean()
            prior = np.log(row_weights[is_positive].sum() / row_weights[~is_positive].sum())
            weights.append((lean + self.beta * fitted) * ratio)
            biases.append(lean * prior + self.beta * intercept if self.fit_intercept else 0.0)
            ratios.append(ratio)
        norm_weights = np.column_stack(ratios) ** 2 if self.unit_rows else None
        member = Member(training.view_numbers, np.column_stack(weights), np.array(biases), True, norm_weights)
        return LinearModel((member,), self.link)


class NBLogReg(NBSVM):
    """NBSVM with the logistic loss, so that it gives probabilities. With beta below 1 they are too timid."""

    link: ClassVar[Link] = "logistic"

    def __init__(
        self,
        *,
        C: float = 1.0,
        alpha: float = 1.0,
        beta: float = 1.0,
        unit_rows: bool = False,
        class_weight: ClassWeight = None,
        fit_intercept: bool = True,
        tol: float | None = None,
        max_iter: int = 1000,
        random_state: int = 0,
    ) -> None:
        _OneAgainstRest.__init__(self, C, class_weight, fit_intercept, tol, max_iter, random_state)
        self.alpha, self.beta, self.unit_rows = alpha, beta, unit_rows


def _positive_classes(classes: Sequence[Any]) -> range:
    return range(1, 2) if len(classes) == 2 else range(len(classes))


def _favours_primal(matrix: sparse.csr_array, C: float) -> bool:
    """The dual's passes grow with C times a row's squared length, which raw counts of long texts make large."""
    return bool(C * np.einsum("i,i", matrix.data, matrix.data) / matrix.shape[0] > 200)
