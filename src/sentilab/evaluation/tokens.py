"""Which tokens speak for each class, and the table of the commonest words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from sentilab.arrays import Floats
from sentilab.config.run import Ranking
from sentilab.features.vocabulary import Vocabulary, column_names
from sentilab.models.fitted import ForeignModel, LinearModel, Model, for_each_class
from sentilab.models.naive_bayes import NaiveBayes
from sentilab.models.training import Training

VOCABULARY_ROWS = 5000


@dataclass(frozen=True)
class TopToken:
    token: str
    weight: float
    texts: int
    """How many training texts of the class hold it."""


def top_tokens(
    estimator: Any, model: Model, training: Training, vocabularies: Sequence[Vocabulary], rank_by: Ranking, count: int
) -> list[list[TopToken]]:
    """For each class, heaviest first. Ties go to the token that more of the class's texts hold."""
    weights = _probabilities(estimator, training, rank_by) if rank_by != "weight" else _class_weights(model, training)
    if weights is None:
        return [[] for _ in training.class_sizes]
    texts = training.totals(presence=True)
    return [_heaviest(weights[:, c], texts[:, c], vocabularies, count) for c in range(weights.shape[1])]


def _heaviest(weights: Floats, texts: Floats, vocabularies: Sequence[Vocabulary], count: int) -> list[TopToken]:
    # Several views may hold one token, so take enough to fill the list after repeats are gone.
    wanted = min(count * len(vocabularies), len(weights))
    candidates = np.flatnonzero(weights >= max(np.partition(weights, -wanted)[-wanted], np.finfo(np.float64).tiny))
    columns = candidates[np.lexsort((-texts[candidates], -weights[candidates]))[:wanted]]
    tokens: dict[str, TopToken] = {}
    for column, name in zip(columns, column_names(vocabularies, columns), strict=True):
        tokens.setdefault(name, TopToken(name, float(weights[column]), int(texts[column])))
    return list(tokens.values())[:count]


def _class_weights(model: Model, training: Training) -> Floats | None:
    if isinstance(model, ForeignModel):
        linear = model.as_linear(len(training.views))
        return _class_weights(linear, training) if linear else _importances(model.estimator, training)
    if len(model.members) > 1:
        return _against_the_rest(_mean_contributions(model, training))
    weights = for_each_class(model.members[0].weights)
    return _against_the_rest(weights) if model.link == "softmax" else weights


def _against_the_rest(weights: Floats) -> Floats:
    """Under a softmax only differences count. A token that rules out all other classes weighs infinitely much."""
    n_classes = weights.shape[1]
    if n_classes == 2:
        with np.errstate(invalid="ignore"):
            difference = weights[:, 1] - weights[:, 0]
        return np.array([-difference, difference]).T
    seen = np.isfinite(weights)
    finite = np.where(seen, weights, 0)
    others = seen.sum(axis=1, keepdims=True) - 1
    margins = finite - (finite.sum(axis=1, keepdims=True) - finite) / np.maximum(others, 1)
    return np.where(seen, np.where(others > 0, margins, np.inf), -np.inf)


def _mean_contributions(model: LinearModel, training: Training) -> Floats:
    """What a token adds to the score of a training text that holds it: the one scale that all members share."""
    matrices = list(training.views.values())
    starts = np.cumsum([0, *(matrix.shape[1] for matrix in matrices)])
    sums = np.zeros((starts[-1], len(training.class_sizes)))
    for member, weight in zip(model.members, model.member_weights, strict=True):
        features = member.features(matrices)
        columns = np.concatenate([np.arange(starts[view], starts[view + 1]) for view in member.views])
        sums[columns] += weight * for_each_class(member.weights * (features.T @ (1 / member.norms(features))))
    return np.asarray(sums / training.totals(presence=True).sum(axis=1, keepdims=True))


def _importances(estimator: Any, training: Training) -> Floats | None:
    """A tree's importance has no side, so it goes to the class whose texts hold the token most often."""
    rates = training.totals(presence=True) / training.class_sizes
    importances = getattr(estimator, "feature_importances_", np.empty(0))
    return (
        importances[:, None] * (rates == rates.max(axis=1, keepdims=True)) if len(importances) == len(rates) else None
    )


def _probabilities(estimator: NaiveBayes, training: Training, rank_by: Ranking) -> Floats:
    sizes = training.class_sizes.astype(np.float64)
    given_class = estimator.word_given_class(training.totals(estimator.presence), sizes)
    if rank_by == "p_word_given_class":
        return given_class
    joint = given_class * sizes
    return np.asarray(joint / joint.sum(axis=1, keepdims=True))


def vocabulary_table(training: Training, vocabulary: Vocabulary, classes: Sequence[str]) -> pa.Table:
    """The first view's commonest words. Frequencies count the training texts that hold a word, unsmoothed."""
    lengths = vocabulary.lengths()
    words = np.flatnonzero(lengths == lengths[0])
    by_class = training.totals(presence=True)[words]
    order = np.argsort(-by_class.sum(axis=1), kind="stable")[:VOCABULARY_ROWS]
    by_class = by_class[order]
    texts = by_class.sum(axis=1)
    columns = {
        "word": vocabulary.names(words[order]),
        "texts": texts.astype(int),
        "P(word)": texts / len(training.labels),
    }
    for c, label in enumerate(classes):
        columns[f"texts in {label}"] = by_class[:, c].astype(int)
        columns[f"P(word | class={label})"] = by_class[:, c] / training.class_sizes[c]
        columns[f"P(class={label} | word)"] = by_class[:, c] / texts
    return pa.table(
        {name: np.round(values, 6) if name.startswith("P(") else values for name, values in columns.items()}
    )
