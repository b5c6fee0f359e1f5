"""What a run records and shows about its data."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sentilab.arrays import Flags, Integers, first_rows
from sentilab.data.corpus import DEV, TEST, Corpus
from sentilab.data.wording import counted, listed
from sentilab.splitting.splits import Splits
from sentilab.targets import Labels, Target

_COUNTED_NOTES = {
    "train_test_overlap": "test rows overlap train (copies of its texts), which flatters the test score",
    "train_dev_overlap": "dev rows overlap train (copies of its texts), which flatters the dev score",
    "fold_overlap": "held-out rows have a copy in their fold's training rows, which flatters the validation score",
    "train_test_group_overlap": "test rows share a group with train",
    "conflicting_copies": "rows are copies whose labels disagree; `sentilab audit last` lists them",
    "templated": "rows follow a template too common to keep on one side of a split, so scores hold for it alone",
}


def summarise(corpus: Corpus, splits: Splits) -> dict[str, Any]:
    """The content of dataset.json."""
    target, copies = corpus.target, splits.copies
    parts = {"train": splits.train, "dev": splits.dev, "test": splits.test}

    def overlap(held: Integers, fit: Integers, numbers: Integers | None = copies) -> int:
        return 0 if numbers is None else int(np.isin(numbers[held], numbers[fit]).sum())

    def lacking(rows: Integers) -> list[str]:
        return [target.classes[c] for c in np.flatnonzero(target.sizes(corpus.labels[rows]) == 0)]

    summary = {
        "name": corpus.name,
        "source": corpus.source,
        "files": list(corpus.files),
        "reading": dict(corpus.reading),
        "text_columns": list(corpus.text_columns),
        "rows": len(corpus),
        "target": target.describe(),
        "labels": dict(zip(corpus.classes, target.sizes(corpus.labels).tolist(), strict=True)),
        "dropped": dict(corpus.dropped),
        "duplicates": len(corpus) - int(copies.max() + 1),
        "conflicting_copies": int(are_conflicting(copies, target, corpus.labels).sum()),
        "templated": splits.n_templated,
        "parts": {part: len(rows) for part, rows in parts.items()},
        "given_parts": _given_parts(corpus),
        "unused": len(corpus) - sum(map(len, parts.values())),
        "small_classes": _small_classes(corpus, splits),
        "missing_classes": {part: names for part, rows in parts.items() if len(rows) and (names := lacking(rows))},
        "train_test_overlap": overlap(splits.test, splits.train),
        "train_dev_overlap": overlap(splits.dev, splits.train),
        "fold_overlap": sum(overlap(fold.held, fold.fit) for fold in splits.folds if fold.repeat == 0),
        "train_test_group_overlap": overlap(splits.test, splits.train, corpus.groups),
        "validation": _validation(corpus, splits),
        "hash": corpus.content_hash,
        "source_hash": corpus.source_hash or corpus.content_hash,
    }
    return summary | {"notes": list(_notes(summary, corpus, splits))}


def are_conflicting(copies: Integers, target: Target, labels: Labels) -> Flags:
    """Which rows have a copy with other labels."""
    return np.isin(copies, copies[~target.is_right(labels, labels[first_rows(copies)])])


def _given_parts(corpus: Corpus) -> list[str]:
    return [name for name, part in (("dev", DEV), ("test", TEST)) if corpus.in_part(part).any()]


def _small_classes(corpus: Corpus, splits: Splits) -> dict[str, int]:
    """The training rows of each class that has too few, counting a group as one, to be in every fold."""
    places, classes = corpus.target.entries(corpus.labels[splits.train])
    n_classes, n_folds = len(corpus.classes), sum(fold.repeat == 0 for fold in splits.folds)
    distinct = np.unique(splits.groups[splits.train[places]] * n_classes + classes) % n_classes
    sizes, apart = np.bincount(classes, minlength=n_classes), np.bincount(distinct, minlength=n_classes)
    return {corpus.classes[c]: int(sizes[c]) for c in np.flatnonzero((apart > 0) & (apart < n_folds))}


def _validation(corpus: Corpus, splits: Splits) -> dict[str, Any]:
    cv, splitter, given = splits.cv, splits.splitters["validation"], _given_parts(corpus)
    times = f", repeated {cv.repeats} times" if cv.repeats > 1 else ""
    if cv.folds:
        how = splitter.cross_validation.format(len(splits.folds) // cv.repeats)
        kind, sentences = splitter.kind, [f"Models were validated within the training part by {how}{times}."]
    elif cv.validation_size:
        share = f"{cv.validation_size:.0%} of the training part"
        kind, sentences = "holdout", [f"Models were validated on {share}, which was {splitter.held_out}{times}."]
    else:
        kind, sentences = "none", ["Each model was fitted once on the training part, without cross-validation."]
    keeps_groups = {"folds" if cv.folds else "validation split": splitter.keeps_groups} if cv.validates else {}
    for name, rows in (("dev", splits.dev), ("test", splits.test)):
        if len(rows):
            how = "the data's own" if name in given else splits.splitters["parts"].held_out
            sentences.append(f"The {name} part was {how}.")
            keeps_groups[f"{name} part"] = name not in given
    near = "copies and near copies" + " (but for a very common template)" * bool(splits.n_templated)
    together = {True: [near], "exact": ["identical texts"], False: []}[cv.group_duplicates]
    together += ["the rows of each group"] * (corpus.groups is not None)
    if together and (ours := [name for name, keeps in keeps_groups.items() if keeps]):
        which = "Every split" if all(keeps_groups.values()) else "The " + " and the ".join(ours)
        sentences.append(f"{which} kept {', as well as '.join(together)}{',' * (len(together) > 1)} on one side.")
    return {"kind": kind, "description": " ".join(sentences), "is_resampled": splitter.is_resampled}


def _notes(summary: dict[str, Any], corpus: Corpus, splits: Splits) -> Iterator[str]:
    yield from (f"{summary[key]:,} {words}" for key, words in _COUNTED_NOTES.items() if summary[key])
    if summary["unused"]:
        why = "they repeat a text of another group, and would tie the groups together"
        if corpus.times is not None:
            why = "they are late enough to be scored, but share a text or a group with other rows"
        yield f"{summary['unused']:,} rows are not used: {why}"
    if small := list(summary["small_classes"]):
        yield f"too few distinct rows for every fold, so trained on and scored where possible: {_classes(small)}"
    for part, names in summary["missing_classes"].items():
        if any(name not in summary["small_classes"] for name in names):
            yield f"the {part} part has no row of {_classes(names)}"
    if corpus.times is not None:
        if splits.folds and splits.splitters["validation"].is_resampled:
            yield "the folds mix earlier and later rows; cv=time fits only on earlier ones"
        if early := int((corpus.times[splits.test] < corpus.times[splits.train].max()).sum()):
            yield f"the data's own test part has {counted(early, 'row')} from before the last training row"


def _classes(names: list[str]) -> str:
    return f"the class {listed(names)}" if len(names) == 1 else f"{len(names):,} classes ({listed(names, 5)})"
