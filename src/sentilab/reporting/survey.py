"""Runs arranged for a report: fields, their columns, and each method at its best settings."""

import difflib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sentilab.config.study import Study
from sentilab.errors import SentilabError
from sentilab.reporting import settings
from sentilab.reporting.fields import Field
from sentilab.reporting.files import RunFiles
from sentilab.reporting.settings import CHOICES, METHOD, TRAIN_SIZE
from sentilab.reporting.wording import Scale, file_name
from sentilab.tracking import records
from sentilab.tracking.ranking import Entry

Method = tuple[str, ...]
"""Its value of each key that makes the rows."""


@dataclass(frozen=True, eq=False)
class Standing:
    """A method at its best settings."""

    method: Method
    name: str
    entry: Entry
    settings: str
    tried: Sequence[Entry]
    """What `entry` was chosen from."""


@dataclass(frozen=True, eq=False)
class Contest:
    """One column of the main table: a field, or the share of it that has one value of the user's column keys."""

    label: str
    field: Field
    standings: Sequence[Standing]
    """Best first."""

    @property
    def winner(self) -> Standing | None:
        best = self.standings[0]
        return best if self.field.ranked and best.entry.has(self.field.key) else None


@dataclass(frozen=True)
class Survey:
    files: RunFiles
    fields: Sequence[Field]
    study: Study | None
    rows: Sequence[str]
    columns: Sequence[str]
    transposed: bool
    """Whether the overview has the datasets down its side."""

    @property
    def scale(self) -> Scale:
        return Scale(self.fields[0].metric)

    @cached_property
    def contests(self) -> list[Contest]:
        contests = []
        for field in self.fields:
            shares = grouped(field.entries, self.columns)
            for values in sorted(shares, key=lambda values: [(settings.number(v) or 0, v) for v in values]):
                label = [field.label] if len(self.fields) > 1 or not values else []
                label += [name_of(self.columns, values)] if values else []
                contests.append(
                    Contest(", ".join(label), field, standings(field, shares[values], self.rows, self.columns))
                )
        return contests

    def in_order(self, found: Sequence[Standing]) -> list[Standing]:
        """A study's methods keep the study's order. Others stay as they are."""
        order = self.study.methods if self.study and list(self.rows) == [METHOD] else []
        return sorted(found, key=lambda each: order.index(each.name) if each.name in order else len(order))

    def figure_name(self, stem: str, contest: Contest) -> str:
        number = self.contests.index(contest) + 1
        return stem if len(self.contests) == 1 else f"{stem}-{number}-{file_name(contest.label)}"


def arrange(
    files: RunFiles, fields: Sequence[Field], study: Study | None, rows: Sequence[str], columns: Sequence[str]
) -> Survey:
    entries = [entry for field in fields for entry in field.entries]
    for key in (*rows, *columns):
        _check_key(key, entries, fields)
    if both := set(rows) & set(columns):
        raise SentilabError(f"{both.pop()} cannot make both the rows and the columns. Give it to one of them.")
    transposed = "dataset" in rows
    if transposed:
        rows, columns = columns, rows
    # Every field has a column of its own in any case.
    columns = [key for key in dict.fromkeys(columns) if key != "dataset"]
    rows = list(dict.fromkeys(rows)) or _default_rows(entries, fields, columns)
    return Survey(files, fields, study, rows, columns, transposed)


def standings(field: Field, entries: Sequence[Entry], keys: Sequence[str], fixed: Sequence[str] = ()) -> list[Standing]:
    """Best first, as `entries` are. Without cross-validation nothing is chosen, so every entry stands."""
    found, places = [], {id(entry): place for place, entry in enumerate(entries)}
    for method, own in grouped(entries, keys).items():
        # A study's name for a method already says what its grid holds fixed.
        telling = settings.swept(own) if METHOD in keys else field.swept
        telling = [key for key in telling if key not in (*keys, *fixed)]
        tried = at_full_size(own)
        if TRAIN_SIZE in telling and tried[0].settings[TRAIN_SIZE] in ("null", "1.0"):
            telling.remove(TRAIN_SIZE)
        for entry in tried[:1] if field.ranked else tried:
            found.append(Standing(method, name_of(keys, method), entry, settings.described(entry, telling), tried))
    return sorted(found, key=lambda standing: places[id(standing.entry)])


def at_full_size(entries: Sequence[Entry]) -> list[Entry]:
    """Training size is a condition, not a setting to choose: smaller sizes belong to the learning curve."""
    largest = max(entry.mean("n_train") for entry in entries)
    return [entry for entry in entries if entry.mean("n_train") == largest]


def grouped(entries: Sequence[Entry], keys: Sequence[str]) -> dict[Method, list[Entry]]:
    groups: dict[Method, list[Entry]] = {}
    for entry in entries:
        values = [
            settings.methods_of(entry) if key == METHOD else [settings.shown(settings.value_of(entry, key))]
            for key in keys
        ]
        for method in itertools.product(*values):
            groups.setdefault(method, []).append(entry)
    return groups


def name_of(keys: Sequence[str], values: Sequence[str]) -> str:
    return ", ".join(map(settings.assignment, keys, values))


def _default_rows(entries: Sequence[Entry], fields: Sequence[Field], columns: Sequence[str]) -> list[str]:
    if METHOD not in columns and any(records.METHOD in entry.runs[0].tags for entry in entries):
        return [METHOD]
    choices = [group for group in CHOICES if group not in columns and len(settings.values_of(entries, group)) > 1]
    options = dict.fromkeys(key for field in fields for key in field.swept if key not in (*columns, TRAIN_SIZE))
    return choices or [key for key in options if not settings.is_numeric(entries, key)] or ["model"]


def _check_key(key: str, entries: Sequence[Entry], fields: Sequence[Field]) -> None:
    if key == "seed":
        raise SentilabError("seed is a replicate: its runs are averaged, and make no row or column. See runs.csv.")
    known = {METHOD, *(name for entry in entries for name in entry.settings)}
    if key not in known:
        close = [name for name in known if name.endswith(f".{key}")] or difflib.get_close_matches(key, known, 1)
        hint = f" Did you mean {close[0]}?" if close else ""
        varied = ", ".join(dict.fromkeys(name for field in fields for name in field.swept)) or "nothing"
        raise SentilabError(f"No run has a setting called {key}.{hint} What varied: {varied}.")
