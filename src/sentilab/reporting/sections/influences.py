"""What the swept options do: the effect of each choice, and the score against each number."""

from collections.abc import Iterator

from sentilab.reporting import settings
from sentilab.reporting.document import Block, Heading, Table, column, filled
from sentilab.reporting.effects import effects
from sentilab.reporting.fields import Field
from sentilab.reporting.plots import Lines, Point, curves_figure, picture
from sentilab.reporting.settings import TRAIN_SIZE, value_of
from sentilab.reporting.survey import Survey, at_full_size, grouped, name_of
from sentilab.reporting.wording import file_name, p_value, series, tests_used, verdict
from sentilab.tracking.ranking import Entry

_MOST_LINES, _MOST_PANELS = 12, 12


def choices(survey: Survey) -> Iterator[Block]:
    found = [(field, *effect) for field in survey.fields for effect in effects(survey.files, field)]
    if not found:
        return
    fields, changes, gains = zip(*found, strict=True)
    parts = dict.fromkeys(field.part_name(field.part) for field in fields)
    labels = [f.label + ("" if f.ranked or len(parts) == 1 else f": {f.part}") for f in fields]
    columns = filled(
        column("Dataset", [label * (len(survey.fields) > 1) for label in labels], "name"),
        column("Change", [f"{change.key}: {change.before} → {change.after}" for change in changes], "prose"),
        column("Effect", [survey.scale.difference(gain) for gain in gains]),
        column("p", [p_value(gain.p) for gain in gains]),
        column("Verdict", [verdict(gain) for gain in gains], "name"),
        column("Pairs", [str(len(change.pairs)) for change in changes]),
        column("Differs with it", ["; ".join(change.companions) for change in changes], "remark"),
    )
    note = (
        "The mean over pairs of runs that agree in every other swept setting, with its 95% interval. An option swept "
        f"on one side only stands at its best. p: {tests_used(gains)}, with Holm's correction within each dataset."
    )
    yield Heading("The effect of each choice")
    yield Table(f"Change in {series(parts, 'or')} {survey.scale.name}.", columns, note)


def curves(survey: Survey) -> Iterator[Block]:
    keys = {key for f in survey.fields for key in f.swept if key == TRAIN_SIZE or settings.is_numeric(f.entries, key)}
    numbers = [block for key in sorted(keys - {TRAIN_SIZE}) for block in _curve(survey, key)]
    if numbers:
        yield from (Heading("Score against each swept number"), *numbers)
    if TRAIN_SIZE in keys and (learning := list(_curve(survey, TRAIN_SIZE))):
        yield from (Heading("Learning curves"), *learning)


def _curve(survey: Survey, key: str) -> Iterator[Block]:
    drawn = {field: lines for field in survey.fields if (lines := _lines(survey, field, key))}
    if not drawn:
        return
    panels = {
        field.label + ("" if field.ranked else f": {field.part}"): dict(list(lines.items())[:_MOST_LINES])
        for field, lines in list(drawn.items())[:_MOST_PANELS]
    }
    x_label = "Training rows" if key == TRAIN_SIZE else key
    parts = series(dict.fromkeys(field.part_name(field.part) for field in drawn), "or")
    caption = f"{survey.scale.title} in {parts} against {x_label.replace('Training', 'training')}."
    if any(field.ranked for field in drawn):
        caption += " Each method's other settings are at their best. A band, where drawn, is ± one standard deviation."
    if len(drawn) > _MOST_PANELS or max(map(len, drawn.values())) > _MOST_LINES:
        caption += f" Only the first {_MOST_PANELS} datasets and {_MOST_LINES} methods are drawn."
    order = survey.study.methods if survey.study else []
    name = "learning_curve" if key == TRAIN_SIZE else f"score-{file_name(key)}"
    yield picture(name, caption, curves_figure(panels, x_label, survey.scale.title, order))


def _lines(survey: Survey, field: Field, key: str) -> Lines:
    """For each method, the entries that differ from its best one in this key alone."""
    others = [other for other in field.swept if other != key]
    naming = [name for name in (*survey.rows, *survey.columns) if name != key] or ["model"]
    if not field.ranked:
        # Nothing may be picked by a test score, so every combination gets its line.
        naming = list(dict.fromkeys([*naming, *others]))
    lines = {}
    for method, entries in grouped(field.scored, naming).items():
        best = at_full_size(entries)[0]
        along = [e for e in entries if key in e.settings and all(value_of(e, k) == value_of(best, k) for k in others)]
        if len(settings.values_of(along, key)) > 1:
            lines[name_of(naming, method)] = [_point(survey, field, entry, key) for entry in along]
    return lines


def _point(survey: Survey, field: Field, entry: Entry, key: str) -> Point:
    x = settings.shown(entry.settings[key])
    if key == TRAIN_SIZE:
        rows = survey.files.folds(entry.runs[0])["fit_rows"].mean() if field.ranked else entry.mean("n_train")
        x = str(round(rows))
    return Point(x, *(survey.scale.factor * entry.mean(field.key + end) for end in ("", "_std")))
