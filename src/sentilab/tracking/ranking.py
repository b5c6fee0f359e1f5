"""Which runs are best: by cross-validation alone, among runs on the same data and folds, with seeds averaged."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from sentilab.config.run import direction
from sentilab.tracking.records import DATASET, RunRecord


@dataclass(frozen=True)
class Entry:
    """Runs that differ only in their seed, the lowest seed first."""

    runs: tuple[RunRecord, ...]

    def mean(self, key: str) -> float:
        return fmean(run.metrics.get(key, math.nan) for run in self.runs)


def boards(runs: Iterable[RunRecord], metric: str) -> list[list[Entry]]:
    """Lists of comparable entries, each best first. Of runs with the same settings and data the latest counts."""
    replicates: dict[object, dict[int, RunRecord]] = {}
    for run in sorted((run for run in runs if run.finished), key=lambda run: run.ended):
        settings = frozenset(item for item in run.params.items() if item[0] not in ("seed", "metric"))
        replicates.setdefault((run.tags[DATASET], settings), {})[int(run.params["seed"])] = run
    comparable: dict[object, list[Entry]] = {}
    for by_seed in replicates.values():
        entry = Entry(tuple(by_seed[seed] for seed in sorted(by_seed)))
        comparable.setdefault(frozenset(run.scored_on for run in entry.runs), []).append(entry)

    def worse(entry: Entry) -> tuple[float, str]:
        score = entry.mean(f"cv_{metric}")
        return math.inf if math.isnan(score) else -direction(metric) * score, entry.runs[0].name

    return [sorted(entries, key=worse) for entries in comparable.values()]
