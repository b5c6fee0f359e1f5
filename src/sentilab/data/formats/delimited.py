"""CSV, TSV and other delimited text: its delimiter, its header and its width."""

import re
from collections import Counter
from collections.abc import Sequence

from sentilab.config.dataset import DELIMITER_NAMES, FileOptions
from sentilab.data.formats.blocks import BlockParser
from sentilab.data.formats.decoding import Content
from sentilab.data.formats.header import SAMPLE_ROWS, Row, filled, find_header
from sentilab.data.formats.records import Splitter
from sentilab.data.limits import check_width
from sentilab.data.names import TEXT_NAMES, name_key
from sentilab.data.table import SourceTable, unique_names
from sentilab.data.wording import counted
from sentilab.errors import SentilabError

_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"
"""The unit separator, which stands in for the delimiter of a file with one column."""
_EXCEL_HINT = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*\r?\n')
_SNIFFED_BYTES = 20_000
_SAMPLED_BYTES = 300_000


def read_delimited(data: Content, options: FileOptions, named: Sequence[str], source: str) -> SourceTable:
    """Every cell as text, so that "None", "NA" and "007" stay what they are."""
    data = _with_doubled_quotes(data)
    hint = _EXCEL_HINT.match(data)
    delimiter = options.delimiter or (hint[1].decode() if hint else _find_delimiter(data, named, source))
    # A rough check first, as one endless line would take long to split. Its text may hold many delimiters, though.
    check_width(source, data[: data.find(b"\n") + 1 or None].count(delimiter.encode()) // 100)
    splitter = Splitter(data, delimiter.encode())
    rows, starts = splitter.first_rows(SAMPLE_ROWS, _SAMPLED_BYTES)
    check_width(source, len(rows[0]))
    if hint:
        rows[0] = [""]
    header = find_header(rows, options.header, named, source)
    first = int(bool(hint)) if header is None else header + 1
    names = [""] * _usual_width(rows[first:]) if header is None else _names(rows[header], rows[first:])
    check_width(source, len(names))
    if len(names) == 1:
        delimiter = _NO_DELIMITER
    table, notes = BlockParser(data, delimiter, starts[first], len(names), source).parse()
    words = {character: word for word, character in DELIMITER_NAMES.items()} | {_NO_DELIMITER: "none"}
    reading = {"format": "delimited text", "delimiter": words.get(delimiter, delimiter), "header": header_note(header)}
    return SourceTable(
        table.rename_columns(unique_names(names)), source, reading | notes, has_header=header is not None
    )


def header_note(header: int | None) -> str:
    """Where the header was found, for display."""
    if header is None:
        return "none"
    return f"row {header + 1}" + (f" ({counted(header, 'row')} above it skipped)" if header else "")


def _with_doubled_quotes(data: Content) -> Content:
    """Spark and MySQL escape a quote with a backslash, where the standard doubles it."""
    first = _first_escaped_quote(data)
    sample = data[max(0, first - _SAMPLED_BYTES) : first + _SAMPLED_BYTES] if first >= 0 else b""
    # Only the signs that the other style cannot produce count.
    backslashed = len(re.findall(rb'\\"[^",;|\t\r\n]', sample))
    doubled = len(re.findall(rb'[^\\",;|\t\n]""[^",;|\t\r\n]', sample))
    if backslashed <= doubled or not re.search(rb'(^|[,;|\t\n])"', sample):
        return data
    return data[:].replace(b"\\\\", b"\0").replace(b'\\"', b'""').replace(b"\0", b"\\")


def _first_escaped_quote(data: Content) -> int:
    # Backslashes are rare, and a search for one byte is many times faster than one for two.
    position = -1
    for _ in range(20_000):
        position = data.find(b"\\", position + 1)
        if position < 0 or data[position + 1 : position + 2] == b'"':
            return position
    return data.find(b'\\"', position)


def _find_delimiter(data: Content, named: Sequence[str], source: str) -> str:
    sample = data[: data.rfind(b"\n", _SNIFFED_BYTES // 2, _SNIFFED_BYTES) + 1 or _SNIFFED_BYTES]
    text = (data[:] if len(data) <= _SNIFFED_BYTES else sample).decode(errors="ignore")
    first_line = name_key(text.lstrip().partition("\n")[0].strip('"\r'))
    present = [delimiter for delimiter in _DELIMITERS if delimiter in text]
    if not present or first_line in TEXT_NAMES[0] | {name_key(name) for name in named}:
        return _NO_DELIMITER
    if len(present) == 1:
        return present[0]
    import clevercsv

    # Only its delimiter is taken: a sample cannot show how quotes are used further on.
    dialect = clevercsv.Detector().detect(text, delimiters=present)
    if dialect is not None and dialect.delimiter:
        return str(dialect.delimiter)
    in_first_line = [delimiter for delimiter in present if delimiter in text.lstrip().partition("\n")[0]]
    if len(in_first_line) > 1:
        raise SentilabError(
            f"The delimiter of {source} is unclear. Set dataset.delimiter to comma, tab, semicolon or pipe."
        )
    return in_first_line[0] if in_first_line else _NO_DELIMITER


def _usual_width(rows: Sequence[Row]) -> int:
    """The least width that is common: unquoted delimiters in the text only add cells."""
    widths = Counter(len(row) for row in rows if filled(row))
    return min((width for width, count in widths.items() if 5 * count > max(widths.values())), default=1)


def _names(header: Row, below: Sequence[Row]) -> list[str]:
    rows = [row for row in below if filled(row)]
    is_one_short = len(rows) > 1 and all(len(row) == len(header) + 1 and row[-1].strip() for row in rows)
    # R writes no name above its row numbers.
    return ["", *header] if is_one_short and all(row[0].isdigit() for row in rows) else list(header)
