import numpy as np

from sentilab.arrays import Integers


def confusion_matrix(truth: Integers, predicted: Integers, n_classes: int) -> Integers:
    return np.bincount(truth * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)
