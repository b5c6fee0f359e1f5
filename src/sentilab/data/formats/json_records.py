"""JSON Lines, and the shapes in which programs write a table as one JSON value."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.json

from sentilab.data.formats.decoding import Content
from sentilab.data.formats.grid import read_grid
from sentilab.data.limits import MAX_CELLS, MAX_JSON_DEPTH, check_width
from sentilab.data.table import SourceTable, column_of, flat_table
from sentilab.errors import SentilabError

_COMMENTS = rb"(?:\s*(?://|#)[^\n]*\n)*\s*"
_START = re.compile(_COMMENTS + rb'(?:\[\s*)*(?:\{\s*(?:"[^"\n]*"\s*:|\}))')
_BETWEEN = re.compile(r"[\s,]*(?:(?://|#)[^\n]*[\s,]*)*")
_SAMPLED_BYTES = 1 << 19

Record = dict[str, Any]


def is_json(data: Content, suffix: str) -> bool:
    """The content decides, because names mislead. A text can also start with a bracket, though."""
    head = data[:10_000]
    if suffix in (".json", ".jsonl", ".ndjson") and head.lstrip().startswith((b"{", b"[", b'"')):
        return True
    return bool(_START.match(head))


def read_json(data: Content, header: bool | int | None, named: Sequence[str], source: str) -> SourceTable:
    """One row a record. Nested keys become dotted column names."""
    uniform = _read_uniform_lines(data, source)
    if uniform is not None:
        return SourceTable(flat_table(uniform), source, {"format": "JSON Lines"})
    values = list(_values(str(data, "utf-8"), source))
    reading = {"format": "JSON" if len(values) == 1 else "JSON Lines"}
    rows = _rows_of(values[0]) if len(values) == 1 else values
    if rows and all(isinstance(row, list) for row in rows):
        _check_depth(rows, source)
        return read_grid(rows, header, named, source, reading)
    records = [{"text": row} if isinstance(row, str) else {} if row is None else row for row in rows]
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise SentilabError(
                f'Record {number:,} of {source} is not an object such as {{"text": ..., "label": ...}}.'
            )
    return SourceTable(_table_of(records, source), source, reading)


def _read_uniform_lines(data: Content, source: str) -> pa.Table | None:
    """Arrow's fast reading, for lines whose keys and types are all shown by the first ones."""
    try:
        records = [json.loads(line) for line in data[:_SAMPLED_BYTES].split(b"\n", 500)[:-1] if line.strip()]
        if len(records) < 2 or not all(isinstance(record, dict) for record in records):
            return None
        _table_of(records, source)  # for its limits
        # A fixed schema also keeps Arrow from turning texts into dates, and from following endless nesting.
        options = pyarrow.json.ParseOptions(
            explicit_schema=pa.schema(pa.array(records).type), unexpected_field_behavior="error"
        )
        return pyarrow.json.read_json(
            pa.BufferReader(pa.py_buffer(data)), pyarrow.json.ReadOptions(block_size=1 << 22), options
        )
    except (ValueError, TypeError, OverflowError, RecursionError, pa.ArrowException):
        return None


def _values(text: str, source: str) -> Iterator[Any]:
    """Each JSON value in the text, whatever the line breaks, commas and comments between them."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise SentilabError(
                f"{source} is not valid JSON at line {error.lineno:,}, column {error.colno:,}: {error.msg}. "
                "Mend it there, or export the file again."
            ) from None
        except RecursionError:
            raise _too_deep(source) from None
        except ValueError:
            raise SentilabError(f"{source} holds a number with thousands of digits. Put it in quotes.") from None
        yield value


def _rows_of(value: Any) -> list[Any]:
    """The rows of a file that is one value: an array, a wrapper around one, or one of pandas' orientations."""
    if not isinstance(value, dict) or not value:
        return value if isinstance(value, list) else [value]
    if isinstance(value.get("columns"), list) and _all(value.get("data"), list):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    tables = {key: item for key, item in value.items() if _all(item, dict)}
    if len(tables) == 1:
        return list(*tables.values())
    if tables:  # such as {"train": [...], "test": [...]}
        return [{"key": key} | record for key, records in tables.items() for record in records]
    items = list(value.values())
    if _all(items, list) and len({len(item) for item in items}) == 1:
        return [dict(zip(value, cells, strict=True)) for cells in zip(*items, strict=True)]
    if len(items) == 1 and isinstance(items[0], dict) and any(_all(item, dict) for item in items[0].values()):
        return _rows_of(items[0])
    if not _all(items, dict):
        return [value]
    if all(key.isdecimal() for key in items[0]) or len(items[0]) > max(len(items), 50):  # column -> row -> cell
        keys = dict.fromkeys(key for item in items for key in item)
        return [{name: column.get(key) for name, column in value.items()} for key in keys]
    return items


def _all(items: Any, kind: type) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)


def _table_of(records: list[Record], source: str) -> pa.Table:
    columns = dict(_columns(records, "", source, 1))
    return flat_table(pa.table(list(columns.values()), names=list(columns)))


def _columns(records: list[Record], prefix: str, source: str, depth: int) -> Iterator[tuple[str, pa.Array]]:
    if depth > MAX_JSON_DEPTH:
        raise _too_deep(source)
    keys = dict.fromkeys(key for record in records for key in record)
    # An object with countless keys, such as word counts, is a value and not a set of columns.
    if prefix and len(keys) > 100:
        _check_depth(records, source, depth)
        yield prefix[:-1], column_of([json.dumps(record) if record else None for record in records])
        return
    check_width(source, len(keys))
    if len(keys) > 100 and len(keys) * len(records) > MAX_CELLS:
        raise SentilabError(f"{source} has more than the limit of {MAX_CELLS:,} cells. Keep only the keys needed.")
    for key in keys:
        values = [record.get(key) for record in records]
        kinds = set(map(type, values)) - {type(None)}
        name = prefix + key.encode(errors="replace").decode()
        if kinds == {dict}:
            yield from _columns([value or {} for value in values], f"{name}.", source, depth + 1)
            continue
        if kinds & {dict, list}:
            _check_depth(values, source, depth)
            if kinds != {list} or any(isinstance(item, dict | list) for value in values for item in value or ()):
                values = [value if value is None or isinstance(value, str) else json.dumps(value) for value in values]
        yield name, column_of(values)


def _check_depth(values: Sequence[Any], source: str, depth: int = 0) -> None:
    while values := [value for value in values if isinstance(value, dict | list)]:
        depth += 1
        if depth > MAX_JSON_DEPTH:
            raise _too_deep(source)
        values = [item for value in values for item in (value.values() if isinstance(value, dict) else value)]


def _too_deep(source: str) -> SentilabError:
    return SentilabError(f"{source} nests deeper than the limit of {MAX_JSON_DEPTH} levels. Save it as flat records.")
