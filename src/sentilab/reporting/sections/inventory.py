"""Every run: those that count, and those that do not, with the reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sentilab.data.wording import counted
from sentilab.reporting import settings
from sentilab.reporting.document import Block, Cell, Heading, Paragraph, Table, column, filled
from sentilab.reporting.fields import Field
from sentilab.reporting.survey import Survey
from sentilab.reporting.wording import capital, shortened
from sentilab.tracking import records


@dataclass(frozen=True)
class Unfinished:
    name: str
    status: str
    message: str = ""
    dataset: str = ""
    made_good: bool = False
    """Whether another attempt finished."""


def inventory(survey: Survey, unfinished: Sequence[Unfinished], repeated: int) -> Iterator[Block]:
    yield Heading("All runs")
    if repeated:
        yield Paragraph(
            f"Left out: {counted(repeated, 'earlier run')} that a later one repeats. A repeated run counts once."
        )
    if unfinished:
        columns = filled(
            column("Run", [run.name for run in unfinished], "name"),
            column("Dataset", [run.dataset for run in unfinished], "name"),
            column("Status", [run.status + "; another attempt finished" * run.made_good for run in unfinished], "name"),
            column("Error", [shortened(run.message, 500) for run in unfinished], "prose"),
        )
        yield Table("Failed and unfinished runs. They count nowhere in this report.", columns)
    yield from (_all_settings(survey, field) for field in survey.fields)
    yield Paragraph("runs.csv has every option and score of each run.")


def _all_settings(survey: Survey, field: Field) -> Table:
    scale, entries = survey.scale, field.entries
    methods = [" = ".join(e.runs[0].tags.get(records.METHOD, "").split("\n")) for e in entries]
    columns = [column("Method", methods, "name")]
    for key in field.swept or ["model"]:
        values = [settings.shown(settings.value_of(entry, key)) for entry in entries]
        columns.append(column(key, values, "number" if settings.is_numeric(entries, key) else "name"))
    for part in field.parts:
        key = f"{part}_{field.metric}"
        cells = [Cell(scale.score(entry.mean(key)), scale.spread(entry.mean(f"{key}_std"))) for entry in entries]
        columns.append(column(capital(field.part_name(part)), cells))
    columns.append(column("Run", [" ".join(run.id[:8] for run in entry.runs) for entry in entries], "remark"))
    order = ", best first" if field.ranked and len(entries) > 1 else ""
    return Table(
        f"{scale.title} of {counted(len(entries), 'setting')} on {field.label}{order}.", filled(*columns), folded=True
    )
