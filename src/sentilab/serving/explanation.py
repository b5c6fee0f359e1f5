"""Why a text got its label: each token's signed share of the score."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sentilab.errors import SentilabError
from sentilab.features.views import FittedView
from sentilab.features.vocabulary import column_names
from sentilab.models.fitted import Floats, LinearModel, Matrices, Model, for_each_class


@dataclass(frozen=True)
class Explanation:
    """`bias` and the contributions sum to `score`. A positive contribution speaks for `label`."""

    label: str
    against: str | None
    """For Naive Bayes and stacks the score is the log odds of `label` against this runner-up. For other models
    it is the label's own score against all the rest, and this is None."""
    score: float
    bias: float
    contributions: tuple[tuple[str, float], ...]
    """Tokens with their contributions, the largest first whatever its sign."""


def explain(
    texts: pa.LargeStringArray, classes: Sequence[str], views: Sequence[FittedView], model: Model
) -> Iterator[Explanation]:
    if not isinstance(model, LinearModel):
        linear = model.as_linear(len(views))
        if linear is None:
            raise SentilabError(
                f"A {type(model.estimator).__name__} is not linear, so its score is no sum over tokens."
            )
        model = linear
    matrices = [view.transform(texts) for view in views]
    for row, scores in enumerate(model.scores(matrices)):
        label, runner_up = np.argsort(-scores, kind="stable")[:2].tolist()
        rival = runner_up if model.link == "softmax" else None
        bias, contributions = _terms(model, views, [matrix[row : row + 1] for matrix in matrices])
        if model.fallback is not None and np.isneginf(bias + sum(contributions.values())).all():
            bias, contributions = model.fallback, {}
        signed = {token: _margin(values, label, rival) for token, values in contributions.items()}
        yield Explanation(
            label=classes[label],
            against=None if rival is None else classes[rival],
            score=_margin(scores, label, rival),
            bias=_margin(bias, label, rival),
            contributions=tuple(sorted((pair for pair in signed.items() if pair[1]), key=lambda pair: -abs(pair[1]))),
        )


def _terms(model: LinearModel, views: Sequence[FittedView], row: Matrices) -> tuple[Floats, dict[str, Floats]]:
    """One text's bias and tokens, each with a value for every class."""
    bias = np.zeros(1) if model.combiner is None else model.combiner.bias
    contributions: dict[str, Floats] = defaultdict(lambda: np.zeros(1))
    for member, weight in zip(model.members, model.member_weights, strict=True):
        features = member.features(row)
        values = for_each_class(features.data[:, None] * member.weights[features.indices] / member.norms(features))
        names = column_names([views[view].vocabulary for view in member.views], features.indices)
        for name, value in zip(names, values, strict=True):
            contributions[name] = contributions[name] + weight * value
        bias = bias + weight * for_each_class(member.bias[None])[0]
    return bias, contributions


def _margin(values: Floats, label: int, rival: int | None) -> float:
    return float(values[label] - (0 if rival is None else values[rival]))
