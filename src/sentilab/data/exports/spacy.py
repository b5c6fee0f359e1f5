"""spaCy's `cats`: a record with a 0 or a 1 for each label. Other programs call it `labels`."""

from dataclasses import replace

import pyarrow as pa

from sentilab.data.table import SourceTable


def adapt(table: SourceTable) -> SourceTable:
    for record in ("cats.", "labels."):
        fields = [field for field in table.data.schema if field.name.startswith(record)]
        are_flags = all(pa.types.is_primitive(field.type) for field in fields) or record == "cats."
        if fields and are_flags and "label" not in table.data.column_names:
            return replace(table, labels=(tuple(field.name for field in fields),))
    return table
