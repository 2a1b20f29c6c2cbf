"""What can be said of each candidate from its own sentence."""

from functools import cached_property
from typing import Annotated

import numpy as np

from mwe_models.combined.candidates import Sets, joined, multiset
from mwe_models.corpus.batch import offsets_of
from mwe_models.features.hashing import ABSENT, combine, key_of
from mwe_models.jit import Bools, Ints, Keys
from mwe_models.mwe.words import Words

# Gaps of 0, 1, 2, 3 to 4, 5 to 8, and more.
_GAP_BANDS = np.array([1, 2, 3, 5, 9])
_GAP_WORDS_READ = 4
_NEAR_GAP = 2


class Traits:
    """`keys` reads a template such as `entry order gap`, whose names are the attributes below.

    Or a name is a role and an attribute of its word, as in `after.lemma`.
    """

    def __init__(self, words: Words, sets: Sets, verb_tag: str) -> None:
        self.words, self.sets = words, sets[:, : (sets >= 0).sum(axis=1).max(initial=1)]
        self.present = self.sets >= 0
        self.sizes = self.present.sum(axis=1)
        self.first, self.last = self.sets[:, 0], self.sets.max(axis=1)
        self.gaps = self.last - self.first + 1 - self.sizes
        self.verb_words = words.has("upos", verb_tag)
        self._is_verb = self.verb_words[self.sets] & self.present
        # The key of each candidate's category, once that is known.
        self.category: Keys = np.zeros(len(sets), np.uint64)
        # And what lexicons say of each, as `listing.Listed` has it.
        self.sources = self.sureness = np.zeros(len(sets), np.int64)
        self.in_order = np.zeros(len(sets), np.bool_)

    def keys(self, template: str) -> Keys:
        keys = np.full(len(self.sets), key_of(template))
        for name in template.split():
            role, _, attribute = name.rpartition(".")
            values = self._at(getattr(self, role), attribute) if role else getattr(self, name)
            keys = combine(keys, values.astype(np.uint64))
        return keys

    def has_tag(self, places: Ints, *tags: str) -> Bools:
        return np.isin(self._at(places, "upos"), [key_of(tag.lower()) for tag in tags])

    def has_in_gap(self, marked: Bools) -> Bools:
        totals = offsets_of(marked.astype(np.int64))
        return totals[self.last + 1] - totals[self.first] > (marked[self.sets] & self.present).sum(axis=1)

    @cached_property
    def verb_counts(self) -> Ints:
        return self._is_verb.sum(axis=1)

    @cached_property
    def top_counts(self) -> Ints:
        return self._tops.sum(axis=1)

    @cached_property
    def entry(self) -> Keys:
        return multiset(self._members("lemma"), self.present)

    @cached_property
    def order(self) -> Keys:
        return joined(self._members("lemma"), self.present)

    @cached_property
    def forms(self) -> Keys:
        return multiset(self._members("form"), self.present)

    @cached_property
    def fixed_forms(self) -> Keys:
        """Of all but the verbs. An idiom's noun seldom inflects."""
        return multiset(self._members("form"), self.present & ~self._is_verb)

    @cached_property
    def tags(self) -> Keys:
        return joined(self._members("upos"), self.present)

    @cached_property
    def endings(self) -> Keys:
        return joined(self._members("suffix"), self.present & self._is_verb)

    @cached_property
    def gap(self) -> Ints:
        return np.digitize(self.gaps, _GAP_BANDS)

    @cached_property
    def near(self) -> Bools:
        is_close = self.gaps <= _NEAR_GAP
        return np.where(self._has_tree, self.connected, is_close) if self._has_tree.any() else is_close

    @cached_property
    def gap_tags(self) -> Keys:
        return joined(self._at(self._gap_words, "upos"), self._gap_words >= 0)

    @cached_property
    def gap_lemmas(self) -> Keys:
        return joined(self._at(self._gap_words, "lemma"), self._gap_words >= 0)

    @cached_property
    def path(self) -> Keys:
        """Each word's relation to its head, if that is in the candidate, or to a head that it shares."""
        relations = combine(self._members("deprel"), self._members("upos"))
        shares_head = (self._heads[:, :, None] == self._heads[:, None]).sum(
            axis=2, where=self.present[:, None]
        ) > 1
        kinds = np.select([~self._tops, self._under_grandparent, shares_head], [1, 2, 3], 0).astype(np.uint64)
        return multiset(np.where(kinds > 0, combine(relations, kinds), self._members("upos")), self.present)

    @cached_property
    def dependents(self) -> Keys:
        """The relations of the other words that hang under all but the verbs: *take a* long *look*."""
        heads, deprels = self.words.heads, self.words.attributes["relation"]
        totals = np.zeros(len(heads) + 1, np.uint64)
        np.add.at(totals, heads, deprels)
        nouns = self.present & ~self._is_verb
        under_noun = ((self._heads[:, :, None] == self.sets[:, None]) & nouns[:, None]).any(
            axis=2
        ) & self.present
        inner = (self._members("relation") * under_noun).sum(axis=1, dtype=np.uint64)
        return (totals[self.sets] * nouns).sum(axis=1, dtype=np.uint64) - inner

    @cached_property
    def verb(self) -> Ints:
        """The first verb, or else the first word."""
        return self.sets[np.arange(len(self.sets)), self._is_verb.argmax(axis=1)]

    @cached_property
    def other(self) -> Ints:
        """The last word that is not `verb`."""
        return np.where(self.sets == self.verb[:, None], -1, self.sets).max(axis=1)

    @cached_property
    def in_gap(self) -> Ints:
        return self._gap_words.max(axis=1)

    @cached_property
    def before(self) -> Ints:
        return self.beside(self.first, -1)

    @cached_property
    def after(self) -> Ints:
        return self.beside(self.last, 1)

    @cached_property
    def second_after(self) -> Ints:
        return self.beside(self.last, 2)

    @cached_property
    def inside_another(self) -> Bools:
        """Whether a lexicon's candidates have its words, and more than articles besides: *give up* hope."""
        sizes = self.sizes - (self.words.has("upos", "DET")[self.sets] & self.present).sum(axis=1)
        longest = np.zeros(len(self.verb_words) + 1, np.int64)
        np.maximum.at(longest, self.sets[self.fits_entry], sizes[self.fits_entry, None])
        return longest[self.sets].min(axis=1, where=self.present, initial=self.sets.shape[1]) > sizes

    @cached_property
    def fits_entry(self) -> Bools:
        """Whether it is near, in its entry's order, and verbal with no auxiliary: not *has gone*."""
        has_auxiliary = (self.words.has("upos", "AUX")[self.sets] & self.present).any(axis=1)
        return self.in_order & self.near & self.is_verbal & (self.verb_counts < 2) & ~has_auxiliary

    @cached_property
    def is_verbal(self) -> Bools:
        """As far as tags tell. After a determiner a verb is a noun: *the pick up truck*."""
        has_verb = (self.verb_counts > 0) & ~self.has_tag(self.beside(self.verb, -1), "DET")
        return has_verb | (self.words.attributes["upos"][self.first] == ABSENT)

    @property
    def listed(self) -> Bools:
        return self.sources > 0

    def beside(self, places: Ints, step: int) -> Ints:
        """Or -1 outside the sentence."""
        starts, moved = self.words.sentence_starts, places + step
        inside = (places >= 0) & (moved >= 0) & (moved < len(starts))
        return np.where(inside & (starts.take(moved, mode="clip") == starts[places]), moved, -1)

    def _at(self, places: Ints, attribute: str) -> Keys:
        return np.where(places >= 0, self.words.attributes[attribute][places], ABSENT)

    def _members(self, attribute: str) -> Annotated[Keys, "candidates places"]:
        return self._at(self.sets, attribute)

    @cached_property
    def _gap_words(self) -> Ints:
        """The first few, then -1."""
        places = self.first[:, None] + np.arange(_GAP_WORDS_READ)
        for members in self.sets.T:
            places += (members[:, None] <= places) & (members[:, None] >= 0)
        return np.where(places < self.last[:, None], places, -1)

    @cached_property
    def _has_tree(self) -> Bools:
        starts = self.words.starts
        return np.repeat(np.maximum.reduceat(self.words.parents, starts[:-1]) >= 0, np.diff(starts))[
            self.first
        ]

    @cached_property
    def _heads(self) -> Ints:
        return self.words.heads[self.sets]

    def _among_members(self, places: Ints) -> Bools:
        return (places[:, :, None] == self.sets[:, None]).any(axis=2) & (places >= 0)

    @cached_property
    def _tops(self) -> Bools:
        """The words whose head is outside the candidate."""
        return self.present & ~self._among_members(self._heads)

    @cached_property
    def _under_grandparent(self) -> Bools:
        return self._among_members(np.append(self.words.heads, -1)[self._heads])

    @cached_property
    def connected(self) -> Bools:
        """By heads, passing over one word at most, as from *rely* to *on*."""
        return (self._tops & ~self._under_grandparent).sum(axis=1) == 1
