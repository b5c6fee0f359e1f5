"""Cells become classes: spellings are merged, scores cut at thresholds, and labels renamed or left out."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentilab.config.dataset import DatasetConfig
from sentilab.data.limits import MAX_CLASSES
from sentilab.data.wording import exclusion, listed, shown
from sentilab.errors import SentilabError

NO_LABEL, BETWEEN, EXCLUDED = -1, -2, -3
REASONS = {NO_LABEL: "no label", BETWEEN: "score between the thresholds", EXCLUDED: "class left out"}

# A comma before three digits could part thousands, so that spelling stays text.
_NUMBER = re.compile(r"[-+]?(\d{1,40}(\.\d{0,40}|,\d{1,2})?|\.\d{1,40})(e[-+]?\d{1,2})?", re.ASCII)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))
_MISSING = frozenset(["", "nan", "#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!"])
# Among words these can be classes, as "none" is in data on abuse.
_MISSING_AMONG_NUMBERS = frozenset(["na", "n/a", "<na>", "null", "none", "\\n", "-", "?"])


def canonical_label(label: object) -> str:
    """One form for spellings that differ only in case, spacing, Unicode form or a full stop, and for 5 and 5.0."""
    text = " ".join(unicodedata.normalize("NFKC", str(label)).translate(_INVISIBLE).casefold().split())
    # Turkish pairs İ with i and I with ı.
    text = text.replace("i\u0307", "i").replace("ı", "i").replace("−", "-")
    if not _NUMBER.fullmatch(text):
        return text.removesuffix(".") if text[-2:-1].isalpha() else text
    number = f"{Decimal(text.replace(',', '.')):f}"
    number = number.rstrip("0").rstrip(".") if "." in number else number
    return "0" if number == "-0" else number


def natural_order(label: str) -> tuple[object, ...]:
    """A sort key: numbers by value, then words, with "class 2" before "class 10"."""
    key = canonical_label(label)
    if _NUMBER.fullmatch(key):
        return (0, Decimal(key))
    return (1, [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]{1,18})", key))], key)


@dataclass(frozen=True)
class Labels:
    """Each row's class."""

    classes: tuple[str, ...]
    codes: NDArray[np.int64]
    """An index into `classes`, or one of `REASONS`."""
    notes: dict[str, str]


def read_labels(cells: pa.ChunkedArray, config: DatasetConfig, where: str) -> Labels:
    """Apply the label options to trimmed cells. The work in Python is once for each distinct spelling."""
    encoded = pc.dictionary_encode(cells.combine_chunks())
    if not config.has_thresholds:
        check_class_count(len(encoded.dictionary) // 50, where)  # before a column of texts is taken apart
    indices = np.asarray(encoded.indices)
    spellings = Counter(dict(zip(encoded.dictionary.to_pylist(), np.bincount(indices).tolist(), strict=True)))
    keys = {spelling: canonical_label(spelling) for spelling in spellings}
    names: dict[str, str] = {}
    for spelling, _ in spellings.most_common():
        names.setdefault(keys[spelling], _class_name(spelling, keys[spelling]))
    outcomes = _outcomes(names, config, where)
    classes = sorted({outcome for outcome in outcomes.values() if isinstance(outcome, str)}, key=natural_order)
    numbers: dict[str | int, int] = {name: number for number, name in enumerate(classes)}
    numbers.update({reason: reason for reason in REASONS})
    codes = np.array([numbers[outcomes[key]] for key in keys.values()], np.int64)[indices]
    uses = Counter(keys.values())
    merged = [text for text, key in keys.items() if uses[key] > 1 and text != names[key] and key not in _MISSING]
    return Labels(tuple(classes), codes, {"spellings merged": listed(merged)} if merged else {})


def check_class_count(count: int, where: str) -> None:
    """Refuse more classes than the limit."""
    if count > MAX_CLASSES:
        raise SentilabError(f"There are more than the limit of {MAX_CLASSES:,} classes in {where}. {TOO_MANY_REMEDY}")


TOO_MANY_REMEDY = (
    "If it is not the label, set dataset.label. If it holds scores, make classes of them, "
    "as in dataset.negative_below=3 dataset.positive_above=3."
)


def _class_name(spelling: str, key: str) -> str:
    if _NUMBER.fullmatch(key) and not re.fullmatch(r"[0-9]+", spelling):  # A code such as 007 keeps its zeros.
        return key
    return " ".join(unicodedata.normalize("NFC", spelling).translate(_INVISIBLE).split())


def _outcomes(names: dict[str, str], config: DatasetConfig, where: str) -> dict[str, str | int]:
    """For each canonical label, its class or the reason that it has none."""
    renamed = {canonical_label(old): new for old, new in config.label_map}
    excluded = {canonical_label(label) for label in config.exclude}
    missing = _missing(names.keys()) - renamed.keys()
    present = {key: name for key, name in names.items() if key not in missing}
    kept = {key: name for key, name in present.items() if key not in excluded}
    staged = _cut(kept, renamed, config, where) if config.has_thresholds else dict(kept)
    known = list(dict.fromkeys([*staged.values(), *present.values()]))
    if present and renamed and not renamed.keys() & set(map(canonical_label, known)):
        raise SentilabError(f"dataset.label_map names none of the labels in {where}, which are {listed(known)}.")
    outcomes: dict[str, str | int] = {key: EXCLUDED if key not in kept else BETWEEN for key in present}
    spelled: dict[str, str] = {}
    for key, name in staged.items():
        new = renamed.get(key, renamed.get(canonical_label(name), name))
        is_out = new is None or canonical_label(new) in excluded
        outcomes[key] = EXCLUDED if new is None or is_out else spelled.setdefault(canonical_label(new), new)
    known += [new for new in renamed.values() if new is not None]
    if present and (unknown := sorted(excluded - {*map(canonical_label, known), *missing})):
        raise SentilabError(f"dataset.exclude names {listed(unknown)}, but the labels in {where} are {listed(known)}.")
    return outcomes | dict.fromkeys(missing, NO_LABEL)


def _missing(keys: Iterable[str]) -> set[str]:
    present = set(keys)
    others = present - _MISSING - _MISSING_AMONG_NUMBERS
    is_numeric = len(others) > 1 and all(map(_NUMBER.fullmatch, others))
    return present - others if is_numeric else present & _MISSING


def _cut(names: dict[str, str], renamed: dict[str, str | None], config: DatasetConfig, where: str) -> dict[str, str]:
    """The side of the thresholds that each score is on. Scores between the two are not in the result."""
    low, high = config.negative_below, config.positive_above
    if words := [name for key, name in names.items() if not _NUMBER.fullmatch(key) and key not in renamed]:
        remedy = f"Leave those rows out with {exclusion(words)}." if len(words) < min(6, len(names)) else ""
        raise SentilabError(
            f"Thresholds need numbers, but {where} holds {listed(words)}. "
            + (remedy or "Set dataset.label to the column of scores.")
        )
    sides = {}
    for key, name in names.items():
        if key in renamed:
            sides[key] = name
        elif low is not None and float(key) < low:
            sides[key] = "negative"
        elif high is None or float(key) > high:
            sides[key] = "positive"
        elif low is None:
            sides[key] = "negative"
    if names and not renamed and len(set(sides.values())) < 2:
        scores = sorted(names, key=float)
        empty = " or ".join(shown(side) for side in ("negative", "positive") if side not in sides.values())
        raise SentilabError(
            f"No score is {empty}: those in {where} run from {scores[0]} to {scores[-1]}. "
            "Set dataset.negative_below and dataset.positive_above within that range."
        )
    return sides
