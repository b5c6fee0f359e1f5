"""CSV files in which users' text stays text when a spreadsheet opens them."""

import csv
import io
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

# Apostrophes that were there already count as part of the start, so that guarding can be undone exactly.
_FORMULA = r"^('*\s*[=+\-@\t\r])"
_NUMBER = r"^[+-]?\d+(\.\d+)?([eE][+-]?\d+)?$"


def write_csv(table: pa.Table, destination: Path | BinaryIO, *, header: bool = True) -> None:
    """A cell that a spreadsheet would take for a formula gets an apostrophe in front."""
    columns = [_guard(column) if _is_text(column.type) else column for column in table.columns]
    names = _guard(pa.array(table.column_names, pa.string())).to_pylist()
    pyarrow.csv.write_csv(pa.table(columns, names), destination, pyarrow.csv.WriteOptions(include_header=header))


def read_csv(content: bytes) -> list[list[str]]:
    """The rows of a file from `write_csv`, header first, without the added apostrophes."""
    rows = csv.reader(io.StringIO(content.decode(), newline=""))
    return [unguard(pa.array(row, pa.string())).to_pylist() for row in rows]


def unguard(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, "^'" + _FORMULA[1:], r"\1", max_replacements=1)


def _guard(texts: pa.Array) -> pa.Array:
    guarded = pc.replace_substring_regex(texts, _FORMULA, r"'\1", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, guarded)


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))
