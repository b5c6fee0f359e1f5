"""Bytes in any encoding become UTF-8."""

import codecs

import pyarrow as pa

from sentilab.errors import SentilabError


def to_utf8(data: bytes, encoding: str | None, source: str) -> tuple[bytes, str]:
    """The text as UTF-8 without a byte-order mark, and the encoding that it was read in."""
    encoding = encoding or _detect(data, source)
    try:
        recoded = data if encoding == "utf-8" and _is_utf8(data) else data.decode(encoding).encode()
    except UnicodeError as error:
        raise SentilabError(
            f"Line {line_number(data, getattr(error, 'start', 0)):,} of {source} is not valid {encoding}. "
            "Mend that line, or name the file's encoding, as in dataset.encoding=cp1252."
        ) from None
    # NULs are the padding of fixed-width exports, and would hide separators from Arrow's CSV scanner.
    return recoded.removeprefix(codecs.BOM_UTF8).replace(b"\0", b""), encoding


def line_number(data: bytes, offset: int) -> int:
    """The line, from 1, that a byte is on."""
    return 1 + data.count(b"\n", 0, offset)


def _is_utf8(data: bytes) -> bool:
    """Arrow checks it ten times as fast as Python decodes it."""
    try:
        pa.array([data], pa.large_binary()).cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True


def _detect(data: bytes, source: str) -> str:
    import chardet

    found = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        # With the ISO and DOS code pages among its choices, it mistakes English in Windows-1252 for them.
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC,
        # Plain ASCII with "+" or "~{" in it is also valid in these, and nobody saves a table in them.
        exclude_encodings=("utf-7", "hz"),
    )
    if found["encoding"] is None:
        raise SentilabError(
            f"{source} holds binary data in no format that sentilab knows. Export it as CSV, JSON or Parquet. "
            "Only if it is text with control characters in it, set dataset.encoding=utf-8."
        )
    return found["encoding"].lower()
