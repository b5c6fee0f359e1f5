"""Decision rules that serve a metric. Each is learned from held-out training rows, and changes no probability."""

from collections.abc import Callable, Mapping
from itertools import product

import numpy as np

from sentilab.arrays import Floats
from sentilab.features.base import Kind
from sentilab.features.fold import Fold
from sentilab.metrics.sample import Predictions, ratio
from sentilab.models.base import HeldOut, Learner
from sentilab.models.stack import Stack
from sentilab.predictors.base import Predictor
from sentilab.predictors.decided import Decided, decide
from sentilab.targets import Target

Rule = tuple[Floats, Floats]
"""The utility and the cost of `Decided`."""
# A label's threshold leans on that of all labels as if on this many rows of its own.
_SHARED_ROWS = 0.5


class Deciding(Learner):
    takes_several_labels = True
    link = "softmax"

    def __init__(self, stack: Stack, rule: str) -> None:
        self.stack = stack
        self.rule = rule

    @property
    def cost(self) -> int:  # type: ignore[override]
        return self.stack.cost

    def check(self) -> None:
        self.stack.check()

    def views_used(self, kinds: Mapping[str, Kind], target: Target) -> list[str]:
        return self.stack.views_used(kinds, target)

    def learn(self, fold: Fold) -> Predictor:
        model, held = self.stack.cross_fit(fold)
        rule = RULES[self.rule](held, fold) if len(held.truth) else None
        return model if rule is None else Decided(model, *rule)


def _balanced(held: HeldOut, fold: Fold) -> Rule:
    """Each probability against its class's share."""
    return len(fold.rows) / np.maximum(fold.class_sizes, 1), np.ones(len(fold.class_sizes))


def _macro_f1(held: HeldOut, fold: Fold) -> Rule:
    """An answer raises its class's F1 by (2 p - F1) / size (Lipton et al., 2014), which for one label is a threshold.

    Between classes that rule trusts the probabilities of the rarest too far, so it is taken half-way to dividing by
    the root of the size.
    """
    sizes = fold.class_sizes.astype(np.float64)
    if fold.target.exclusive:
        hits, rows = _expected(held, fold.target, (sizes**-0.5, np.zeros(len(sizes))))
        return sizes**-0.75, sizes**-0.75 * ratio(2 * hits, rows) / 4
    rule = _micro_f1(held, fold)
    assert rule is not None
    utility, shared = rule
    for _ in range(3):
        hits, rows = _expected(held, fold.target, rule)
        rule = utility, (hits + _SHARED_ROWS * shared) / (rows + _SHARED_ROWS)
    return rule


def _micro_f1(held: HeldOut, fold: Fold) -> Rule | None:
    """One threshold for all labels: half of the F1 that it gives."""
    if fold.target.exclusive:
        return None
    utility = np.ones(len(fold.class_sizes))
    rule = utility, utility / 4
    for _ in range(5):
        hits, rows = _expected(held, fold.target, rule)
        rule = utility, utility * max(hits.sum() / rows.sum(), 0.01)
    return rule


def _expected(held: HeldOut, target: Target, rule: Rule) -> tuple[Floats, Floats]:
    """Each class's hits, and its true and predicted rows together. Probabilities give steadier ones than labels."""
    rows, classes = target.entries(decide(held.probabilities, *rule, target))
    count = len(target.classes)
    hits = np.bincount(classes, held.probabilities[rows, classes], count)
    return np.asarray(hits, np.float64), held.probabilities.sum(axis=0) + np.bincount(classes, minlength=count)


def _median(held: HeldOut, fold: Fold) -> Rule:
    positions = fold.target.positions
    assert positions is not None
    return -np.abs(positions[:, None] - positions), np.zeros(len(positions))


def _kappa(held: HeldOut, fold: Fold) -> Rule:
    """Evenly spaced cuts on the expected rank, which varies less than ranks do."""
    ranks, mean = np.arange(len(fold.class_sizes), dtype=np.float64), fold.labels.mean()

    def rule(spacing: float, shift: float) -> Rule:
        cuts = mean + (ranks[1:] - 0.5 - mean + shift) * spacing
        return np.outer(ranks, ranks), np.concatenate([[0], cuts.cumsum()])

    def kappa_of(candidate: Rule) -> float:
        predicted = decide(held.probabilities, *candidate, fold.target)
        kappa = Predictions(held.truth, predicted, held.probabilities, predicted, fold.target).score("qwk")
        return 0.0 if np.isnan(kappa) else kappa

    return max((rule(*pair) for pair in product(np.linspace(1, 0.3, 15), (0, -0.15, 0.15))), key=kappa_of)


RULES: dict[str, Callable[[HeldOut, Fold], Rule | None]] = {
    "likeliest": lambda held, fold: None,
    "balanced": _balanced,
    "macro_f1": _macro_f1,
    "micro_f1": _micro_f1,
    "median": _median,
    "kappa": _kappa,
}
