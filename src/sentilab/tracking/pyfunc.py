"""A classifier as an MLflow model. Models of format 1 name this module as their loader, so it must never move."""

import json
import platform
import shutil
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sentilab.errors import SentilabError
from sentilab.tracking.shipping import write_archive

if TYPE_CHECKING:
    from sentilab.serving.classifier import TextClassifier

_LOADER = Path(__file__).with_name("sentilab_model.py")
_REQUIREMENTS = ("mlflow-skinny", "numpy", "pandas", "pyarrow", "pydantic", "regex", "scipy")
_PARAMS = [
    {"name": "probabilities", "type": "boolean", "default": False, "shape": None},
    {"name": "precision", "type": "double", "default": 0.0, "shape": None},
]


def save_pyfunc(classifier: Path, destination: Path, requirements: Iterable[str] = ()) -> None:
    """Move a saved classifier's files into a new MLflow model.

    MLflow's own writer takes twenty times as long, and adds the working folder's pyproject.toml and uv.lock.
    """
    description = json.loads((classifier / "model.json").read_bytes())
    data, code = destination / "data" / "classifier", destination / "code"
    data.mkdir(parents=True)
    for path in list(classifier.iterdir()):
        shutil.move(path, data)
    code.mkdir()
    shutil.copyfile(_LOADER, code / _LOADER.name)
    write_archive(code / "sentilab.zip", with_estimators="skops" in description["requirements"])
    for name, text in _environment(frozenset([*_REQUIREMENTS, *description["requirements"], *requirements])).items():
        (destination / name).write_text(text, encoding="utf-8")
    own = f"model_uuid: '{uuid.uuid4().hex}'\n"
    (destination / "MLmodel").write_text(_mlmodel(description["target"]["kind"]) + own, encoding="utf-8")


@dataclass(frozen=True)
class ServedModel:
    classifier: "TextClassifier"

    def predict(self, data: Any, params: Mapping[str, Any] | None = None) -> list[Any]:
        from mlflow.exceptions import MlflowException

        params = params or {}
        precision = params.get("precision") or None
        try:
            if not params.get("probabilities"):
                return self.classifier.predict(data, precision)
            self.classifier.require_probabilities()
            return list(self.classifier.answer_table(data, precision).to_pylist())
        except SentilabError as error:
            # MLflow's server tells the caller the message of no other kind of error.
            raise MlflowException.invalid_parameter_value(str(error)) from None


def _load_pyfunc(path: str) -> ServedModel:
    from sentilab.serving.storage import load_classifier

    # By now MLflow has imported whatever the model's own file named, so there is no trust left to withhold.
    return ServedModel(load_classifier(Path(path), trust=True))


@cache
def _mlmodel(target: str) -> str:
    flavor = {
        "loader_module": _LOADER.stem,
        "code": "code",
        "data": "data/classifier",
        "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
        "python_version": platform.python_version(),
    }
    answer = {"type": "array", "items": {"type": "string"}} if target == "multilabel" else {"type": "string"}
    # No inputs: named columns would shut out lists, and under an unnamed one MLflow cuts a table to its first column.
    signature = {"inputs": None, "outputs": json.dumps([answer | {"required": True}]), "params": json.dumps(_PARAMS)}
    return _yaml(flavors={"python_function": flavor}, signature=signature, mlflow_version=_version("mlflow-skinny"))


@cache
def _environment(names: frozenset[str]) -> dict[str, str]:
    pins, python = [f"{name}=={_version(name)}" for name in sorted(names)], platform.python_version()
    conda = [f"python={python}", "pip", {"pip": pins}]
    return {
        "requirements.txt": "".join(f"{pin}\n" for pin in pins),
        "python_env.yaml": _yaml(python=python, build_dependencies=["pip"], dependencies=["-r requirements.txt"]),
        "conda.yaml": _yaml(name="mlflow-env", channels=["conda-forge"], dependencies=conda),
    }


@cache
def _version(name: str) -> str:
    """Without a suffix such as +cpu, which no public index has."""
    return version(name).partition("+")[0]


def _yaml(**fields: Any) -> str:
    import yaml

    return yaml.safe_dump(fields, width=1000)
