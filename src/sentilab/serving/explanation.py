"""Why a text got its label: each token's signed share of the score."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from sentilab.arrays import Floats
from sentilab.features.base import FittedView, Inputs
from sentilab.predictors.base import Predictor
from sentilab.targets import Target


@dataclass(frozen=True)
class Explanation:
    """`bias` and the contributions sum to `score`. A positive contribution speaks for `label`."""

    label: str
    """The predicted class. Of several labels, the likeliest."""
    against: str | None
    """Where probabilities come from a softmax, the score is the log odds of `label` against this likeliest other
    class. Elsewhere it is the label's own score against all the rest, and this is None."""
    score: float
    bias: float
    contributions: tuple[tuple[str, float], ...]
    """Tokens with their contributions, the largest first whatever its sign."""


def explain(inputs: Inputs, target: Target, views: Mapping[str, FittedView], model: Predictor) -> Iterator[Explanation]:
    all_scores = model.scores(inputs)
    labels = model.predict(inputs, target)[0] if target.exclusive else all_scores.argmax(axis=1)
    for row, (label, scores) in enumerate(zip(labels.tolist(), all_scores, strict=True)):
        others = (c for c in np.argsort(-scores, kind="stable").tolist() if c != label)
        rival = next(others) if model.link == "softmax" else None
        bias, terms = model.terms({name: matrix[row : row + 1] for name, matrix in inputs.items()}, views)
        signed = {token: _margin(values, label, rival) for token, values in terms.items()}
        yield Explanation(
            label=target.classes[label],
            against=None if rival is None else target.classes[rival],
            score=_margin(scores, label, rival),
            bias=_margin(bias, label, rival),
            contributions=tuple(sorted((pair for pair in signed.items() if pair[1]), key=lambda pair: -abs(pair[1]))),
        )


def _margin(values: Floats, label: int, rival: int | None) -> float:
    return float(values[label] - (0 if rival is None else values[rival]))
