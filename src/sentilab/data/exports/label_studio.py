"""Label Studio's tasks. The labels are in the annotations, whatever fields were imported with the texts."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sentilab.data.names import LABEL_NAMES, TEXT_NAMES, last_word
from sentilab.data.table import SourceTable

_KINDS = ("choices", "taxonomy", "rating", "number")
_ANSWER_NAMES = LABEL_NAMES | {"choice", "choices", "taxonomy"}

Answers = dict[str, tuple[str, ...]]
"""For each question, the labels that were chosen."""


def adapt(table: SourceTable) -> SourceTable:
    names = table.data.column_names
    column = next((name for name in ("annotations", "completions") if name in names), None)
    if column is None or not any(name.partition(".")[0] == "data" for name in names):
        return _adapt_flat(table)
    try:
        tasks = [_annotations(cell) for cell in table.data[column].to_pylist()]
    except (ValueError, KeyError, TypeError, AttributeError):
        return table
    questions = list(dict.fromkeys(question for task in tasks for answers in task for question in answers))
    columns = {f"{column}.{question}": question for question in questions or ["choices"]}
    for name, question in columns.items():
        labels = [_majority([answers.get(question, ()) for answers in task]) for task in tasks]
        table = table.with_column(name, pa.array(labels, pa.list_(pa.string())))
    reading = {**table.reading, "export": "Label Studio"}
    return replace(table, labels=tuple((name,) for name in columns), reading=reading)


def _adapt_flat(table: SourceTable) -> SourceTable:
    """JSON-MIN puts the answers between the task's id and its annotator. CSV mixes them with the imported fields."""
    names = table.data.column_names
    if not {"id", "annotator", "annotation_id"} <= set(names):
        return table
    between = names[names.index("id") + 1 : names.index("annotator")]
    if len(between) == 1 and last_word(between[0]) not in TEXT_NAMES:
        return replace(table, labels=(tuple(between),))
    rivals = tuple((name,) for name in names if last_word(name) in _ANSWER_NAMES)
    return replace(table, labels=rivals) if len(rivals) > 1 else table


def _annotations(cell: Any) -> list[Answers]:
    """Those that were not skipped, or those marked as the ground truth."""
    annotations = (json.loads(cell or "[]") if isinstance(cell, str) else cell) or []
    done = [each for each in annotations if not (each.get("was_cancelled") or each.get("skipped"))]
    return [_answers(each["result"]) for each in [each for each in done if each.get("ground_truth")] or done]


def _answers(results: list[dict[str, Any]]) -> Answers:
    answers = {}
    for result in results:
        value = result.get("value") or {}
        chosen = next((value[kind] for kind in _KINDS if value.get(kind) is not None), None)
        # An answer with a start is about a span, and not about the whole text.
        if chosen is not None and value.get("start") is None:
            items = chosen if isinstance(chosen, list) else [chosen]
            labels = [" / ".join(item) if isinstance(item, list) else str(item) for item in items]
            answers[result["from_name"]] = tuple(sorted(labels))
    return answers


def _majority(votes: list[tuple[str, ...]]) -> tuple[str, ...] | None:
    """The answer given most often. A tie is no label."""
    counts = Counter(votes).most_common(2)
    return counts[0][0] if len(counts) == 1 or (counts and counts[0][1] > counts[1][1]) else None
