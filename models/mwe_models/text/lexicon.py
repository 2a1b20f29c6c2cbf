"""The tags that each form had in training. From those and a guesser's come the readings of a form."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np

from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.corpus.folding import is_mark
from mwe_models.features.hashing import ABSENT, hash_strings
from mwe_models.features.index import KeyIndex, index_keys, look_up
from mwe_models.jit import Floats, Ints, Keys, kernel
from mwe_models.store import Arrays
from mwe_models.text.dictionary import entries_of
from mwe_models.text.softmax import Atoms, Options, Softmax, keys_of
from mwe_models.text.spelling import CASES, Spelling, with_plain_marks

# A form that was seen less often than this teaches the guesser, and one under the other is given to it.
_RARE, _GUESSED = 8, 25
_LEAST_MARK_SHARE = 0.01
_COUNT_BANDS = [1, 2, 4, 10, _GUESSED]
_MOST_READINGS, _LEAST_CHANCE = 5, 0.004
# A form's class is its likeliest tags, as far as they have this chance.
_CLASS_TAGS, _CLASS_CHANCE = 3, 0.08


class Readings(NamedTuple):
    """Form f has the readings starts[f]:starts[f + 1], the likeliest first."""

    starts: Ints
    tags: Ints
    chances: Floats
    # Of the forms.
    atoms: Atoms


@dataclass(frozen=True)
class Lexicon:
    """Its rows are how often the plain form keys[forms[r]], in the case cases[r], had the tag tags[r]."""

    arrays: Arrays
    tag_count: int

    @classmethod
    def count(cls, forms: Column, tags: Ints, tag_count: int) -> Self:
        spelling = Spelling.of(forms.values)
        keys, places = np.unique(spelling.atoms["form"], return_inverse=True)
        cells, counts = np.unique(
            ((places * CASES + spelling.cases) * tag_count)[forms.ids] + tags, return_counts=True
        )
        arrays: Arrays = {
            "keys": keys,
            "forms": (cells // tag_count // CASES).astype(np.int32),
            "cases": (cells // tag_count % CASES).astype(np.int8),
            "tags": (cells % tag_count).astype(np.int8),
            "counts": counts.astype(np.int32),
            "marks": np.bincount(tags[forms.map(is_mark, np.bool_)], minlength=tag_count),
        }
        return cls(arrays, tag_count)

    def check(self) -> None:
        """Raise ValueError unless a kernel can safely index by its rows."""
        sizes = {"forms": len(self.arrays["keys"]), "cases": CASES, "tags": self.tag_count, "counts": 2**31}
        for name, size in sizes.items():
            column = self.arrays[name]
            if column.shape != self.arrays["forms"].shape or not ((column >= 0) & (column < size)).all():
                raise ValueError(f"its lexicon's {name} are out of range")

    def counts_of(self, keys: Keys) -> Annotated[Floats, "forms cases tags"]:
        """By the keys of plain forms."""
        arrays, counts = self.arrays, np.zeros((len(keys), CASES, self.tag_count), np.float32)
        _add_rows(
            look_up(self._index, keys),
            self._starts,
            arrays["cases"],
            arrays["tags"],
            arrays["counts"],
            counts,
        )
        return counts

    def tags_of(self, words: list[str]) -> Annotated[Floats, "words tags"]:
        return self.counts_of(hash_strings(with_plain_marks(word.lower()) for word in words)).sum(1)

    @cached_property
    def _index(self) -> KeyIndex:
        return index_keys(self.arrays["keys"])

    @cached_property
    def _starts(self) -> Ints:
        return offsets_of(np.bincount(self.arrays["forms"], minlength=len(self.arrays["keys"])))


@dataclass(frozen=True)
class Analyser:
    lexicon: Lexicon
    guesser: Softmax
    dictionary: str | None

    @classmethod
    def learn(
        cls, templates: list[str], forms: Column, tags: Ints, tag_count: int, dictionary: str | None
    ) -> Self:
        lexicon = Lexicon.count(forms, tags, tag_count)
        # Unknown words are like rare ones.
        is_rare = np.bincount(forms.ids)[forms.ids] < _RARE
        ids, gold = np.divmod(np.unique((forms.ids * tag_count + tags)[is_rare]), tag_count)
        options = _guessing(Spelling.of(Column(ids, forms.values).strings()), lexicon, dictionary)
        return cls(
            lexicon, Softmax.learn(templates, options, options.rows == gold.repeat(tag_count)), dictionary
        )

    def readings(self, spelling: Spelling) -> Readings:
        counts = self.lexicon.counts_of(spelling.atoms["form"])
        own = counts[np.arange(len(counts)), spelling.cases]
        totals = own.sum(1)
        guessed = np.flatnonzero(totals < _GUESSED)
        options = _guessing(spelling.select(guessed), self.lexicon, self.dictionary)
        guesses = self.guesser.probabilities(options).reshape(-1, self.lexicon.tag_count)
        # Marks are too few for the guesser to know their like.
        if (marks := self.lexicon.arrays["marks"]).any():
            are_marks = np.array([is_mark(spelling.forms[form]) for form in guessed.tolist()], np.bool_)
            guesses[are_marks] = (
                (marks >= _LEAST_MARK_SHARE * marks.sum()) * np.sqrt(marks) / np.sqrt(marks.sum())
            )
        # The guess, and the form in other cases, are together worth one occurrence.
        others = counts[guessed].sum(1) - own[guessed]
        guesses += others / others.sum(1, keepdims=True).clip(min=1)
        own[guessed] += guesses / guesses.sum(1, keepdims=True)

        starts, tags, chances, classes = _likeliest(own)
        edits = np.full(len(own), ABSENT)
        edits[guessed] = options.atoms["edit"]
        atoms = {
            "class": classes,
            "likeliest": keys_of(tags[starts[:-1]]),
            "band": keys_of(np.digitize(totals, _COUNT_BANDS)),
            "edit": edits,
        }
        return Readings(starts, tags, chances, spelling.atoms | atoms)


def _guessing(spelling: Spelling, lexicon: Lexicon, dictionary: str | None) -> Options:
    entries = entries_of(spelling.plain, dictionary)
    # The tags of a form that is its own lemma would give the answer away in training.
    lemmas = [
        lemma * (lemma.lower() != form) for (lemma, _), form in zip(entries, spelling.plain, strict=True)
    ]
    atoms = {
        "edit": hash_strings(edit for _, edit in entries),
        "lemma_class": _likeliest(lexicon.tags_of(lemmas))[3],
    }
    return Options.of_all(spelling.atoms | atoms, "tag", lexicon.tag_count)


@kernel
def _add_rows(places: Ints, starts: Ints, cases: Ints, tags: Ints, counts: Ints, totals: Floats) -> None:
    for number, place in enumerate(places):
        for row in range(starts[place], starts[place + 1] if place >= 0 else 0):
            totals[number, cases[row], tags[row]] += counts[row]


@kernel
def _likeliest(weights: Annotated[Floats, "forms tags"]) -> tuple[Ints, Ints, Floats, Keys]:
    """The starts, tags and chances of `Readings`, and each form's class. It uses the weights up."""
    starts, classes = np.zeros(len(weights) + 1, np.int64), np.ones(len(weights), np.uint64)
    tags, chances = np.empty(_MOST_READINGS * len(weights), np.int64), np.empty(_MOST_READINGS * len(weights))
    for form in range(len(weights)):
        total, done = weights[form].sum(), starts[form]
        for rank in range(_MOST_READINGS if total else 0):
            best = 0
            for tag in range(weights.shape[1]):
                best = tag if weights[form, tag] > weights[form, best] else best
            if weights[form, best] < _LEAST_CHANCE * total:
                break
            tags[done], chances[done], weights[form, best] = best, weights[form, best] / total, 0
            if rank < _CLASS_TAGS and chances[done] >= _CLASS_CHANCE:
                classes[form] = classes[form] * np.uint64(256) + np.uint64(best + 1)
            done += 1
        starts[form + 1] = done
    return starts, tags[: starts[-1]], chances[: starts[-1]], classes
