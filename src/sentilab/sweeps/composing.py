"""Hydra's composition, done once for each selection of groups, and the step from its config to a typed one."""

import copy
import difflib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from pydantic import ValidationError
from yaml import YAMLError

from sentilab.config.run import GROUPS, RunConfig, explain
from sentilab.config.study import Study
from sentilab.errors import SentilabError
from sentilab.sweeps.overrides import OWN_MODEL, key_of, parse

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the configs inside the package; a checkout has them at its top.
CONFIG_DIR = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
# Not "config": Hydra would apply to it any schema that a calling application has stored under that usual name.
CONFIG_NAME = "sentilab"
CONFIG_ERRORS = (HydraException, OmegaConfBaseException, YAMLError)
_STUDY = "experiment"


def put_first(search_path: ConfigSearchPath, folder: str | Path) -> None:
    """Hydra looks in a user's folder last, and so ignores a file that has a shipped file's name."""
    if not Path(folder).is_dir():
        raise SentilabError(f"The config folder {folder} does not exist.")
    search_path.prepend("user", f"file://{Path(folder).resolve()}", anchor="main")


class Composer:
    def __init__(
        self, loader: ConfigLoader, config_name: str = CONFIG_NAME, hydra_overrides: Sequence[str] = ()
    ) -> None:
        self.loader = loader
        self._config_name, self._hydra_overrides = config_name, list(hydra_overrides)
        self._groups = {*loader.list_groups(""), _STUDY}
        self._bases: dict[tuple[str, ...], tuple[DictConfig, dict[str, str], dict[str, Any]]] = {}

    @classmethod
    def standalone(cls, config_dir: str | Path | None = None) -> "Composer":
        """One that leaves Hydra's global state alone, and so works inside another Hydra application."""
        setup_globals()
        search_path = create_config_search_path(str(CONFIG_DIR))
        if config_dir is not None:
            put_first(search_path, config_dir)
        return cls(ConfigLoaderImpl(search_path))

    def study(self, overrides: Sequence[str]) -> Study | None:
        selection = [override for override in overrides if key_of(override) == _STUDY]
        if not selection:
            return None
        if parse(selection[-1]).is_sweep_override():
            raise SentilabError("Run one study at a time: experiment takes a single name.")
        _, choices, plain = self._base(selection[-1:])
        try:
            return Study.model_validate({"name": choices[_STUDY], **(plain.get(_STUDY) or {})})
        except ValidationError as error:
            raise SentilabError(f"In the study {choices[_STUDY]}: {explain(error)}") from None

    def applicable(self, overrides: Sequence[str]) -> list[str]:
        """Without the options that this selection of groups does not have."""
        options = set(self.options(overrides))
        return [each for each in overrides if each[0] == "+" or self._is_group(each) or key_of(each) in options]

    def options(self, overrides: Sequence[str]) -> Iterator[str]:
        return _keys(self._base(overrides)[2])

    def choice(self, group: str, overrides: Sequence[str]) -> str:
        return self._base(overrides)[1].get(group, "none")

    def compose(self, overrides: Sequence[str]) -> RunConfig:
        base, choices, _ = self._base(overrides)
        config = copy.deepcopy(base)
        try:
            ConfigLoaderImpl._apply_overrides_to_config([parse(o) for o in overrides if not self._is_group(o)], config)
        except CONFIG_ERRORS as error:
            raise config_error(error) from None
        return typed(config, choices)

    def _is_group(self, override: str) -> bool:
        return key_of(override).partition("@")[0].partition("/")[0] in self._groups

    def _base(self, overrides: Sequence[str]) -> tuple[DictConfig, dict[str, str], dict[str, Any]]:
        selection = tuple(filter(self._is_group, overrides))
        if selection not in self._bases:
            try:
                whole = self.loader.load_configuration(
                    self._config_name, [*self._hydra_overrides, *selection], RunMode.RUN
                )
            except CONFIG_ERRORS as error:
                raise config_error(error) from None
            base = OmegaConf.masked_copy(whole, [str(key) for key in whole if key != "hydra"])
            OmegaConf.set_struct(base, True)
            plain: Any = OmegaConf.to_container(base)
            self._bases[selection] = base, dict(whole.hydra.runtime.choices), plain
        return self._bases[selection]


def typed(config: DictConfig, choices: Mapping[str, str]) -> RunConfig:
    """The edge: no DictConfig travels past here. A run's saved config.yaml brings its own choices."""
    try:
        plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except CONFIG_ERRORS as error:
        raise config_error(error) from None
    plain.pop(_STUDY, None)
    names = plain.pop("choices", None) or {group: choices.get(group) or "none" for group in GROUPS}
    if names["model"] == OWN_MODEL:
        names["model"] = str(plain["model"]["_target_"]).rpartition(".")[2]
    return RunConfig.parse({"choices": names, **plain})


def config_error(error: Exception) -> SentilabError:
    if isinstance(error, MissingConfigException) and error.options is not None and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.rpartition("/")
        return SentilabError(
            f"There is no {group}={name}.{suggestion(name, error.options)} Choices: {', '.join(error.options)}."
        )
    if isinstance(error, MissingMandatoryValue):
        return SentilabError(f"{error.full_key} needs a value.")
    lines = str(error).partition("Config search path:")[0].strip().splitlines() or [repr(error.__cause__)]
    return SentilabError(" ".join(line.strip() for line in lines[:6]))


def suggestion(typo: str, known: Sequence[str]) -> str:
    same_ending = [name for name in known if name.rpartition(".")[2].lower() == typo.rpartition(".")[2].lower()]
    close = same_ending or difflib.get_close_matches(typo, known, n=1, cutoff=0.75)
    return f" Did you mean {close[0]}?" if close else ""


def _keys(node: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in node.items():
        yield f"{prefix}{key}"
        if isinstance(value, dict):
            yield from _keys(value, f"{prefix}{key}.")
