"""How predictions and explanations are shown and written."""

import json
import math
import sys

import pyarrow as pa
import pyarrow.compute as pc

from sentilab.artifacts.names import visible
from sentilab.cli.text import one_line
from sentilab.serving.classifier import TextClassifier
from sentilab.serving.explanation import Explanation

_SHOWN_CHARACTERS = 100
_BAR = 20


def print_answers(texts: pa.LargeStringArray, classifier: TextClassifier) -> None:
    """One line a text: its label, that label's probability if there is one, and the start of the text."""
    sys.stdout.writelines(f"{line}\n" for line in _answer_lines(texts, classifier))
    sys.stdout.flush()


def _answer_lines(texts: pa.LargeStringArray, classifier: TextClassifier) -> list[str]:
    labels, scores = classifier.predict_with_scores(texts)
    names = {label: one_line(label, len(label) * 6) for label in classifier.classes}
    chances = [f"{chance:.4f}\t" if classifier.has_probabilities else "" for chance in scores.max(axis=1).tolist()]
    starts = pc.utf8_slice_codeunits(texts, 0, _SHOWN_CHARACTERS + 1).to_pylist()
    rows = zip(labels, chances, starts, strict=True)
    return [f"{names[label]}\t{chance}{one_line(start, _SHOWN_CHARACTERS)}" for label, chance, start in rows]


def print_explanations(texts: pa.LargeStringArray, classifier: TextClassifier, top: int) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False, soft_wrap=True)
    for line, explanation in zip(_answer_lines(texts, classifier), classifier.explain(texts), strict=True):
        shown = Text(line, "bold")
        terms = _terms(explanation, max(top, 0))
        largest = max((abs(value) for _, value in terms if math.isfinite(value)), default=0) or 1
        for name, value in terms:
            bar = "█" * round(_BAR * min(abs(value) / largest, 1))
            shown.append(f"\n  {value:+8.3f} {bar:<{_BAR}} {name}", "not bold green" if value > 0 else "not bold red")
        against = "the rest" if explanation.against is None else one_line(explanation.against)
        shown.append(
            f"\n  {explanation.score:+8.3f} in all, for {one_line(explanation.label)} against {against}\n", "not bold"
        )
        console.print(shown)


def _terms(explanation: Explanation, top: int) -> list[tuple[str, float]]:
    terms = [(one_line(visible(token), 40), value) for token, value in explanation.contributions[:top]]
    if rest := explanation.contributions[top:]:
        terms.append((f"({len(rest):,} more tokens)", sum(value for _, value in rest)))
    return [*terms, ("(bias)", explanation.bias)]


def with_answers(table: pa.Table, texts: pa.LargeStringArray, classifier: TextClassifier, explain: bool) -> pa.Table:
    labels, scores = classifier.predict_with_scores(texts)
    added = {"predicted": pa.array(labels, pa.string())}
    if classifier.has_probabilities:
        added |= {f"probability_{label}": pa.array(scores[:, c]) for c, label in enumerate(classifier.classes)}
    if explain:
        explanations = classifier.explain(texts)
        added["bias"] = pa.array([each.bias for each in explanations], pa.float64())
        as_json = [json.dumps(dict(each.contributions), ensure_ascii=False) for each in explanations]
        added["contributions"] = pa.array(as_json, pa.string())
    # An input column that has one of these names is kept, under another.
    names = [f"{name}_input" if name in added else name for name in table.column_names]
    return pa.table([*table.columns, *added.values()], [*names, *added])
