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
from mwe_models.features.index import KeyIndex, index_keys, look_up
from mwe_models.jit import Bools, Ints, Keys, kernel
from mwe_models.mwe.words import Words

# Where a lemma occurs more than once, each of these picks one.
_USUAL_SIDE, _OTHER_SIDE, _NEAREST_IN_TREE = range(3)
_FAR, _SIEVE = 1000, 1024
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
        return Matches(self.sets[rows], self.entries[rows], self.in_usual_order[rows])


NO_MATCHES = Matches(np.empty((0, MOST_WORDS), np.int64), np.empty(0, np.int64), np.empty(0, np.bool_))


class Matcher(NamedTuple):
    entries: Entries
    # The anchors' lemmas. The k-th has the entries by_anchor[anchor_starts[k]:anchor_starts[k + 1]].
    anchor_index: KeyIndex
    anchor_starts: Ints
    by_anchor: Ints

    @classmethod
    def of(cls, entries: Entries) -> "Matcher":
        lemmas = entries.lemmas[entries.starts[:-1] + entries.anchors]
        distinct, counts = np.unique(lemmas, return_counts=True)
        return cls(entries, index_keys(distinct), offsets_of(counts), lemmas.argsort(kind="stable"))

    def match(
        self,
        words: Words,
        search: Search,
        attributes: Sequence[str] = ("lemma",),
        *,
        is_bounded: bool = False,
    ) -> Matches:
        """A word matches by any of the attributes. If it `is_bounded`, too much work is refused."""
        keys = np.stack([words.attributes[name] for name in attributes])
        anchored = look_up(self.anchor_index, keys)
        if len(keys) > 1:
            anchored[1:][keys[1:] == keys[0]] = -1
        if is_bounded:
            tries = np.append(np.diff(self.anchor_starts), 0)[anchored].sum(axis=0)
            _check_cost(words, np.add.reduceat(tries, words.starts[:-1]), _MOST_TRIES, "entries to try")
        most = _MOST_MATCHES_AT_ONCE if is_bounded else sys.maxsize
        table = _match(
            self, words.starts, words.parents, keys, anchored, (search.reach, search.tree_reach), most
        ).reshape(-1, 1 + MOST_WORDS)
        if is_bounded:
            sentences = np.searchsorted(words.starts, table[:, 1], "right") - 1
            _check_cost(
                words, np.bincount(sentences, minlength=len(words.starts) - 1), _MOST_MATCHES, "matches"
            )
            if len(table) > most:
                raise BulkError(f"the lexicon is over the limit of {most:,} matches in one sentence")
        # Copies, since a slice's layout varies with its rows, and numba compiles anew for each layout.
        sets, entries = table[:, 1:].copy(), table[:, 0].copy()
        return Matches(sets, entries, _in_usual_order(self.entries, keys, entries, sets))


def _check_cost(words: Words, costs: Ints, most_a_word: int, what: str) -> None:
    if (costs > most_a_word * np.maximum(np.diff(words.starts), _SHORTEST_CHARGED)).any():
        raise BulkError(
            f"the lexicon is over the limit of {most_a_word:,} {what} for each word of this sentence;"
            " leave out its entries that have only very common words"
        )


@kernel
def _match(
    matcher: Matcher,
    starts: Ints,
    parents: Ints,
    keys: Annotated[Keys, "attributes words"],
    anchored: Ints,
    reaches: tuple[int, int],
    most: int,
) -> Ints:
    """Rows of an entry and a set, end to end. It stops once there are more than `most`."""
    entries = matcher.entries
    found, size = np.empty(64 * (1 + MOST_WORDS), np.int64), 0
    chosen = np.empty(MOST_WORDS, np.int64)
    # By a key's lowest bits, the last sentence that had one like it. That rules out most entries at once.
    last_seen = np.full(_SIEVE, -1, np.int32)
    for sentence in range(len(starts) - 1):
        start, stop = starts[sentence], starts[sentence + 1]
        heads, own_keys = parents[start:stop], keys[:, start:stop]
        for attribute in range(len(keys)):
            for word in range(start, stop):
                last_seen[keys[attribute, word] % np.uint64(_SIEVE)] = sentence
        for word in range(stop - start):
            for attribute in range(len(keys)):
                anchor = anchored[attribute, start + word]
                if anchor < 0:
                    continue
                for entry in matcher.by_anchor[
                    matcher.anchor_starts[anchor] : matcher.anchor_starts[anchor + 1]
                ]:
                    may_match = True
                    for at in range(entries.starts[entry], entries.starts[entry + 1]):
                        may_match &= last_seen[entries.lemmas[at] % np.uint64(_SIEVE)] == sentence
                    if not may_match:
                        continue
                    lemmas = entries.lemmas[entries.starts[entry] : entries.starts[entry + 1]]
                    for way in range(_NEAREST_IN_TREE + 1):
                        if not _choose(
                            lemmas, entries.anchors[entry], word, way, own_keys, heads, reaches, chosen
                        ):
                            break
                        if size == len(found):
                            found = np.concatenate((found, found))
                        found[size] = entry
                        for place in range(MOST_WORDS):
                            found[size + 1 + place] = start + chosen[place] if place < len(lemmas) else -1
                        if not _repeats_last_row(found, size):
                            size += 1 + MOST_WORDS
                        if size // (1 + MOST_WORDS) > most:
                            return found[:size]
    return found[:size]


@kernel
def _in_usual_order(entries: Entries, keys: Keys, matched: Ints, sets: Sets) -> Bools:
    in_order = np.ones(len(matched), np.bool_)
    for row, entry in enumerate(matched):
        for place in range(entries.starts[entry + 1] - entries.starts[entry]):
            fits = False
            for attribute in range(len(keys)):
                fits |= keys[attribute, sets[row, place]] == entries.lemmas[entries.starts[entry] + place]
            in_order[row] &= fits
    return in_order


@kernel
def _repeats_last_row(found: Ints, start: int) -> bool:
    """The ways to choose mostly agree."""
    same = start > 0
    for place in range(start, start + 1 + MOST_WORDS):
        same = same and found[place] == found[place - 1 - MOST_WORDS]
    return same


@kernel
def _choose(
    lemmas: Keys,
    anchor: int,
    word: int,
    way: int,
    keys: Keys,
    parents: Ints,
    reaches: tuple[int, int],
    chosen: Ints,
) -> bool:
    """Fill `chosen`, in order, with a word for each lemma, working outwards from the anchor at `word`."""
    chosen[0], beside = word, word
    reach, tree_reach = reaches
    for count in range(1, len(lemmas)):
        leftwards = count <= anchor
        lemma = lemmas[anchor - count if leftwards else count]
        beside = word if count == anchor + 1 else beside
        best, least = -1, np.inf
        for other in range(max(word - reach, 0), min(word + reach + 1, len(parents))):
            fits = False
            for attribute in range(len(keys)):
                fits |= keys[attribute, other] == lemma
            if not fits:
                continue
            steps = tree_reach
            for taken in chosen[:count]:
                fits &= taken != other
                steps = min(steps, _tree_steps(parents, taken, other, tree_reach))
            off_side = ((other < beside) != leftwards) != (way == _OTHER_SIDE)
            cost = abs(other - beside) + _FAR * (steps if way == _NEAREST_IN_TREE else off_side)
            if fits and cost < least:
                best, least = other, cost
        if best < 0:
            return False
        beside, place = best, count
        while place and chosen[place - 1] > best:
            chosen[place] = chosen[place - 1]
            place -= 1
        chosen[place] = best
    return True


@kernel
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
