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
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from sentilab import __version__
from sentilab.config.run import RunConfig, is_data_path
from sentilab.data.corpus import Corpus
from sentilab.features.lexicon import is_stop_file, with_stop_list
from sentilab.features.splitters import SHIPPED
from sentilab.imports import import_object

_PACKAGE = Path(__file__).resolve().parents[1]
# These only show results, so a change in them outdates no run.
_DISPLAY_ONLY = ("cli", "reporting")
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pyarrow", "pandas", "nltk", "regex", "mlflow", "hydra-core")
_READ = "sentilab_source"
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), str(_PACKAGE))


def fingerprint(config: RunConfig, corpus: Corpus) -> str:
    # The content stands for the path, so that a moved project keeps its finished runs.
    settings = {key: value for key, value in config.params.items() if not is_data_path(key)}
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


def tokenizer_content(config: RunConfig) -> str | None:
    """A short hash of what the tokenizer's options only point to, if anything."""
    tokenizers = [view.tokenizer for view in config.views]
    files = [with_stop_list(each).stop_words for each in tokenizers if is_stop_file(each.stop_words)]
    code = [_target_code(each.target) for each in tokenizers if each.target not in SHIPPED]
    return _digest(files, code)[:8] if files or code else None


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
    loaded = import_object(target)
    names = {target.rpartition(".")[0], getattr(loaded, "__module__", "")}
    pending = [
        spec for name in names if (spec := getattr(sys.modules.get(name), "__spec__", None)) and spec.has_location
    ]
    if not pending:
        # Defined in a script or a notebook, so there is no module to read.
        import cloudpickle

        return [hashlib.sha256(cloudpickle.dumps(loaded)).hexdigest()]
    hashes: dict[str, str] = {}
    while pending:
        spec = pending.pop()
        if spec.name not in hashes:
            hashes[spec.name], imported = _read(spec)
            pending += filter(None, map(_users_module, imported))
    package = sys.modules[target.partition(".")[0].partition(":")[0]]
    return [str(getattr(package, "__version__", "")), *sorted(hashes.values())]


def _read(spec: ModuleSpec) -> tuple[str, list[str]]:
    """A module's hash, and what it imports anywhere in its source.

    Both are kept on the spec. A loaded module keeps its spec until it is reloaded, which is when an edit counts.
    """
    if _READ not in vars(spec):
        path = Path(spec.origin or "")
        source = path.read_bytes()
        names: list[str] = []
        for node in ast.walk(ast.parse(source if path.suffix == ".py" and _is_users(spec) else "")):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and (spec.parent or not node.level):
                base = resolve_name("." * node.level + (node.module or ""), spec.parent)
                names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
        vars(spec)[_READ] = hashlib.sha256(source).hexdigest(), names
    described: tuple[str, list[str]] = vars(spec)[_READ]
    return described


def _users_module(name: str) -> ModuleSpec | None:
    spec = _locate(name)
    return spec if spec and _is_users(spec) else None


def _locate(name: str) -> ModuleSpec | None:
    """As `find_spec`, which would import the module's parents."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    parent = name.rpartition(".")[0]
    if not parent:
        return find_spec(name)
    folders = getattr(_locate(parent), "submodule_search_locations", None)
    try:
        return PathFinder.find_spec(name, list(folders)) if folders else None
    except KeyError:
        # A folder without __init__.py, inside a package that is not imported yet.
        return None


def _is_users(spec: ModuleSpec) -> bool:
    return spec.has_location and not str(spec.origin).startswith(_INSTALLED)
