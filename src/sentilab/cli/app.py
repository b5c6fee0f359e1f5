"""The Hydra application, and the little that must happen to its arguments before Hydra reads them."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

import hydra
from hydra._internal.utils import get_args_parser
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.plugins import Plugins
from hydra.plugins.search_path_plugin import SearchPathPlugin

from sentilab import __version__
from sentilab.cli import launch
from sentilab.cli.main import COMMANDS
from sentilab.errors import SentilabError
from sentilab.sweeps.composing import CONFIG_DIR, CONFIG_ERRORS, CONFIG_NAME, config_error, put_first, suggestion
from sentilab.sweeps.overrides import key_of, parse, tidy
from sentilab.tracking.location import redact

# What conf/sentilab.yaml sets, for another primary config, such as a run's config.yaml.
_NO_HYDRA_FILES = ("hydra.run.dir=.", "hydra.output_subdir=null", "hydra/job_logging=none", "hydra/hydra_logging=none")


def main(arguments: list[str]) -> None:
    if "--version" in arguments:
        print(f"sentilab {__version__}")
        return
    _mend_argparse()
    launch.remember_command(arguments)
    arguments = [argument for argument in arguments if not _moved_to_environment(argument)]
    flags = get_args_parser().parse_intermixed_args(arguments)
    overrides = _overrides(flags)
    if flags.config_dir is not None:
        _prefer(flags.config_dir)
    sys.argv = ["sentilab", *overrides, *(argument for argument in arguments if argument not in flags.overrides)]
    if flags.config_path is not None:
        # Hydra would take a relative path for the name of a package.
        sys.argv += ["--config-path", str(Path(flags.config_path).resolve())]
    # So that Hydra raises its errors, to be worded here, and does not print them with a traceback.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        hydra.main(str(CONFIG_DIR), "config" if flags.config_path else CONFIG_NAME, version_base="1.3")(
            launch.run_job
        )()
    except CONFIG_ERRORS as error:
        raise config_error(error) from None


def _overrides(flags: argparse.Namespace) -> list[str]:
    for word in flags.overrides:
        if "=" not in word and not word.startswith("~"):
            is_file = "." in word or "/" in word
            usual = f" For a file: dataset=file dataset.path={word}" if is_file else " An option holds no spaces: a=b,c"
            hint = suggestion(word, COMMANDS) or usual
            raise SentilabError(f"{word!r} is neither a command nor an option such as model=logreg.{hint}")
    is_study = any(key_of(override) == "experiment" for override in flags.overrides)
    overrides = tidy(flags.overrides, sweeping=flags.multirun or is_study)
    for override in overrides:
        if parse(override).is_sweep_override() and not (flags.multirun or is_study):
            as_list = ", or write one list as [a,b]" * ("." in key_of(override))
            raise SentilabError(f"{override} has several values. Add -m to run each{as_list}.")
    only_shows = flags.cfg or flags.help or flags.hydra_help or flags.info or flags.shell_completion
    if flags.config_path or flags.config_name:
        return [*_NO_HYDRA_FILES, *overrides]
    if only_shows or "hydra.mode=RUN" in overrides:
        return overrides
    return [launch.defer(override) for override in overrides]


def _moved_to_environment(argument: str) -> bool:
    """Hydra and its launchers write overrides to files, so an address with a password never becomes one."""
    key, _, value = argument.partition("=")
    if key != "tracking.uri" or redact(value) == value:
        return False
    os.environ["MLFLOW_TRACKING_URI"] = value.strip("'\"")
    return True


def _prefer(folder: str) -> None:
    class UserConfigsFirst(SearchPathPlugin):
        def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
            put_first(search_path, folder)

    Plugins.instance().register(UserConfigsFirst)
    sys.path.append(str(Path(folder).resolve()))


def _mend_argparse() -> None:
    """Python 3.14 checks each help text as it is added, and one of Hydra 1.3's is not a string."""
    check: Any = getattr(argparse.ArgumentParser, "_check_help", None)
    if check is not None:
        setattr(  # noqa: B010
            argparse.ArgumentParser,
            "_check_help",
            lambda self, action: isinstance(action.help, str) and check(self, action),
        )
