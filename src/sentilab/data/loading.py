"""A dataset's options become a corpus. The rest of sentilab reads data through this module."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pyarrow as pa
from pydantic import ValidationError

from sentilab.config.dataset import DatasetConfig
from sentilab.data.assembly import assemble
from sentilab.data.columns import Columns
from sentilab.data.corpus import DEV, TEST, TRAIN, Corpus
from sentilab.data.files import read_file
from sentilab.data.labels import canonical_label
from sentilab.data.limits import MAX_TEXT_LENGTH
from sentilab.data.names import PART_NAMES
from sentilab.data.rows import gather_rows, joined_text
from sentilab.data.strings import longer_than, with_line_feeds
from sentilab.data.table import Table, from_frame
from sentilab.errors import SentilabError

__all__ = ["canonical_label", "load_corpus", "read_table", "read_unlabelled"]

Column = str | int


def load_corpus(config: DatasetConfig, seed: int, name: str, frame: Any = None) -> Corpus:
    """Read a dataset and keep its usable rows. A pandas `frame` stands in for the dataset's own table."""
    if config.path and frame is None:
        name = Path(config.path).expanduser().absolute().name
    elif frame is not None:
        name = "DataFrame"
    with _within_memory(name):
        # The tables get no name here, so that their other columns are freed as soon as the rows are gathered.
        return assemble(gather_rows(_tables(config, frame), config), config, seed, name)


def read_table(
    path: str | Path,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: Column | None = None,
    header: bool | int | None = None,
) -> pa.Table:
    """All of a file's rows and columns. Delimited text and workbooks give strings."""
    return read_file(path, _options(encoding=encoding, delimiter=delimiter, sheet=sheet, header=header)).data


def read_unlabelled(
    path: str | Path,
    *,
    text: Column | Sequence[Column] | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: Column | None = None,
    header: bool | int | None = None,
) -> tuple[pa.Table, pa.ChunkedArray]:
    """A file's columns, and a text for every row, in order. Messages name options as the flags of `predict`."""
    options = _options(text=text, encoding=encoding, delimiter=delimiter, sheet=sheet, header=header)
    try:
        with _within_memory(path):
            table = read_file(path, options, options.column_names, labelled=False)
        columns = Columns(table)
        numbers = [columns.named(column, "text") for column in options.text] or [columns.find_text([])]
        texts = joined_text(table, numbers)
    except SentilabError as error:
        message = re.sub(r"dataset\.(text|encoding|delimiter|sheet|header)\b", r"--\1", str(error))
        raise SentilabError(message.replace("dataset.path", "--input")) from None
    if (too_long := longer_than(texts, MAX_TEXT_LENGTH)).any():
        raise SentilabError(
            f"Text {too_long.argmax() + 1:,} of {path} is longer than the limit of {MAX_TEXT_LENGTH:,} characters. "
            "Shorten it."
        )
    return table.data, with_line_feeds(texts)


@contextmanager
def _within_memory(name: object) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise SentilabError(f"{name} does not fit into memory. Save a part of it, or free some memory.") from None


def _options(**values: Any) -> DatasetConfig:
    try:
        return DatasetConfig(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        raise SentilabError(f"{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}.") from None


def _tables(config: DatasetConfig, frame: Any) -> dict[int, Table]:
    tables = _call_loader(config) if frame is None else {TRAIN: from_frame(frame, "the DataFrame")}
    for part, path in ((DEV, config.dev_path), (TEST, config.test_path)):
        if path:
            tables[part] = read_file(path, config, config.column_names)
    return tables


def _call_loader(config: DatasetConfig) -> dict[int, Table]:
    """The tables that `_target_` returns, by part. It gets `args`, and the whole config if it asks for it."""
    arguments: dict[str, object] = dict(config.args)
    try:
        loader = resolve_name(config.target)
        signature = inspect.signature(loader)
        if "config" in signature.parameters:
            arguments["config"] = config
        signature.bind(**arguments)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise SentilabError(
            f"Cannot call dataset._target_={config.target}: {error}. "
            "It must be module.function, importable from here, and take the keys of dataset.args."
        ) from None
    result = loader(**arguments)
    by_part = result if isinstance(result, Mapping) else {"train": result}
    if not by_part.keys() <= PART_NAMES.keys() or TRAIN not in map(PART_NAMES.get, by_part):
        raise SentilabError(f"{config.target} must return a DataFrame, or a dict of them under train, dev and test.")
    return {
        PART_NAMES[part]: table if isinstance(table, Table) else from_frame(table, f"the result of {config.target}")
        for part, table in by_part.items()
    }
