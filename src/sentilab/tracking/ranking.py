"""Which runs are best: by cross-validation alone, among runs on the same data and folds, with seeds averaged."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from sentilab.config.run import is_data_path
from sentilab.metrics import METRICS
from sentilab.tracking.records import DATA_HASH, DATASET, SOURCE_HASH, TOKENIZER_CONTENT, RunRecord

_NOT_SETTINGS = ("seed", "metric", "top_tokens", "model.rank_by")
"""A replicate, and options that change what is shown and no score."""


@dataclass(frozen=True)
class Entry:
    """Runs that differ only in their seed, the lowest seed first."""

    runs: tuple[RunRecord, ...]

    def mean(self, key: str) -> float:
        return fmean(run.metrics.get(key, math.nan) for run in self.runs)

    def has(self, key: str) -> bool:
        return not math.isnan(self.mean(key))

    @cached_property
    def settings(self) -> dict[str, str]:
        return _settings(self.runs[0])

    @property
    def scored_on(self) -> tuple[tuple[str, str], ...]:
        """Two entries can be paired, seed by seed, only if this is the same."""
        return tuple(run.scored_on for run in self.runs)


def boards(runs: Iterable[RunRecord], metric: str) -> list[list[Entry]]:
    """Lists of comparable entries, each best first. Of runs with the same settings and data the latest counts."""
    replicates: dict[object, dict[int, RunRecord]] = {}
    for run in sorted((run for run in runs if run.finished), key=lambda run: run.used):
        replicates.setdefault(_identity(run), {})[int(run.params["seed"])] = run
    comparable: dict[object, list[Entry]] = {}
    for by_seed in replicates.values():
        entry = Entry(tuple(by_seed[seed] for seed in sorted(by_seed)))
        comparable.setdefault(entry.scored_on, []).append(entry)
    return [best_first(entries, metric) for entries in comparable.values()]


def best_first(entries: Iterable[Entry], metric: str) -> list[Entry]:
    """Ties, and entries without a cross-validation score, go by name."""

    def worse(entry: Entry) -> tuple[float, str]:
        score = round(entry.mean(f"cv_{metric}"), 12)
        return math.inf if math.isnan(score) else -METRICS[metric].direction * score, entry.runs[0].name

    return sorted(entries, key=worse)


def _settings(run: RunRecord) -> dict[str, str]:
    return {key: value for key, value in run.params.items() if key not in _NOT_SETTINGS}


def _identity(run: RunRecord) -> object:
    """What a run shares with its repeats and with its other seeds."""
    # The hash tells an edited file from its earlier self, and knows one file under two spellings of its path.
    kept = (item for item in _settings(run).items() if not (is_data_path(item[0]) or item[0] == TOKENIZER_CONTENT))
    return run.tags[DATASET], run.tags.get(SOURCE_HASH, run.tags[DATA_HASH]), frozenset(kept)
