"""Parquet files."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from sentilab.data.limits import check_unpacked_size, check_width
from sentilab.data.table import SourceTable, flat_table
from sentilab.errors import SentilabError


def read_parquet(content: Path | bytes, size: int, source: str) -> SourceTable:
    """All columns but the index that pandas stores."""
    try:
        with pyarrow.parquet.ParquetFile(content if isinstance(content, Path) else pa.BufferReader(content)) as file:
            check_width(source, file.metadata.num_columns)
            groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
            check_unpacked_size(source, sum(group.total_byte_size for group in groups), size)
            # A value that repeats is stored once, so the true size shows only while reading.
            batches, total = [], 0
            for batch in file.iter_batches(batch_size=2048):
                batches.append(batch)
                total += sum(map(_full_size, batch.columns))
                check_unpacked_size(source, total, size)
            data = pa.Table.from_batches(batches, file.schema_arrow)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise SentilabError(f"{source} is a damaged Parquet file ({error}). Download or save it again.") from None
    kept = [number for number, name in enumerate(data.column_names) if not name.startswith("__index_level_")]
    return SourceTable(flat_table(data.select(kept)), source, {"format": "Parquet"})


def _full_size(column: pa.Array) -> int:
    """The bytes of a column once its categories are spelled out."""
    if pa.types.is_dictionary(column.type) and column.type.value_type in (pa.string(), pa.large_string()):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.get_total_buffer_size())
