"""The cells that matter, from all of a dataset's tables, under the names of their roles."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentilab.config.dataset import DatasetConfig
from sentilab.data.columns import Columns
from sentilab.data.corpus import TRAIN
from sentilab.data.labels import canonical_label
from sentilab.data.names import PART_NAMES, PART_WORDS
from sentilab.data.strings import is_blank
from sentilab.data.table import Table
from sentilab.data.wording import listed
from sentilab.errors import SentilabError

Roles = dict[str, list[int]]
"""For each role (text, label, id, group, fold, split), the numbers of its columns."""


@dataclass(frozen=True)
class Rows:
    """Every data row, usable or not."""

    cells: pa.Table
    """Trimmed strings in a column for each role."""
    parts: NDArray[np.int64]
    source_rows: NDArray[np.int64]
    columns: dict[str, str]
    """Each role's column names, for display."""
    dropped: Counter[str]
    source: str
    reading: dict[str, str]


def gather_rows(tables: Mapping[int, Table], config: DatasetConfig) -> Rows:
    """Join the tables of the parts, in the order train, dev, test."""
    train = Columns(tables[TRAIN])
    if train.table.split and len(tables) > 1:
        raise SentilabError(
            f"{train.table.source} has its own parts. Leave out dataset.test_path and dataset.dev_path."
        )
    pieces, parts, source_rows = [], [], []
    dropped: Counter[str] = Counter()
    train_roles: Roles = {}
    for part, table in sorted(tables.items()):
        if not len(table.data) or not table.data.num_columns:
            raise SentilabError(f"{table.source} has no data rows. Check that the export finished.")
        if part == TRAIN and len(table.data) == 1:
            raise SentilabError(f"{table.source} has only one row. Check that the export finished.")
        roles = _find_roles(train, config) if part == TRAIN else _match_roles(Columns(table), train, train_roles)
        train_roles = train_roles or roles
        cells = _cells(table, roles)
        is_data = ~_is_empty_row(table, cells)
        is_header = _is_header_row(table, roles, cells)
        dropped.update({**table.dropped, "repeated header": int(is_header.sum())})
        is_data &= ~is_header
        cells = cells if is_data.all() else cells.filter(is_data)
        pieces.append(cells)
        parts.append(_own_parts(cells["split"], table.source) if "split" in roles else np.full(len(cells), part))
        source_rows.append(np.arange(len(cells)))
    columns = {role: " + ".join(train.names[number] for number in numbers) for role, numbers in train_roles.items()}
    cells = pa.concat_tables(pieces, promote_options="default")
    return Rows(
        cells,
        np.concatenate(parts),
        np.concatenate(source_rows),
        columns,
        dropped,
        train.table.source,
        _reading(tables, columns),
    )


def joined_text(table: Table, numbers: Sequence[int]) -> pa.ChunkedArray:
    """The text columns with a space between them."""
    columns = [table.strings(number) for number in numbers]
    if len(columns) == 1:
        return columns[0]
    return pc.utf8_trim_whitespace(pc.binary_join_element_wise(*columns, pa.scalar(" ", pa.large_string())))


def _reading(tables: Mapping[int, Table], columns: dict[str, str]) -> dict[str, str]:
    reading = dict(tables[TRAIN].reading) | {f"{role} column": names for role, names in columns.items()}
    for part in sorted(tables.keys() - {TRAIN}):
        table = tables[part]
        differences = [f"{key}: {value}" for key, value in table.reading.items() if reading.get(key) != value]
        reading[f"{PART_WORDS[part]} file"] = table.source + (f" ({'; '.join(differences)})" if differences else "")
    return reading


def _find_roles(columns: Columns, config: DatasetConfig) -> Roles:
    wanted = {role: getattr(config, role) for role in ("label", "id", "group", "fold", "split")}
    if wanted["split"] is None:
        wanted["split"] = columns.table.split
    roles = {role: [columns.named(column, role)] for role, column in wanted.items() if column is not None}
    taken = [number for numbers in roles.values() for number in numbers]
    text = [columns.named(column, "text") for column in config.text] or [columns.find_text(taken)]
    label = roles.pop("label", None) or [columns.find_label(taken + text, config.has_thresholds)]
    if label[0] in text:
        raise SentilabError(
            f"Column {columns.names[label[0]]!r} cannot be both the text and the label. {columns.listing()}\n"
            "Set dataset.text and dataset.label to different columns."
        )
    return {"text": text, "label": label, **roles}


def _match_roles(columns: Columns, train: Columns, train_roles: Roles) -> Roles:
    """The training table's columns in a dev or test table: by name, or by place where either has no header."""
    by_name = columns.table.has_header and train.table.has_header
    roles: Roles = {}
    for role, numbers in train_roles.items():
        if role in ("fold", "split"):
            continue
        found = [columns.lookup(train.names[number]) if by_name else number for number in numbers]
        if None in found or (not by_name and len(columns.names) != len(train.names)):
            raise SentilabError(
                f"{columns.table.source} lacks the {role} column of {train.table.source}, "
                f"{listed([train.names[number] for number in numbers])}. {columns.listing()}\n"
                "Give both files the same columns. To classify unlabelled texts, use sentilab predict."
            )
        roles[role] = [number for number in found if number is not None]
    return roles


def _cells(table: Table, roles: Roles) -> pa.Table:
    labels = table.data.column(roles["label"][0])
    if pa.types.is_list(labels.type) or pa.types.is_large_list(labels.type):
        several = pc.index(pc.greater(pc.list_value_length(labels), 1), True).as_py()
        if several >= 0:
            raise SentilabError(
                f"Row {several + 1:,} of {table.source} has several labels. "
                "sentilab gives each text one class: keep one label a row."
            )
    return pa.table({role: joined_text(table, numbers) for role, numbers in roles.items()})


def _is_empty_row(table: Table, cells: pa.Table) -> NDArray[np.bool_]:
    """Rows with nothing in any column: a spreadsheet's spacing, not data."""
    is_empty = is_blank(cells["text"]) & is_blank(cells["label"])
    if is_empty.any():
        others = [column for column in table.data.filter(is_empty).columns if not pa.types.is_nested(column.type)]
        is_empty[is_empty] = np.all([_is_void(column) for column in others], axis=0)
    return is_empty


def _is_void(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return is_blank(pc.utf8_trim_whitespace(column).fill_null(""))
    return np.asarray(pc.is_null(column, nan_is_null=True))


def _is_header_row(table: Table, roles: Roles, cells: pa.Table) -> NDArray[np.bool_]:
    """Files that were joined end to end repeat their header."""
    names = table.data.column_names
    if "header" not in table.reading or not table.has_header:
        return np.zeros(len(cells), bool)
    is_header = np.asarray(pc.ends_with(cells["label"], names[roles["label"][0]])).copy()
    if is_header.any():
        expected = [" ".join(names[number] for number in roles[role]) for role in ("text", "label")]
        found = [pc.utf8_ltrim(cells[role].filter(is_header), "\ufeff") for role in ("text", "label")]
        is_header[is_header] = np.asarray(pc.and_(*map(pc.equal, found, expected)))
    return is_header


def _own_parts(cells: pa.ChunkedArray, source: str) -> NDArray[np.int64]:
    encoded = pc.dictionary_encode(cells.combine_chunks())
    values = encoded.dictionary.to_pylist()
    if unknown := [value for value in values[:1000] if canonical_label(value) not in PART_NAMES]:
        raise SentilabError(
            f"The split column of {source} holds {listed(unknown)}, but each row must say train, dev or test. "
            "For a column of fold numbers, use dataset.fold."
        )
    return np.take([PART_NAMES[canonical_label(value)] for value in values], np.asarray(encoded.indices))
