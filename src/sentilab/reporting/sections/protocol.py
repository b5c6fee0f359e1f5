"""The paragraph of methods, and the commands that repeat the study."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sentilab.data.wording import counted
from sentilab.reporting import settings
from sentilab.reporting.document import Block, Commands, Heading, Paragraph
from sentilab.reporting.fields import Field
from sentilab.reporting.survey import Survey
from sentilab.reporting.wording import series, shortened, without_folders
from sentilab.tracking import records
from sentilab.tracking.records import RunRecord

_MOST_LABELS = 6
_MAIN_LIBRARIES = ("sentilab", "python", "scikit-learn", "numpy", "scipy", "nltk")


def protocol(
    survey: Survey, runs: Sequence[RunRecord], report_command: Sequence[str], shareable: bool
) -> Iterator[Block]:
    yield Heading("Methods")
    sentences = [sentence for field in survey.fields for sentence in _data(field, survey.files.dataset(field.runs[0]))]
    schemes: dict[str, list[str]] = {}
    for field in survey.fields:
        schemes.setdefault(_scheme(field, survey), []).append(field.label)
    sentences += [
        f"On {series(labels)}, we {scheme}" if len(schemes) > 1 else f"We {scheme}"
        for scheme, labels in schemes.items()
    ]
    yield Paragraph(" ".join([*sentences, *_models(survey), *_statistics(survey), _versions(runs)]))
    lines = dict.fromkeys(run.tags[records.COMMAND] for run in runs if records.COMMAND in run.tags)
    yield Paragraph("To repeat the study and this report:")
    yield Commands([*dict.fromkeys(map(_portable, lines) if shareable else lines), shlex.join(report_command)])


def _data(field: Field, data: Mapping[str, Any]) -> Iterator[str]:
    labels = data["labels"]
    sizes = ", ".join(f"{shortened(label, 40)}: {count:,}" for label, count in labels.items())
    if len(labels) > _MOST_LABELS:
        sizes = f"{min(labels.values()):,} to {max(labels.values()):,} texts each"
    parts = series(
        f"{count:,} in the {part.replace('train', 'training')} part" for part, count in data["parts"].items() if count
    )
    drawn = " under the first seed" if len({run.scored_on[0] for run in field.runs}) > 1 else ""
    yield (
        f"{field.label}, with content hash {data['hash'][:8]}{drawn}, has {data['rows']:,} texts "
        f"in {len(labels)} classes ({sizes}): {parts}."
    )
    if data["dropped"]:
        yield f"Rows left out of it: {'; '.join(f'{why} ({count:,})' for why, count in data['dropped'].items())}."
    for key, words in (("train_test_overlap", "test"), ("train_dev_overlap", "dev"), ("fold_overlap", "held-out")):
        if data[key]:
            yield f"The text of {counted(data[key], f'{words} row')} also occurs in the rows trained on."


def _scheme(field: Field, survey: Survey) -> str:
    params, folds = field.runs[0].params, survey.files.folds(field.runs[0])
    repeats = len(set(folds["repeat"]))
    times = f", repeated {repeats} times" if repeats > 1 else ""
    if not repeats:
        scheme = "fitted each model once on the training part, without cross-validation"
    elif params.get("dataset.fold", "null") != "null" and len(folds["fold"]) > repeats:
        scheme = f"cross-validated on the data's own {len(folds['fold'])} folds"
    elif len(folds["fold"]) > repeats:
        scheme = f"used stratified {len(folds['fold']) // repeats}-fold cross-validation on the training part{times}"
    else:
        share = float(params["cv.validation_size"])
        scheme = f"held out a stratified {share:.0%} of the training part for validation{times}"
    seeds = [run.params["seed"] for run in field.runs]
    scheme += f", with seed {seeds[0]}" if len(seeds) == 1 else f", averaging over seeds {series(seeds)}"
    together = ["identical texts"] * (params["cv.group_duplicates"] == "true")
    together += ["the rows of each group"] * (params.get("dataset.group", "null") != "null")
    return scheme + (
        f", and kept {series(together)} together." if together else ", leaving duplicates where they fell."
    )


def _models(survey: Survey) -> Iterator[str]:
    entries = [entry for field in survey.fields for entry in field.entries]
    groups = [f"{group} {series(settings.values_of(entries, group), 'or')}" for group in reversed(settings.CHOICES)]
    yield f"The runs used {'; '.join(groups)}."
    grids = []
    for key in dict.fromkeys(key for field in survey.fields for key in field.swept if key not in settings.CHOICES):
        values = sorted(settings.values_of(entries, key), key=lambda value: (settings.number(value) or 0, value))
        listed = list(map(settings.shown, values))
        span = f"{len(listed)} values from {listed[0]} to {listed[-1]}" if len(listed) > 12 else ", ".join(listed)
        grids.append(f"{key} ({span})")
    if grids:
        yield f"We varied {series(grids)}."
    yield "Vocabularies and weights were learned from each fit's training rows alone."


def _statistics(survey: Survey) -> Iterator[str]:
    compared = [field for field in survey.fields if field.ranked and len(field.entries) > 1]
    by_folds = {len(survey.files.folds(field.runs[0])["fold"]) > 1 for field in compared}
    if compared:
        validation = compared[0].part_name("cv")
        yield f"Settings were chosen by {survey.scale.name} in {validation}, never by a dev or test score."
    if True in by_folds:
        yield "Differences over folds were tested with the corrected resampled t-test (Nadeau and Bengio, 2003)."
    if False in by_folds:
        yield "Differences on one validation split were tested with McNemar's exact test or a paired bootstrap."
    if compared:
        yield (
            "P-values are two-sided and adjusted by Holm's method; intervals are not adjusted. The winner's score was "
            "corrected by bootstrap bias-corrected cross-validation (Tsamardinos et al., 2018)."
        )
    if any(part != "cv" for field in survey.fields for part in field.parts):
        yield "Intervals of dev and test scores are percentile bootstraps that draw whole groups of rows."


def _versions(runs: Sequence[RunRecord]) -> str:
    found = {
        library: dict.fromkeys(run.tags[key] for run in runs if (key := records.VERSION + library) in run.tags)
        for library in _MAIN_LIBRARIES
    }
    return f"Software: {', '.join(f'{library} {series(each)}' for library, each in found.items() if each)}."


def _portable(command: str) -> str:
    """Without the store's address, and with files by their names."""
    if command.startswith("#"):
        return command
    try:
        words = shlex.split(command)
    except ValueError:
        # The tag holds only the start of a very long command.
        words = command.split()
    kept = [word for word in words if not re.match(r"\+*tracking\.uri=", word)]
    return shlex.join(map(without_folders, kept))
