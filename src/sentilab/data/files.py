"""A path becomes a table. The content decides the format, because names mislead."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sentilab.config.dataset import DatasetConfig, FileOptions
from sentilab.data.formats import lines
from sentilab.data.formats.archives import unpack
from sentilab.data.formats.decoding import Content, to_utf8
from sentilab.data.formats.delimited import read_delimited
from sentilab.data.formats.folders import read_folder
from sentilab.data.formats.json_records import is_json, read_json
from sentilab.data.formats.parquet import read_parquet
from sentilab.data.limits import check_size
from sentilab.data.names import KNOWN_NAMES, last_word
from sentilab.data.table import SourceTable
from sentilab.errors import SentilabError

_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CODE_FENCE = re.compile(rb"\s*```\w*\r?\n")
_OTHER_FORMATS = {
    rb"(?i)\s*<(!doctype html|html|\?xml)": "a web page or XML, perhaps saved in place of a download",
    rb"version https://git-lfs": "a Git LFS pointer, which `git lfs pull` replaces with the data",
    rb"(?s).{257}ustar": "a tar archive, which must be unpacked first",
    rb"%PDF-": "a PDF document",
    rb"SQLite format 3": "a SQLite database",
    rb"\x80[\x02-\x05]": "a pickle, which is unsafe to load",
}


def read_files(config: DatasetConfig) -> SourceTable:
    """The loader of `dataset=file`."""
    if not config.path:
        raise SentilabError("dataset=file needs a file or folder, as in dataset.path=reviews.csv.")
    return read_file(config.path, config, config.column_names)


def read_file(
    path: str | Path, options: FileOptions, named: Sequence[str] = (), *, labelled: bool = True
) -> SourceTable:
    """Read any supported file or folder. `named` are column names that the user gave, which mark the header."""
    if "://" in str(path):
        raise SentilabError(f"{path} is an address. Download the file, and give its path.")
    path, named = Path(path).expanduser(), [name for name in named if not name.lstrip("-").isdecimal()]
    try:
        if path.is_dir():
            return replace(read_folder(path, options.encoding, labelled), files=(path,))
        if not path.is_file():
            raise SentilabError(_not_found(path))
        table = _read_content(path, options, named, labelled)
    except OSError as error:
        raise SentilabError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from None
    if options.sheet is not None and "sheet" not in table.reading:
        raise SentilabError(f"dataset.sheet is set, but {path} is not a workbook. Leave the option out.")
    return replace(table, files=(path,))


def _not_found(path: Path) -> str:
    if path.exists():
        return f"{path} is not a regular file. Save its content to a file first."
    neighbours = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
    close = difflib.get_close_matches(path.name, neighbours, n=1)
    return f"There is no file {path.absolute()}. " + (
        f"Did you mean {path.parent / close[0]}?" if close else "Check the path."
    )


def _read_content(path: Path, options: FileOptions, named: Sequence[str], labelled: bool) -> SourceTable:
    source, size = str(path), path.stat().st_size
    check_size(source, size)
    with path.open("rb") as file:
        magic = file.read(16)
    if magic.startswith(_PARQUET):
        return read_parquet(path, size, source)
    data, name, compression = unpack(path, magic)
    if data[:4] == _PARQUET:
        table = read_parquet(data[:], size, source)
    elif data[:4] in _WORKBOOKS:
        from sentilab.data.formats.workbook import read_workbook

        table = read_workbook(data[:], options, named, source)
    else:
        for signature, kind in _OTHER_FORMATS.items():
            if re.match(signature, data[:1000]):
                raise SentilabError(f"{source} is {kind}. sentilab reads CSV, Excel, JSON, Parquet and fastText files.")
        data, encoding = to_utf8(data, options.encoding, source)
        table = _read_text(_tidied(data), Path(name).suffix.lower(), options, named, source, labelled)
        table = replace(table, reading={**table.reading, "encoding": encoding})
    return replace(table, reading={**table.reading, "compression": compression}) if compression else table


def _tidied(data: Content) -> Content:
    """With LF or CRLF line ends, and without the code fence of a text copied from a page."""
    head = data[:200_000]
    first_end = re.search(rb"\r+\n|\r|\n", head)
    if first_end and first_end[0] == b"\r" and head.count(b"\r") > head.count(b"\n"):
        data = data[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (fence := _CODE_FENCE.match(data)) and data[-100:].rstrip().endswith(b"\n```"):
        data = data[fence.end() : data.rfind(b"```")]
    return data


def _read_text(
    data: Content, suffix: str, options: FileOptions, named: Sequence[str], source: str, labelled: bool
) -> SourceTable:
    if not re.search(rb"\S", data):
        raise SentilabError(f"{source} is empty. Check that the export or download finished.")
    if options.delimiter is None:
        first = lines.first_lines(data)
        if is_json(data, suffix):
            return read_json(data, options.header, named, source)
        if lines.is_fasttext(first):
            return lines.read_fasttext(data, source)
        if labelled and suffix not in (".csv", ".tsv") and first and lines.is_numbered(first):
            return lines.read_numbered(data, source)
        if not labelled and not named and not _is_table(first, suffix):
            return lines.read_lines(data, source, header=bool(options.header))
    return read_delimited(data, options, named, source)


def _is_table(first: list[bytes], suffix: str) -> bool:
    """Whether texts to classify come in columns. Sentences hold commas too, and must not be cut at them."""
    cells = re.split("[,;|\t]", b"".join(first[:1]).decode(errors="ignore"))
    is_named = any(len(cell.split()) == 1 and last_word(cell) in KNOWN_NAMES for cell in cells)
    if suffix in (".csv", ".tsv"):
        return is_named or any(re.search(rb'^"|\t|[,;|][^ ]', line) for line in first)
    has_tabs = 2 * sum(b"\t" in line.strip() for line in first) > len(first)
    return has_tabs or (is_named and len(cells) > 1 and all(len(cell.split()) <= 2 for cell in cells))
