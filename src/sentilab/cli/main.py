"""The `sentilab` command: hands a subcommand to its module and all else to Hydra, and words the ending."""

import gc
import importlib
import logging
import os
import signal
import sys
from pathlib import Path
from types import FrameType

from sentilab.cli.text import printable
from sentilab.errors import SentilabError
from sentilab.tracking.location import QUIET_MLFLOW, redact

COMMANDS = ("report", "compare", "split", "add", "audit", "predict", "evaluate", "export", "ui")


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM."""


def main() -> None:
    _prepare_process()
    arguments = sys.argv[1:]
    name = arguments.pop(0) if arguments and arguments[0] in COMMANDS else "app"
    try:
        importlib.import_module(f"sentilab.cli.{name}").main(arguments)
    except SentilabError as error:
        sys.exit(f"error: {printable(redact(str(error)))}")
    except Stopped as stop:
        resumes = " Finished runs are kept, and the same command does the rest." if name == "app" else ""
        print(f"\nStopped.{resumes}", file=sys.stderr)
        sys.exit(128 + stop.args[0])
    except BrokenPipeError:
        # Whoever was reading has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + 13)
    finally:
        # Spares the exit a last collection over everything that was imported.
        gc.freeze()


def _prepare_process() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    os.environ.update(QUIET_MLFLOW)
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    # Imports make millions of objects that live forever; collecting as often as usual costs a fifth of start-up.
    gc.set_threshold(100_000, 20, 100)
    # For users' own tokenizers and models. Last, so that a stray file cannot hide a library.
    sys.path.append(str(Path.cwd()))


def _stop(number: int, frame: FrameType | None) -> None:
    raise Stopped(number)
