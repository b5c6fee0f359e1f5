"""Metrics, equal to scikit-learn's. Each scores many weightings of the rows at once, as a bootstrap needs.

Every module here adds its own `METRICS`.
"""

import pkgutil
from importlib import import_module

from sentilab.metrics.base import Metric

_MODULES = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
METRICS: dict[str, Metric] = {metric.name: metric for module in _MODULES for metric in getattr(module, "METRICS", ())}
