"""A close look at each winner: its confusions, classes, tokens and worst errors."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from sentilab.artifacts import names
from sentilab.artifacts.figures import confusion_figure, top_tokens_figure
from sentilab.evaluation.metrics import confusion_matrix
from sentilab.metrics.classification import class_scores
from sentilab.metrics.sample import Sample
from sentilab.reporting.document import Block, Heading, Paragraph, Table, column, filled
from sentilab.reporting.files import as_predictions, classes_of
from sentilab.reporting.plots import sheet_picture
from sentilab.reporting.sections.winner import full_name
from sentilab.reporting.survey import Contest, Standing, Survey
from sentilab.reporting.wording import Scale, shortened
from sentilab.tracking import records
from sentilab.tracking.records import RunRecord

_MOST_WINNERS, _ERRORS, _TEXT_LENGTH = 12, 10, 400


def inspections(survey: Survey, quote_texts: bool) -> Iterator[Block]:
    # A lone method needs no ranking to be the one to look at.
    subjects = [(c, c.standings[0]) for c in survey.contests if c.winner or len(c.standings) == 1]
    if not subjects:
        return
    has_rivals = any(len(contest.field.entries) > 1 for contest, _ in subjects)
    yield Heading(f"The {'winner' if has_rivals else 'model'}{'s' * (len(subjects) > 1)} up close")
    if len(subjects) > _MOST_WINNERS:
        yield Paragraph(f"The first {_MOST_WINNERS} of {len(subjects)}. For another, narrow the report with --where.")
    for contest, standing in subjects[:_MOST_WINNERS]:
        yield from _inspection(survey, contest, standing, quote_texts)


def _inspection(survey: Survey, contest: Contest, standing: Standing, quote_texts: bool) -> Iterator[Block]:
    run = standing.entry.runs[0]
    part = run.tags[records.CONFUSION_PART]
    scored = survey.files.scored(run, part)
    classes, predictions, where = classes_of(scored), as_predictions(scored), names.PART_NAMES[part]
    confusion = confusion_matrix(predictions.truth, predictions.predicted, len(classes))
    seed = f", the first of its seeds ({run.params['seed']})" if len(standing.entry.runs) > 1 else ""
    yield Heading(f"{contest.label}: {full_name(standing)}", 3)
    yield Paragraph(f"Run {run.id[:8]}{seed}, on the {where}.")
    yield sheet_picture(
        survey.figure_name("confusion_matrix", contest),
        "Each cell is shaded by its share of the true class.",
        confusion_figure(confusion.astype(np.int64), classes, part),
    )
    tokens = [
        row | {"weight": float(row["weight"]), "folds": int(row["folds"])}
        for row in survey.files.rows(run, names.TOP_TOKENS)
    ]
    if tokens:
        rank_by, n_folds = run.params.get("model.rank_by", "weight"), len(survey.files.folds(run)["fold"])
        figure = top_tokens_figure(tokens, classes, rank_by, n_folds)
        yield sheet_picture(survey.figure_name("top_tokens", contest), "The top tokens of each class.", figure)
    yield _class_table(predictions.as_sample(), classes, where)
    texts = survey.files.store.texts(run) if quote_texts else None
    yield _errors(scored, run, part, texts)
    if quote_texts and texts is None:
        yield Paragraph(
            "The texts are not in the store. Run the sweep again with tracking.log_texts=true to quote them."
        )


def _class_table(sample: Sample, classes: Sequence[str], where: str) -> Table:
    scores, percent = class_scores(sample), Scale("accuracy")
    columns = [
        column("Class", classes, "name"),
        *(column(name.capitalize(), [percent.score(each) for each in values[:, 0]]) for name, values in scores.items()),
        column("Support", [f"{count:,.0f}" for count in sample.actual[:, 0]]),
    ]
    return Table(f"Scores of each class (%) on the {where}.", columns)


def _errors(scored: pa.Table, run: RunRecord, part: str, texts: Sequence[str] | None) -> Block:
    predictions, are_probabilities = as_predictions(scored), f"{part}_log_loss" in run.metrics
    wrong = np.flatnonzero(predictions.predicted != predictions.truth)
    if not len(wrong):
        return Paragraph("It made no errors.")
    claimed, true = (predictions.scores[wrong, each[wrong]] for each in (predictions.predicted, predictions.truth))
    confidence = claimed if are_probabilities else claimed - true
    # Probabilities near 1 tie, where those of the true class still differ.
    order = np.lexsort((true, -confidence))
    # Repeats of the folds list a row several times.
    firsts = np.sort(np.unique(scored["row"].to_numpy()[wrong[order]], return_index=True)[1])
    worst = order[firsts[:_ERRORS]]
    rows = scored.take(wrong[worst]).to_pydict()
    columns = filled(
        column("Row", [str(row) for row in rows["row"]]),
        column("True", rows["label"], "name"),
        column("Predicted", rows["predicted"], "name"),
        column("Probability" if are_probabilities else "Margin", [f"{each:.3f}" for each in confidence[worst]]),
        column("Text", [shortened(texts[row], _TEXT_LENGTH) if texts else "" for row in rows["row"]], "prose"),
    )
    return Table(
        f"The most confident errors: {len(worst)} of {len(firsts):,}.",
        columns,
        "Rows are numbered as sentilab split numbers them.",
    )
