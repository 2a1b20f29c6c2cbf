"""Expressions that someone has listed, made ready to match words: a model's lexicons, or a user's."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from statistics import mode
from typing import NamedTuple, Self

import numpy as np

from mwe_models.combined.candidates import Union
from mwe_models.combined.citation import PLAIN_MARKS, Way, ways_of
from mwe_models.combined.design import Search
from mwe_models.combined.matching import Entries, Matcher, Matches
from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.corpus.expressions import Expression
from mwe_models.features.hashing import hash_strings, key_of
from mwe_models.features.index import KeyIndex, index_keys, look_up
from mwe_models.jit import Bools, Ints, Keys
from mwe_models.mwe.words import Words
from mwe_models.store import Arrays
from mwe_models.text.front_end import FrontEnd

PART = "lexicons"
# Words' attribute for their folded forms, with one kind of apostrophe and of hyphen.
_PLAIN_FORM = "plain_form"
_NO_CLASS = key_of("none")


class Listed(NamedTuple):
    """What the lexicons say of some candidates. Where they are silent all is 0, or for a category -1."""

    # A bit for each lexicon.
    sources: Ints
    sureness: Ints
    categories: Ints
    in_order: Bools
    is_as_cited: Bools
    has_slot: Bools
    # Whether an entry has just its words, with none left out.
    is_whole: Bools
    # The logarithm of the share of words in training that its rarest has.
    rarity: Ints


@dataclass(frozen=True)
class Listing:
    """Each array but the classes' has a row for each way of each entry."""

    arrays: Arrays

    @classmethod
    def of(
        cls,
        lexicons: Sequence[Sequence[Expression]],
        categories: Sequence[str],
        front_end: FrontEnd,
        particles: Collection[str] = (),
    ) -> Self:
        entries, known = list(chain.from_iterable(lexicons)), front_end.splitter.known
        ways = ways_of(entries, front_end, particles)
        words = Column.of(chain.from_iterable(way.words for way in ways))
        keys, counts = hash_strings(words.values), known.counts_of(words.values)
        # Where training says nothing, a word that few entries have is rare.
        frequencies = Counter(
            dict(zip(keys.tolist(), (counts + np.bincount(words.ids)).tolist(), strict=True))
        )
        starts, lemmas = offsets_of([len(way.words) for way in ways]), keys[words.ids].tolist()
        matched = Entries.of([lemmas[start:stop] for start, stop in pairwise(starts.tolist())], frequencies)

        places, numbers = (
            np.array([way.entry for way in ways], np.int32),
            {name: at for at, name in enumerate(categories)},
        )
        of_entries = {
            "sources": np.repeat(1 << np.arange(len(lexicons), dtype=np.int32), list(map(len, lexicons))),
            "sureness": np.array([entry.sureness for entry in entries], np.int8),
            "categories": np.array([numbers.get(entry.category, -1) for entry in entries], np.int16),
            "lines": np.array([entry.line for entry in entries], np.int32),
        }
        rarest = counts[words.ids[starts[:-1] + matched.anchors]]
        return cls(
            matched._asdict()
            | {name: column[places] for name, column in of_entries.items()}
            | {name: np.array([getattr(way, name) for way in ways], np.bool_) for name in Way._fields[2:]}
            | {"entries": places, "rarity": np.log2((known.total + 1) / (rarest + 1)).astype(np.int8)}
            | _classes(ways, entries)
        )

    @staticmethod
    @lru_cache(maxsize=2)  # It comes again with each chunk of a file.
    def of_user(entries: tuple[Expression, ...], front_end: FrontEnd) -> tuple["Listing", list[str]]:
        """With the names of its categories."""
        categories = list(dict.fromkeys(entry.category for entry in entries))
        return Listing.of([entries], categories, front_end), categories

    def match(self, words: Words, search: Search, *, is_bounded: bool = False) -> Matches:
        """By lemma or by form. The words must be `with_plain_forms`."""
        matches = self._matcher.match(words, search, ("lemma", _PLAIN_FORM), is_bounded=is_bounded)
        return matches.select(~self._lack_what_is_there(matches))

    def says(self, matches: Matches, rows: Ints, count: int) -> Listed:
        """Of `count` candidates, of which the matches are those rows."""

        def greatest(values: Ints | Bools, least: int = 0) -> np.ndarray:
            result = np.full(count, least, values.dtype)
            np.maximum.at(result, rows, values)
            return result

        own = {name: self.arrays[name][matches.entries] for name in self._BY_WAY}
        is_whole = ~own["is_short"] | own["has_slot"]
        sources = np.zeros(count, np.int32)
        np.bitwise_or.at(sources, rows, own["sources"])
        return Listed(
            sources,
            # Without its article, *have a go* is not what was graded.
            greatest(np.where(is_whole, own["sureness"], own["sureness"].clip(max=1))),
            greatest(own["categories"], -1),
            greatest(matches.in_usual_order),
            greatest(own["is_as_cited"]),
            greatest(own["has_slot"]),
            greatest(is_whole),
            greatest(own["rarity"]),
        )

    _BY_WAY = "sources", "sureness", "categories", "is_as_cited", "is_short", "has_slot", "rarity"

    def with_classes(self, words: Words) -> Words:
        """A lemma's class is what it does in entries, so *have a stroll* can follow from *take a stroll*."""
        classes = np.append(self.arrays["classes"], _NO_CLASS)[
            look_up(self._class_index, words.attributes["lemma"])
        ]
        return replace(words, attributes=words.attributes | {"class": classes})

    def _lack_what_is_there(self, matches: Matches) -> Bools:
        """An entry with a category says which words are its own, so an article that is there is one."""
        ways, sets = matches.entries, matches.sets
        doubtful = np.flatnonzero(self.arrays["categories"][ways] >= 0)
        ends = np.stack([self.arrays["entries"][ways], sets[:, 0], sets.max(axis=1)], axis=1)[doubtful]
        [groups], sizes = Union.of([ends]).rows, (sets[doubtful] >= 0).sum(axis=1)
        longest = np.zeros(len(doubtful), np.int64)
        np.maximum.at(longest, groups, sizes)
        lacking = np.zeros(len(ways), np.bool_)
        lacking[doubtful] = self.arrays["is_short"][ways[doubtful]] & (sizes < longest[groups])
        return lacking

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher.of(Entries(*(self.arrays[name] for name in Entries._fields)))

    @cached_property
    def _class_index(self) -> KeyIndex:
        return index_keys(self.arrays["class_keys"])


def with_plain_forms(words: Words, forms: Column) -> Words:
    keys: Keys = hash_strings(
        form if form.isalpha() else form.translate(PLAIN_MARKS) for form in forms.folded
    )
    return replace(words, attributes=words.attributes | {_PLAIN_FORM: keys[forms.ids]})


def _classes(ways: list[Way], entries: Sequence[Expression]) -> Arrays:
    """For the second of two words: the commonest category of those entries, and how many there are."""
    uses: dict[str, dict[str, str]] = defaultdict(dict)
    for way in ways:
        if len(way.words) == 2:
            first, second = way.words
            uses[second][first] = uses[second].get(first) or entries[way.entry].category
    names = []
    for some in uses.values():
        categories = [category for category in some.values() if category]
        names.append(f"{mode(categories) if categories else ''} {min(len(some).bit_length(), 3)}")
    return {"class_keys": hash_strings(uses), "classes": hash_strings(names)}
