"""A corpus becomes train, dev and test parts, and its training part becomes folds."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sentilab.config.cv import CvConfig
from sentilab.data.corpus import DEV, TEST, TRAIN, Corpus
from sentilab.data.wording import exclusion
from sentilab.errors import SentilabError
from sentilab.splitting.stratified import Dealer, InnerSplitter, Rows, bound_groups, thin


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    fit: Rows
    held: Rows


@dataclass(frozen=True)
class Splits:
    train: Rows
    dev: Rows
    test: Rows
    final_fit: Rows
    """The training part, thinned by `train_size`."""
    folds: tuple[Fold, ...]
    groups: Rows
    """Rows with the same number were kept together."""
    inner: InnerSplitter

    @cached_property
    def hash(self) -> str:
        """Covers what is scored and not what is fitted, so that runs with different `train_size` can be paired."""
        digest = hashlib.sha256()
        for rows in (self.train, self.dev, self.test, *(fold.held for fold in self.folds)):
            digest.update(rows.astype("<i8").tobytes() + b"|")
        return digest.hexdigest()[:32]

    @property
    def nbytes(self) -> int:
        return self.groups.nbytes * (3 + len(self.folds))


def make_splits(corpus: Corpus, cv: CvConfig, seed: int) -> Splits:
    groups, usable = bound_groups(corpus.text_ids if cv.group_duplicates else None, corpus.groups, len(corpus))
    labels = corpus.target.strata(corpus.labels)
    dealer = Dealer(labels, groups if cv.group_duplicates or corpus.groups is not None else None, seed)
    parts = np.full(len(corpus), TRAIN) if corpus.parts is None else corpus.parts
    train, dev, test = np.flatnonzero((parts == TRAIN) & usable), *(np.flatnonzero(parts == p) for p in (DEV, TEST))
    _check_class_sizes(corpus, train, cv, least=2)
    pool = len(train)
    if not len(test) and cv.test_size:
        train, test = dealer.take(train, cv.test_size, "cv.test_size")
    if not len(dev) and cv.dev_size:
        train, dev = dealer.take(train, cv.dev_size * pool / len(train), "cv.dev_size")
    if not (cv.validates or len(dev) or len(test)):
        raise SentilabError("cv=none with cv.test_size=0 scores nothing. Choose cv=kfold, or set cv.test_size.")
    _check_class_sizes(corpus, train, cv, least=cv.folds if cv.folds and corpus.folds is None else 1)

    def fitted(rows: Rows) -> Rows:
        _check_every_class(corpus, rows)
        return thin(np.sort(rows), corpus.labels, cv.train_size, seed)

    folds = tuple(
        Fold(repeat, number, fitted(np.setdiff1d(train, held, assume_unique=True)), np.sort(held))
        for repeat, helds in enumerate(_held_rows(corpus, train, cv, dealer))
        for number, held in enumerate(helds)
    )
    return Splits(
        np.sort(train), np.sort(dev), np.sort(test), fitted(train), folds, groups, InnerSplitter(labels, groups, seed)
    )


def _held_rows(corpus: Corpus, train: Rows, cv: CvConfig, dealer: Dealer) -> list[list[Rows]]:
    if cv.folds and corpus.folds is not None:
        given = corpus.folds[train]
        if cv.repeats > 1 or len(np.unique(given)) < 2:
            raise SentilabError("dataset.fold needs two folds or more, and they cannot be repeated. Use cv=kfold.")
        return [[train[given == number] for number in np.unique(given)]]
    if cv.folds:
        return dealer.folds(train, cv.folds, cv.repeats)
    if cv.validation_size:
        return [
            [dealer.take(train, cv.validation_size, "cv.validation_size", repeat)[1]] for repeat in range(cv.repeats)
        ]
    return []


def _check_class_sizes(corpus: Corpus, train: Rows, cv: CvConfig, least: int) -> None:
    in_train = np.bincount(corpus.labels[train], minlength=len(corpus.classes))
    small = np.flatnonzero(in_train < least)
    if not len(small):
        return
    totals = np.bincount(corpus.labels)
    listed = ", ".join(f"{corpus.classes[c]!r} ({totals[c]} row{'s' * int(totals[c] != 1)})" for c in small[:10])
    more = f" and {len(small) - 10} more" if len(small) > 10 else ""
    remedies = []
    if len(corpus.classes) - len(small) >= 2 and not more:
        remedies.append(f"leave out with {exclusion([corpus.classes[c] for c in small])}")
    if cv.folds and in_train.min() >= 2:
        remedies.append(f"use cv.folds={in_train.min()}")
    remedies.append("merge classes with dataset.label_map (scores: dataset.negative_below and dataset.positive_above)")
    need = f"{cv.folds} folds need {cv.folds} training rows of each class" if cv.folds else "Each class needs 2 rows"
    raise SentilabError(f"{need}, and these have too few: {listed}{more}. To go on, {'; or '.join(remedies)}.")


def _check_every_class(corpus: Corpus, rows: Rows) -> None:
    missing = np.flatnonzero(np.bincount(corpus.labels[rows], minlength=len(corpus.classes)) == 0)
    if len(missing):
        label = corpus.classes[missing[0]]
        raise SentilabError(
            f"All training rows of the class {label!r} are copies of one text, or share one group or fold, so a "
            f"fold has none to learn from. Add rows, or leave it out with {exclusion([label])}."
        )
