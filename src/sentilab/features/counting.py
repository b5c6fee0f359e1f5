"""Count n-grams by sorting integers, to learn a vocabulary or against a known one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sentilab.features.sequences import Sequences, offsets_of
from sentilab.features.vocabulary import Integers, Vocabulary

# Given a length less one, its distinct keys and how many texts hold each, returns each key's place among the
# keys of that length (-1 to ignore it and all that extend it) and its column (-1 for none).
Chooser = Callable[[int, Integers, Integers], tuple[Integers, Integers]]
_SORT_BITS = 63


@dataclass(frozen=True)
class Counts:
    vocabulary: Vocabulary
    matrix: sparse.csr_array

    @property
    def nbytes(self) -> int:
        return int(self.matrix.data.nbytes + self.matrix.indices.nbytes + 16 * len(self.vocabulary))


def count_all(sequences: Sequences, ngram_range: tuple[int, int], min_texts: int, joiner: str) -> Counts:
    """Every n-gram that `min_texts` texts hold. A rarer one cannot reach that number in any subset of them."""
    order = sorted(range(len(sequences.tokens)), key=sequences.tokens.__getitem__)
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    shortest, longest = ngram_range
    kept: list[Integers] = []

    def choose(level: int, keys: Integers, texts: Integers) -> tuple[Integers, Integers]:
        common = texts >= min_texts
        places = np.where(common, common.cumsum() - 1, -1)
        first_column = sum(map(len, kept[shortest - 1 :]))
        kept.append(keys[common])
        return places, np.where(common & (level + 1 >= shortest), places + first_column, -1)

    matrix, _ = _count(ranks[sequences.ids], sequences.lengths, len(order), longest, choose)
    columns = np.arange(sum(map(len, kept[: shortest - 1])), sum(map(len, kept)))
    return Counts(Vocabulary([sequences.tokens[token] for token in order], tuple(kept), columns, joiner), matrix)


def count_known(sequences: Sequences, vocabulary: Vocabulary) -> sparse.csr_array:
    known = vocabulary.token_ids
    ids = np.array([known.get(token, -1) for token in sequences.tokens], np.int32)[sequences.ids]

    def choose(level: int, keys: Integers, texts: Integers) -> tuple[Integers, Integers]:
        places = vocabulary.keys[level].searchsorted(keys)
        found = vocabulary.keys[level].searchsorted(keys, side="right") > places
        columns = np.full(len(keys), -1)
        columns[found] = vocabulary.column_of_node[places[found] + vocabulary.first_nodes[level]]
        places[~found] = -1
        return places, columns

    matrix, columns = _count(ids, sequences.lengths, len(vocabulary.tokens), len(vocabulary.keys), choose)
    indices = columns.astype(matrix.indices.dtype)[matrix.indices]
    return sparse.csr_array((matrix.data, indices, matrix.indptr), shape=(matrix.shape[0], len(vocabulary)))


def _count(
    ids: NDArray[np.int32], lengths: Integers, n_tokens: int, longest: int, choose: Chooser
) -> tuple[sparse.csr_array, Integers]:
    """A matrix with a column for each chosen n-gram that occurs, and the numbers that `choose` gave those."""
    text_at = np.arange(len(lengths), dtype=np.int32).repeat(lengths)
    prefix_at = np.zeros(len(ids), np.int32)
    found = []
    for level in range(longest):
        last = ids[level:]
        end = len(last)
        starts = ((prefix_at[:end] >= 0) & (last >= 0) & (text_at[:end] == text_at[level:])).nonzero()[0]
        keys = np.multiply(prefix_at[:end], n_tokens, dtype=np.int64)
        keys += last
        keys = keys[starts]
        distinct, key_starts = _sort_together(keys, starts)
        del keys
        texts = text_at[starts]
        # An entry is one n-gram's run of occurrences within one text.
        opens_entry = _opens_run(texts)
        opens_entry[key_starts] = True
        entry_starts = opens_entry.nonzero()[0]
        frequencies = _gaps(entry_starts.searchsorted(key_starts))
        places, columns = choose(level, distinct, frequencies)
        wanted = columns >= 0
        entries = wanted.repeat(frequencies)
        counts = _gaps(entry_starts)[entries].astype(np.int32)
        found.append((counts, texts[entry_starts[:-1][entries]], frequencies[wanted], columns[wanted]))
        if level + 1 < longest:
            prefix_at.fill(-1)
            prefix_at[starts] = places.astype(np.int32).repeat(_gaps(key_starts))
    counts, texts, frequencies, columns = (np.concatenate(arrays) for arrays in zip(*found, strict=True))
    # scikit-learn's liblinear takes 32-bit indices only.
    pointers = offsets_of(frequencies).astype(np.int32 if len(counts) < 2**31 else np.int64)
    return sparse.csc_array((counts, texts, pointers), shape=(len(lengths), len(columns))).tocsr(), columns


def _sort_together(keys: Integers, starts: Integers) -> tuple[Integers, Integers]:
    """Order `starts` by key, in place. Returns the distinct keys, and where each one's run begins.

    Sorting one packed integer is several times faster than an argsort.
    """
    start_bits = int(starts[-1]).bit_length() if len(starts) else 0
    originals = None
    if int(keys.max(initial=0)).bit_length() + start_bits > _SORT_BITS:
        import pandas as pd

        keys, originals = pd.factorize(keys, sort=True)
    keys <<= start_bits
    keys |= starts
    keys.sort()
    np.bitwise_and(keys, (1 << start_bits) - 1, out=starts)
    keys >>= start_bits
    key_starts = _opens_run(keys).nonzero()[0]
    return keys[key_starts[:-1]] if originals is None else originals, key_starts


def _opens_run(values: NDArray[Any]) -> NDArray[np.bool_]:
    """True at the first of each run of equal values, and once more past the end."""
    opens = np.ones(len(values) + 1, np.bool_)
    np.not_equal(values[1:], values[:-1], out=opens[1:-1])
    return opens


def _gaps(places: Integers) -> Integers:
    return places[1:] - places[:-1]
