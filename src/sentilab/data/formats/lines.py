"""Files with one text a line: bare, after a number and a space, or with fastText's labels."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentilab.data.formats.decoding import Content
from sentilab.data.strings import distinct
from sentilab.data.table import SourceTable

_LABELS_FIRST = r"(?s)^(?P<labels>(?:__label__[^\s,]+\s*,?\s*)*)(?P<text>.*)$"
_LABELS_LAST = r"(?s)^(?P<text>.*?)(?P<labels>(?:\s*__label__\S+)*)$"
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


def read_lines(data: Content, source: str, header: bool) -> SourceTable:
    """One text a line, blank lines included."""
    return SourceTable(pa.table({"text": split_lines(data)[header:]}), source, {"format": "one text a line"})


def read_numbered(data: Content, source: str) -> SourceTable:
    """A label, a space and a text on each line."""
    labels, texts = _split_word(split_lines(data))
    return SourceTable(pa.table({"label": labels, "text": texts}), source, {"format": "a label and a text a line"})


def read_fasttext(data: Content, source: str) -> SourceTable:
    """Any number of `__label__NAME` at the start or the end of each line."""
    lines = split_lines(data)
    is_last = not any(map(_LABEL_FIRST.match, first_lines(data)))
    found = pc.extract_regex(lines, _LABELS_LAST if is_last else _LABELS_FIRST)
    marks, indices = distinct(pa.chunked_array([found.field("labels")]))
    labels = pa.array([re.findall(r"__label__([^\s,]+)", mark) or None for mark in marks], pa.list_(pa.string()))
    return SourceTable(
        pa.table({"label": labels.take(indices), "text": found.field("text")}), source, {"format": "fastText"}
    )


def _split_word(lines: pa.Array, last: bool = False) -> tuple[pa.Array, pa.Array]:
    """Each line's first or last word, and the rest of it."""
    pieces = pc.ascii_split_whitespace(lines, max_splits=1, reverse=last)
    offsets = np.asarray(pieces.offsets)
    heads, tails = offsets[:-1], offsets[1:] - 1
    words, rests = (tails, heads) if last else (heads, tails)
    return pieces.values.take(words), pieces.values.take(pa.array(rests, mask=heads == tails)).fill_null("")
