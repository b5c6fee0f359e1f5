"""What varied among entries, and how to name it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sentilab.reporting.wording import MISSING, shortened, without_folders
from sentilab.tracking import records
from sentilab.tracking.ranking import Entry

METHOD, TRAIN_SIZE = "method", "cv.train_size"
CHOICES = ("model", "vectorizer", "tokenizer")
_BUNDLES = (*CHOICES, "views")
"""Each value of these brings options of its own."""


def value_of(entry: Entry, key: str) -> str | None:
    value = entry.settings.get(key)
    if key == "views" and value is None:
        return "+".join(sorted({name.split(".")[1] for name in entry.settings if name.startswith("views.")}))
    return value


def values_of(entries: Iterable[Entry], key: str) -> list[str]:
    """The distinct values, in the entries' order."""
    return list(dict.fromkeys(value for entry in entries if (value := value_of(entry, key)) is not None))


def choices_of(entry: Entry) -> tuple[str | None, ...]:
    return tuple(value_of(entry, group) for group in _BUNDLES)


def methods_of(entry: Entry) -> list[str]:
    """The names that a study gives it, one for each grid that holds it. Else its choices."""
    named = entry.runs[0].tags.get(records.METHOD)
    return named.split("\n") if named else [", ".join(str(value_of(entry, group)) for group in CHOICES)]


def varied(entries: Sequence[Entry]) -> list[str]:
    """Keys that have several values, or that only some entries have."""
    keys = {key for entry in entries for key in entry.settings}
    return sorted(key for key in keys if len({entry.settings.get(key) for entry in entries}) > 1)


def swept(entries: Sequence[Entry]) -> list[str]:
    """The choices that varied, then the options that varied by themselves, and not as part of a choice."""
    alike: dict[object, list[Entry]] = defaultdict(list)
    for entry in entries:
        alike[choices_of(entry)].append(entry)
    options = {key for same in alike.values() for key in varied(same) if not key.startswith("dataset")}
    return [group for group in _BUNDLES if len(values_of(entries, group)) > 1] + sorted(options)


def number(value: str | None) -> float | None:
    try:
        parsed = float(value or "")
    except ValueError:
        return None
    return parsed if math.isfinite(parsed) else None


def is_numeric(entries: Sequence[Entry], key: str) -> bool:
    """Two numbers or more make an axis, on which a word such as null may have a place too."""
    return sum(number(value) is not None for value in values_of(entries, key)) > 1


def shown(value: str | None) -> str:
    return MISSING if value is None else shortened(without_folders(value), 70)


def described(entry: Entry, keys: Sequence[str]) -> str:
    """As in "logreg, C=10". An option keeps its group only where two would look alike."""
    present = [key for key in keys if value_of(entry, key) is not None]
    short = [key.partition(".")[2] or key for key in present]
    return ", ".join(
        assignment(key if short.count(name) > 1 else name, shown(value_of(entry, key)))
        for key, name in zip(present, short, strict=True)
    )


def assignment(key: str, value: str) -> str:
    return value if key in (*CHOICES, METHOD) else f"{key}={value}"
