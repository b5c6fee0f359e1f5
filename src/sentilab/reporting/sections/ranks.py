"""Mean ranks across datasets."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from sentilab.arrays import Floats
from sentilab.metrics import METRICS
from sentilab.reporting.document import Block, Cell, Heading, Table, column
from sentilab.reporting.significance import friedman, holm, ranks, wilcoxon
from sentilab.reporting.survey import Contest, Survey
from sentilab.reporting.wording import p_value, series

_PART_OF = {"rt_snippets": "rt_s", "imdb_train": "imdb"}
"""Shipped datasets whose texts another one holds too."""
_TOO_FEW = 5


def mean_ranks(survey: Survey) -> Iterator[Block]:
    contests = [contest for contest in survey.contests if contest.winner]
    scores = {c: {s.name: s.entry.mean(c.field.key) for s in c.standings if s.entry.has(c.field.key)} for c in contests}
    everyone = list(dict.fromkeys(name for own in scores.values() for name in own))
    methods = [name for name in everyone if all(name in own for own in scores.values())]
    families = _families(contests)
    if len(families) < 2 or len(methods) < 2:
        return
    table = METRICS[survey.scale.metric].direction * np.array(
        [np.mean([[scores[contest][name] for name in methods] for contest in family], axis=0) for family in families]
    )
    notes = list(_notes(table, families))
    if len(methods) < len(everyone):
        notes.append(f"Left out, as not run on every dataset: {'; '.join(n for n in everyone if n not in methods)}.")
    yield Heading("Across datasets")
    yield _table(table, methods, " ".join(notes))


def _table(scores: Floats, methods: Sequence[str], note: str) -> Table:
    means = ranks(-scores).mean(axis=0)
    best, *others = order = np.argsort(means, kind="stable").tolist()
    # As with the gaps to the best, the family is all pairs. Those with the first come first.
    p_values = holm([wilcoxon(scores[:, a] - scores[:, b]) for a, b in combinations(order, 2)])[: len(others)]
    behind = [f"{int((scores[:, other] < scores[:, best]).sum())} of {len(scores)}" for other in others]
    columns = [
        column("Method", [methods[place] for place in order], "name"),
        column("Mean rank", [Cell(f"{means[place]:.2f}", bold=means[place] == means[best]) for place in order]),
        column("Behind the first on", ["", *behind]),
        column("p", ["", *map(p_value, p_values)]),
    ]
    return Table(f"Mean rank over {len(scores)} datasets, by cross-validation (1 is best).", columns, note)


def _notes(scores: Floats, families: Sequence[Sequence[Contest]]) -> Iterator[str]:
    yield f"Friedman's test that all methods rank alike: p {_relation(p_value(friedman(scores)))}."
    yield "p in the table: Wilcoxon's signed-rank test against the first, with Holm's correction over all pairs."
    if len(scores) <= _TOO_FEW:
        yield (
            "With five datasets or fewer Wilcoxon's test cannot reach 0.05, whatever the scores, "
            "and Friedman's p is only a rough figure."
        )
    for family in (family for family in families if len(family) > 1):
        yield f"{series(contest.label for contest in family)} share texts, so they count once, by their mean."


def _relation(p: str) -> str:
    return f"< {p[1:]}" if p.startswith("<") else f"= {p}"


def _families(contests: Sequence[Contest]) -> list[list[Contest]]:
    """Contests on the same or overlapping texts are one piece of evidence."""
    families: dict[str, list[Contest]] = {}
    name_of_data: dict[str, str] = {}
    for contest in contests:
        name = _PART_OF.get(contest.field.dataset, contest.field.dataset)
        families.setdefault(name_of_data.setdefault(contest.field.runs[0].scored_on[0], name), []).append(contest)
    return list(families.values())
