"""What is said beside a winner: how far to trust its score, and whether the grid was wide enough."""

from collections.abc import Iterator, Sequence

from sentilab.reporting import settings
from sentilab.reporting.bootstrap import optimism
from sentilab.reporting.document import Block, Paragraph
from sentilab.reporting.significance import Difference
from sentilab.reporting.survey import Contest, Standing, Survey
from sentilab.reporting.wording import series
from sentilab.tracking import records

_NO_FURTHER = {("min_df", 1), ("max_df", 1), ("beta", 1), ("l1_ratio", 1)}
"""Values, besides zero, beyond which an option cannot go."""


def beside_the_winner(survey: Survey, contest: Contest, gaps: Sequence[Difference]) -> Iterator[Block]:
    if (winner := contest.winner) is not None:
        if sentences := [*_corrected(survey, contest, winner), *_rivals(gaps)]:
            yield Paragraph(" ".join(sentences))
        yield from (Paragraph(edge, caution=True) for edge in _edges(winner))
    stalled = [
        full_name(standing)
        for standing in contest.standings
        if any(run.tags.get(records.CONVERGED) == "false" for run in standing.entry.runs)
    ]
    if stalled:
        yield Paragraph(f"A fit of {series(stalled)} did not converge. Raise model.max_iter.", caution=True)


def full_name(standing: Standing) -> str:
    return f"{standing.name} ({standing.settings})" if standing.settings else standing.name


def _corrected(survey: Survey, contest: Contest, winner: Standing) -> Iterator[str]:
    field, scale, files = contest.field, survey.scale, survey.files
    tried = {id(entry): entry for standing in contest.standings for entry in standing.tried if entry.has(field.key)}
    others = [entry for entry in tried.values() if entry is not winner.entry]
    if not others:
        return
    bias = optimism(files.replicates(winner.entry, "cv"), (files.replicates(e, "cv") for e in others), field.metric)
    score = winner.entry.mean(field.key)
    honest = score - bias.amount
    yield f"The best is {full_name(winner)}, at {scale.score(score)} in {field.part_name('cv')}."
    high = honest + bias.above if field.metric == "log_loss" else min(honest + bias.above, 1)
    corrected = f"{scale.score(honest)} {scale.interval(honest - bias.below, high)}".rstrip()
    yield f"Its bias-corrected score, which allows for its being picked from {len(tried):,} candidates, is {corrected}."


def _rivals(gaps: Sequence[Difference]) -> Iterator[str]:
    close = sum(not gap.significant for gap in gaps)
    if gaps and not close:
        yield "It is significantly better than " + ("the other method." if len(gaps) == 1 else "every other method.")
    elif gaps:
        rivals = f"{len(gaps)} other methods" if len(gaps) > 1 else "other method"
        share = f"{close} of the" if close < len(gaps) else "the"
        yield f"Its lead over {share} {rivals} is not significant, which does not show that they are equal."


def _edges(winner: Standing) -> Iterator[str]:
    alike = [entry for entry in winner.tried if settings.choices_of(entry) == settings.choices_of(winner.entry)]
    for key in settings.swept(alike):
        own = settings.number(winner.entry.settings.get(key))
        if not own or key == settings.TRAIN_SIZE or (key.rpartition(".")[2], own) in _NO_FURTHER:
            continue
        values = [settings.number(value) for value in settings.values_of(alike, key)]
        numbers = [value for value in values if value is not None]
        # A null means no limit, so the largest number is not the last value.
        side = "smallest" if own == min(numbers) else "largest" if own == max(numbers) and None not in values else ""
        if side and len(numbers) > 1:
            yield (
                f"{key}={winner.entry.settings[key]} lies at the edge of the grid: it is the {side} value tried, "
                "and a better one may lie beyond it."
            )
