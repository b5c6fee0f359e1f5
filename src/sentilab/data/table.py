"""A table as it was read, before its columns have a meaning."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentilab.errors import SentilabError


@dataclass(frozen=True)
class Table:
    """All of a source's rows and columns."""

    data: pa.Table
    source: str
    """A path or an origin, as messages name it."""
    reading: Mapping[str, str] = field(default_factory=dict)
    has_header: bool = True
    split: str | None = None
    """The column that says train, dev or test, where the format has one of its own."""
    dropped: Mapping[str, int] = field(default_factory=dict)

    def strings(self, column: int) -> pa.ChunkedArray:
        """A column as text without surrounding white space, with "" for what is missing."""
        try:
            return as_strings(self.data.column(column))
        except pa.ArrowException:
            name, kind = self.data.column_names[column], self.data.column(column).type
            raise SentilabError(
                f"Column {name!r} of {self.source} holds {kind} values, which are not text. Choose another column."
            ) from None


def as_strings(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells as trimmed text. The items of a list are joined by spaces."""
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = pc.binary_join(column.cast(pa.large_list(pa.large_string())), pa.scalar(" ", pa.large_string()))
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    column = pc.utf8_trim_whitespace(column.cast(pa.large_string()))
    return column.fill_null("") if column.null_count else column


def is_blank(strings: pa.ChunkedArray | pa.Array) -> NDArray[np.bool_]:
    """Which of the trimmed strings are empty."""
    return np.asarray(np.asarray(pc.binary_length(strings)) == 0)


def unique_names(names: Sequence[str]) -> list[str]:
    """Column names that tell columns apart: a blank one becomes its number, and repeated ones gain theirs."""
    names = [" ".join(name.replace("\ufeff", "").split()) or str(number) for number, name in enumerate(names)]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({number})" for number, name in enumerate(names)]


def flat_table(data: pa.Table) -> pa.Table:
    """Nested records become columns with dotted names."""
    while any(pa.types.is_struct(kind) for kind in data.schema.types):
        data = data.flatten()
    return data.rename_columns(unique_names(data.column_names))


def column_of(values: Any) -> pa.Array:
    """Python values as one column: typed where they agree, else as text."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError):
        return pa.array([_as_text(value) for value in values], pa.large_string())


def _as_text(value: object) -> str | None:
    if value is None or (isinstance(value, float) and value != value):
        return None
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else str(value)
    # A text cut in the middle of an emoji holds half a surrogate pair, which UTF-8 cannot store.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def from_frame(frame: Any, source: str) -> Table:
    """A pandas DataFrame or an Arrow table, without the index."""
    if not isinstance(frame, pa.Table):
        if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
            raise SentilabError(f"{source} must be a pandas DataFrame or a pyarrow Table, not {type(frame).__name__}.")
        columns = [_frame_column(frame.iloc[:, number]) for number in range(frame.shape[1])]
        frame = pa.table(columns, names=[str(name) for name in frame.columns])
    return Table(flat_table(frame), source)


def _frame_column(series: Any) -> pa.Array:
    # pandas has several markers for a missing value, and str() would make words of them.
    return column_of(series.where(series.notna(), None) if series.dtype == object else series)


def longer_than(strings: pa.ChunkedArray, characters: int) -> NDArray[np.bool_]:
    """Which strings have more characters than this. Bytes are free to count, and rule most of them out."""
    is_long = np.asarray(np.asarray(pc.binary_length(strings)) > characters)
    if is_long.any():
        is_long[is_long] = np.asarray(pc.utf8_length(strings.filter(is_long))) > characters
    return is_long
