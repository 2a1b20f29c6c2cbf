"""Sentences as columns: no object is made per word."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress, count, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mwe_models.corpus.folding import fold_all
from mwe_models.features.hashing import hash_strings
from mwe_models.jit import Bools, Floats, Ints, Keys, leaf_kernel

NO_VALUE = ("_", "")

# HEAD as `link_words` takes it; any other number is a word id, or 0 for the root.
HEAD_MISSING = -1
HEAD_UNREADABLE = -2
_FEW_ROOTS = 3


@dataclass(frozen=True)
class Column:
    """Interned strings: row r holds values[ids[r]]. Python code runs once per distinct value."""

    ids: Ints
    values: list[str]

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        index: dict[str, int] = defaultdict(count().__next__)
        return cls(np.fromiter(map(index.__getitem__, strings), np.int64), list(index))

    @classmethod
    def blank(cls, rows: int, value: str = "_") -> Self:
        return cls(np.zeros(rows, np.int64), [value])

    @classmethod
    def concatenate(cls, columns: Sequence[Self]) -> Self:
        merged = cls.of(chain.from_iterable(column.values for column in columns))
        offsets = offsets_of([len(column.values) for column in columns])
        ids = [merged.ids[column.ids + offset] for column, offset in zip(columns, offsets, strict=False)]
        return cls(np.concatenate(ids), merged.values)

    def __getitem__(self, row: int) -> str:
        return self.values[self.ids[row]]

    def select(self, rows: Ints) -> Self:
        """With only the values that those rows have."""
        ids = self.ids.take(rows)
        used = np.zeros(len(self.values), np.bool_)
        used[ids] = True
        if used.all():
            return type(self)(ids, self.values)
        return type(self)((np.cumsum(used) - 1).take(ids), list(compress(self.values, used.tolist())))

    def equals(self, other: Self) -> Bools:
        ours, theirs = self.concatenate([self, other]).ids.reshape(2, -1)
        return ours == theirs

    def strings(self) -> list[str]:
        return list(map(self.values.__getitem__, self.ids.tolist()))

    def map(self, function: Callable[[str], Any], dtype: DTypeLike) -> NDArray[Any]:
        return np.array(list(map(function, self.values)), dtype)[self.ids]

    def ranks(self) -> Ints:
        """Each row's place among `values`, in the order of code points."""
        # numpy sorts numbers of up to 16 bits by radix, in linear time.
        ranks = np.empty(len(self.values), np.min_scalar_type(-len(self.values)))
        ranks[sorted(range(len(ranks)), key=self.values.__getitem__)] = np.arange(len(ranks))
        return ranks[self.ids]

    @cached_property
    def folded(self) -> list[str]:
        """Each of `values`."""
        return fold_all(self.values)

    @cached_property
    def keys(self) -> Keys:
        """The hash of each of `folded`."""
        return hash_strings(self.folded)

    @cached_property
    def blanks(self) -> list[int]:
        """The places in `values` that stand for no value."""
        if "_" not in self.values and "" not in self.values:
            return []
        return list(compress(count(), map(NO_VALUE.__contains__, self.values)))

    def filled(self) -> Bools:
        filled = np.ones(len(self.values), np.bool_)
        filled[self.blanks] = False
        return filled[self.ids]


class Mwe(NamedTuple):
    """A set of words with a category. Indexes are ascending, and count from 0 in the sentence."""

    sentence: int
    indexes: tuple[int, ...]
    category: str
    confidence: float = 1.0
    # The line of the entry in the user's lexicon that it matches, if any.
    entry_line: int = 0


class Marginals(NamedTuple):
    """words[w, c] is the probability that word w is in an MWE of categories[c]."""

    categories: list[str]
    words: Floats
    candidates: list[Mwe]


class Predicted(NamedTuple):
    """What a model's own front end made of some words."""

    lemma: Column
    tag: Column

    @classmethod
    def concatenate(cls, parts: Sequence["Predicted"]) -> "Predicted":
        return cls(*map(Column.concatenate, zip(*parts, strict=True)))

    def select(self, words: Ints) -> "Predicted":
        return Predicted(self.lemma.select(words), self.tag.select(words))


@dataclass(frozen=True)
class Batch:
    """Sentence s has the words starts[s]:starts[s + 1], at least one.

    parents[w] is the index of w's head within its sentence, or -1 for a root.
    It is -1 throughout a sentence that has no tree. `headless` marks the words that came with no HEAD.
    """

    starts: Ints
    form: Column
    lemma: Column
    upos: Column
    deprel: Column
    parents: Ints
    has_tree: Bools
    headless: Bools
    # Apart from the columns that came with the words, which may be there too.
    predicted: Predicted | None = None

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        if len(batches) == 1:
            return batches[0]
        predicted = [batch.predicted for batch in batches if batch.predicted]
        return cls(
            offsets_of(np.concatenate([np.diff(batch.starts) for batch in batches])),
            Column.concatenate([batch.form for batch in batches]),
            Column.concatenate([batch.lemma for batch in batches]),
            Column.concatenate([batch.upos for batch in batches]),
            Column.concatenate([batch.deprel for batch in batches]),
            np.concatenate([batch.parents for batch in batches]),
            np.concatenate([batch.has_tree for batch in batches]),
            np.concatenate([batch.headless for batch in batches]),
            Predicted.concatenate(predicted) if len(predicted) == len(batches) else None,
        )

    @classmethod
    def without_trees(cls, starts: Ints, form: Column, lemma: Column, upos: Column) -> Self:
        no_heads = np.full(len(form.ids), HEAD_MISSING)
        return cls(
            starts, form, lemma, upos, Column.blank(len(form.ids)), *link_words(starts, no_heads, no_heads)
        )

    def of_words(self, words: Ints) -> Self:
        """With no trees. Each sentence must keep a word."""
        columns = (column.select(words) for column in (self.form, self.lemma, self.upos))
        some = self.without_trees(np.searchsorted(words, self.starts), *columns)
        return replace(some, predicted=self.predicted.select(words)) if self.predicted else some

    @property
    def sentence_count(self) -> int:
        return len(self.starts) - 1

    @property
    def word_count(self) -> int:
        return int(self.starts[-1])

    def spans(self) -> list[tuple[int, int]]:
        return list(pairwise(self.starts.tolist()))

    def texts(self) -> Column:
        """Each sentence's characters but its spaces, which are the same however it was split."""
        forms = self.form.strings()
        return Column.of("".join(forms[start:stop]) for start, stop in self.spans())

    def any_word(self, marked: Bools) -> Bools:
        """Which sentences have a marked word."""
        return np.logical_or.reduceat(marked, self.starts[:-1])

    def sentences_without(self, column: Column) -> Bools:
        """Those in which no word has a value there."""
        return ~self.any_word(column.filled()) if column.blanks else np.zeros(self.sentence_count, np.bool_)

    def most_words(self, marked: Bools) -> Bools:
        """Which sentences have at least half their words marked."""
        return 2 * np.add.reduceat(marked.astype(np.int64), self.starts[:-1]) >= np.diff(self.starts)

    def lacking(self) -> dict[str, Bools]:
        """Which sentences come without each optional column. A broken tree is a lack of HEAD."""
        return {
            "LEMMA": self.sentences_without(self.lemma),
            "UPOS": self.sentences_without(self.upos),
            "HEAD": ~self.has_tree,
            "DEPREL": self.sentences_without(self.deprel),
        }


def offsets_of(lengths: Sequence[int] | Ints | Bools) -> Ints:
    """Where each of several runs starts when they are laid end to end, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def distinct(ids: Ints, count: int) -> tuple[Ints, Ints]:
    """Those of `count` ids that occur, and the place of each among them. np.unique would sort them all."""
    occurs = np.zeros(count, np.bool_)
    occurs[ids] = True
    return np.flatnonzero(occurs), occurs.cumsum() - 1


def run_places(starts: Ints, runs: Ints) -> Ints:
    """The places starts[r]:starts[r + 1] for each r of `runs`, such as the words of some sentences."""
    lengths = starts[runs + 1] - starts[runs]
    offsets = offsets_of(lengths)
    return np.repeat(starts[runs] - offsets[:-1], lengths) + np.arange(offsets[-1])


def link_words(starts: Ints, word_ids: Ints, heads: Ints) -> tuple[Ints, Bools, Bools]:
    """A batch's `parents`, `has_tree` and `headless`.

    A word with no head is one more root. Odd ids, a head out of range or a cycle cost a sentence its tree,
    and so do roots that are most of its words: that is no parse.
    """
    parents = np.empty(len(heads), np.int64)
    has_tree = np.empty(len(starts) - 1, np.bool_)
    headless = np.empty(len(heads), np.bool_)
    _link_words(starts, word_ids, heads, np.full(len(heads), -1), parents, has_tree, headless)
    return parents, has_tree, headless


@leaf_kernel
def _link_words(
    starts: Ints,
    word_ids: Ints,
    heads: Ints,
    reached_from: Ints,
    parents: Ints,
    has_tree: Bools,
    headless: Bools,
) -> None:
    for sentence in range(len(has_tree)):
        start, stop = starts[sentence], starts[sentence + 1]
        sound, any_head, roots = True, False, 0
        for word in range(start, stop):
            sound &= word_ids[word] == word - start + 1 and HEAD_MISSING <= heads[word] <= stop - start
            headless[word] = heads[word] == HEAD_MISSING
            any_head |= not headless[word]
            roots += heads[word] <= 0
        sound &= any_head and roots <= max(_FEW_ROOTS, (stop - start) // 2)
        for word in range(start, stop):
            # Climb until a root or a word reached before. If this very climb reached it, that is a cycle.
            above = word
            while sound and heads[above] > 0 and reached_from[above] < 0:
                reached_from[above] = word
                above = start + heads[above] - 1
            sound &= reached_from[above] != word
        has_tree[sentence] = sound
        for word in range(start, stop):
            parents[word] = heads[word] - 1 if sound and heads[word] > 0 else -1
