"""The rows of delimited text, a block at a time: Arrow parses a sound block, and a faulty one is mended first."""

from bisect import bisect_right
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sentilab.data.formats.decoding import Content
from sentilab.data.formats.records import Mender, Splitter
from sentilab.errors import SentilabError

BLOCK_BYTES = 1 << 22
_LARGEST_BLOCK = 1 << 30
_PEEKED_BYTES = 4096
_JUDGED_BYTES = 100_000
_QUOTE = ord('"')


@dataclass(frozen=True)
class _Block:
    table: pa.Table
    end: int
    quotes_are_text: bool = False


class BlockParser:
    """Reads rows of `width` cells. Arrow accepts broken quoting without a word, so that is checked here."""

    def __init__(self, data: Content, delimiter: str, start: int, width: int, source: str) -> None:
        self._data, self._delimiter, self._start, self._source = data, delimiter, start, source
        self._schema = pa.schema([(str(number), pa.large_string()) for number in range(width)])
        self._mender = Mender(Splitter(data, delimiter.encode()), start, width, source)

    def parse(self) -> tuple[pa.Table, dict[str, str]]:
        """The table, and notes on how it was read."""
        bounds = [self._start]
        while bounds[-1] < len(self._data):
            bounds.append(self._line_end(bounds[-1] + BLOCK_BYTES))
        blocks, start = [], self._start
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            # Threads read ahead on the guess that a line's end is a row's end. A wrong guess is not used.
            ahead = {first: pool.submit(self._sound_block, first, last) for first, last in pairwise(bounds)}
            while start < len(self._data):
                end = bounds[bisect_right(bounds, start)]
                sound = ahead.pop(start).result() if start in ahead else self._sound_block(start, end)
                blocks.append(sound or self._mended_block(start, end))
                start = blocks[-1].end
        notes = {"quotes": "read as text"} if any(block.quotes_are_text for block in blocks) else {}
        tables = [block.table for block in blocks] or [self._schema.empty_table()]
        return pa.concat_tables(tables), self._mender.notes() | notes

    def _line_end(self, position: int) -> int:
        return self._data.find(b"\n", position) + 1 or len(self._data)

    def _sound_block(self, start: int, end: int) -> _Block | None:
        if len(self._schema) == 1:  # Arrow would take a CR inside a text for the end of a row, and nothing would show.
            return None
        plain = self._plain(start, end)
        if plain is not None and self._data.find(b'"', start, end) < 0:
            return _Block(plain, end)
        quoted_end = self._end_of_paired_quotes(start, end)
        if quoted_end is not None:
            quoted = self._arrow(memoryview(self._data)[start:quoted_end], quoted=True)
            # If every line is also a whole row, two stray quotes may have swallowed the rows between them.
            is_clear = quoted is not None and (plain is None or (len(plain), end) == (len(quoted), quoted_end))
            return _Block(quoted, quoted_end) if is_clear else None
        if plain is not None and self._delimiter == "\t" and not _is_quoting(plain):
            return _Block(plain, end, quotes_are_text=True)
        return None

    def _plain(self, start: int, end: int) -> pa.Table | None:
        """The block with quotes as ordinary characters. Where that does not fit, a few lines mostly show it."""
        lines = self._data[start : min(end, start + _PEEKED_BYTES)].replace(b"\r", b"\n").split(b"\n")
        if any(line.count(self._delimiter.encode()) >= len(self._schema) for line in lines):
            return None
        return self._arrow(memoryview(self._data)[start:end], quoted=False)

    def _mended_block(self, start: int, end: int) -> _Block:
        mended, end = self._mender.mend(start, end)
        table = self._arrow(mended, quoted=True) if mended else self._schema.empty_table()
        if table is None:
            raise SentilabError(f"{self._source} has a row of more than 1 GB. Check that its lines end.")
        return _Block(table, end)

    def _arrow(self, block: bytes | memoryview, *, quoted: bool) -> pa.Table | None:
        """The table, or None unless every row has the right width."""
        size = min(len(block) + 1, _LARGEST_BLOCK)
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(block)),
                pyarrow.csv.ReadOptions(column_names=self._schema.names, block_size=size, use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter=self._delimiter,
                    quote_char=quoted and '"',
                    newlines_in_values=quoted,
                    ignore_empty_lines=len(self._schema) > 1,
                ),
                pyarrow.csv.ConvertOptions(check_utf8=False, column_types=self._schema, strings_can_be_null=False),
            )
        except pa.ArrowInvalid:
            return None

    def _end_of_paired_quotes(self, start: int, end: int) -> int | None:
        """The first end of a row from `end` on, if up to there every quote wraps a cell or is doubled inside one."""
        data = np.frombuffer(self._data, np.uint8)
        is_border = np.zeros(256, bool)
        is_border[list(f'{self._delimiter}"\r\n'.encode())] = True
        inside, limit = 0, end + 4 * BLOCK_BYTES
        while start < end <= limit:
            quotes = start + np.flatnonzero(data[start:end] == _QUOTE)
            # Outside an opening quote is the byte before it, and outside a closing one the byte after it.
            quotes[inside::2] -= 1
            quotes[1 - inside :: 2] += 1
            if not is_border[data.take(quotes, mode="clip")].all():
                return None
            inside = (inside + len(quotes)) % 2
            if not inside:
                return end
            start, end = end, self._line_end(max(end, self._data.find(b'"', end)))
        return None


def _is_quoting(plain: pa.Table) -> bool:
    """Whether most quotes are there to wrap cells, in a table that was read with quotes as text."""
    rows = max(20, len(plain) * _JUDGED_BYTES // max(1, plain.nbytes))
    cells = pa.chunked_array([chunk for column in plain.slice(0, rows).columns for chunk in column.chunks])
    with_quotes = cells.filter(pc.match_substring(cells, '"'))
    return bool(2 * len(with_quotes.filter(pc.match_substring_regex(with_quotes, '^ *".*"$'))) > len(with_quotes))
