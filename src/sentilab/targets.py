"""Import what a `_target_` names."""

import pkgutil
from typing import Any

from sentilab.errors import SentilabError


def load_target(target: str) -> Any:
    try:
        return pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise SentilabError(
            f"Cannot import {target}: {error}. "
            "Write it as module.name, with the module installed or in the working folder."
        ) from error
