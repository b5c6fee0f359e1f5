"""Many token sequences as flat arrays, so that each distinct string is worked on once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

BLOCK_TOKENS = 1 << 18


@dataclass(frozen=True)
class Sequences:
    """Sequence i is `ids[offsets[i]:offsets[i + 1]]`, and each id is a place in `tokens`."""

    tokens: list[str]
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]]) -> "Sequences":
        flat = list(chain.from_iterable(lists))
        places = {token: place for place, token in enumerate(dict.fromkeys(flat))}
        ids = np.fromiter(map(places.__getitem__, flat), np.int32, len(flat))
        return cls(list(places), ids, offsets_of(np.fromiter(map(len, lists), np.int64, len(lists))))

    @classmethod
    def join(cls, parts: Sequence["Sequences"]) -> "Sequences":
        if len(parts) == 1:
            return parts[0]
        merged = cls.of([part.tokens for part in parts])
        ids = [merged.ids[start:][part.ids] for start, part in zip(merged.offsets, parts, strict=False)]
        return cls(merged.tokens, np.concatenate(ids), offsets_of(np.concatenate([part.lengths for part in parts])))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def nbytes(self) -> int:
        return self.ids.nbytes + self.offsets.nbytes + 64 * len(self.tokens)

    def blocks(self) -> list["Sequences"]:
        """Runs of whole sequences. Arrays of this size stay in the cache, and their memory is reused."""
        if len(self.ids) <= BLOCK_TOKENS:
            return [self]
        firsts = np.unique(self.offsets[:-1] // BLOCK_TOKENS, return_index=True)[1]
        bounds = (self.offsets[first : end + 1] for first, end in pairwise([*firsts, len(self.offsets)]))
        return [Sequences(self.tokens, self.ids[own[0] : own[-1]], own - own[0]) for own in bounds]

    def substitute(self, replacements: "Sequences") -> "Sequences":
        """Put `replacements[i]`, of any length, wherever token i stands."""
        sizes, ids, lengths = replacements.lengths, [], []
        for block in self.blocks():
            old = block.ids.astype(np.intp)
            own_sizes = sizes[old]
            starts = offsets_of(own_sizes)
            places = (replacements.offsets[old] - starts[:-1]).repeat(own_sizes)
            places += np.arange(len(places))
            ids.append(replacements.ids[places])
            lengths.append(starts[block.offsets[1:]] - starts[block.offsets[:-1]])
        return Sequences(replacements.tokens, np.concatenate(ids), offsets_of(np.concatenate(lengths)))

    def tails(self, length: int) -> "Sequences":
        """The last `length` tokens of each sequence."""
        keep = np.arange(len(self.ids)) >= (self.offsets[1:] - length).repeat(self.lengths)
        return Sequences(self.tokens, self.ids[keep], offsets_of(np.minimum(self.lengths, length)))


def offsets_of(lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(dtype=np.int64, out=offsets[1:])
    return offsets
