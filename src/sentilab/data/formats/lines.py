"""Files with one text a line: bare, after a number and a space, or with fastText's labels."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentilab.data.formats.decoding import Content
from sentilab.data.table import Table
from sentilab.errors import SentilabError

_PREFIX = "__label__"
_LABEL_FIRST = re.compile(rb"\s*__label__[^\s,;]+,?(\s|$)")
_LABEL_LAST = re.compile(rb" __label__\S+\s*$")
_NUMBER_FIRST = re.compile(rb"[-+]?\d{1,2}( [^\t]*|\r?)")


def split_lines(data: Content) -> pa.Array:
    """Lines without surrounding white space. Only LF ends one: U+0085 and its like are part of a text."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    offsets = np.concatenate([[0], ends, [] if data[-1:] == b"\n" else [len(data)]]).astype(np.int64)
    lines = pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))
    return pc.utf8_trim_whitespace(lines)


def first_lines(data: Content) -> list[bytes]:
    """The first lines that hold something."""
    lines = data[:200_000].split(b"\n")
    return [line for line in lines[: -1 if len(data) > 200_000 and len(lines) > 1 else None][:200] if line.strip()]


def is_fasttext(lines: list[bytes]) -> bool:
    """Whether most lines start or end with fastText's mark."""
    return 2 * sum(bool(_LABEL_FIRST.match(line) or _LABEL_LAST.search(line)) for line in lines) > len(lines)


def is_numbered(lines: list[bytes]) -> bool:
    """Whether each line is a small number, a space and a text, as in MPQA and SST."""
    numbers = {line.split()[0] for line in lines}
    return all(map(_NUMBER_FIRST.fullmatch, lines)) and 2 * len(numbers) <= len(lines) and not _all_delimited(lines)


def _all_delimited(lines: list[bytes]) -> bool:
    return all(re.match(rb"\S+ +[,;|]", line) for line in lines)


def read_lines(data: Content, source: str, header: bool) -> Table:
    """One text a line, blank lines included."""
    return Table(pa.table({"text": split_lines(data)[header:]}), source, {"format": "one text a line"})


def read_numbered(data: Content, source: str) -> Table:
    """A label, a space and a text on each line."""
    labels, texts = _split_word(split_lines(data))
    return Table(pa.table({"label": labels, "text": texts}), source, {"format": "a label and a text a line"})


def read_fasttext(data: Content, source: str) -> Table:
    """`__label__NAME text` or `text __label__NAME` on each line."""
    lines = split_lines(data)
    is_last = not any(map(_LABEL_FIRST.match, first_lines(data)))
    words, rest = _split_word(lines, last=is_last)
    has_more = pc.starts_with(_split_word(rest, last=True)[0] if is_last else rest, _PREFIX)
    if pc.any(has_more).as_py():
        raise SentilabError(
            f"Line {pc.index(has_more, True).as_py() + 1:,} of {source} has several labels. "
            "sentilab gives each text one class: keep one label a line."
        )
    is_labelled = pc.starts_with(words, _PREFIX)
    labels = pc.if_else(is_labelled, pc.utf8_rtrim(pc.utf8_slice_codeunits(words, len(_PREFIX)), ","), None)
    texts = rest if pc.all(is_labelled).as_py() else pc.if_else(is_labelled, rest, lines)
    return Table(pa.table({"label": labels, "text": texts}), source, {"format": "fastText"})


def _split_word(lines: pa.Array, last: bool = False) -> tuple[pa.Array, pa.Array]:
    """Each line's first or last word, and the rest of it."""
    pieces = pc.ascii_split_whitespace(lines, max_splits=1, reverse=last)
    offsets = np.asarray(pieces.offsets)
    heads, tails = offsets[:-1], offsets[1:] - 1
    words, rests = (tails, heads) if last else (heads, tails)
    return pieces.values.take(words), pieces.values.take(pa.array(rests, mask=heads == tails)).fill_null("")
