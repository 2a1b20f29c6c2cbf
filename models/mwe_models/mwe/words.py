"""What the features see of a batch: hashed attributes of each word, and of the words around it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mwe_models.corpus.batch import NO_VALUE, Batch, Column, offsets_of, run_places
from mwe_models.crf import tree
from mwe_models.crf.hashing import ABSENT, hash_strings
from mwe_models.jit import Bools, Ints, Keys, kernel
from mwe_models.vocabulary import fold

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
_DISTANCE_BANDS = np.array([-9, -5, -3, -2, -1, 0, 1, 2, 3, 4, 6, 10])
# How far a word may be from "its" verb in a sequence.
_VERB_REACH = 8


@dataclass(frozen=True)
class Words:
    """Sentences as in a Batch, with a key for each attribute of each word. A value not given is ABSENT."""

    starts: Ints
    parents: Ints
    attributes: dict[str, Keys]

    @classmethod
    def of(cls, batch: Batch, columns: Collection[str]) -> Self:
        """Of the optional columns, only those in `columns` are read."""
        forms = [fold(form) for form in batch.form.values]
        attributes = {
            "form": hash_strings(forms)[batch.form.ids],
            "prefix": _keys(batch.form.ids, [form[:3] for form in forms]),
            "suffix": _keys(batch.form.ids, [form[-3:] for form in forms]),
            "lemma": _keys(*_read(batch.lemma, "LEMMA" in columns)),
        }
        return cls(batch.starts, batch.parents, attributes | cls.tags_of(batch, columns).attributes)

    @classmethod
    def tags_of(cls, batch: Batch, columns: Collection[str]) -> Self:
        """With only the tags and relations."""
        tag_ids, tags = _read(batch.upos, "UPOS" in columns)
        deprel_ids, deprels = _read(batch.deprel, "DEPREL" in columns)
        deprels = [_UD2_DEPRELS.get(deprel, deprel) for deprel in deprels]
        attributes = {
            "upos": _keys(tag_ids, [_UD2_TAGS.get(tag, tag) for tag in tags]),
            "deprel": _keys(deprel_ids, deprels),
            "relation": _keys(deprel_ids, [deprel.partition(":")[0] for deprel in deprels]),
        }
        return cls(batch.starts, batch.parents, attributes)

    def select(self, sentences: Ints) -> Self:
        starts = offsets_of(self.starts[sentences + 1] - self.starts[sentences])
        words = run_places(self.starts, sentences)
        return type(self)(
            starts, self.parents[words], {name: keys[words] for name, keys in self.attributes.items()}
        )

    def blocks(self, sentences: Ints, size: int) -> Iterator[tuple[Ints, Self]]:
        """The sentences, about `size` words at a time."""
        ends = np.cumsum(self.starts[sentences + 1] - self.starts[sentences])
        for block in np.split(sentences, np.flatnonzero(np.diff(ends // size)) + 1) if len(sentences) else ():
            yield block, self.select(block)

    def has(self, attribute: str, value: str) -> Bools:
        return self.attributes[attribute] == hash_strings([fold(value)])[0]

    @cached_property
    def sentence_starts(self) -> Ints:
        """For each word, the first word of its sentence."""
        return np.repeat(self.starts[:-1], np.diff(self.starts))

    def with_case_lifted(self) -> Self:
        """Hang each `case` word under its grandparent, if any: *on* in *rely on X* moves to the verb."""
        grandparents = np.where(self.parents >= 0, self.parents[self.sentence_starts + self.parents], -1)
        return replace(
            self,
            parents=np.where(self.has("deprel", "case") & (grandparents >= 0), grandparents, self.parents),
        )


def _read(column: Column, used: bool) -> tuple[Ints, list[str]]:
    column = column if used else Column.blank(len(column.ids))
    return column.ids, ["" if value in NO_VALUE else fold(value) for value in column.values]


def _keys(ids: Ints, values: list[str]) -> Keys:
    keys = hash_strings(values)
    keys[[not value for value in values]] = ABSENT
    return keys[ids]


_ATOM = re.compile(
    r"((parent|sibling|marker|verb_before|verb_after|[-+][0-9])\.)*"
    r"(form|prefix|suffix|lemma|upos|deprel|relation|exists|distance)"
)


def check_atom(name: str) -> None:
    if not _ATOM.fullmatch(name):
        raise ValueError(f"there is no atom {name!r}")


class Context:
    """Finds atoms such as `lemma`, `parent.upos` or `+2.form` for every word at once."""

    def __init__(self, words: Words, *, lift_case: bool, verb_tag: str) -> None:
        self._unlifted = words
        self.words = words.with_case_lifted() if lift_case else words
        self.is_verb = words.has("upos", verb_tag)
        self._here = np.arange(words.starts[-1])
        self._places: dict[str, Ints] = {}

    def atoms(self, names: Sequence[str]) -> Keys:
        # The last row of a table is what place -1 reads.
        tables = {name: np.append(keys, ABSENT) for name, keys in self.words.attributes.items()}
        atoms = np.empty((len(names), len(self._here)), np.uint64)
        for row, name in zip(atoms, names, strict=True):
            role, _, attribute = name.rpartition(".")
            place = self.place(role)
            if attribute == "exists":
                row[:] = place >= 0
            elif attribute == "distance":
                row[:] = (place >= 0) * (1 + np.digitize(place - self._here, _DISTANCE_BANDS))
            else:
                row[:] = tables[attribute][place]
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
        match role:
            case "":
                return here
            case "parent":
                return np.where(words.parents >= 0, words.parents + words.sentence_starts, -1)
            case "sibling":
                return _previous_siblings(words.starts, words.parents)
            case "marker":
                # A noun's preposition, which case lifting takes away from it.
                markers = np.flatnonzero(words.has("relation", "case") & (self._unlifted.parents >= 0))
                nouns, firsts = np.unique(
                    (self._unlifted.parents + words.sentence_starts)[markers], return_index=True
                )
                place = np.full(len(here), -1)
                place[nouns] = markers[firsts]
                return place
            case "verb_before":
                latest = np.maximum.accumulate(np.where(self.is_verb, here, -1))
                return self._in_sentence(np.append(-1, latest)[:-1], _VERB_REACH)
            case "verb_after":
                soonest = np.minimum.accumulate(np.where(self.is_verb, here, len(here))[::-1])[::-1]
                return self._in_sentence(np.append(soonest, -1)[1:], _VERB_REACH)
            case _:
                return self._in_sentence(here + int(role), abs(int(role)))

    def _in_sentence(self, places: Ints, reach: int) -> Ints:
        starts = self.words.sentence_starts
        inside = (starts.take(places, mode="clip") == starts) & (places >= 0) & (places < len(starts))
        return np.where(inside & (np.abs(places - self._here) <= reach), places, -1)


@kernel
def _previous_siblings(starts: Ints, parents: Ints) -> Ints:
    places = np.empty(len(parents), np.int64)
    for index in range(len(starts) - 1):
        start = starts[index]
        for word, sibling in enumerate(tree.from_parents(parents[start : starts[index + 1]]).siblings):
            places[start + word] = start + sibling if sibling >= 0 else -1
    return places
