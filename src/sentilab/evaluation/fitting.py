"""Fit several models on one set of training rows, which are vectorized once for all of them."""

import time
import traceback
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from sentilab.arrays import Floats, Integers
from sentilab.config.features import View
from sentilab.config.run import RunConfig
from sentilab.data.corpus import Corpus
from sentilab.errors import SentilabError
from sentilab.evaluation.tokens import TopToken, top_tokens, vocabulary_table
from sentilab.features.counting import Counts
from sentilab.features.views import FittedView, apply_selection, keep_columns
from sentilab.features.weighting import Selection, select, weigh
from sentilab.models.building import fit_model
from sentilab.models.fitted import Model
from sentilab.models.training import Training


@dataclass(frozen=True)
class Batch:
    """Runs that differ only in their model."""

    corpus: Corpus
    groups: Integers
    counts: Sequence[Counts]
    configs: Sequence[RunConfig]
    estimators: Sequence[Any]


@dataclass(frozen=True)
class Task:
    runs: range
    """Places in the batch."""
    fit: Integers
    held: Integers
    keeps_model: bool


@dataclass(frozen=True)
class Fit:
    predicted: Integers
    scores: Floats
    top_tokens: list[list[TopToken]]
    converged: bool
    seconds: float
    model: Model | None


@dataclass(frozen=True)
class Failure:
    message: str
    details: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        if isinstance(error, SentilabError):
            return cls(str(error))
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


@dataclass(frozen=True)
class Features:
    """What the models of a task share, if they are kept."""

    views: tuple[FittedView, ...]
    vocabulary: pa.Table


@dataclass(frozen=True)
class TaskResult:
    fits: dict[int, Fit | Failure]
    features: Features | None


def run_task(batch: Batch, task: Task) -> TaskResult:
    fold = _Fold(batch, task)
    fits: dict[int, Fit | Failure] = {}
    for run in task.runs:
        try:
            fits[run] = fold.fit(batch.configs[run], batch.estimators[run])
        except (Exception, SystemExit) as error:
            fits[run] = Failure.of(error)
    return TaskResult(fits, fold.features() if task.keeps_model else None)


class _Fold:
    """One task's matrices. Everything that is learned here is learned from `task.fit` alone."""

    def __init__(self, batch: Batch, task: Task) -> None:
        self._batch, self._task = batch, task
        self._views: list[tuple[View, Counts, Selection]] = []
        matrices = {}
        for view, counts in zip(batch.configs[0].views, batch.counts, strict=True):
            rows = counts.matrix[task.fit]
            selection = select(rows, counts.vocabulary, view.vectorizer)
            rows = keep_columns(rows, selection)
            matrices[view.name] = weigh(rows, view.vectorizer, selection.idf)
            self._views.append((view, counts, selection))
        self._training = Training(matrices, batch.corpus.labels[task.fit], batch.groups[task.fit])
        self._vocabularies = [counts.vocabulary.select(selection.columns) for _, counts, selection in self._views]

    @cached_property
    def _held(self) -> list[sparse.csr_array]:
        """Made after the first fit, which is when memory peaks."""
        return [apply_selection(counts.matrix[self._task.held], chosen, view) for view, counts, chosen in self._views]

    def fit(self, config: RunConfig, estimator: Any) -> Fit:
        started, task = time.perf_counter(), self._task
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = fit_model(estimator, self._training)
            seconds = time.perf_counter() - started
            predicted, scores = model.predict(self._held) if len(task.held) else (task.held, np.empty(0))
        tokens = top_tokens(
            estimator, model, self._training, self._vocabularies, config.model.rank_by, config.top_tokens
        )
        converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
        return Fit(predicted, scores, tokens, converged, seconds, model if task.keeps_model else None)

    def features(self) -> Features:
        table = vocabulary_table(self._training, self._vocabularies[0], self._batch.corpus.classes)
        return Features(tuple(FittedView.of(*view) for view in self._views), table)
