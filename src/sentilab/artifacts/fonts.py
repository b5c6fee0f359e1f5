"""Users' labels and tokens in figures: literal, of bounded length, and in a font that has their letters."""

import unicodedata
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

BASE_FONT = "DejaVu Sans"


def legible(text: str, limit: int = 28) -> tuple[str, list[str]]:
    """The text as it can be drawn, and the font families to draw it with (use `parse_math=False`).

    A character that no installed font has is written as its code point, which says more than an empty box.
    """
    text = text if len(text) <= limit else text[: limit - 1] + "…"
    if text.isascii() and text.isprintable():
        return text, [BASE_FONT]
    letters = [" " if unicodedata.category(letter) == "Cc" else letter for letter in text]
    families = [_family_with(letter) for letter in letters]
    shown = (letter if family else f"<U+{ord(letter):X}>" for letter, family in zip(letters, families, strict=True))
    return "".join(shown), list(dict.fromkeys([BASE_FONT, *filter(None, families)]))


def width_in_ems(text: str) -> float:
    """A quick, slightly generous estimate."""
    return sum(1.0 if unicodedata.east_asian_width(letter) in "WF" else 0.62 for letter in text)


_useful = [BASE_FONT]


@cache
def _family_with(letter: str) -> str | None:
    for family in _useful:
        if font_manager.get_font(font_manager.findfont(family)).get_char_index(ord(letter)):
            return family
    regular = (font for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400)
    for font in sorted(regular, key=lambda font: ("Sans" not in font.name, font.name)):
        if "Last Resort" not in font.name and FT2Font(font.fname).get_char_index(ord(letter)):
            _useful.append(font.name)
            return font.name
    return None
