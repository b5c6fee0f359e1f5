"""Fit several models on one set of training rows, which are vectorized once for all of them."""

import time
import traceback
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.exceptions import ConvergenceWarning

from sentilab.config.run import RunConfig
from sentilab.data.corpus import Corpus
from sentilab.errors import SentilabError
from sentilab.evaluation.metrics import Floats, Integers
from sentilab.evaluation.tokens import TopToken, top_tokens, vocabulary_table
from sentilab.features.counting import Counts
from sentilab.features.views import FittedView, apply_selection
from sentilab.features.weighting import select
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
    has_probabilities: bool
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
    views = batch.configs[0].views
    selections, fit_matrices, held_matrices = [], {}, []
    for view, counts in zip(views, batch.counts, strict=True):
        rows = counts.matrix[task.fit]
        selections.append(select(rows, counts.vocabulary, view.vectorizer))
        fit_matrices[view.name] = apply_selection(rows, selections[-1], view)
        held_matrices.append(apply_selection(counts.matrix[task.held], selections[-1], view))
        del rows
    training = Training(fit_matrices, batch.corpus.labels[task.fit], batch.groups[task.fit])
    vocabularies = [counts.vocabulary.select(s.columns) for counts, s in zip(batch.counts, selections, strict=True)]

    def fit(run: int) -> Fit:
        config, estimator, started = batch.configs[run], batch.estimators[run], time.perf_counter()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = fit_model(estimator, training)
            predicted, scores = model.predict(held_matrices) if len(task.held) else (task.held, np.empty(0))
        tokens = top_tokens(estimator, model, training, vocabularies, config.model.rank_by, config.top_tokens)
        converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
        kept = model if task.keeps_model else None
        return Fit(predicted, scores, model.has_probabilities, tokens, converged, time.perf_counter() - started, kept)

    fits: dict[int, Fit | Failure] = {}
    for run in task.runs:
        try:
            fits[run] = fit(run)
        except (Exception, SystemExit) as error:
            fits[run] = Failure.of(error)
    if not task.keeps_model:
        return TaskResult(fits, None)
    fitted_views = tuple(map(FittedView.of, views, batch.counts, selections))
    return TaskResult(fits, Features(fitted_views, vocabulary_table(training, vocabularies[0], batch.corpus.classes)))
