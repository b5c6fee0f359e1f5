"""What a study asks for: published figures beside ours, contrasts between methods, and their words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sentilab.artifacts import names
from sentilab.config.study import Study
from sentilab.metrics import METRICS
from sentilab.reporting.document import Block, Cell, Heading, Paragraph, Table, column, filled
from sentilab.reporting.fields import Field
from sentilab.reporting.pairing import paired
from sentilab.reporting.settings import METHOD
from sentilab.reporting.significance import as_family
from sentilab.reporting.survey import Standing, Survey, standings
from sentilab.reporting.wording import MISSING, Scale, p_value, series, tests_used, verdict

_WORDS, _TOKENS, _MOST_CLASSES = 12, 10, 4


@dataclass(frozen=True)
class _Replayed:
    field: Field
    method: str
    published: float
    ours: float
    part: str


def study_sections(survey: Survey) -> Iterator[Block]:
    if (study := survey.study) is None:
        return
    methods = {field: _by_name(field) for field in survey.fields}
    sections = {
        "Published figures": _published(study, methods),
        "What each step adds": _contrasts(survey, study, methods),
        "Top words": _top_tokens(survey, study, methods),
        "Vocabulary": _vocabulary(survey, study, methods),
    }
    for title, section in sections.items():
        if blocks := list(section):
            yield from (Heading(title), *blocks)


Methods = dict[Field, dict[str, Standing]]


def _by_name(field: Field) -> dict[str, Standing]:
    """Each grid's best. A grid of several settings has none without cross-validation."""
    return {s.name: s for s in standings(field, field.entries, [METHOD]) if field.ranked or len(s.tried) == 1}


def _published_metric(study: Study, methods: Methods) -> str:
    """The study's own, even where a command or a report asked for another."""
    named = [each.removeprefix("metric=") for each in study.overrides if each.removeprefix("metric=") in METRICS]
    return named[-1] if named else next(iter(methods)).runs[0].params["metric"]


def _published(study: Study, methods: Methods) -> Iterator[Block]:
    scale = Scale(_published_metric(study, methods))
    replayed = []
    for field, own in methods.items():
        for grid in (grid for grid in study.grids if field.dataset in grid.published and grid.name in own):
            entry = own[str(grid.name)].entry
            part = "test" if entry.has(f"test_{scale.metric}") else "cv"
            ours = entry.mean(f"{part}_{scale.metric}")
            replayed.append(_Replayed(field, str(grid.name), grid.published[field.dataset] / scale.factor, ours, part))
    if replayed:
        yield from _replayed(replayed, study, scale)
    run = {field.dataset for field in methods}
    absent = list(dict.fromkeys(name for grid in study.grids for name in grid.published if name not in run))
    if absent:
        grids = [grid for grid in study.grids if grid.published.keys() & absent]
        columns = [column("Method", [grid.name or MISSING for grid in grids], "name")]
        for name in absent:
            figures = [grid.published.get(name, float("nan")) / scale.factor for grid in grids]
            columns.append(column(f"Published on {name}", [scale.score(figure) for figure in figures]))
        note = f"{series(absent)} was not run here. Scores on other data neither match nor miss these figures."
        yield Table(f"{scale.title} as published, on data that this report does not cover.", columns, note)


def _replayed(rows: Sequence[_Replayed], study: Study, scale: Scale) -> Iterator[Block]:
    gaps = [study.significant_gap.get(row.field.dataset) for row in rows]
    # Judged on the digits shown, so that a reader's own subtraction agrees.
    within = [
        None if gap is None else round(abs(row.ours - row.published) * scale.factor, 2) <= gap
        for row, gap in zip(rows, gaps, strict=True)
    ]
    if judged := [each for each in within if each is not None]:
        yield Paragraph(
            f"{sum(judged)} of {len(judged)} scores differ from the published figure by no more than the gap that "
            "the publication calls significant."
        )
    marks = [Cell("" if each is None else "yes" if each else "no", bold=each is False) for each in within]
    columns = filled(
        column("Dataset", [row.field.label for row in rows], "name"),
        column("Method", [row.method for row in rows], "name"),
        column("Published", [scale.score(row.published) for row in rows]),
        column("Ours", [scale.score(row.ours) for row in rows]),
        column("Difference", [scale.change(row.ours - row.published) for row in rows]),
        column("Significant gap", ["" if gap is None else f"{gap:g}" for gap in gaps]),
        column("Within it", marks, "name"),
        column("Ours is from", [row.field.part_name(row.part) for row in rows], "name"),
    )
    yield Table(f"{scale.title}, published and ours.", columns, for_paper=True)


def _contrasts(survey: Survey, study: Study, methods: Methods) -> Iterator[Block]:
    scale, rows = survey.scale, []
    for field, own in methods.items():
        scored = {name: standing.entry for name, standing in own.items() if standing.entry.has(field.key)}
        asked = [each for each in study.report.contrasts if {each.before, each.after} <= scored.keys()]
        gains = [paired(survey.files, [scored[c.after]], [scored[c.before]], field.metric, field.part) for c in asked]
        rows += [
            (field, contrast, gain, scored[contrast.before].mean(field.key), scored[contrast.after].mean(field.key))
            for contrast, gain in zip(asked, as_family(gains), strict=True)
        ]
    if not rows:
        return
    fields, contrasts, differences, before, after = zip(*rows, strict=True)
    same_metric = scale.metric == _published_metric(study, methods)
    claims = [c.published.get(f.dataset) if same_metric else None for f, c in zip(fields, contrasts, strict=True)]
    columns = filled(
        column("Dataset", [field.label for field in fields], "name"),
        column("Step", [contrast.name for contrast in contrasts], "name"),
        column("Before", [scale.score(value) for value in before]),
        column("After", [scale.score(value) for value in after]),
        column("Gain", [scale.difference(each) for each in differences]),
        column("p", [p_value(each.p) for each in differences]),
        column("Verdict", [verdict(each) for each in differences], "name"),
        column("Published", ["" if claim is None else f"{claim:+g}" for claim in claims]),
    )
    steps = dict.fromkeys(f"{each.name}: from “{each.before}” to “{each.after}”." for each in contrasts)
    note = "Brackets hold unadjusted 95% intervals. "
    note += f"p: {tests_used(differences)}, with Holm's correction within each dataset. "
    parts = series(dict.fromkeys(field.part_name(field.part) for field in fields), "or")
    caption = f"{scale.title} in {parts}, each method at its best settings."
    yield Table(caption, columns, note + " ".join(steps), for_paper=True)


def _top_tokens(survey: Survey, study: Study, methods: Methods) -> Iterator[Block]:
    for field, own in methods.items():
        lists, rankings = [], set()
        for name in (name for name in study.report.top_tokens if name in own):
            run = own[name].entry.runs[0]
            rankings.add(names.RANKING_NAMES[run.params.get("model.rank_by", "weight")])
            by_class: dict[str, list[str]] = {}
            for row in survey.files.rows(run, names.TOP_TOKENS):
                by_class.setdefault(row["label"], []).append(f"{names.visible(row['token'])}\u00a0({row['texts']})")
            lists += [(name, label, " · ".join(tokens[:_TOKENS])) for label, tokens in by_class.items()]
        if lists:
            headers = (("Method", "name"), ("Class", "name"), ("Heaviest first", "prose"))
            columns = [
                column(h, cells, kind) for (h, kind), cells in zip(headers, zip(*lists, strict=True), strict=True)
            ]
            note = "In brackets: the training texts of the class that hold the word."
            yield Table(
                f"The top words of each class on {field.label}, by {series(sorted(rankings), 'or')}.", columns, note
            )


def _vocabulary(survey: Survey, study: Study, methods: Methods) -> Iterator[Block]:
    for field, own in methods.items():
        if (standing := own.get(study.report.vocabulary or "")) is None:
            continue
        run = standing.entry.runs[0]
        rows = survey.files.rows(run, names.VOCABULARY)[:_WORDS]
        # A word, its two overall figures, and three for each class.
        word, *figures = list(rows[0])[: 3 + 3 * _MOST_CLASSES]
        columns = [column("Word", [names.visible(row[word]) for row in rows], "name")]
        for key in figures:
            columns.append(column(key, [f"{float(row[key]):{'.3f' if key[:2] == 'P(' else ',.0f'}}" for row in rows]))
        note = f"Training texts that hold the word, unsmoothed. More are in vocabulary.csv of run {run.id[:8]}."
        yield Table(f"The commonest words on {field.label}, for “{standing.name}”.", columns, note)
