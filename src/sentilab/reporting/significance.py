"""Tests of whether a difference is real. All are two-sided, and all intervals cover 95%."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from sentilab.arrays import Floats

LEVEL = 0.05
T_TEST, MCNEMAR, BOOTSTRAP = "corrected t-test", "exact McNemar test", "paired bootstrap"
_DIGITS = 12
"""Scores that agree to this many digits differ by rounding alone."""


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float
    p: float
    test: str

    @property
    def significant(self) -> bool:
        return self.p < LEVEL


def corrected_t(differences: Floats, held_to_fit: float) -> Difference:
    """Nadeau and Bengio's test of J paired fold scores: the mean's variance is s²(1/J + n_held/n_fit).

    The second term allows for the training rows that folds share, which the plain t-test ignores.
    """
    count, mean = len(differences), round(float(differences.mean()), _DIGITS)
    error = float(np.sqrt(differences.var(ddof=1) * (1 / count + held_to_fit)))
    if round(error, _DIGITS) == 0:
        # Equal differences, as tiny folds give, would make t infinite. Their signs are all the evidence there is.
        return Difference(mean, mean, mean, 2.0 ** (1 - count) if mean else 1.0, T_TEST)
    margin = error * float(special.stdtrit(count - 1, 1 - LEVEL / 2))
    p = 2 * float(special.stdtr(count - 1, -abs(mean) / error))
    return Difference(mean, mean - margin, mean + margin, p, T_TEST)


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact p-value, from the numbers of texts that only one of two models gets right."""
    if only_first == only_second:
        return 1.0
    return min(1.0, 2 * float(special.bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values raised so that the chance of any false alarm among them stays at the level."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(p_values), 0, -1))
    return [min(1.0, float(p)) for p in adjusted]


def as_family(differences: Sequence[Difference], unshown: Sequence[float] = ()) -> list[Difference]:
    """With Holm's p-values, over these and the family's `unshown` ones. Intervals stay those of each alone."""
    adjusted = holm([*(each.p for each in differences), *unshown])
    return [replace(each, p=p) for each, p in zip(differences, adjusted, strict=False)]


def ranks(values: Floats) -> Floats:
    """From 1 for the smallest, along the last axis. Ties share the mean of their places."""
    rounded = values.round(_DIGITS)
    own, others = rounded[..., :, None], rounded[..., None, :]
    return np.asarray((others < own).sum(axis=-1) + ((others == own).sum(axis=-1) + 1) / 2)


def friedman(scores: Floats) -> float:
    """The p-value of "all methods rank alike", for one row a dataset and one column a method. Allows for ties."""
    methods = scores.shape[1]
    centred = ranks(scores) - (methods + 1) / 2
    if not centred.any():
        return 1.0
    statistic = (methods - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum()
    return float(special.chdtrc(methods - 1, statistic))


def wilcoxon(differences: Floats) -> float:
    """The signed-rank test's p-value, exact with ties too. Zero differences are left out."""
    differences = differences[differences.round(_DIGITS) != 0]
    doubled = (2 * ranks(np.abs(differences))).astype(int)
    chances = np.ones(1)
    for rank in doubled:
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    smaller = min(doubled[differences > 0].sum(), doubled[differences < 0].sum())
    return min(1.0, 2 * float(chances[: smaller + 1].sum()))
