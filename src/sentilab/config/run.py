"""Everything that one run is told."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, PositiveInt, ValidationError, field_validator, model_validator

from sentilab.config.base import Settings
from sentilab.config.cv import CvConfig
from sentilab.config.dataset import DatasetConfig
from sentilab.config.features import TokenizerConfig, VectorizerConfig, View
from sentilab.errors import SentilabError

GROUPS = ("dataset", "tokenizer", "vectorizer", "model", "cv")
_WHOLE = re.compile(r"^(\d+)\.0$")
Ranking = Literal["weight", "p_class_given_word", "p_word_given_class"]


def _known_metric(name: str) -> str:
    from sentilab.metrics import METRICS

    if name not in METRICS:
        raise ValueError(f"choose from {', '.join(METRICS)}")
    return name


Metric = Annotated[str, AfterValidator(_known_metric)]


def is_data_path(key: str) -> bool:
    return key.startswith("dataset.") and key.endswith("path")


class ModelConfig(Settings):
    """A classifier's import path. Every other key is passed to it, except the two named here."""

    model_config = ConfigDict(extra="allow")

    target: str = Field(alias="_target_")
    calibrate: bool = False
    rank_by: Ranking = "weight"

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class TrackingConfig(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    uri: str | None = None
    experiment: Annotated[str, Field(min_length=1, max_length=250)] = "sentilab"
    run_name: str | None = None
    tags: dict[str, str] = Field(default_factory=dict)
    rerun: bool = False
    save_model: bool = True
    log_texts: bool | None = None

    @field_validator("experiment", mode="before")
    @classmethod
    def _default_name(cls, value: Any) -> Any:
        return "sentilab" if value is None else value


class RunConfig(Settings):
    """One combination, typed and checked."""

    choices: dict[str, str]
    """Each group's chosen file."""
    dataset: DatasetConfig
    tokenizer: TokenizerConfig
    vectorizer: VectorizerConfig
    views: tuple[View, ...]
    model: ModelConfig
    cv: CvConfig
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    n_jobs: int | None = None
    metric: Metric = "f1_macro"
    select: Literal["cv", "dev"] = "cv"
    top_tokens: PositiveInt = 20
    tracking: TrackingConfig = TrackingConfig()
    resolved: dict[str, Any] = Field(repr=False)
    """The config as it was composed, kept only to be recorded with the run."""

    @model_validator(mode="before")
    @classmethod
    def _complete_views(cls, values: dict[str, Any]) -> dict[str, Any]:
        """A view names only what differs from the run's own tokenizer and vectorizer."""
        named = values.get("views") or {"main": {}}
        if not isinstance(named, dict) or not all(isinstance(view, dict) for view in named.values()):
            raise ValueError("views must map each view's name to its tokenizer and vectorizer options")
        views = [
            {**view, "name": name} | {key: values[key] | view.get(key, {}) for key in ("tokenizer", "vectorizer")}
            for name, view in named.items()
        ]
        return values | {"views": views}

    @field_validator("n_jobs")
    @classmethod
    def _some_cores(cls, value: int | None) -> int | None:
        if value == 0:
            raise ValueError("give a number of cores, or null for all of them")
        return value

    @classmethod
    def parse(cls, composed: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate({**composed, "resolved": dict(composed)})
        except ValidationError as error:
            raise SentilabError(explain(error)) from None

    @property
    def identity(self) -> dict[str, str]:
        """Runs on the same data that agree in this cannot differ. It leaves out what only ranks or names them."""
        return {key: value for key, value in self.params.items() if key not in ("metric", "select")}

    @property
    def params(self) -> dict[str, str]:
        """The choices and the options that bear on the result, written as they would be typed."""
        options = {key: value for key, value in self.resolved.items() if key not in ("choices", "tracking", "n_jobs")}
        params = self.choices | dict(_flatten(options))
        # To these, 1 and 1.0 are one setting. To max_df, and to some of scikit-learn's models, they are not.
        plain = ("cv.dev_size", "cv.test_size", *(["model."] if self.model.target.startswith("sentilab.") else []))
        return {key: _WHOLE.sub(r"\1", value) if key.startswith(plain) else value for key, value in params.items()}


def explain(error: ValidationError, group: str = "") -> str:
    """The first fault, as the override that caused it and the reason."""
    fault = error.errors()[0]
    key = ".".join(filter(None, [group, *(part for part in fault["loc"] if isinstance(part, str))]))
    if fault["type"] == "extra_forbidden":
        return f"There is no option {key}."
    if fault["type"] == "missing":
        return f"{key} needs a value."
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
    subject = key if isinstance(fault["input"], dict) else f"{key}={as_typed(fault['input'])}"
    return f"{subject}: {reason}." if subject else f"{reason}."


def as_typed(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(as_typed, value)) + "]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{as_typed(item)}" for key, item in value.items()) + "}"
    return str(value)


def _flatten(options: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in options.items():
        # Keys that are users' labels may not be valid names of MLflow params, so such a map stays one value.
        is_group = isinstance(value, dict) and value and key not in ("label_map", "class_weight")
        if is_group and all(isinstance(name, str) and name.isascii() and name.isidentifier() for name in value):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, as_typed(value)
