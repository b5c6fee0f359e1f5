"""From a model's config to a checked estimator, and from that to a fitted model."""

import inspect
import re
from collections.abc import Sequence
from typing import Any

from sklearn.base import clone

from sentilab.config.run import ModelConfig
from sentilab.data.labels import canonical_label
from sentilab.errors import SentilabError
from sentilab.imports import import_object
from sentilab.models.base import LinearClassifier
from sentilab.models.fitted import ForeignModel, Model
from sentilab.models.training import Training

FOREIGN_COST = 16


def build_estimator(config: ModelConfig, seed: int, classes: Sequence[str]) -> Any:
    """An estimator that is to be fitted on class numbers."""
    arguments = config.arguments
    if isinstance(arguments.get("class_weight"), dict | list):
        arguments["class_weight"] = _by_class_number(arguments["class_weight"], classes)
    try:
        estimator = _instantiate({"_target_": config.target, **arguments})
        if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")) or _regresses(estimator):
            raise SentilabError(
                f"{config.target} is not a scikit-learn classifier: it needs fit, predict and get_params."
            )
        if "random_state" not in arguments:
            nested = (
                key for key, value in estimator.get_params().items() if key.endswith("__random_state") and value is None
            )
            estimator.set_params(**dict.fromkeys({"random_state", *nested} & estimator.get_params().keys(), seed))
        if isinstance(estimator, LinearClassifier):
            estimator.check()
        elif hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except (TypeError, ValueError) as error:
        raise SentilabError(re.sub(r"The '(\w+)' parameter of \w+", r"model.\1", str(error))) from error
    if config.calibrate and not (isinstance(estimator, LinearClassifier) and estimator.link is None):
        raise SentilabError("model.calibrate is for linear_svm and nbsvm, whose scores are not probabilities.")
    return estimator


def fit_model(estimator: Any, training: Training) -> Model:
    n_classes = len(training.class_sizes)
    if isinstance(estimator, LinearClassifier):
        return estimator.learn(training, range(n_classes))
    # A copy, since the fold's matrix serves other models and this one may write to it.
    fitted = clone(estimator)
    fitted.fit(training.matrix.copy(), training.labels)
    return ForeignModel(fitted, n_classes)


def cost_of(estimator: Any) -> int:
    """Nothing is known of others' code, except that scikit-learn's linear models cost what ours do."""
    if isinstance(estimator, LinearClassifier):
        return estimator.cost
    is_known = type(estimator).__module__.startswith(("sklearn.linear_model.", "sklearn.naive_bayes"))
    return LinearClassifier.cost if is_known else FOREIGN_COST


def _instantiate(value: Any) -> Any:
    if isinstance(value, list):
        return [_instantiate(item) for item in value]
    if not isinstance(value, dict):
        return value
    arguments = {key: _instantiate(item) for key, item in value.items() if key != "_target_"}
    if "_target_" not in value:
        return arguments
    target = import_object(value["_target_"])
    try:
        inspect.signature(target).bind(**arguments)
    except TypeError as error:
        raise SentilabError(f"{value['_target_']} {error}. Check the model's options.") from None
    try:
        return target(**arguments)
    except Exception as error:
        raise SentilabError(f"{value['_target_']} raised {error!r}.") from error


def _regresses(estimator: Any) -> bool:
    return hasattr(estimator, "__sklearn_tags__") and estimator.__sklearn_tags__().estimator_type == "regressor"


def _by_class_number(weights: dict[Any, Any] | list[Any], classes: Sequence[str]) -> dict[int, float]:
    """From a mapping or a list of LABEL:WEIGHT."""
    numbers = {canonical_label(label): number for number, label in enumerate(classes)}
    by_number = {}
    for label, weight in (
        weights.items() if isinstance(weights, dict) else (str(w).rpartition(":")[::2] for w in weights)
    ):
        if canonical_label(str(label)) not in numbers:
            raise SentilabError(f"model.class_weight names {label!r}, but the classes are: {', '.join(classes)}.")
        if not re.fullmatch(r"\d*\.?\d+(e-?\d+)?", str(weight)) or not float(weight):
            raise SentilabError(f"model.class_weight gives {label!r} the weight {weight!r}; it must be above 0.")
        by_number[numbers[canonical_label(str(label))]] = float(weight)
    return by_number
