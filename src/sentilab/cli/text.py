"""Users' text on a terminal."""

import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Control characters are spelled out, so that a text cannot move the cursor or recolour the screen."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, limit: int = 100) -> str:
    line = printable(re.sub(r"[\t\n\r]+", " ", text))
    return line if len(line) <= limit else line[: limit - 1] + "…"
