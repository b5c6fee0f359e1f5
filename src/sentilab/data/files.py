"""A path becomes a table."""

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet


def read_table(path: str) -> pa.Table:
    """All the columns of a file."""
    if path.endswith(".parquet"):
        return pyarrow.parquet.ParquetFile(path).read()
    options = pyarrow.csv.ParseOptions(delimiter="\t" if path.endswith(".tsv") else ",", newlines_in_values=True)
    return pyarrow.csv.read_csv(path, parse_options=options)
