"""What makes two runs the same: their settings, their data, the code and the libraries."""

import ast
import hashlib
import json
import platform
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

from sentilab import __version__
from sentilab.config.run import RunConfig
from sentilab.data.corpus import Corpus
from sentilab.features.lexicon import with_stop_list
from sentilab.targets import load_target

_PACKAGE = Path(__file__).resolve().parents[1]
# These only show results, so a change in them outdates no run.
_DISPLAY_ONLY = ("cli", "reporting")
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pyarrow", "pandas", "nltk", "regex", "mlflow", "hydra-core")
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), str(_PACKAGE))


def fingerprint(config: RunConfig, corpus: Corpus) -> str:
    # The content stands for the path, so that a moved project keeps its finished runs.
    settings = {
        key: value for key, value in config.params.items() if not (key.startswith("dataset.") and key.endswith("path"))
    }
    return _digest(
        settings,
        config.tracking.save_model,
        [with_stop_list(view.tokenizer).stop_words for view in config.views],
        corpus.name,
        corpus.content_hash,
        code_hash(config),
        versions(),
    )


def code_hash(config: RunConfig) -> str:
    """Of sentilab, and of the modules behind any other tokenizer or model that the run names."""
    targets = _targets(
        [config.model.model_dump(by_alias=True), *(view.model_dump(by_alias=True) for view in config.views)]
    )
    foreign = sorted({target for target in targets if not target.startswith("sentilab.")})
    return _digest(_own_code(), [_target_code(target) for target in foreign])


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version(), "sentilab": __version__} | {name: version(name) for name in _LIBRARIES}


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


@cache
def _own_code() -> str:
    files = sorted(path for path in _PACKAGE.rglob("*.py") if path.relative_to(_PACKAGE).parts[0] not in _DISPLAY_ONLY)
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _targets(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and "_target_" in value:
        yield value["_target_"]
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _targets(item)


def _target_code(target: str) -> list[str]:
    loaded = load_target(target)
    roots = [sys.modules.get(name or "") for name in (target.rpartition(".")[0], getattr(loaded, "__module__", None))]
    pending = [module for module in roots if getattr(module, "__file__", None)]
    if not pending:
        # Defined in a notebook, so there is no file to read.
        import cloudpickle

        return [hashlib.sha256(cloudpickle.dumps(loaded)).hexdigest()]
    hashes: dict[str, str] = {}
    while pending:
        module = pending.pop()
        if module is not None and module.__name__ not in hashes:
            hashes[module.__name__], imported = _as_loaded(module, _Identity(module.__spec__))
            pending += [sys.modules[name] for name in imported if _is_users(sys.modules.get(name))]
    package = sys.modules[target.partition(".")[0].partition(":")[0]]
    return [str(getattr(package, "__version__", "")), *sorted(hashes.values())]


class _Identity:
    """Makes a cache key of an object that cannot be hashed."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value


@cache
def _as_loaded(module: ModuleType, spec: _Identity) -> tuple[str, list[str]]:
    """A module's hash and what it imports. An edit counts once the module is reloaded, which renews its spec."""
    path = Path(module.__file__ or "")
    source = path.read_bytes()
    names: list[str] = []
    for node in ast.walk(ast.parse(source if path.suffix == ".py" and _is_users(module) else "")):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), module.__package__)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return hashlib.sha256(source).hexdigest(), names


def _is_users(module: ModuleType | None) -> bool:
    file = getattr(module, "__file__", None)
    return bool(file and not file.startswith(_INSTALLED))
