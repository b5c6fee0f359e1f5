"""A field is the entries that were scored on the same data and folds. Nothing is compared across fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sentilab.reporting import settings
from sentilab.tracking import records
from sentilab.tracking.ranking import Entry, best_first, boards
from sentilab.tracking.records import RunRecord


@dataclass(frozen=True, eq=False)
class Field:
    label: str
    """The dataset's name, and whatever tells this field from others on it."""
    entries: Sequence[Entry]
    """Best first."""
    metric: str

    @property
    def runs(self) -> Sequence[RunRecord]:
        """One for each seed, to stand for the data and folds."""
        return self.entries[0].runs

    @property
    def dataset(self) -> str:
        return self.runs[0].tags[records.DATASET]

    @cached_property
    def parts(self) -> list[str]:
        """Those with a score in the metric."""
        return [part for part in ("cv", "dev", "test") if any(e.has(f"{part}_{self.metric}") for e in self.entries)]

    @property
    def ranked(self) -> bool:
        return "cv" in self.parts

    @property
    def part(self) -> str:
        """Where differences are measured."""
        return "cv" if self.ranked or not self.parts else self.parts[-1]

    @property
    def key(self) -> str:
        return f"{self.part}_{self.metric}"

    @cached_property
    def scored(self) -> list[Entry]:
        """The entries that have the metric. A model without probabilities has no log loss."""
        return [entry for entry in self.entries if entry.has(self.key)]

    @cached_property
    def swept(self) -> list[str]:
        return settings.swept(self.entries)

    def part_name(self, part: str) -> str:
        if part != "cv":
            return part
        return "cross-validation" if self.runs[0].params.get("cv.folds", "null") != "null" else "validation"


def fields_of(runs: Sequence[RunRecord], metric: str) -> list[Field]:
    """In the order in which their first runs are given."""
    places = {run.id: place for place, run in enumerate(runs)}
    found = sorted(boards(runs, metric), key=lambda board: min(places[entry.runs[0].id] for entry in board))
    namesakes: dict[str, list[Entry]] = {}
    for board in found:
        namesakes.setdefault(board[0].runs[0].tags[records.DATASET], []).append(board[0])
    fields = []
    for board in found:
        name = board[0].runs[0].tags[records.DATASET]
        marks = _marks(board[0], namesakes[name])
        entries = best_first([*board, *_with_more_seeds(board[0], found)], metric)
        fields.append(Field(f"{name} ({', '.join(marks)})" if marks else name, entries, metric))
    return fields


def _with_more_seeds(first: Entry, found: Sequence[Sequence[Entry]]) -> list[Entry]:
    """Settings that were run under further seeds still belong in this field, with the seeds that it has."""
    wanted = _draws(first)
    larger = [board for board in found if set(wanted) < set(_draws(board[0]))]
    cut = (
        Entry(tuple(run for run, draw in zip(entry.runs, _draws(entry), strict=True) if draw in wanted))
        for board in larger
        for entry in board
    )
    return [entry for entry in cut if entry.scored_on == first.scored_on]


def _draws(entry: Entry) -> list[tuple[str, ...]]:
    return [(run.params["seed"], *run.scored_on) for run in entry.runs]


def _marks(entry: Entry, namesakes: Sequence[Entry]) -> list[str]:
    """The options that set it apart from other fields of its dataset, and a hash where those do not."""
    keys = [
        key for key in settings.varied(namesakes) if key.startswith(("cv", "dataset.")) and key != settings.TRAIN_SIZE
    ]
    if "cv" in keys:
        # What a choice of cv brings with it goes without saying.
        same_choice = [other for other in namesakes if other.settings["cv"] == entry.settings["cv"]]
        keys = [key for key in keys if key == "cv" or key.startswith("dataset.") or key in settings.varied(same_choice)]
    by_seed = len({_seeds(other) for other in namesakes}) > 1

    def marks(each: Entry) -> list[str]:
        return list(filter(None, [settings.described(each, keys), _seeds(each) if by_seed else ""]))

    alike = [other for other in namesakes if marks(other) == marks(entry)]
    if len(alike) == 1:
        return marks(entry)
    data = [other.scored_on[0][0] for other in alike]
    own_data, own_folds = entry.scored_on[0]
    return [*marks(entry), f"data {own_data[:6]}" if data.count(own_data) == 1 else f"folds {own_folds[:6]}"]


def _seeds(entry: Entry) -> str:
    return f"seed{'s' * (len(entry.runs) > 1)} {' '.join(run.params['seed'] for run in entry.runs)}"
