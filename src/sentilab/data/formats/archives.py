"""Compressed files, unpacked within the limits."""

import bz2
import gzip
import io
import lzma
import mmap
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from sentilab.data.formats.decoding import Content
from sentilab.data.limits import check_unpacked_size
from sentilab.data.wording import listed
from sentilab.errors import SentilabError

_STREAMS: dict[str, tuple[bytes, Callable[[Path], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9]1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_CHUNK_BYTES = 1 << 22


def unpack(path: Path, magic: bytes) -> tuple[Content, str, str | None]:
    """A file's content, the content's own file name, and the compression if there was any."""
    try:
        for compression, (signature, opener) in _STREAMS.items():
            if re.match(signature, magic):
                with opener(path) as stream:
                    return _read_within_limits(stream, path), path.stem, compression
        if magic.startswith(b"PK\x03\x04"):
            return _unzip(path)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise SentilabError(f"{path} cannot be unpacked ({error}). Download or save it again.") from None
    with path.open("rb") as file:
        is_large = path.stat().st_size > _CHUNK_BYTES
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if is_large else file.read(), path.name, None


def _read_within_limits(stream: Any, path: Path) -> bytes:
    content, packed = io.BytesIO(), path.stat().st_size
    while chunk := stream.read(_CHUNK_BYTES):
        content.write(chunk)
        check_unpacked_size(str(path), content.tell(), packed)
    return content.getvalue()


def _unzip(path: Path) -> tuple[bytes, str, str | None]:
    with zipfile.ZipFile(path) as archive:
        check_unpacked_size(str(path), sum(member.file_size for member in archive.infolist()), path.stat().st_size)
        if _WORKBOOK_MEMBERS & set(archive.namelist()):
            return path.read_bytes(), path.name, None
        names = [name for name in archive.namelist() if not name.endswith("/") and not _is_aside(name)]
        if len(names) != 1:
            raise SentilabError(f"{path} holds {listed(names) or 'no data'}. Unpack it, and name one file or folder.")
        with archive.open(names[0]) as stream:
            return _read_within_limits(stream, path), PurePosixPath(names[0]).name, "zip"


def _is_aside(member: str) -> bool:
    return member.startswith("__MACOSX/") or PurePosixPath(member).name.lower().startswith((".", "readme", "license"))
