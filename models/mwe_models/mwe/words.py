"""What the features see of a batch: hashed attributes of each word, and of the words around it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from mwe_models.corpus.batch import NO_VALUE, Batch, Column, offsets_of, run_places
from mwe_models.corpus.folding import fold
from mwe_models.features.hashing import ABSENT, EMPTY, hash_parts, hash_strings, key_of
from mwe_models.jit import Bools, Ints, Keys, leaf_kernel

# Corpora from before Universal Dependencies 2 have the old names, and today's parsers write the new.
_UD2_DEPRELS = {
    "dobj": "obj",
    "nsubjpass": "nsubj:pass",
    "csubjpass": "csubj:pass",
    "auxpass": "aux:pass",
    "neg": "advmod",
    "mwe": "fixed",
    "name": "flat",
}
_UD2_TAGS = {"conj": "cconj"}
# Distances of 1, 2, 3, 4 to 5, 6 to 9, and more.
_FAR = 10
_DISTANCE_BANDS = 1 + np.digitize(range(-_FAR, _FAR + 1), [-9, -5, -3, -2, -1, 0, 1, 2, 3, 4, 6, 10])
# How far a word may be from "its" verb in a sequence.
_VERB_REACH = 8
_BLOCK_WORDS = 65_536
_LONGEST_REMEMBERED = 40


@dataclass(frozen=True)
class Words:
    """Sentences as in a Batch, with a key for each attribute of each word. A value not given is ABSENT."""

    starts: Ints
    parents: Ints
    attributes: dict[str, Keys]

    @classmethod
    def of(cls, batch: Batch, columns: Collection[str]) -> Self:
        """Of the optional columns, only those in `columns` are read."""
        affixes = hash_parts(batch.form.folded, slice(3), slice(-3, None))
        affixes[affixes == EMPTY] = ABSENT
        form, (prefix, suffix) = batch.form.keys[batch.form.ids], affixes.take(batch.form.ids, axis=1)
        attributes = {"form": form, "prefix": prefix, "suffix": suffix}
        if "LEMMA" in columns:
            lemmas = np.where(batch.lemma.keys == EMPTY, ABSENT, batch.lemma.keys)
            lemmas[batch.lemma.blanks] = ABSENT
        attributes["lemma"] = lemmas[batch.lemma.ids] if "LEMMA" in columns else np.zeros_like(form)
        return cls(batch.starts, batch.parents, attributes | _tag_attributes(batch, columns))

    @classmethod
    def tags_of(cls, batch: Batch, columns: Collection[str]) -> Self:
        """With only the tags and relations."""
        return cls(batch.starts, batch.parents, _tag_attributes(batch, columns))

    def select(self, sentences: Ints) -> Self:
        starts = offsets_of(self.starts[sentences + 1] - self.starts[sentences])
        words = run_places(self.starts, sentences)
        return type(self)(
            starts, self.parents[words], {name: keys[words] for name, keys in self.attributes.items()}
        )

    def blocks(self, sentences: Ints) -> Iterator[tuple[Ints, Self]]:
        """The sentences, a bounded number of words at a time."""
        if len(sentences) == len(self.starts) - 1 > 0 and self.starts[-1] < _BLOCK_WORDS:
            yield sentences, self
        elif len(sentences):
            ends = np.cumsum(self.starts[sentences + 1] - self.starts[sentences])
            for block in np.split(sentences, np.flatnonzero(np.diff(ends // _BLOCK_WORDS)) + 1):
                yield block, self.select(block)

    def has(self, attribute: str, value: str) -> Bools:
        return self.attributes[attribute] == key_of(fold(value))

    @cached_property
    def sentence_starts(self) -> Ints:
        """For each word, the first word of its sentence."""
        return self.starts[:-1].repeat(self.starts[1:] - self.starts[:-1])

    @cached_property
    def heads(self) -> Ints:
        """Each word's parent as a place among all the words, or -1."""
        return np.where(self.parents >= 0, self.parents + self.sentence_starts, -1)

    def with_case_lifted(self) -> Self:
        """Hang each `case` word under its grandparent, if any: *on* in *rely on X* moves to the verb."""
        grandparents = np.where(self.parents >= 0, self.parents[self.heads], -1)
        return replace(
            self,
            parents=np.where(self.has("deprel", "case") & (grandparents >= 0), grandparents, self.parents),
        )


class LabelKeys(NamedTuple):
    """A label's key as each of these."""

    upos: int
    deprel: int
    relation: int


def label_keys(label: str) -> LabelKeys:
    """The same few labels come in every request."""
    return _remembered_keys(label) if len(label) <= _LONGEST_REMEMBERED else _label_keys(label)


def _label_keys(label: str) -> LabelKeys:
    plain = "" if label in NO_VALUE else fold(label)
    deprel = _UD2_DEPRELS.get(plain, plain)
    keys = hash_strings([_UD2_TAGS.get(plain, plain), deprel, deprel.partition(":")[0]])
    return LabelKeys(*np.where(keys == EMPTY, ABSENT, keys).tolist())


_remembered_keys = lru_cache(2**12)(_label_keys)


def _tag_attributes(batch: Batch, columns: Collection[str]) -> dict[str, Keys]:
    def keys(name: str, column: Column, attribute: str) -> Keys:
        if name not in columns:
            return np.zeros(len(column.ids), np.uint64)
        of_values = map(attrgetter(attribute), map(label_keys, column.values))
        return np.fromiter(of_values, np.uint64, len(column.values))[column.ids]

    return {
        "upos": keys("UPOS", batch.upos, "upos"),
        "deprel": keys("DEPREL", batch.deprel, "deprel"),
        "relation": keys("DEPREL", batch.deprel, "relation"),
    }


_ATOM = re.compile(
    r"((parent|sibling|marker|verb_before|verb_after|[-+][0-9])\.)*"
    r"(form|prefix|suffix|lemma|upos|class|deprel|relation|exists|distance)"
)


def check_atom(name: str) -> None:
    if not _ATOM.fullmatch(name):
        raise ValueError(f"there is no atom {name!r}")


@cache
def _role_and_attribute(atom: str) -> tuple[str, str]:
    role, _, attribute = atom.rpartition(".")
    return role, attribute


class WordContext:
    """Finds atoms such as `lemma`, `parent.upos` or `+2.form` for every word at once."""

    def __init__(self, words: Words, *, lift_case: bool, verb_tag: str) -> None:
        self._unlifted = words
        self.words = words.with_case_lifted() if lift_case else words
        self.is_verb = words.has("upos", verb_tag)
        self._here = np.arange(words.starts[-1])
        self._places: dict[str, Ints] = {}

    def atoms(self, names: Sequence[str]) -> Keys:
        atoms = np.empty((len(names), len(self._here)), np.uint64)
        for row, (role, attribute) in enumerate(map(_role_and_attribute, names)):
            place = self.place(role)
            if attribute == "exists":
                atoms[row] = place >= 0
            elif attribute == "distance":
                atoms[row] = (place >= 0) * _DISTANCE_BANDS.take(place - self._here + _FAR, mode="clip")
            else:
                _gather(self.words.attributes[attribute], place, atoms, row)
        return atoms

    def place(self, role: str) -> Ints:
        """The word that has this role for each word, or -1. `parent.marker` is the parent's marker."""
        if role not in self._places:
            self._places[role] = self._find(role)
        return self._places[role]

    def _find(self, role: str) -> Ints:
        words, here = self.words, self._here
        first, _, rest = role.partition(".")
        if rest:
            return np.append(self.place(rest), -1)[self.place(first)]
        place = np.empty_like(here)
        match role:
            case "":
                return here
            case "parent":
                return words.heads
            case "sibling":
                _find_previous_siblings(words.starts, words.parents, np.full(len(here), -1), place)
            case "marker":
                # A noun's preposition, which case lifting takes away from it.
                markers = np.flatnonzero(words.has("relation", "case") & (self._unlifted.parents >= 0))
                nouns, firsts = np.unique(self._unlifted.heads[markers], return_index=True)
                place[:], place[nouns] = -1, markers[firsts]
            case "verb_before" | "verb_after":
                _find_nearest_marked(words.starts, self.is_verb, -1 if role == "verb_before" else 1, place)
            case _:
                _find_beside(words.starts, int(role), place)
        return place


@leaf_kernel
def _gather(keys: Keys, places: Ints, atoms: Keys, row: int) -> None:
    for at in range(len(places)):
        atoms[np.uint64(row), at] = keys[np.uint64(max(places[at], 0))] * np.uint64(places[at] >= 0)


@leaf_kernel
def _find_beside(starts: Ints, step: int, places: Ints) -> None:
    for sentence in range(len(starts) - 1):
        start, stop = starts[sentence], starts[sentence + 1]
        for word in range(start, stop):
            places[word] = word + step if start <= word + step < stop else -1


@leaf_kernel
def _find_nearest_marked(starts: Ints, marked: Bools, direction: int, places: Ints) -> None:
    for sentence in range(len(starts) - 1):
        start, stop, nearest = starts[sentence], starts[sentence + 1], -1
        for step in range(stop - start):
            word = start + step if direction < 0 else stop - 1 - step
            places[word] = nearest if abs(nearest - word) <= _VERB_REACH else -1
            nearest = word if marked[word] else nearest


@leaf_kernel
def _find_previous_siblings(starts: Ints, parents: Ints, last_child: Ints, places: Ints) -> None:
    for sentence in range(len(starts) - 1):
        start, last_root = starts[sentence], -1
        for word in range(start, starts[sentence + 1]):
            if parents[word] < 0:
                places[word], last_root = last_root, word
            else:
                places[word], last_child[start + parents[word]] = last_child[start + parents[word]], word
