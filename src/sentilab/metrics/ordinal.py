"""The metrics for classes that have an order."""

from typing import TYPE_CHECKING

import numpy as np

from sentilab.arrays import Floats
from sentilab.metrics.base import Metric
from sentilab.metrics.sample import Sample

if TYPE_CHECKING:
    from sentilab.targets import Target


def _is_ordered(target: "Target") -> bool:
    return target.positions is not None


def _mae(sample: Sample) -> Floats:
    each, positions = sample.predictions, sample.predictions.target.positions
    assert positions is not None
    return sample.mean(np.abs(positions[each.truth] - positions[each.predicted]))


def _qwk(sample: Sample) -> Floats:
    """Cohen's kappa with the squared difference in rank as the cost of an error."""
    truth, predicted = sample.predictions.truth, sample.predictions.predicted
    by_chance = sample.mean(truth**2 + predicted**2) - 2 * sample.mean(truth) * sample.mean(predicted)
    return 1 - sample.mean((truth - predicted) ** 2) / by_chance


METRICS = (
    Metric("mae", "mean absolute error", _mae, direction=-1, is_share=False, decision="median", suits=_is_ordered),
    Metric("qwk", "quadratic weighted kappa", _qwk, is_share=False, decision="kappa", suits=_is_ordered),
)
