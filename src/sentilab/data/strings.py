"""Work on Arrow's strings that avoids copying them: for a large corpus, fresh memory costs more than parsing."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_BYTES_A_PIECE = 200_000
"""Copying about this much costs as much as handling one more piece."""


def as_strings(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells as text without surrounding white space, with "" for what is missing. A list's items are joined."""
    if is_list(column.type):
        column = pc.binary_join(column.cast(pa.large_list(pa.large_string())), pa.scalar(" ", pa.large_string()))
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    chunks = [chunk.fill_null("") if chunk.null_count else chunk for chunk in column.cast(pa.large_string()).chunks]
    return pa.chunked_array([piece for chunk in chunks for piece in _trimmed(chunk)], pa.large_string())


def distinct(cells: pa.ChunkedArray) -> tuple[list[str], NDArray[np.int64]]:
    """The values that occur, so that Python need see each only once, and which of them each cell holds."""
    encoded = pc.dictionary_encode(cells.combine_chunks(), null_encoding="encode")
    return encoded.dictionary.to_pylist(), np.asarray(encoded.indices, np.int64)


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def with_line_feeds(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """The texts with LF for every line break, so that how a file was saved changes nothing."""
    chunks = [
        pc.replace_substring(pc.replace_substring(chunk, "\r\n", "\n"), "\r", "\n") if _holds_cr(chunk) else chunk
        for chunk in texts.chunks
    ]
    return pa.chunked_array(chunks, pa.large_string())


def in_blocks(texts: pa.ChunkedArray | pa.LargeStringArray, size: int) -> list[pa.LargeStringArray]:
    """Runs of whole texts, each of about `size` bytes. Only chunks that are small are copied, to join them."""
    if isinstance(texts, pa.Array) and texts.nbytes <= size:
        return [texts]
    sizes = np.asarray(pc.binary_length(texts)) + 8
    starts = np.unique((sizes.cumsum() - sizes) // size, return_index=True)[1].tolist() or [0]
    blocks = (texts[start:end] for start, end in pairwise([*starts, len(texts)]))
    return [block if isinstance(block, pa.Array) else _joined(block) for block in blocks]


def _joined(texts: pa.ChunkedArray) -> pa.LargeStringArray:
    return texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()


def raw_bytes(strings: pa.ChunkedArray) -> Iterator[NDArray[np.uint8]]:
    """The strings' bytes, end to end, without a copy."""
    for offsets, characters in map(_layout, strings.chunks):
        yield characters[offsets[0] : offsets[-1]]


def is_blank(strings: pa.ChunkedArray | pa.Array) -> NDArray[np.bool_]:
    """Which of the trimmed strings are empty."""
    return np.asarray(np.asarray(pc.binary_length(strings)) == 0)


def longer_than(strings: pa.ChunkedArray, characters: int) -> NDArray[np.bool_]:
    """Which strings have more characters than this. Bytes are free to count, and rule most of them out."""
    is_long = np.asarray(np.asarray(pc.binary_length(strings)) > characters)
    if is_long.any():
        is_long[is_long] = np.asarray(pc.utf8_length(strings.filter(is_long))) > characters
    return is_long


def _layout(chunk: pa.LargeStringArray) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """The strings' offsets, and the bytes that those point into."""
    _, offsets, characters = chunk.buffers()
    if not len(chunk) or characters is None:
        return np.zeros(1, np.int64), np.zeros(0, np.uint8)
    return np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset), np.frombuffer(characters, np.uint8)


def _trimmed(chunk: pa.LargeStringArray) -> list[pa.LargeStringArray]:
    """The chunk in pieces, of which only those with padded strings are copies."""
    offsets, characters = _layout(chunk)
    if offsets[0] == offsets[-1]:
        return [chunk]
    # Read as signed numbers, ASCII's white space and all bytes beyond ASCII are at most 32.
    first, last = (characters.view(np.int8).take(at, mode="clip") for at in (offsets[:-1], offsets[1:] - 1))
    rows = np.flatnonzero((first <= 32) | (last <= 32))
    doubtful = chunk.take(rows)
    padded = rows[np.asarray(pc.not_equal(doubtful, pc.utf8_trim_whitespace(doubtful)))].tolist()
    if len(padded) * _BYTES_A_PIECE > offsets[-1] - offsets[0]:
        return [pc.utf8_trim_whitespace(chunk)]
    pieces, start = [], 0
    for row in padded:
        pieces += [chunk[start:row], pc.utf8_trim_whitespace(chunk[row : row + 1])]
        start = row + 1
    return [*pieces, chunk[start:]]


def _holds_cr(chunk: pa.LargeStringArray) -> bool:
    # Many times faster than Arrow's search, which goes text by text.
    offsets, characters = _layout(chunk)
    return bool((characters[offsets[0] : offsets[-1]] == ord("\r")).any())
