"""A classifier as an MLflow model. Saved models name this module as their loader, so it must never move."""

import warnings
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

# sentilab itself is left out: it is installed from its repository, and its name alone may fetch another package.
_REQUIREMENTS = ("numpy", "scipy", "pyarrow", "pandas", "pydantic", "regex", "nltk")


def save_pyfunc(classifier: Path, destination: Path) -> None:
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema

    # One unnamed column takes a list, a string, an array, a Series or any one-column DataFrame.
    strings = Schema([ColSpec("string")])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        mlflow.pyfunc.save_model(
            str(destination),
            loader_module=__name__,
            data_path=str(classifier),
            signature=ModelSignature(strings, strings),
            pip_requirements=_requirements(),
        )


@cache
def _requirements() -> list[str]:
    return [f"{name}=={version(name)}" for name in _REQUIREMENTS]


def _load_pyfunc(path: str) -> Any:
    from sentilab.serving.storage import load_classifier

    # By now MLflow has imported whatever the model's own file named, so there is no trust left to withhold.
    return load_classifier(Path(path), trust=True)
