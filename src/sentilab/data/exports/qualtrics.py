"""Qualtrics puts two more rows below the header: the questions, and their ids as JSON."""

from dataclasses import replace

from sentilab.data.table import SourceTable


def adapt(table: SourceTable) -> SourceTable:
    cells = table.data.column(0)[:2].to_pylist() if table.data.num_columns else []
    for number, cell in enumerate(cells, 1):
        if isinstance(cell, str) and cell.startswith('{"ImportId"'):
            return replace(table, data=table.data[number:], reading={**table.reading, "export": "Qualtrics"})
    return table
