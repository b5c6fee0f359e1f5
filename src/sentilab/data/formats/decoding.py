"""Bytes in any encoding become UTF-8."""

from sentilab.errors import SentilabError

# Plain ASCII with "+" or "~{" in it is also valid in these, and nobody saves a table in them.
_UNLIKELY_ENCODINGS = ("utf-7", "hz")


def to_utf8(data: bytes, encoding: str | None, source: str) -> tuple[bytes, str]:
    """The text as UTF-8 without a byte-order mark, and the encoding that it was read in."""
    if encoding is None:
        import chardet

        found = chardet.detect(data, max_bytes=max(len(data), 1), exclude_encodings=_UNLIKELY_ENCODINGS)
        encoding = found["encoding"]
    if encoding is None:
        raise SentilabError(
            f"{source} holds binary data or control characters, and is not a table in a known format. "
            "If it is text, name its encoding, as in dataset.encoding=utf-8."
        )
    try:
        text = data.decode(encoding)
        # NULs are the padding of fixed-width exports, and would hide separators from Arrow's CSV scanner.
        return text.removeprefix("\ufeff").encode().replace(b"\0", b""), encoding.lower()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise SentilabError(
            f"Line {line:,} of {source} is not valid {encoding}. "
            "Mend that line, or name the file's encoding, as in dataset.encoding=cp1252."
        ) from None
