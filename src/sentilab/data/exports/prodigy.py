"""Prodigy's tasks. A label counts only if the answer accepts it."""

from dataclasses import replace

import pyarrow.compute as pc

from sentilab.data.label_cells import label_cells
from sentilab.data.table import SourceTable


def adapt(table: SourceTable) -> SourceTable:
    names = table.data.column_names
    if "answer" not in names or not {"label", "accept", "_task_hash"} & set(names):
        return table
    answers = table.data["answer"].to_pylist()
    if not any(answers) or not all(answer in ("accept", "reject", "ignore", "", None) for answer in answers):
        return table
    answer = table.strings(names.index("answer"))
    table = table.with_column("answer", pc.if_else(pc.equal(answer, "ignore"), "", answer))
    # With choices, the task's own label is at most a heading.
    column = next((name for name in ("accept", "label") if name in names), "answer")
    labels = label_cells(table.data[column])
    if column == "label" and len(set(labels.unique().to_pylist()) - {""}) == 1:
        column = "answer"  # One question was asked of every text.
    elif column != "answer":
        table = table.with_column(column, pc.if_else(pc.equal(answer, "accept"), labels, ""))
    return replace(table, labels=((column,),), reading={**table.reading, "export": "Prodigy"})
