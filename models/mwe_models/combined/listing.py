"""Expressions that someone has listed, made ready to match words: a model's lexicons, or a user's."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, compress, count, pairwise
from statistics import mode
from typing import Annotated, NamedTuple, Self

import numpy as np

from mwe_models.combined.citation import PLAIN_MARKS, Way, ways_of
from mwe_models.combined.design import Search
from mwe_models.combined.matching import Entries, Matcher, Matches
from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.corpus.expressions import MOST_WORDS, Expression
from mwe_models.features.hashing import hash_strings, key_of
from mwe_models.features.index import KeyIndex, index_keys, look_up
from mwe_models.jit import Bools, Ints, Keys
from mwe_models.mwe.words import Words
from mwe_models.store import Arrays
from mwe_models.text.front_end import FrontEnd

PART = "lexicons"
# Words' attribute for their folded forms, with one kind of apostrophe and of hyphen.
_PLAIN_FORM = "plain_form"
# Over twice the widest reach of a search.
_LONGEST_SPAN = 256
_SIZES = MOST_WORDS + 1
_ODD_MARK = re.compile(f"[{''.join(map(chr, PLAIN_MARKS))}]")


class Listed(NamedTuple):
    """What the lexicons say of some candidates. Where they are silent all is 0, or for a category -1."""

    # A bit for each lexicon.
    sources: Ints
    sureness: Ints
    categories: Ints
    in_order: Bools
    is_as_cited: Ints
    has_slot: Ints
    # Whether an entry has just its words, with none left out.
    is_whole: Ints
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
        of_ways, (sources, in_order) = self._of_ways[matches.entries], np.zeros((2, count), np.int32)
        width = of_ways.shape[1]
        greatest = np.zeros(count * width, np.int32)
        np.maximum.at(greatest, (rows[:, None] * width + np.arange(width)).ravel(), of_ways.ravel())
        np.bitwise_or.at(sources, rows, self.arrays["sources"][matches.entries])
        in_order[rows[matches.in_usual_order]] = True
        sureness, categories, *others = greatest.reshape(count, width).T
        return Listed(sources, sureness, categories - 1, in_order > 0, *others)

    @cached_property
    def _of_ways(self) -> Annotated[Ints, "ways numbers"]:
        """Those of `Listed` in which a candidate has the greatest of its ways', with none below 0."""
        own = self.arrays
        is_whole = ~own["is_short"] | own["has_slot"]
        # Without its article, *have a go* is not what was graded.
        sureness = np.where(is_whole, own["sureness"], own["sureness"].clip(max=1))
        columns = (
            sureness,
            own["categories"] + 1,
            own["is_as_cited"],
            own["has_slot"],
            is_whole,
            own["rarity"],
        )
        return np.column_stack(columns).astype(np.int32)

    def with_classes(self, words: Words) -> Words:
        """A lemma's class is what it does in entries, so *have a stroll* can follow from *take a stroll*."""
        index, classes = self._class_index
        own = classes[look_up(index, words.attributes["lemma"])]
        return Words(words.starts, words.parents, words.attributes | {"class": own})

    def _lack_what_is_there(self, matches: Matches) -> Bools:
        """An entry with a category says which words are its own, so an article that is there is one."""
        lacking = np.zeros(len(matches.entries), np.bool_)
        if len(doubtful := self._has_short_way[matches.entries].nonzero()[0]) > 1:
            ways, sets = matches.entries[doubtful], matches.sets[doubtful]
            firsts, sizes = sets[:, 0], np.add.reduce(sets >= 0, axis=1)
            # One number for the matches of one entry that have the same first and last word.
            spans = (
                self.arrays["entries"][ways].astype(np.int64) * (firsts.max() + 1) + firsts
            ) * _LONGEST_SPAN
            spans += sets[np.arange(len(sets)), sizes - 1] - firsts
            ranked = np.sort(spans * _SIZES + sizes)
            longest = ranked[ranked.searchsorted((spans + 1) * _SIZES) - 1] % _SIZES
            lacking[doubtful] = self.arrays["is_short"][ways] & (sizes < longest)
        return lacking

    @cached_property
    def _has_short_way(self) -> Bools:
        """For each way, whether its entry has a category, and a way that leaves words out."""
        entries = self.arrays["entries"]
        return np.isin(entries, entries[self.arrays["is_short"]]) & (self.arrays["categories"] >= 0)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(Entries(*(self.arrays[name] for name in Entries._fields)))

    @cached_property
    def _class_index(self) -> tuple[KeyIndex, Keys]:
        return index_keys(self.arrays["class_keys"]), np.append(self.arrays["classes"], key_of("none"))


def with_plain_forms(words: Words, forms: Column) -> Words:
    keys = words.attributes["form"]
    if odd := list(compress(count(), map(_ODD_MARK.search, forms.folded))):
        plain = forms.keys.copy()
        plain[odd] = hash_strings(
            each if each.isalpha() else each.translate(PLAIN_MARKS)
            for each in map(forms.folded.__getitem__, odd)
        )
        keys = plain[forms.ids]
    return Words(words.starts, words.parents, words.attributes | {_PLAIN_FORM: keys})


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
