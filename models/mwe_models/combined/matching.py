"""Finding the lemmas of known expressions in sentences, in any order and across gaps."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from mwe_common.errors import BulkError
from mwe_models.combined.candidates import Sets
from mwe_models.combined.design import Search
from mwe_models.corpus.batch import offsets_of
from mwe_models.corpus.expressions import MOST_WORDS
from mwe_models.features.index import index_keys, look_up
from mwe_models.jit import Bools, Ints, Keys, leaf_kernel
from mwe_models.mwe.words import Words

# Where a lemma occurs more than once, each of these picks one.
_USUAL_SIDE, _OTHER_SIDE, _NEAREST_IN_TREE = range(3)
_FAR, _SIEVE = 1000, 1024
# A match's row has its set, and then these.
_ENTRY, _IN_ORDER, _ROW = range(MOST_WORDS, MOST_WORDS + 3)
# What a user's lexicon may cost in one sentence, for each word. A dictionary of idioms takes far less.
_MOST_TRIES, _MOST_MATCHES = 2_000, 100
# A shorter sentence may cost as much as one of this many words.
_SHORTEST_CHARGED = 40
# Each match takes some 2 kB while it is judged.
_MOST_MATCHES_AT_ONCE = 150_000


class Entries(NamedTuple):
    """Entry e has lemmas[starts[e]:starts[e + 1]] in their usual order, and is sought from its anchor."""

    starts: Ints
    lemmas: Keys
    anchors: Ints

    @classmethod
    def of(cls, expressions: Sequence[Sequence[int]], frequencies: Counter[int]) -> "Entries":
        """An entry's anchor is its rarest lemma, so that few words start a search."""
        rarest = [
            min(range(len(some)), key=[frequencies[each] for each in some].__getitem__)
            for some in expressions
        ]
        return cls(
            offsets_of([len(lemmas) for lemmas in expressions]),
            np.array([lemma for lemmas in expressions for lemma in lemmas], np.uint64),
            np.array(rarest, np.int64),
        )


class Matches(NamedTuple):
    """One may come more than once."""

    sets: Sets
    entries: Ints
    in_usual_order: Bools

    def select(self, rows: Bools) -> "Matches":
        if rows.all():
            return self
        return Matches(self.sets[rows], self.entries[rows], self.in_usual_order[rows])


NO_MATCHES = Matches(np.empty((0, MOST_WORDS), np.int64), np.empty(0, np.int64), np.empty(0, np.bool_))


class _Lookup(NamedTuple):
    """The k-th anchor has the entries by_anchor[anchor_starts[k]:anchor_starts[k + 1]]."""

    entries: Entries
    anchor_starts: Ints
    by_anchor: Ints
    # For each of those, its first and last lemma's places in the sieve.
    sieved: Annotated[Ints, "entries 2"]


class Matcher:
    def __init__(self, entries: Entries) -> None:
        starts, lemmas, anchors = entries
        of_anchors = lemmas[starts[:-1] + anchors]
        distinct, counts = np.unique(of_anchors, return_counts=True)
        order = of_anchors.argsort(kind="stable")
        outer = lemmas[np.column_stack([starts[:-1], starts[1:] - 1])[order]]
        self._anchors = index_keys(distinct)
        self._lookup = _Lookup(entries, offsets_of(counts), order, (outer % _SIEVE).astype(np.int16))

    def match(
        self,
        words: Words,
        search: Search,
        attributes: Sequence[str] = ("lemma",),
        *,
        is_bounded: bool = False,
    ) -> Matches:
        """A word matches by either of at most two attributes. If it `is_bounded`, much work is refused."""
        keys = np.array([words.attributes[name] for name in attributes])
        anchored = look_up(self._anchors, keys)
        if len(keys) > 1:
            anchored[1:][keys[1:] == keys[0]] = -1
        if is_bounded:
            tries = np.append(np.diff(self._lookup.anchor_starts), 0)[anchored].sum(axis=0)
            _check_cost(words, np.add.reduceat(tries, words.starts[:-1]), _MOST_TRIES, "entries to try")
        most = _MOST_MATCHES_AT_ONCE + 1 if is_bounded else sys.maxsize
        room = min(len(words.parents) + 16, most)
        while True:
            table, reaches = np.empty((room, _ROW), np.int64), (search.reach, search.tree_reach)
            sieve = np.zeros(_SIEVE, np.int32)
            count = _match(self._lookup, words.starts, words.parents, keys, anchored, reaches, sieve, table)
            if count < room or room == most:
                break
            room = min(4 * room, most)
        if is_bounded:
            sentences = np.searchsorted(words.starts, table[:count, 0], "right") - 1
            _check_cost(
                words, np.bincount(sentences, minlength=len(words.starts) - 1), _MOST_MATCHES, "matches"
            )
            if count == most:
                raise BulkError(f"the lexicon is over the limit of {most - 1:,} matches in one sentence")
        # A copy, since a slice's layout varies with its rows, and numba compiles anew for each layout.
        return Matches(table[:count, :MOST_WORDS].copy(), table[:count, _ENTRY], table[:count, _IN_ORDER] > 0)


def _check_cost(words: Words, costs: Ints, most_a_word: int, what: str) -> None:
    if (costs > most_a_word * np.maximum(np.diff(words.starts), _SHORTEST_CHARGED)).any():
        raise BulkError(
            f"the lexicon is over the limit of {most_a_word:,} {what} for each word of this sentence;"
            " leave out its entries that have only very common words"
        )


@leaf_kernel
def _match(
    lookup: _Lookup,
    starts: Ints,
    parents: Ints,
    keys: Annotated[Keys, "attributes words"],
    anchored: Ints,
    reaches: tuple[int, int],
    sieve: Ints,
    table: Ints,
) -> int:
    """Returns how many rows of the table it has filled. It stops if that is all of them."""
    (entry_starts, all_lemmas, anchors), anchor_starts, by_anchor, sieved = lookup
    count = 0
    for sentence in range(1, len(starts)):
        start, stop = starts[sentence - 1], starts[sentence]
        heads = parents[start:stop]
        # By a key's lowest bits, the last sentence that had one like it. That rules out most entries at once.
        for attribute in range(len(keys)):
            for word in range(start, stop):
                sieve[keys[attribute, word] % np.uint64(_SIEVE)] = sentence
        for word in range(start, stop):
            for attribute in range(len(keys)):
                anchor = anchored[attribute, word]
                if anchor < 0:
                    continue
                for at in range(np.uint64(anchor_starts[anchor]), np.uint64(anchor_starts[anchor + 1])):
                    first, last = np.uint16(sieved[at, 0]), np.uint16(sieved[at, 1])
                    if (sieve[first] != sentence) | (sieve[last] != sentence):
                        continue
                    entry = by_anchor[at]
                    lemmas = all_lemmas[entry_starts[entry] : entry_starts[entry + 1]]
                    for way in range(_NEAREST_IN_TREE + 1):
                        row = table[count]
                        options = _choose(lemmas, anchors[entry], word, way, keys, start, heads, reaches, row)
                        if options == 0:
                            break
                        row[_ENTRY], row[_IN_ORDER] = entry, True
                        for place in range(len(lemmas)):
                            row[_IN_ORDER] &= _has_key(keys, row[place], lemmas[place])
                        # The ways to choose mostly agree.
                        is_new = count == 0
                        for place in range(_IN_ORDER):
                            is_new |= row[place] != table[count - 1, place]
                        count += is_new
                        if count == len(table):
                            return count
                        if options == 1:
                            break
    return count


@leaf_kernel
def _has_key(keys: Keys, word: int, key: np.uint64) -> bool:
    return (keys[0, np.uint64(word)] == key) | (keys[np.uint64(len(keys) - 1), np.uint64(word)] == key)


@leaf_kernel
def _choose(
    lemmas: Keys,
    anchor: int,
    word: int,
    way: int,
    keys: Keys,
    start: int,
    parents: Ints,
    reaches: tuple[int, int],
    chosen: Ints,
) -> int:
    """Fill `chosen` with a set that has a word for each lemma, working outwards from the anchor at `word`.

    `parents` are those of the sentence at `start`. Returns the most words that any lemma had to choose from,
    or 0 if one had none.
    """
    for place in range(MOST_WORDS):
        chosen[place] = -1
    chosen[0], beside, most_options = word, word, 1
    reach, tree_reach = reaches
    for count in range(1, len(lemmas)):
        leftwards = count <= anchor
        lemma = lemmas[anchor - count if leftwards else count]
        beside = word if count == anchor + 1 else beside
        best, least, options = -1, 0, 0
        for other in range(max(word - reach, start), min(word + reach + 1, start + len(parents))):
            if not _has_key(keys, other, lemma):
                continue
            is_free, steps = True, tree_reach
            for taken in range(count):
                is_free &= chosen[taken] != other
                if way == _NEAREST_IN_TREE:
                    steps = min(steps, _tree_steps(parents, chosen[taken] - start, other - start, tree_reach))
            off_side = ((other < beside) != leftwards) != (way == _OTHER_SIDE)
            cost = abs(other - beside) + _FAR * (steps if way == _NEAREST_IN_TREE else off_side)
            options += is_free
            if is_free and (best < 0 or cost < least):
                best, least = other, cost
        if best < 0:
            return 0
        beside, place, most_options = best, count, max(most_options, options)
        while place and chosen[place - 1] > best:
            chosen[place] = chosen[place - 1]
            place -= 1
        chosen[place] = best
    return most_options


@leaf_kernel
def _tree_steps(parents: Ints, first: int, second: int, tree_reach: int) -> int:
    """The length of the path between two words, up to `tree_reach`."""
    least = tree_reach
    for up in range(tree_reach):
        above = second
        for down in range(tree_reach - up):
            if above == first:
                least = min(least, up + down)
            above = parents[above]
            if above < 0:
                break
        first = parents[first]
        if first < 0:
            break
    return least
