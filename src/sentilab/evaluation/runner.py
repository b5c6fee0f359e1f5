"""Carry out runs: corpus, folds, counts, fits, result. Work is shared between runs, information never."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import ThreadpoolController

from sentilab.cache import ByteCache
from sentilab.config.features import View
from sentilab.config.run import RunConfig
from sentilab.data.corpus import Corpus
from sentilab.errors import SentilabError
from sentilab.evaluation.fitting import Batch, Failure, Fit, Task, TaskResult, run_task
from sentilab.evaluation.result import Fits, Result, assemble
from sentilab.features.counting import Counts
from sentilab.features.sequences import Sequences
from sentilab.features.tokenizer import Tokenizer
from sentilab.features.views import count_view
from sentilab.models.base import LinearClassifier
from sentilab.models.building import FOREIGN_COST, build_estimator, cost_of
from sentilab.models.naive_bayes import NaiveBayes
from sentilab.splitting.splits import Splits
from sentilab.workers import core_count, parallel_map

Progress = Callable[[str, int, int], None]

# A batch's runs finish together, so this bounds what an interruption can cost.
_BATCH_COST = FOREIGN_COST
# Below this many entries times cost, starting workers takes longer than the work.
_SMALL_WORK = 3_000_000

_tokens: ByteCache[Sequences] = ByteCache(256 << 20)
_counts: ByteCache[Counts] = ByteCache(256 << 20)


@dataclass(frozen=True)
class Outcome:
    """A run's result, or why there is none."""

    place: int
    result: Result | Failure


def evaluate(configs: Sequence[RunConfig], corpus: Corpus, splits: Splits, progress: Progress) -> Iterator[Outcome]:
    """Run configs that differ only in their model."""
    cores = core_count(configs[0].n_jobs)
    try:
        progress("counting n-grams", 0, 0)
        counts = [_count(corpus, view, cores) for view in configs[0].views]
        # Arrow would keep the tokenizer's memory for later, which the fits need now.
        pa.default_memory_pool().release_unused()
        estimators = [build_estimator(config.model, config.seed, corpus.classes) for config in configs]
        tasks = _tasks(configs, corpus, splits, cores)
        results = _fit(Batch(corpus, splits.groups, counts, configs, estimators), tasks, cores, progress)
    except Exception as error:
        yield from (Outcome(place, Failure.of(error)) for place in range(len(configs)))
        return
    for place, config in enumerate(configs):
        own = [result for result in results if place in result.fits]
        try:
            yield Outcome(place, _conclude(config, corpus, splits, place, own))
        except Exception as error:
            yield Outcome(place, Failure.of(error))


def check_run(config: RunConfig, corpus: Corpus) -> int:
    """Find what can be found before any work starts. Returns the run's cost."""
    for view in config.views:
        Tokenizer(view.tokenizer)
    estimator = build_estimator(config.model, config.seed, corpus.classes)
    if config.model.calibrate and not config.cv.validates:
        raise SentilabError("model.calibrate learns from out-of-fold scores, and cv=none makes none. Use cv=kfold.")
    if config.metric == "log_loss" and not (config.model.calibrate or hasattr(estimator, "predict_proba")):
        remedy = "Add model.calibrate=true" if isinstance(estimator, LinearClassifier) else "Choose another metric"
        raise SentilabError(f"metric=log_loss needs probabilities, and {config.choices['model']} has none. {remedy}.")
    if config.model.rank_by != "weight" and not isinstance(estimator, NaiveBayes):
        raise SentilabError("model.rank_by is for the shipped Naive Bayes models; others rank by weight.")
    return cost_of(estimator)


def batches(costs: Sequence[int]) -> Iterator[range]:
    start = total = 0
    for place, cost in enumerate(costs):
        if total + cost > _BATCH_COST and place > start:
            yield range(start, place)
            start, total = place, 0
        total += cost
    yield range(start, len(costs))


def forget() -> None:
    """Free the tokens and counts that are kept for later runs."""
    _tokens.clear()
    _counts.clear()


def _count(corpus: Corpus, view: View, cores: int) -> Counts:
    tokenizer = Tokenizer(view.tokenizer)
    # The function itself is in the key, so that one redefined in a notebook is not served old tokens.
    key = (corpus.content_hash, tokenizer.config, tokenizer.splitter)

    def count() -> Counts:
        return count_view(_tokens.get(key, lambda: tokenizer(corpus.texts, cores)), view, cores)

    return _counts.get((*key, view.vectorizer.ngram_range, repr(view.vectorizer.min_df)), count)


def _tasks(configs: Sequence[RunConfig], corpus: Corpus, splits: Splits, cores: int) -> list[Task]:
    """The largest fits first, so that the workers end together."""
    rows = [(splits.final_fit, np.concatenate([splits.dev, splits.test]), True)]
    if configs[0].cv.refit == "all":
        rows.insert(0, (np.arange(len(corpus)), splits.test[:0], True))
    rows += [(fold.fit, fold.held, False) for fold in splits.folds]
    shares = min(len(configs), max(1, cores // len(rows)))
    return [Task(range(share, len(configs), shares), *each) for each in rows for share in range(shares)]


def _fit(batch: Batch, tasks: Sequence[Task], cores: int, progress: Progress) -> list[TaskResult]:
    costs = [cost_of(estimator) for estimator in batch.estimators]
    work = sum(counts.matrix.nnz for counts in batch.counts) * len(tasks) * sum(costs) * (len(batch.corpus.classes) - 1)
    # Others' code gets a process whatever its size, so that a crash fails one run and not the sweep.
    is_small = work < _SMALL_WORK and max(costs) < FOREIGN_COST
    try:
        return parallel_map(
            _run_on_one_thread,
            batch,
            tasks,
            0 if is_small else cores,
            lambda done, total: progress("fitting", done, total),
        )
    except BrokenProcessPool:
        raise SentilabError(
            "A worker process ended abruptly: the model crashed, or memory ran out. "
            "For less memory, lower n_jobs or raise vectorizer.min_df."
        ) from None


def _run_on_one_thread(batch: Batch, task: Task) -> TaskResult:
    """Threads would oversubscribe the cores, and make sums depend on how many there are."""
    with _thread_pools().limit(limits=1):
        return run_task(batch, task)


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _conclude(
    config: RunConfig, corpus: Corpus, splits: Splits, place: int, results: list[TaskResult]
) -> Result | Failure:
    fits: list[Fit] = []
    for result in results:
        fit = result.fits[place]
        if isinstance(fit, Failure):
            return fit
        fits.append(fit)
    features = [result.features for result in results if result.features is not None]
    kept = len(features)
    return assemble(config, corpus, splits, Fits(fits[kept:], fits[kept - 1], fits[0], features[-1], features[0]))
