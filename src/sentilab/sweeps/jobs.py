"""Planned runs meet their data: each is checked, fingerprinted and ordered so that the caches serve it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sentilab.cache import ByteCache
from sentilab.config.run import RunConfig
from sentilab.data.corpus import Corpus
from sentilab.data.loading import load_corpus
from sentilab.errors import SentilabError
from sentilab.evaluation.result import label_slugs
from sentilab.evaluation.runner import batches, check_run
from sentilab.splitting.splits import Splits, make_splits
from sentilab.splitting.summary import summarise
from sentilab.sweeps.fingerprint import fingerprint
from sentilab.sweeps.listener import Listener


@dataclass(frozen=True)
class Job:
    place: int
    """In the plan."""
    config: RunConfig
    fingerprint: str
    cost: int
    dataset: dict[str, Any]
    """The content of dataset.json."""

    @property
    def name(self) -> str:
        return self.config.tracking.run_name or self.config.choices["model"]


class Data:
    """Corpora and their splits, each made once while it fits the cache."""

    def __init__(self, frame: Any = None) -> None:
        self._frame = frame
        self._corpora: ByteCache[Corpus] = ByteCache(1 << 30)
        self._splits: ByteCache[Splits] = ByteCache(64 << 20)

    def of(self, config: RunConfig) -> tuple[Corpus, Splits]:
        name, key = config.choices["dataset"], _corpus_key(config)
        corpus = self._corpora.get(key, lambda: load_corpus(config.dataset, config.seed, name, self._frame))
        splits_key = (corpus.content_hash, config.cv.model_dump_json(), config.seed)
        return corpus, self._splits.get(splits_key, lambda: make_splits(corpus, config.cv, config.seed))

    def of_job(self, job: Job) -> tuple[Corpus, Splits]:
        corpus, splits = self.of(job.config)
        if corpus.content_hash != job.dataset["hash"]:
            raise SentilabError(f"{corpus.source} changed during the sweep. Run the command again.")
        return corpus, splits


def prepare(configs: Sequence[RunConfig], data: Data, listener: Listener) -> list[Job]:
    """Raises on the first fault in any run's data or options."""
    jobs: list[Job] = []
    summaries: dict[object, dict[str, Any]] = {}
    for place in _cache_order(configs):
        config = configs[place]
        corpus, splits = data.of(config)
        key = (_corpus_key(config), splits.hash)
        if key not in summaries:
            is_new = not any(
                summary["source"] == corpus.source and summary["rows"] == len(corpus) for summary in summaries.values()
            )
            slugs = dict(zip(corpus.classes, label_slugs(corpus.classes), strict=True))
            summaries[key] = summarise(corpus, splits) | {"metric_names": slugs}
            if is_new:
                listener.read(summaries[key])
        cost = check_run(config, corpus)
        jobs.append(Job(place, config, fingerprint(config, corpus), cost, summaries[key]))
    return jobs


def in_batches(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    """Neighbours that differ only in their model, as many as are worth fitting together."""
    for _, group in groupby(jobs, lambda job: _shared(job.config)):
        alike = list(group)
        yield from ([alike[place] for place in batch] for batch in batches([job.cost for job in alike]))


def _corpus_key(config: RunConfig) -> tuple[object, ...]:
    return (
        config.choices["dataset"],
        config.dataset.model_dump_json(),
        config.seed if config.dataset.is_random else None,
    )


def _shared(config: RunConfig) -> tuple[object, ...]:
    """What runs can share, the costliest to make again first."""
    return (
        _corpus_key(config),
        tuple(view.tokenizer for view in config.views),
        tuple(view.vectorizer.ngram_range for view in config.views),
        # As JSON, since to Python max_df=1 equals max_df=1.0.
        tuple(view.model_dump_json() for view in config.views),
        (config.cv.model_dump_json(), config.seed, config.n_jobs),
    )


def _cache_order(configs: Sequence[RunConfig]) -> list[int]:
    first_seen: dict[object, int] = {}
    ranks = [[first_seen.setdefault(part, len(first_seen)) for part in _shared(config)] for config in configs]
    return sorted(range(len(configs)), key=ranks.__getitem__)
