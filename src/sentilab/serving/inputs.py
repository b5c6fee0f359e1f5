"""The texts in whatever a caller hands to a model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentilab.data.names import last_word, name_key
from sentilab.errors import SentilabError
from sentilab.features.base import Texts, as_texts

# MLflow cuts a table to its first column before a model of format 1 sees it, so the name is all there is to go by.
_NEVER_TEXT = frozenset(["id", "ids", "idx", "index", "uuid", "unnamed", "label", "labels"])


def texts_in(data: Any, trained_on: Sequence[str]) -> Texts:
    """From a string, a sequence of them, or a table: a DataFrame, a dict of columns or a list of records."""
    if isinstance(data, np.ndarray):
        data = data.tolist()
    columns = _columns(data)
    if columns is None:
        return as_texts(data)
    chosen = [as_texts(columns[place][1]) for place in _text_places([name for name, _ in columns], trained_on)]
    if len(chosen) == 1:
        return chosen[0]
    if len(set(map(len, chosen))) > 1:
        raise SentilabError("The columns differ in length.")
    joined = pc.binary_join_element_wise(*map(pc.utf8_trim_whitespace, chosen), pa.scalar(" ", pa.large_string()))
    return pc.utf8_trim_whitespace(joined)


def _columns(data: Any) -> list[tuple[str, Any]] | None:
    if isinstance(data, Mapping):
        return [(str(name), _cells(cells)) for name, cells in data.items()]
    if hasattr(data, "columns"):
        is_arrow = isinstance(data, pa.Table | pa.RecordBatch)
        pairs = zip(data.column_names, data.columns, strict=True) if is_arrow else data.items()
        return [(str(name), cells) for name, cells in pairs]
    if isinstance(data, list) and data and all(isinstance(row, Mapping | list) for row in data):
        rows = [row if isinstance(row, Mapping) else dict(enumerate(row)) for row in data]
        names = dict.fromkeys(name for row in rows for name in row)
        return [(str(name), [_cells(row.get(name)) for row in rows]) for name in names]
    return None


def _cells(cells: Any) -> Any:
    """MLflow's server wraps even a single string in an array."""
    return cells.tolist() if isinstance(cells, np.ndarray) else cells


def _text_places(names: list[str], trained_on: Sequence[str]) -> list[int]:
    def places(wanted: str) -> list[int]:
        exact = [place for place, name in enumerate(names) if name == wanted]
        return exact or [place for place, name in enumerate(names) if name_key(name) == name_key(wanted)]

    found = list(map(places, trained_on))
    if found and all(len(each) == 1 for each in found):
        return [place for (place,) in found]
    if len(names) == 1 and not any(found) and last_word(names[0]) not in _NEVER_TEXT:
        return [0]
    given = ", ".join(map(repr, names[:20])) or "none"
    if trained_on:
        wanted = " and ".join(map(repr, trained_on))
        raise SentilabError(
            f"The model reads {wanted}, but the table's columns are {given}. Rename, or pass the texts."
        )
    raise SentilabError(f"Expected one column of texts, but got {given}. Pass the text column alone.")
