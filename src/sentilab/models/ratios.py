"""Models on presence flags times r, Naive Bayes' log-count ratio (Wang and Manning, 2012)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from sentilab.features.weighting import inverse_frequency, rescale
from sentilab.models.base import ClassWeight, LinearClassifier, class_weights, positive_classes
from sentilab.models.fitted import Floats, LinearModel, Link, Member
from sentilab.models.held_out import fit_combiner, held_labels, held_scores, inner_folds
from sentilab.models.margins import OneAgainstRest
from sentilab.models.training import Training

_UNEVEN, _INNER_FOLDS = 1.5, 3
# Removing all of the prior suits balanced accuracy, and none of it plain accuracy. Macro F1 is best in between.
_PRIOR_REMOVED = 0.6


class NBSVM(OneAgainstRest):
    """An SVM on the flags times r, with each class's own r against the rest.

    Each weight w then becomes (1 - beta) mean|w| + beta w, which leans the model toward Naive Bayes. The
    intercept is blended likewise with Naive Bayes' own, the log ratio of the class sizes.

    Beyond the paper: |r| can be raised to `ratio_power` and multiplied by the IDF, and rows scaled to unit length.
    """

    needs_counts = True

    def __init__(
        self,
        *,
        C: float = 1.0,
        alpha: float = 1.0,
        beta: float = 0.25,
        ratio_power: float = 1.0,
        use_idf: bool = False,
        unit_rows: bool = False,
        class_weight: ClassWeight = None,
        fit_intercept: bool = True,
        tol: float | None = None,
        max_iter: int = 10_000,
        random_state: int = 0,
    ) -> None:
        super().__init__(C, class_weight, fit_intercept, tol, max_iter, random_state)
        self.alpha = alpha
        self.beta = beta
        self.ratio_power = ratio_power
        self.use_idf = use_idf
        self.unit_rows = unit_rows

    def learn(self, training: Training, classes: Sequence[Any]) -> LinearModel:
        row_weights, flags = class_weights(self.class_weight, training, classes)[training.labels], training.flags
        idf = inverse_frequency(training.totals(presence=True).sum(axis=1), len(row_weights)) if self.use_idf else 1
        weights, biases, scales = [], [], []
        for positive, ratio in _ratios(training, self.alpha):
            scale = np.copysign(np.abs(ratio) ** self.ratio_power, ratio) * idf
            is_positive = training.labels == positive
            fitted, intercept = self.solve(rescale(flags, scale, unit_rows=self.unit_rows), is_positive, row_weights)
            lean = (1 - self.beta) * np.abs(fitted).mean()
            prior = np.log(row_weights[is_positive].sum() / row_weights[~is_positive].sum())
            weights.append((lean + self.beta * fitted) * scale)
            biases.append(lean * prior + self.beta * intercept if self.fit_intercept else 0.0)
            scales.append(scale)
        norm_weights = np.column_stack(scales) ** 2 if self.unit_rows else None
        member = Member(training.view_numbers, np.column_stack(weights), np.array(biases), True, norm_weights)
        return LinearModel((member,), self.link)


class NBLogReg(NBSVM):
    """NBSVM with the logistic loss and no blend, so that it gives probabilities. It is sentilab's default model.

    It fits its training rows almost perfectly, so weighting them hardly helps a rare class. With
    `class_weight="balanced"` and unequal classes, the scale and bias are therefore set on held-out training rows.
    """

    link: ClassVar[Link] = "logistic"

    def __init__(
        self,
        *,
        C: float = 30.0,
        alpha: float = 1.0,
        ratio_power: float = 0.5,
        use_idf: bool = True,
        unit_rows: bool = True,
        class_weight: ClassWeight = "balanced",
        fit_intercept: bool = True,
        tol: float | None = None,
        max_iter: int = 10_000,
        random_state: int = 0,
    ) -> None:
        super().__init__(C=C, alpha=alpha, beta=1.0, ratio_power=ratio_power, use_idf=use_idf, unit_rows=unit_rows)
        self.class_weight, self.fit_intercept = class_weight, fit_intercept
        self.tol, self.max_iter, self.random_state = tol, max_iter, random_state

    def learn(self, training: Training, classes: Sequence[Any]) -> LinearModel:
        model, sizes = super().learn(training, classes), training.class_sizes
        is_uneven = self.class_weight == "balanced" and sizes.max() > _UNEVEN * sizes.min()
        folds = inner_folds(training, _INNER_FOLDS, self.random_state) if is_uneven else []
        if not folds:
            return model
        scores = np.array(held_scores([super().learn], training, folds))
        combiner = fit_combiner(scores, held_labels(training, folds), shrinkage=0)
        scale, bias = combiner.weights[0], combiner.bias - _PRIOR_REMOVED * np.log(sizes)
        if len(classes) == 2:
            scale, bias = 2 * scale, np.diff(bias)
        member = replace(
            model.members[0], weights=model.members[0].weights * scale, bias=model.members[0].bias * scale + bias
        )
        return LinearModel((member,), self.link if len(classes) == 2 else "softmax")


class RatioSum(LinearClassifier):
    """Naive Bayes without its prior, divided by the root of the number of features present.

    Naive Bayes grows surer the longer a text is; this puts short and long texts on one scale, for a stack.
    """

    needs_counts = True
    cost = 1
    _parameter_constraints = OneAgainstRest._parameter_constraints

    def __init__(self, *, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def learn(self, training: Training, classes: Sequence[Any]) -> LinearModel:
        weights = np.column_stack([ratio for _, ratio in _ratios(training, self.alpha)])
        member = Member(training.view_numbers, weights, np.zeros(weights.shape[1]), True, np.ones((len(weights), 1)))
        return LinearModel((member,), self.link)


def _ratios(training: Training, alpha: float) -> Iterator[tuple[int, Floats]]:
    totals = training.totals(presence=True)
    everywhere = totals.sum(axis=1)
    for positive in positive_classes(totals.shape[1]):
        inside, outside = totals[:, positive] + alpha, everywhere - totals[:, positive] + alpha
        yield positive, np.log((inside / inside.sum()) / (outside / outside.sum()))
