"""The main tables: methods by datasets, and for each dataset the scores, intervals and gaps to the best."""

from collections.abc import Iterator, Sequence

from sentilab.data.wording import counted
from sentilab.reporting.bootstrap import interval
from sentilab.reporting.document import Block, Cell, Column, Heading, Paragraph, Table, column, filled
from sentilab.reporting.majority import majority_score
from sentilab.reporting.pairing import gaps_to
from sentilab.reporting.sections.winner import beside_the_winner
from sentilab.reporting.settings import value_of
from sentilab.reporting.significance import Difference
from sentilab.reporting.survey import Contest, Method, Standing, Survey
from sentilab.reporting.wording import MISSING, capital, p_value, tests_used

Gaps = dict[Standing, Difference]
MAJORITY = "Majority class"
_WORSE = "†"


def results(survey: Survey) -> Iterator[Block]:
    gaps = {contest: _gaps(survey, contest) for contest in survey.contests}
    majority = {
        (field, part): survey.scale.score(majority_score(survey.files, field, part))
        for field in survey.fields
        for part in field.parts
    }
    yield Heading("Results")
    if len(survey.fields) > len({field.dataset for field in survey.fields}):
        yield Paragraph(
            "Some runs on one dataset had different rows, folds or seeds. They stand apart, marked with what differs, "
            "and are never ranked or tested against each other.",
            caution=True,
        )
    if len(survey.contests) > 1:
        yield _overview(survey, gaps, [majority.get((c.field, c.field.part), MISSING) for c in survey.contests])
    for contest in survey.contests:
        yield _table(
            survey, contest, gaps[contest], {part: majority[contest.field, part] for part in contest.field.parts}
        )
        yield from beside_the_winner(survey, contest, list(gaps[contest].values()))


def _gaps(survey: Survey, contest: Contest) -> Gaps:
    if (winner := contest.winner) is None:
        return {}
    others = [
        each for each in contest.standings if each.entry is not winner.entry and each.entry.has(contest.field.key)
    ]
    # Two grids of a study may have the same best run, which is then one comparison.
    entries = {id(each.entry): each.entry for each in others}
    gaps = dict(
        zip(entries, gaps_to(survey.files, winner.entry, list(entries.values()), contest.field.metric), strict=True)
    )
    return {each: gaps[id(each.entry)] for each in others}


def _overview(survey: Survey, gaps: dict[Contest, Gaps], majority: Sequence[str]) -> Table:
    everyone = survey.in_order([each for contest in survey.contests for each in contest.standings])
    methods = {each.method: each.name for each in everyone}
    labels = [c.label + ("" if c.field.part == "cv" else f": {c.field.part}, unranked") for c in survey.contests]
    cells = [
        [*(_overview_cell(survey, contest, method, gaps[contest]) for method in methods), Cell(floor)]
        for contest, floor in zip(survey.contests, majority, strict=True)
    ]
    if survey.transposed:
        sides = zip([*methods.values(), MAJORITY], zip(*cells, strict=True), strict=True)
        columns = [column("Dataset", labels, "name"), *(column(name, across) for name, across in sides)]
    else:
        columns = [*_method_columns(survey, list(methods), [MAJORITY]), *map(column, labels, cells)]
    if not any(contest.winner for contest in survey.contests):
        return Table(f"{survey.scale.title}, without cross-validation.", columns, for_paper=True)
    note = (
        "Mean ± standard deviation over the folds, each method at its best settings. Bold: the best on that data. "
        f"{_WORSE} Significantly worse than the best, at the 5% level after Holm's correction."
    )
    return Table(f"{survey.scale.title} in cross-validation.", columns, note, for_paper=True)


def _overview_cell(survey: Survey, contest: Contest, method: Method, gaps: Gaps) -> Cell:
    found = [each for each in contest.standings if each.method == method]
    if len(found) != 1:
        return Cell(counted(len(found), "setting") if found else MISSING)
    cell, gap = _mean_cell(survey, contest, found[0]), gaps.get(found[0])
    return Cell(cell.text, f"{cell.aside} {_WORSE}".strip(), cell.bold) if gap and gap.significant else cell


def _mean_cell(survey: Survey, contest: Contest, standing: Standing) -> Cell:
    key, best = contest.field.key, contest.winner
    is_best = best is not None and abs(standing.entry.mean(key) - best.entry.mean(key)) < 1e-12
    return Cell(
        survey.scale.score(standing.entry.mean(key)), survey.scale.spread(standing.entry.mean(f"{key}_std")), is_best
    )


def _table(survey: Survey, contest: Contest, gaps: Gaps, majority: dict[str, str]) -> Table:
    field, rows = contest.field, survey.in_order(contest.standings)
    has_floor = bool(majority) and not any(value_of(row.entry, "model") == "majority" for row in rows)

    def with_floor(header: str, cells: Sequence[Cell | str], floor: str = "", kind: str = "number") -> Column:
        return column(header, [*cells, floor] if has_floor else cells, kind)

    columns = _method_columns(survey, [row.method for row in rows], [MAJORITY] * has_floor)
    columns.append(with_floor("Settings", [row.settings for row in rows], kind="prose"))
    if field.ranked:
        tested = [gaps.get(row) for row in rows]
        columns += [
            with_floor(
                capital(field.part_name("cv")), [_mean_cell(survey, contest, row) for row in rows], majority["cv"]
            ),
            with_floor("Gap to the best", [survey.scale.difference(gap) if gap else "" for gap in tested]),
            with_floor("p", [Cell(p_value(gap.p), _WORSE * gap.significant) if gap else "" for gap in tested]),
        ]
    for part in (part for part in field.parts if part != "cv"):
        columns.append(with_floor(capital(part), [_part_cell(survey, row, part) for row in rows], majority[part]))
    caption = f"{survey.scale.title} on {contest.label}."
    return Table(caption, filled(*columns), " ".join(_notes(survey, contest, gaps)), for_paper=True)


def _part_cell(survey: Survey, standing: Standing, part: str) -> Cell:
    scale, key = survey.scale, f"{part}_{survey.scale.metric}"
    if not standing.entry.has(key):
        return Cell(MISSING)
    bounds = interval(survey.files.replicates(standing.entry, part), scale.metric)
    return Cell(scale.score(standing.entry.mean(key)), scale.interval(*bounds))


def _method_columns(survey: Survey, methods: Sequence[Method], last: Sequence[str]) -> list[Column]:
    return [
        column(
            key if "." in key else capital(key), [m[n] for m in methods] + [name * (n == 0) for name in last], "name"
        )
        for n, key in enumerate(survey.rows)
    ]


def _notes(survey: Survey, contest: Contest, gaps: Gaps) -> Iterator[str]:
    field, validation = contest.field, contest.field.part_name("cv")
    if contest.winner and any(len(standing.tried) > 1 for standing in contest.standings):
        yield f"Each method is at its best settings, chosen by {validation} alone."
    if contest.winner and contest.winner.entry.has(f"{field.key}_std"):
        yield "± is the standard deviation over the folds."
    if len(field.runs) > 1:
        yield f"All figures are means over {len(field.runs)} seeds."
    if gaps or set(field.parts) - {"cv"}:
        yield "Brackets hold 95% intervals" + (", unadjusted." if len(gaps) > 1 else ".")
    if gaps:
        family = ", with Holm's correction over all pairs of methods" if len(gaps) > 1 else ""
        yield f"Bold: the best in {validation}. p: {tests_used(gaps.values())} against it{family}."
    if any(gap.significant for gap in gaps.values()):
        yield f"{_WORSE} Significantly worse, at the 5% level."
    data = survey.files.dataset(field.runs[0])
    for part in ("dev", "test"):
        if shared := data[f"train_{part}_overlap"]:
            yield f"{shared:,} of the {data['parts'][part]:,} {part} texts also occur in the training part."
    if field.parts and not field.ranked and len(contest.standings) > 1:
        yield "Without cross-validation nothing is ranked or chosen."
    if not all(standing.entry.has(field.key) for standing in contest.standings):
        yield f"{MISSING} The model gives no {survey.scale.name}."
