"""CSV, TSV and other delimited text. Arrow parses it; a file that breaks the rules is mended first."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sentilab.config.dataset import DELIMITER_NAMES, FileOptions
from sentilab.data.formats.header import SAMPLE_ROWS, Row, filled, find_header
from sentilab.data.formats.records import Mender, Splitter
from sentilab.data.limits import check_width
from sentilab.data.names import TEXT_NAMES, name_key
from sentilab.data.table import Table, unique_names
from sentilab.data.wording import counted
from sentilab.errors import SentilabError

_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"
"""The unit separator, which stands in for the delimiter of a file with one column."""
_EXCEL_HINT = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*\r?\n')
_SNIFFED_BYTES = 20_000
_SAMPLED_BYTES = 300_000
_BLOCK_BYTES = 1 << 22
_QUOTE = ord('"')


def read_delimited(data: bytes, options: FileOptions, named: Sequence[str], source: str) -> Table:
    """Every cell as text, so that "None", "NA" and "007" stay what they are."""
    hint = _EXCEL_HINT.match(data)
    delimiter = options.delimiter or (hint[1].decode() if hint else _find_delimiter(data, named, source))
    check_width(source, data.count(delimiter.encode(), 0, data.find(b"\n") + 1 or None) // 100)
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
    table, notes = _parse(Splitter(data, delimiter.encode()), starts[first], len(names), source)
    words = {character: word for word, character in DELIMITER_NAMES.items()} | {_NO_DELIMITER: "none"}
    reading = {"format": "delimited text", "delimiter": words.get(delimiter, delimiter), "header": header_note(header)}
    return Table(table.rename_columns(unique_names(names)), source, reading | notes, has_header=header is not None)


def header_note(header: int | None) -> str:
    """Where the header was found, for display."""
    if header is None:
        return "none"
    return f"row {header + 1}" + (f" ({counted(header, 'row')} above it skipped)" if header else "")


def _find_delimiter(data: bytes, named: Sequence[str], source: str) -> str:
    sample = data[: data.rfind(b"\n", _SNIFFED_BYTES // 2, _SNIFFED_BYTES) + 1 or _SNIFFED_BYTES]
    text = (data if len(data) <= _SNIFFED_BYTES else sample).decode(errors="ignore")
    first_line = name_key(text.lstrip().partition("\n")[0].strip('"\r'))
    present = [delimiter for delimiter in _DELIMITERS if delimiter in text]
    if not present or first_line in TEXT_NAMES[0] | {name_key(name) for name in named}:
        return _NO_DELIMITER
    if len(present) == 1:
        return present[0]
    import clevercsv

    # Only its delimiter is taken: a sample cannot show how quotes are used further on.
    dialect = clevercsv.Detector().detect(text, delimiters=present)
    if dialect is None:
        raise SentilabError(
            f"The delimiter of {source} is unclear. Set dataset.delimiter to comma, tab, semicolon or pipe."
        )
    return str(dialect.delimiter) or _NO_DELIMITER


def _usual_width(rows: Sequence[Row]) -> int:
    """The least width that is common: unquoted delimiters in the text only add cells."""
    widths = Counter(len(row) for row in rows if filled(row))
    return min((width for width, count in widths.items() if 5 * count > max(widths.values())), default=1)


def _names(header: Row, below: Sequence[Row]) -> list[str]:
    rows = [row for row in below if filled(row)]
    is_one_short = len(rows) > 1 and all(len(row) == len(header) + 1 and row[-1].strip() for row in rows)
    # R writes no name above its row numbers.
    return ["", *header] if is_one_short and all(row[0].isdigit() for row in rows) else list(header)


def _parse(splitter: Splitter, start: int, width: int, source: str) -> tuple[pa.Table, dict[str, str]]:
    """Arrow accepts broken quoting without a word, so its result is trusted only where the quotes pair up."""
    body, delimiter = memoryview(splitter.data)[start:], splitter.delimiter.decode()
    has_quotes = splitter.data.find(b'"', start) >= 0
    # With one column, Arrow would take a CR inside a text for the end of a row.
    if width > 1:
        plain = _try_arrow(body, delimiter, width, quoted=False)
        if plain is not None and not has_quotes:
            return plain, {}
        if has_quotes and _quotes_pair_up(body, delimiter):
            quoted = _try_arrow(body, delimiter, width, quoted=True)
            if quoted is not None and (plain is None or len(plain) == len(quoted)):
                return quoted, {}
        elif plain is not None and delimiter == "\t" and not _is_quoting(plain):
            return plain, {"quotes": "read as text"}
    mended, notes = Mender(splitter, start, width, source).mend()
    table = _try_arrow(mended, delimiter, width, quoted=True)
    if table is None:  # A row must fit into one block.
        table = _try_arrow(mended, delimiter, width, quoted=True, block=1 << 30)
    if table is None:
        raise SentilabError(f"{source} has a row of more than 1 GB. Check that its lines end.")
    return table, notes


def _try_arrow(
    body: bytes | memoryview, delimiter: str, width: int, *, quoted: bool, block: int = _BLOCK_BYTES
) -> pa.Table | None:
    """The table, or None unless every row has `width` cells."""
    schema = pa.schema([(str(number), pa.large_string()) for number in range(width)])
    if not len(body):
        return schema.empty_table()
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(body)),
            # Without threads, a reading that does not fit fails in the first block.
            pyarrow.csv.ReadOptions(column_names=schema.names, block_size=block, use_threads=quoted),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, quote_char=quoted and '"', newlines_in_values=quoted, ignore_empty_lines=width > 1
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=schema, strings_can_be_null=False),
        )
    except pa.ArrowInvalid:
        return None


def _quotes_pair_up(body: memoryview, delimiter: str) -> bool:
    """Whether every quote opens a cell, closes one, or is doubled inside one."""
    data = np.frombuffer(body, np.uint8)
    is_border = np.zeros(256, bool)
    is_border[list(f'{delimiter}"\r\n'.encode())] = True
    seen = 0
    for start in range(0, len(data), _BLOCK_BYTES):
        quotes = start + np.flatnonzero(data[start : start + _BLOCK_BYTES] == _QUOTE)
        # Outside an opening quote is the byte before it, and outside a closing one the byte after it.
        quotes[seen % 2 :: 2] -= 1
        quotes[1 - seen % 2 :: 2] += 1
        if not is_border[data.take(quotes, mode="clip")].all():
            return False
        seen += len(quotes)
    return seen % 2 == 0


def _is_quoting(plain: pa.Table) -> bool:
    """Whether most quotes are there to wrap cells, in a table that was read with quotes as text."""
    cells = pa.chunked_array([chunk for column in plain.slice(0, 20_000).columns for chunk in column.chunks])
    with_quotes = cells.filter(pc.match_substring(cells, '"'))
    return bool(2 * len(with_quotes.filter(pc.match_substring_regex(with_quotes, '^ *".*"$'))) > len(with_quotes))
