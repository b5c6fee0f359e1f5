"""Scores of predictions, equal to scikit-learn's and computed from one confusion matrix or one sort."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def confusion_matrix(truth: Integers, predicted: Integers, n_classes: int, weights: Floats | None = None) -> Floats:
    """Rows are true classes. `weights` counts each text that many times, as a bootstrap needs."""
    cells = np.bincount(truth * n_classes + predicted, weights, n_classes**2)
    return cells.reshape(n_classes, n_classes).astype(np.float64)


def class_scores(confusion: Floats) -> dict[str, Floats]:
    """Precision, recall and F1 of each class; 0 where undefined. Takes one matrix or a stack of them."""
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    actual, claimed = confusion.sum(axis=-1), confusion.sum(axis=-2)
    return {
        "precision": _ratio(hits, claimed),
        "recall": _ratio(hits, actual),
        "f1": _ratio(2 * hits, actual + claimed),
    }


def label_scores(confusion: Floats) -> dict[str, Floats]:
    """The metrics that need only the predicted labels. Takes one matrix or a stack of them."""
    actual, claimed = confusion.sum(axis=-1), confusion.sum(axis=-2)
    total, hits = actual.sum(axis=-1), np.trace(confusion, axis1=-2, axis2=-1)
    by_class = class_scores(confusion)
    # As in scikit-learn, a class that is neither present nor predicted is left out of the means.
    seen = (actual + claimed > 0).sum(axis=-1)
    spread = np.sqrt((total**2 - (claimed**2).sum(axis=-1)) * (total**2 - (actual**2).sum(axis=-1)))
    return {
        "accuracy": _ratio(hits, total),
        "balanced_accuracy": _ratio(by_class["recall"].sum(axis=-1), (actual > 0).sum(axis=-1)),
        **{f"{name}_macro": _ratio(values.sum(axis=-1), seen) for name, values in by_class.items()},
        "mcc": _ratio(hits * total - (actual * claimed).sum(axis=-1), spread),
    }


def ranking_scores(truth: Integers, scores: Floats, weights: Floats | None = None) -> dict[str, float]:
    """ROC AUC and PR AUC (average precision): of the second of two classes, else the mean over the classes
    present, each against the rest. Empty if only one class is present.
    """
    weights = np.ones(len(truth)) if weights is None else weights
    present = np.flatnonzero(np.bincount(truth, weights))
    if len(present) < 2:
        return {}
    areas = [_areas(truth == c, scores[:, c], weights) for c in ([1] if scores.shape[1] == 2 else present.tolist())]
    roc_auc, pr_auc = np.mean(areas, axis=0)
    return {"roc_auc": float(roc_auc), "pr_auc": float(pr_auc)}


def row_losses(truth: Integers, probabilities: Floats) -> Floats:
    """Each text's log loss, with scikit-learn's floor."""
    tiny = np.finfo(np.float64).eps
    return np.asarray(-np.log(np.clip(probabilities[np.arange(len(truth)), truth], tiny, 1 - tiny)))


def all_scores(truth: Integers, predicted: Integers, scores: Floats, are_probabilities: bool) -> dict[str, float]:
    confusion = confusion_matrix(truth, predicted, scores.shape[1])
    metrics = {name: float(value) for name, value in label_scores(confusion).items()} | ranking_scores(truth, scores)
    if are_probabilities:
        metrics["log_loss"] = float(row_losses(truth, scores).mean())
    return metrics


def _areas(is_positive: NDArray[np.bool_], scores: Floats, weights: Floats) -> tuple[float, float]:
    order = np.argsort(-scores)
    ordered = scores[order]
    # Tied scores pass a threshold together.
    ends = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(order) - 1)
    true = (weights * is_positive)[order].cumsum()[ends]
    false = weights[order].cumsum()[ends] - true
    new_true, new_false = np.diff(true, prepend=0), np.diff(false, prepend=0)
    roc_auc = (new_false * (true - new_true / 2)).sum() / (true[-1] * false[-1])
    return roc_auc, (new_true * _ratio(true, true + false)).sum() / true[-1]


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(top / np.where(bottom > 0, bottom, 1))
