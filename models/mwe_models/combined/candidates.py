"""Sets of words that may be MWEs, as the rows of a matrix."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.corpus.batch import Mwe
from mwe_models.corpus.expressions import MOST_WORDS
from mwe_models.features.hashing import ABSENT, combine
from mwe_models.jit import Bools, Floats, Ints, Keys

# A row has the places of its words in the batch, ascending, and then -1.
Sets = Annotated[Ints, "candidates MOST_WORDS"]


def sets_of(mwes: Iterable[Mwe], starts: Ints) -> Sets:
    """The MWEs must be `short_enough`."""
    rows = [(mwe.sentence, *mwe.indexes, *[-1] * (MOST_WORDS - len(mwe.indexes))) for mwe in mwes]
    table = np.array(rows, np.int64).reshape(-1, 1 + MOST_WORDS)
    return np.where(table[:, 1:] >= 0, table[:, 1:] + starts[table[:, :1]], -1)


def short_enough(mwes: Iterable[Mwe]) -> list[Mwe]:
    return [mwe for mwe in mwes if len(mwe.indexes) <= MOST_WORDS]


def mwes_of(sets: Sets, starts: Ints, categories: Iterable[str], confidences: Floats) -> list[Mwe]:
    sentences = np.searchsorted(starts, sets[:, 0], "right") - 1
    rows, sizes = (sets - starts[sentences, None]).tolist(), (sets >= 0).sum(axis=1).tolist()
    indexes = [tuple(row[:size]) for row, size in zip(rows, sizes, strict=True)]
    return list(map(Mwe, sentences.tolist(), indexes, categories, confidences.tolist()))


class Union(NamedTuple):
    """The distinct rows of several matrices, and where each one's own rows went."""

    sets: Sets
    rows: list[Ints]

    @classmethod
    def of(cls, parts: Sequence[Sets]) -> "Union":
        every = np.concatenate(parts)
        # The later places are mostly all -1.
        order = (
            np.lexsort(every.T[np.maximum.reduce(every, initial=-1) >= 0][::-1])
            if len(every)
            else every[:, 0]
        )
        ordered, is_new = every[order], np.ones(len(every), np.bool_)
        np.logical_or.reduce(ordered[1:] != ordered[:-1], axis=1, out=is_new[1:])
        rows = np.empty(len(every), np.int64)
        rows[order] = is_new.cumsum() - 1
        ends = pairwise(accumulate(map(len, parts), initial=0))
        return cls(ordered[is_new], [rows[start:stop] for start, stop in ends])


def joined(values: Annotated[Keys, "rows places"], present: Bools) -> Keys:
    """One key for each row's present values, in their order."""
    keys = np.ones(len(values), np.uint64)
    for place in np.flatnonzero(present.any(axis=0)):
        keys = np.where(present[:, place], combine(keys, values[:, place]), keys)
    return keys


def multiset(values: Annotated[Keys, "rows places"], present: Bools) -> Keys:
    """One key for each row's present values, in any order."""
    return np.where(present, combine(values, values), ABSENT).sum(axis=1, dtype=np.uint64)
