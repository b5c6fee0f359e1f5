"""The main table of methods by datasets, and for each dataset the scores, intervals and gaps to the best."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, stdev

from sentilab.data.wording import counted, listed
from sentilab.metrics import METRICS
from sentilab.reporting import settings
from sentilab.reporting.bootstrap import interval
from sentilab.reporting.document import Block, Cell, Column, Heading, Paragraph, ReportTable, column, filled
from sentilab.reporting.leaderboards import Leaderboard
from sentilab.reporting.majority import majority_score
from sentilab.reporting.pairing import gaps_to
from sentilab.reporting.results import Condition, Method, Results, Values
from sentilab.reporting.sections.winner import beside_the_winner
from sentilab.reporting.significance import UNTESTED, Difference
from sentilab.reporting.wording import MISSING, WORSE, capital, either, notes_on_tests, p_cell
from sentilab.tracking.ranking import Candidate, outdated

Gaps = Mapping[Method, Difference]
Floors = Mapping[tuple[Leaderboard, str], float]
MAJORITY = "Majority class"
_FAMILY = "over all pairs of methods"


def scores(results: Results) -> Iterator[Block]:
    gaps = {condition: _gaps(results, condition) for condition in results.conditions}
    floors = {
        (leaderboard, part): majority_score(results.files, leaderboard, part)
        for leaderboard in results.leaderboards
        for part in leaderboard.parts
    }
    yield Heading("Results")
    if len(results.leaderboards) > len({each.dataset for each in results.leaderboards}):
        yield Paragraph(
            "Some runs on one dataset had different rows, folds or seeds. They stand apart, marked with what differs, "
            "and are never ranked or tested against each other.",
            caution=True,
        )
    if len(results.conditions) > 1 or results.conditions[0].part != results.leaderboards[0].part:
        yield _main_table(results, gaps, floors)
    yield from _other_code(results)
    for condition in results.conditions:
        yield _details(results, condition, gaps[condition], floors)
        yield from beside_the_winner(results, condition, list(gaps[condition].values()))


def spread(candidate: Candidate, key: str) -> tuple[float, str]:
    """The standard deviation that stands beside a score, and what it is over. NaN where nothing varied."""
    if candidate.has(f"{key}_std"):
        return candidate.mean(f"{key}_std"), "the folds"
    by_seed = [run.metrics.get(key, math.nan) for run in candidate.runs]
    return (stdev(by_seed), "the seeds") if candidate.has(key) and len(set(by_seed)) > 1 else (math.nan, "")


def _gaps(results: Results, condition: Condition) -> Gaps:
    if (leader := condition.leader) is None:
        return {}
    others = [each for each in condition.methods if each.best is not leader.best and each.best.has(condition.key)]
    # Two grids of a study may have the same best run, which is then one comparison.
    candidates = {id(each.best): each.best for each in others}
    found = gaps_to(results.files, leader.best, list(candidates.values()), results.scale.metric, condition.part)
    by_candidate = dict(zip(candidates, found, strict=True))
    return {each: by_candidate[id(each.best)] for each in others}


def _main_table(results: Results, gaps: Mapping[Condition, Gaps], floors: Floors) -> ReportTable:
    conditions, scale = results.conditions, results.scale
    places = list(dict.fromkeys(each.leaderboard.where(each.part) for each in conditions))
    labels = [c.label + f": {c.leaderboard.part_name(c.part)}" * (len(places) > 1) for c in conditions]
    if len(results.leaderboards) == 1 < len(conditions):
        labels = [label.removeprefix(f"{results.leaderboards[0].label}, ") for label in labels]
        places = [f"{places[0]}, on {results.leaderboards[0].label}"]
    # Where nothing chooses among a method's settings, each has a row.
    keys = {m: (m.values, m.settings * _has_namesakes(c, m)) for c in conditions for m in c.methods}
    rows = {keys[method]: method for method in results.in_order(list(keys))}
    has_floor = not _has_majority(list(keys))
    found = [{keys[method]: method for method in condition.methods} for condition in conditions]
    cells = [
        [Cell(scale.score(floors.get((c.leaderboard, c.part), math.nan)))] * has_floor
        + [_main_cell(results, c, own[key], gaps[c]) if key in own else Cell(MISSING) for key in rows]
        for c, own in zip(conditions, found, strict=True)
    ]
    if 3 <= len(conditions) == len({each.leaderboard.dataset for each in conditions}) and len(places) == 1:
        means = [fmean(floors.get((c.leaderboard, c.part), math.nan) for c in conditions)] * has_floor
        means += [fmean(own[k].best.mean(conditions[0].key) if k in own else math.nan for own in found) for k in rows]
        sign = METRICS[scale.metric].direction if all(each.leader for each in conditions) else math.nan
        best = max((sign * mean for mean in means if not math.isnan(mean)), default=math.nan)
        labels.append("Mean")
        cells.append([Cell(scale.score(mean), bold=sign * mean == best) for mean in means])
    if results.transposed:
        headers = [MAJORITY] * has_floor + [method.full_name if key[1] else method.name for key, method in rows.items()]
        columns = [column("Dataset", labels, "name"), *map(column, headers, zip(*cells, strict=True))]
    else:
        columns = _method_columns(results, [(MAJORITY,)] * has_floor + [values for values, _ in rows])
        columns += filled(column("Settings", [""] * has_floor + [own for _, own in rows], "prose"))
        columns += map(column, labels, cells)
    tested = [gap for own in gaps.values() for gap in own.values()]
    notes = [
        *_how_scored(results, conditions),
        *_marks(conditions, tested, "in each row" if results.transposed else "in each column"),
    ]
    if tests := either(gap.test for gap in tested if gap.test != UNTESTED):
        notes.append(f"{WORSE} Significantly worse than the best (p < 0.05; {tests}, Holm's correction).")
    notes += notes_on_tests([gap for gap in tested if gap.test == UNTESTED], _FAMILY)
    notes += dict.fromkeys(
        note for each in conditions for note in _absent_classes(results, each.leaderboard, each.part)
    )
    caption = f"{scale.title} {either(places)}" + ", as marked" * (len(places) > 1) + "."
    rules = () if results.transposed else {has_floor + _n_fitted(list(rows.values()))}
    return ReportTable(caption, columns, " ".join(notes), for_paper=True, rules=rules)


def _main_cell(results: Results, condition: Condition, method: Method, gaps: Gaps) -> Cell:
    cell = _mean_cell(results, condition, method, condition.part)
    is_worse = method in gaps and gaps[method].significant
    return Cell(cell.text, f"{cell.aside} {WORSE * is_worse}".strip(), cell.bold)


def _mean_cell(results: Results, condition: Condition, method: Method, part: str) -> Cell:
    key, leader = f"{part}_{results.scale.metric}", condition.leader
    score = method.best.mean(key)
    is_best = leader is not None and part == condition.part and abs(score - leader.best.mean(key)) < 1e-12
    return Cell(results.scale.score(score), results.scale.spread(spread(method.best, key)[0]), is_best)


def _details(results: Results, condition: Condition, gaps: Gaps, floors: Floors) -> ReportTable:
    leaderboard, rows, scale = condition.leaderboard, results.in_order(condition.methods), results.scale
    has_floor = bool(leaderboard.parts) and not _has_majority(rows)

    def with_floor(header: str, cells: Sequence[Cell | str], floor: str = "", kind: str = "number") -> Column:
        return column(header, [*cells, floor] if has_floor else cells, kind)

    columns = _method_columns(results, [row.values for row in rows] + [(MAJORITY,)] * has_floor)
    columns.append(with_floor("Settings", [row.settings for row in rows], kind="prose"))
    if len({len(row.best.runs) for row in rows}) > 1:
        columns.append(with_floor("Seeds", [str(len(row.best.runs)) for row in rows]))
    for part in leaderboard.parts:
        cells = [_part_cell(results, condition, row, part) for row in rows]
        columns.append(with_floor(capital(leaderboard.part_name(part)), cells, scale.score(floors[leaderboard, part])))
        if part == condition.part:
            tested = [gaps.get(row) for row in rows]
            columns.append(with_floor("Gap to the best", [scale.difference(gap) if gap else "" for gap in tested]))
            columns.append(with_floor("p", [p_cell(gap, WORSE) if gap else "" for gap in tested]))
    notes = " ".join(_notes(results, condition, list(gaps.values()), columns))
    return ReportTable(
        f"{scale.title} on {condition.label}.", filled(*columns), notes, True, rules={_n_fitted(rows), len(rows)}
    )


def _part_cell(results: Results, condition: Condition, method: Method, part: str) -> Cell:
    cell, scale = _mean_cell(results, condition, method, part), results.scale
    if part == "cv" or cell.text == MISSING:
        return cell
    bounds = interval(results.files.replicates(method.best, part), scale.metric)
    return Cell(cell.text, scale.interval(*bounds), cell.bold)


def _method_columns(results: Results, methods: Sequence[Values]) -> list[Column]:
    return [
        column(key if "." in key else capital(key), ["".join(values[n : n + 1]) for values in methods], "name")
        for n, key in enumerate(results.rows)
    ]


def _n_fitted(rows: Sequence[Method]) -> int:
    """The outside models follow them, below a line."""
    return sum(not settings.is_outside(row.best) for row in rows)


def _has_majority(methods: Sequence[Method]) -> bool:
    return any(settings.value_of(method.best, "model") == "majority" for method in methods)


def _has_namesakes(condition: Condition, method: Method) -> bool:
    return sum(other.values == method.values for other in condition.methods) > 1


def _notes(results: Results, condition: Condition, gaps: Sequence[Difference], columns: list[Column]) -> Iterator[str]:
    leaderboard, data = condition.leaderboard, results.files.dataset(condition.leaderboard.runs[0])
    yield from _how_scored(results, [condition], "cv")
    if any(cell.aside.startswith("[") for each in columns for cell in each.cells):
        yield "Brackets hold 95% intervals" + (", unadjusted." if len(gaps) > 1 else ".")
    yield from _marks([condition], gaps, leaderboard.where(condition.part))
    yield from notes_on_tests(gaps, _FAMILY)
    if any(gap.significant for gap in gaps):
        yield f"{WORSE} Significantly worse, at the 5% level."
    for part in (part for part in leaderboard.parts if part != "cv"):
        yield from _absent_classes(results, leaderboard, part)
        if shared := data[f"train_{part}_overlap"]:
            yield f"The training part has a copy of {shared:,} of the {data['parts'][part]:,} {part} texts."
    if not all(
        method.best.has(f"{part}_{leaderboard.metric}") for method in condition.methods for part in leaderboard.parts
    ):
        yield f"A dash: the model has no {results.scale.name} there."


def _how_scored(results: Results, conditions: Sequence[Condition], spread_of: str = "") -> Iterator[str]:
    """`spread_of` is the part whose scores have a ±, if not the one that each condition shows."""
    tuned = [c.leaderboard for c in conditions if c.winner and any(len(method.tried) > 1 for method in c.methods)]
    if tuned:
        where = either(each.where(each.select) for each in tuned)
        yield f"Each method is at its best settings, chosen {where} alone."
    shown = [(m.best, f"{spread_of or c.part}_{results.scale.metric}") for c in conditions for m in c.methods]
    fewest, *_, most = sorted([len(best.runs) for best, _ in shown] * 2)
    if most > 1:
        yield f"Figures are means over {'up to ' * (fewest < most)}{most} seeds."
    spreads = [spread(best, key)[1] for best, key in shown if best.has(key)]
    if over := either(spreads):
        yield f"± is the standard deviation over {over}" + ", where the score varies" * ("" in spreads) + "."
    elif most > 1 and not spread_of:
        yield "No score varies with the seed."


def _marks(conditions: Sequence[Condition], gaps: Sequence[Difference], where: str) -> Iterator[str]:
    if gaps:
        yield f"Bold: the best {where}."
    if any(each.leader is None and not each.leaderboard.ranked and len(each.methods) > 1 for each in conditions):
        yield "Without validation nothing is ranked or chosen among a method's settings."


def _absent_classes(results: Results, leaderboard: Leaderboard, part: str) -> Iterator[str]:
    if part == "cv":
        return
    scored = results.files.replicates(Candidate((leaderboard.runs[0],)), part)[0]
    target = scored.target
    if absent := [name for name, size in zip(target.classes, target.sizes(scored.truth), strict=True) if not size]:
        yield f"The {part} part of {leaderboard.label} has no row of {listed(absent, 5)}."


def _other_code(results: Results) -> Iterator[Block]:
    shown = [(condition, method) for condition in results.conditions for method in condition.methods]
    ids = outdated(run for _, method in shown for run in method.best.runs)
    names = [f"{m.name} on {c.label}" for c, m in shown if any(run.id in ids for run in m.best.runs)]
    if names:
        more = f"; and {counted(len(names) - 8, 'other')}" * (len(names) > 8)
        text = f"Made by other code or library versions than the latest runs: {'; '.join(names[:8])}{more}."
        yield Paragraph(f"{text} Run their commands again to bring them level.", caution=True)
