"""Bytes in any encoding become UTF-8."""

import codecs
import io
import mmap

import numpy as np
import pyarrow as pa

from sentilab.errors import SentilabError

Content = bytes | mmap.mmap
"""A file's bytes. Mapping a large file takes a fraction of the time of reading it."""

_BLOCK_BYTES = 1 << 20
# Plain ASCII with "+" or "~{" in it is also valid in these, and nobody saves a table in them.
_UNLIKELY_ENCODINGS = ("utf-7", "hz")


def to_utf8(data: Content, encoding: str | None, source: str) -> tuple[Content, str]:
    """The text as UTF-8 without a byte-order mark, and the encoding that it was read in."""
    encoding = encoding or _detect(data, source)
    if encoding not in ("ascii", "utf-8") or not _is_utf8(data):
        data = _transcoded(data, encoding, source)
    if data[:3] == codecs.BOM_UTF8:
        data = data[3:]
    # NULs are the padding of fixed-width exports, and would hide separators from Arrow's CSV scanner.
    return data[:].replace(b"\0", b"") if data.find(b"\0") >= 0 else data, encoding


def line_number(data: Content, offset: int) -> int:
    """The line, from 1, that a byte is on."""
    before = np.frombuffer(memoryview(data)[:offset], np.uint8)
    blocks = (before[start : start + _BLOCK_BYTES] for start in range(0, len(before), _BLOCK_BYTES))
    return 1 + sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _transcoded(data: Content, encoding: str, source: str) -> bytes:
    """A block at a time, since the whole as a Python string could take four times the file's size."""
    decoder, result = codecs.getincrementaldecoder(encoding)(), io.BytesIO()
    for start in range(0, len(data), _BLOCK_BYTES):
        block = data[start : start + _BLOCK_BYTES]
        try:
            result.write(decoder.decode(block, final=start + _BLOCK_BYTES >= len(data)).encode())
        except UnicodeError as error:
            line = line_number(data, start + getattr(error, "start", 0))
            raise SentilabError(
                f"Line {line:,} of {source} is not valid {encoding}. "
                "Mend that line, or name the file's encoding, as in dataset.encoding=cp1252."
            ) from None
    return result.getvalue()


def _detect(data: Content, source: str) -> str:
    import chardet

    # chardet takes longer over a whole file than parsing does, so it starts where the evidence starts.
    start = _first_non_ascii(data) // 1024 * 1024
    found = chardet.detect(
        data[start : start + _BLOCK_BYTES + 4],
        max_bytes=_BLOCK_BYTES,
        # With the ISO and DOS code pages among its choices, it mistakes English in Windows-1252 for them.
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC,
        exclude_encodings=_UNLIKELY_ENCODINGS,
    )
    if found["encoding"] is None:
        raise SentilabError(
            f"{source} holds binary data or control characters, and is not a table in a known format. "
            "If it is text, name its encoding, as in dataset.encoding=utf-8."
        )
    return found["encoding"].lower()


def _first_non_ascii(data: Content) -> int:
    """The offset of the first byte that ASCII lacks, or 0."""
    for start in range(0, len(data), _BLOCK_BYTES):
        block = np.frombuffer(memoryview(data)[start : start + _BLOCK_BYTES], np.uint8)
        if block.max() > 127:
            return start + int(np.argmax(block > 127))
    return 0


def _is_utf8(data: Content) -> bool:
    """Arrow checks UTF-8 without making a copy of it."""
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
