"""Probabilities from an SVM's scores, by temperature scaling (Guo et al., 2017).

One factor and no offset: the probabilities then never contradict the label, and calibrating changes no score
but the log loss and, with many classes, the ranking ones.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from sentilab.arrays import Floats, Integers


def fit_factor(truth: Integers, scores: Floats) -> float:
    # Platt's softened targets keep the factor finite when every text is right.
    targets = np.full(scores.shape, 1 / (len(truth) + scores.shape[1]))
    targets[np.arange(len(truth)), truth] *= len(truth) + 1

    def loss(log_factor: float) -> float:
        return float(-(targets * log_softmax(scores * np.exp(log_factor), axis=1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-10, 10), method="bounded").x))
