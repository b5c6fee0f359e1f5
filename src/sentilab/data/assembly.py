"""Rows become a corpus: the unusable ones are dropped, each for one reason, and what is left is checked."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentilab.config.dataset import DatasetConfig
from sentilab.data.corpus import DEV, TEST, TRAIN, Corpus
from sentilab.data.labels import (
    REASONS,
    TOO_MANY_REMEDY,
    Labels,
    canonical_label,
    check_class_count,
    natural_order,
    read_labels,
)
from sentilab.data.limits import MAX_TEXT_LENGTH
from sentilab.data.names import PART_WORDS
from sentilab.data.rows import Rows
from sentilab.data.selection import Numbers, balanced, sampled
from sentilab.data.strings import is_blank, longer_than, with_line_feeds
from sentilab.data.wording import counted, exclusion, listed, shown
from sentilab.errors import SentilabError
from sentilab.targets import SingleLabel


def assemble(rows: Rows, config: DatasetConfig, seed: int, name: str) -> Corpus:
    """Apply the options that every dataset has."""
    where = f"column {shown(rows.columns['label'])} of {rows.source}"
    labels = read_labels(rows.cells["label"], config, where)
    dropped = Counter(rows.dropped)
    kept = _usable(rows, labels, config, dropped)
    _check(rows, labels, kept, +dropped, where)
    if not config.is_random:
        return _corpus(rows, labels, kept, dropped, name)
    source_hash = _corpus(rows, labels, kept, dropped, name).content_hash
    kept = _thinned(kept, labels.codes, rows.parts, config, seed, dropped)
    return replace(_corpus(rows, labels, kept, dropped, name), source_hash=source_hash)


def _corpus(rows: Rows, labels: Labels, kept: Numbers, dropped: Counter[str], name: str) -> Corpus:
    is_kept = np.zeros(len(rows.cells), bool)
    is_kept[kept] = True
    cells = rows.cells if is_kept.all() else rows.cells.filter(is_kept)
    codes = labels.codes[kept]
    used = _distinct(codes)
    parts = rows.parts[kept]
    return Corpus(
        name=name,
        source=rows.source,
        texts=with_line_feeds(cells["text"]),
        target=SingleLabel(tuple(labels.classes[code] for code in used)),
        labels=codes if len(used) == len(labels.classes) else np.searchsorted(used, codes).astype(np.int64),
        source_rows=rows.source_rows[kept],
        parts=parts if (parts != TRAIN).any() else None,
        ids=cells["id"].combine_chunks() if "id" in rows.columns else None,
        groups=_groups(cells["group"]) if "group" in rows.columns else None,
        folds=_folds(cells["fold"], parts, rows.source) if "fold" in rows.columns else None,
        dropped=dict(+dropped),
        reading=rows.reading | labels.notes,
    )


def _distinct(numbers: Numbers) -> Numbers:
    """As `np.unique`, and many times faster for small numbers."""
    return np.flatnonzero(np.bincount(numbers))


def _usable(rows: Rows, labels: Labels, config: DatasetConfig, dropped: Counter[str]) -> Numbers:
    texts = rows.cells["text"]
    faults = {} if config.keep_empty else {"no text": is_blank(texts)}
    faults |= {reason: labels.codes == code for code, reason in REASONS.items()}
    if config.max_length is not None:
        faults[f"longer than {config.max_length:,} characters"] = longer_than(texts, config.max_length)
    keep = np.ones(len(texts), bool)
    for reason, is_faulty in faults.items():
        dropped[reason] += int((keep & is_faulty).sum())
        keep &= ~is_faulty
    if (too_long := keep & longer_than(texts, MAX_TEXT_LENGTH)).any():
        raise SentilabError(
            f"The text of data row {rows.source_rows[too_long.argmax()] + 1:,} is longer than the limit of "
            f"{MAX_TEXT_LENGTH:,} characters. Leave such texts out with dataset.max_length={MAX_TEXT_LENGTH}."
        )
    return np.flatnonzero(keep)


def _check(rows: Rows, labels: Labels, kept: Numbers, dropped: Counter[str], where: str) -> None:
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in dropped.items())
    aside = f" Rows dropped: {reasons}." if reasons else ""
    parts, codes = rows.parts[kept], labels.codes[kept]
    for part in sorted({TRAIN, *_distinct(rows.parts).tolist()}):
        if not (parts == part).any():
            raise SentilabError(
                f"No usable {PART_WORDS[part]} rows are left, with the text from column {shown(rows.columns['text'])} "
                f"and the label from {where}.{aside} Check the data and the dataset options."
            )
    trained = _distinct(codes[parts == TRAIN])
    if len(trained) == 1:
        raise SentilabError(
            f"There is only one class to train on, {shown(labels.classes[trained[0]])}, in {where}.{aside} "
            "Add rows of another class, or set dataset.label to another column."
        )
    check_class_count(len(trained), where)
    if len(trained) > max(20, (parts == TRAIN).sum() // 2):
        raise SentilabError(
            f"Most labels in {where} occur only once: there are {len(trained):,} "
            f"in {counted(int((parts == TRAIN).sum()), 'row')}. {TOO_MANY_REMEDY}"
        )
    for part in (DEV, TEST):
        if unseen := [labels.classes[code] for code in np.setdiff1d(_distinct(codes[parts == part]), trained)]:
            raise SentilabError(
                f"The {PART_WORDS[part]} rows have labels that no training row has: {listed(unseen)}. The training "
                f"labels are {listed([labels.classes[code] for code in trained])}. Rename them with "
                f"dataset.label_map=[OLD:NEW], or leave them out with {exclusion(unseen[:8])}."
            )


def _thinned(
    kept: Numbers, codes: Numbers, parts: Numbers, config: DatasetConfig, seed: int, dropped: Counter[str]
) -> Numbers:
    rng = np.random.default_rng(seed)
    if config.balance:
        keep = balanced(codes[kept], parts[kept], rng)
        dropped["balancing"], kept = int((~keep).sum()), kept[keep]
    if config.sample is not None:
        keep = sampled(codes[kept], parts[kept], config.sample, rng)
        dropped["sampling"], kept = int((~keep).sum()), kept[keep]
    return kept


def _groups(cells: pa.ChunkedArray) -> NDArray[np.int64]:
    # A column of whole numbers with gaps is saved as 7.0, perhaps in only one of the files.
    names = pc.replace_substring_regex(cells.combine_chunks(), r"^(-?\d+)\.0+$", r"\1")
    groups = np.array(pc.dictionary_encode(names).indices, np.int64)
    alone = is_blank(names)  # Rows without a group have nothing in common.
    groups[alone] = groups.max() + 1 + np.arange(alone.sum())
    return np.unique(groups, return_inverse=True)[1].astype(np.int64)


def _folds(cells: pa.ChunkedArray, parts: Numbers, source: str) -> NDArray[np.int64]:
    encoded = pc.dictionary_encode(cells.filter(parts == TRAIN).combine_chunks())
    keys = [canonical_label(value) for value in encoded.dictionary.to_pylist()]
    if "" in keys or len(set(keys)) < 2:
        raise SentilabError(
            f"The fold column of {source} holds {listed(keys)}, but needs a value in every training row, "
            "and two folds or more. Fill it in, or leave dataset.fold out."
        )
    numbers = {key: number for number, key in enumerate(sorted(set(keys), key=natural_order))}
    folds = np.full(len(parts), -1, np.int64)
    folds[parts == TRAIN] = np.array([numbers[key] for key in keys])[np.asarray(encoded.indices)]
    return folds
