"""Every metric of one set of predictions."""

import math

import numpy as np

from sentilab.arrays import Integers
from sentilab.metrics import METRICS
from sentilab.metrics.sample import Predictions


def confusion_matrix(truth: Integers, predicted: Integers, n_classes: int) -> Integers:
    """Rows are true classes."""
    return np.bincount(truth * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)


def all_scores(predictions: Predictions, are_probabilities: bool) -> dict[str, float]:
    """Those that suit the target and are defined on these rows."""
    sample = predictions.as_sample()
    scores = {
        name: float(sample.score(name)[0])
        for name, metric in METRICS.items()
        if metric.suits(predictions.target) and (are_probabilities or metric.needs != "probabilities")
    }
    return {name: score for name, score in scores.items() if not math.isnan(score)}
