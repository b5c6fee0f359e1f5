"""Labels that the model, having not seen the row, does not believe."""

import numpy as np
import pyarrow.compute as pc

from sentilab.arrays import Floats, Integers
from sentilab.audit.base import Evidence, Finding, Suspects
from sentilab.data.wording import counted
from sentilab.targets import SCORE, Labels, Target

LIKELY, DOUBTFUL = 0.85, 0.5
# A model cannot be expected to recognise a class of fewer rows.
_LEAST_ROWS = 5
# A class's usual confidence is drawn towards that of all classes, as by this many rows.
_PRIOR_ROWS = 10


def wrong_labels(evidence: Evidence) -> Finding:
    rows, probabilities = _held_out_probabilities(evidence)
    if not len(rows):
        return Finding("Labels were not checked: that needs out-of-fold predictions, which cv=kfold makes.")
    target, labels = evidence.target, evidence.labels[rows]
    scores, suggested, belief = (doubt if target.exclusive else _doubt_of_each)(labels, probabilities)
    if target.exclusive and _is_guessing(labels, suggested):
        return Finding("Labels were not checked: the model does no better than chance.")
    # Where no other class stands out, the text is hard rather than mislabelled.
    is_likely = (scores >= LIKELY) & (belief >= 0.5)
    listed = np.flatnonzero(scores > DOUBTFUL)
    differs = ~target.is_right(labels[listed], suggested[listed])
    suspects = Suspects(
        "label",
        rows[listed],
        scores[listed],
        np.where(is_likely[listed], "likely wrong", "doubtful").tolist(),
        pc.if_else(differs, target.to_column(suggested[listed]), None),
    )
    count = int(is_likely.sum())
    return Finding(
        f"Likely wrong labels: {count:,} of {counted(len(rows), 'row')} ({count / len(rows):.1%}), "
        f"and {len(listed) - count:,} more are doubtful.",
        suspects,
    )


def doubt(labels: Integers, probabilities: Floats) -> tuple[Floats, Labels, Floats]:
    """For each row: one minus the belief in its label, the class that is believed most, and the belief in that.

    Belief is a class's probability relative to what that class's own rows get, scaled to add up to 1. So the
    rows of a class that is hard, rare or often mislabelled are not all held against it.
    """
    places, n_classes = np.arange(len(labels)), probabilities.shape[1]
    own, sizes = probabilities[places, labels], np.bincount(labels, minlength=n_classes)
    usual = (np.bincount(labels, own, n_classes) + _PRIOR_ROWS * own.mean()) / (sizes + _PRIOR_ROWS)
    beliefs = probabilities / usual.astype(probabilities.dtype)
    beliefs /= beliefs.sum(axis=1, keepdims=True)
    return (1 - beliefs[places, labels]) * (sizes[labels] >= _LEAST_ROWS), beliefs.argmax(axis=1), beliefs.max(axis=1)


def _is_guessing(labels: Integers, suggested: Integers) -> bool:
    """Whether they agree no more often than shuffled suggestions would, give or take a standard deviation or two."""
    by_chance = np.bincount(labels, minlength=suggested.max() + 1)[suggested].mean()
    return bool((labels == suggested).sum() <= by_chance + by_chance**0.5)


def _doubt_of_each(labels: Labels, probabilities: Floats) -> tuple[Floats, Labels, Floats]:
    """Each of several labels is a question of yes or no. A row counts by its worst, which the suggestion turns."""
    questions = zip(labels.T.astype(np.int64), probabilities.T, strict=True)
    doubts = np.column_stack([doubt(given, np.column_stack([1 - yes, yes]))[0] for given, yes in questions])
    suggested = labels ^ (np.arange(labels.shape[1]) == doubts.argmax(axis=1)[:, None])
    return doubts.max(axis=1), suggested, doubts.max(axis=1)


def _held_out_probabilities(evidence: Evidence) -> tuple[Integers, Floats]:
    """The offered rows that were scored, and their probabilities, averaged over repeats."""
    table, target = evidence.predictions, evidence.target
    table = table.filter(evidence.is_offered[np.asarray(table["row"])])
    scores: Floats = np.column_stack([np.asarray(table[SCORE + name], np.float32) for name in target.classes])
    if not len(scores) or np.isnan(scores).all():
        return np.zeros(0, np.int64), scores
    if evidence.are_probabilities:
        tiny = np.float32(1e-30)
        scores = np.log(scores + tiny) - (0 if target.exclusive else np.log(1 - scores + tiny))
    rows, places, repeats = np.unique(table["row"], return_inverse=True, return_counts=True)
    logits = np.zeros_like(scores[: len(rows)])
    np.add.at(logits, places, scores)
    logits /= repeats[:, None]
    return rows, target.normalise(logits * _sharpness(target, evidence.labels[rows], logits))[1]


def _sharpness(target: Target, labels: Labels, logits: Floats) -> float:
    """One over the temperature that suits the labels: Naive Bayes is far too sure, and margins have no scale."""
    from scipy.optimize import minimize_scalar

    some = slice(None, None, 1 + logits.size // 200_000)

    def loss(log_sharpness: float) -> float:
        probabilities = target.normalise(logits[some] * np.exp(log_sharpness))[1]
        return float(target.losses(labels[some], probabilities).mean())

    return float(np.exp(minimize_scalar(loss, bounds=(-5, 4), options={"xatol": 0.01}).x))
