"""Seeded, stratified ways to divide rows while keeping groups whole."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sentilab.errors import SentilabError

Rows = NDArray[np.int64]
# A bound group may exceed the largest named group by this share of the rows.
_LARGEST_MERGE = 0.05


def bound_groups(text_ids: Rows | None, groups: Rows | None, n_rows: int) -> tuple[Rows, NDArray[np.bool_]]:
    """One number for rows that share a text or a group, and which rows can be used.

    A stock phrase such as "Great!" occurs in nearly every group and would chain them all into one. Where that
    happens, each such text keeps only its rows in the first group that has it.
    """
    usable = np.ones(n_rows, np.bool_)
    if text_ids is None or groups is None:
        return next((ids for ids in (text_ids, groups) if ids is not None), np.arange(n_rows)), usable
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    groups = np.unique(groups, return_inverse=True)[1]
    first_group = groups[np.unique(text_ids, return_index=True)[1]][text_ids]
    links = sparse.coo_array((np.ones(n_rows), (groups, first_group)), shape=(n_rows, n_rows))
    merged: Rows = connected_components(links, directed=False)[1][groups].astype(np.int64)
    if np.bincount(merged).max() <= np.bincount(groups).max() + _LARGEST_MERGE * n_rows:
        return merged, usable
    return groups, groups == first_group


@dataclass(frozen=True)
class Dealer:
    """Without groups it defers to scikit-learn, so that results can be matched with a plain script."""

    labels: Rows
    groups: Rows | None
    seed: int

    def take(self, rows: Rows, share: float, option: str, repeat: int = 0) -> tuple[Rows, Rows]:
        """The rest, and about `share` of the rows."""
        problem = SentilabError(
            f"{option} leaves one side of the split without enough of the {len(rows):,} rows"
            f"{self._grouping(rows)}. Choose a share nearer 0.5, or add rows."
        )
        if self.groups is None:
            from sklearn.model_selection import train_test_split

            seed = (self.seed + repeat) % 2**32
            try:
                rest, taken = train_test_split(rows, test_size=share, stratify=self.labels[rows], random_state=seed)
            except ValueError:
                raise problem from None
            return rest, taken
        hands = deal(self.labels[rows], self.groups[rows], [1 - share, share], [self.seed, len(rows), repeat])
        if hands.min() == hands.max():
            raise problem
        return rows[hands == 0], rows[hands == 1]

    def folds(self, rows: Rows, count: int, repeats: int) -> list[list[Rows]]:
        """The held rows of each fold of each repeat."""
        if self.groups is None:
            from sklearn.model_selection import RepeatedStratifiedKFold

            splitter = RepeatedStratifiedKFold(n_splits=count, n_repeats=repeats, random_state=self.seed)
            helds = [rows[held] for _, held in splitter.split(rows, self.labels[rows])]
        else:
            deals = (
                deal(self.labels[rows], self.groups[rows], [1 / count] * count, [self.seed, n]) for n in range(repeats)
            )
            helds = [rows[hands == number] for hands in deals for number in range(count)]
        if not all(map(len, helds)):
            raise SentilabError(
                f"{count} folds cannot be filled from {len(rows):,} rows{self._grouping(rows)}. Lower cv.folds."
            )
        return [helds[start : start + count] for start in range(0, len(helds), count)]

    def _grouping(self, rows: Rows) -> str:
        count = len(rows) if self.groups is None else len(np.unique(self.groups[rows]))
        return f", which form {count:,} groups (by dataset.group or identical texts)" if count < len(rows) else ""


@dataclass(frozen=True)
class InnerSplitter:
    """Splits any training rows further, by the rules of the outer splits. It looks at no other row."""

    strata: Rows
    groups: Rows
    seed: int

    def __call__(self, rows: Rows, count: int) -> list[tuple[Rows, Rows]]:
        """Up to `count` pairs of places in `rows`, to fit and to hold out, the most telling first.

        Tiny data may give none. No side is empty, though either may lack classes.
        """
        hands = deal(self.strata[rows], self.groups[rows], [1 / count] * count, [self.seed])
        pairs = ((np.flatnonzero(hands != hand), np.flatnonzero(hands == hand)) for hand in range(count))
        return [(fit, held) for fit, held in pairs if len(fit) and len(held)]


def deal(labels: Rows, groups: Rows, shares: list[float], seed: list[int]) -> Rows:
    """A hand for each row, so that each hand has its share of each class as nearly as whole groups allow.

    Groups go first, large before small, each where it adds least to the squared shortfall; single rows then
    even things out. Only groups need a Python loop, which is what makes this faster than StratifiedGroupKFold.
    """
    random = np.random.default_rng(seed)
    targets = np.outer(np.bincount(labels), shares)
    filled = np.zeros_like(targets)
    hands = np.empty(len(labels), np.int64)
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    by_group, ends = np.argsort(members, kind="stable"), sizes.cumsum()
    several = np.flatnonzero(sizes > 1)
    # The noise lets another seed place even the largest groups differently.
    for group in several[np.argsort(-sizes[several] * random.uniform(0.5, 1.5, len(several)))]:
        rows = by_group[ends[group] - sizes[group] : ends[group]]
        counts = np.bincount(labels[rows], minlength=len(targets))
        costs = counts @ ((filled + counts[:, None] / 2) / np.maximum(targets, 1e-9))
        hands[rows] = hand = costs.argmin()
        filled[:, hand] += counts
    singles = random.permutation(np.flatnonzero(sizes[members] == 1))
    for label in np.unique(labels[singles]):
        rows = singles[labels[singles] == label]
        wanted = np.maximum(targets[label] - filled[label], 0)
        quotas = wanted * len(rows) / wanted.sum()
        counts = np.floor(quotas + 1e-9).astype(np.int64)
        # Left-over rows go to the largest remainders, and among equals to the emptiest hands.
        order = np.lexsort((filled.sum(axis=0) / shares, np.round(counts - quotas, 6)))
        counts[order[: len(rows) - counts.sum()]] += 1
        hands[rows] = np.arange(len(shares)).repeat(counts)
        filled[label] += counts
    return hands


def thin(rows: Rows, labels: Rows, size: float | None, seed: int) -> Rows:
    """A stratified sample that holds every class and lies within any larger sample of the same seed."""
    if size is None:
        return rows
    shuffled = np.random.default_rng(seed).permutation(rows)
    counts = np.bincount(labels[rows])
    places = np.empty(len(rows))
    places[np.argsort(labels[shuffled], kind="stable")] = np.concatenate([np.arange(n) / n for n in counts])
    wanted = size if isinstance(size, int) else round(size * len(rows))
    return np.sort(shuffled[np.argsort(places, kind="stable")[: max(wanted, len(counts))]])
