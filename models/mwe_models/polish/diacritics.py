"""Text typed without its diacritics, wholly or in part: telling it from other text, and respelling it."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from heapq import nlargest
from math import log
from typing import Self

import numpy as np
from pydantic import BaseModel, field_serializer

from mwe_models.corpus.batch import Column
from mwe_models.corpus.folding import WITH_DIACRITICS, WITHOUT_DIACRITICS, cased_like, composed
from mwe_models.jit import Bools, Ints

WORD = re.compile(r"[^\W\d_]+")
# Such a word is an abbreviation.
_NO_VOWEL = re.compile(r"[^aąeęioóuy]+")
_BEAM, _LONGEST_RESPELT, _UNSEEN_SCORE = 20, 30, -10
# A telltale's right spelling is this common in training, and this many times commoner than it is.
_FEWEST_USES, _TELLTALE_RATIO = 2, 50
_MOST_MARKED_PER_TELLTALE = 4


class Diacritics(BaseModel):
    # Words that are nearly always another without its diacritics: *sie*, *bedzie*.
    telltales: set[str]
    # The logarithm of each letter's chance after two others, by the three.
    trigrams: dict[str, float]

    @classmethod
    def learn(cls, forms: Mapping[str, int], knows: Callable[[str], bool]) -> Self:
        """From the counts of lower-case forms."""
        words = [form for form in forms if form.isalpha()]
        telltales = set()
        for word in words:
            bare, uses = word.translate(WITHOUT_DIACRITICS), forms[word]
            if bare != word and uses >= _FEWEST_USES and len(word) > 2:
                is_rare = uses > _TELLTALE_RATIO * (forms.get(bare, 0) + 1)
                if is_rare or not (bare in forms or knows(bare) or knows(bare.title())):
                    telltales.add(bare)
        triples = Counter(f"  {word} "[at : at + 3] for word in words for at in range(len(word) + 1))
        pairs: Counter[str] = Counter()
        for triple, count in triples.items():
            pairs[triple[:2]] += count
        trigrams = {triple: round(log(count / pairs[triple[:2]]), 1) for triple, count in triples.items()}
        return cls(telltales=telltales, trigrams=trigrams)

    @field_serializer("telltales")
    def _in_order(self, telltales: set[str]) -> list[str]:
        return sorted(telltales)

    def spellings(self, word: str) -> list[str]:
        """The likeliest others that differ from it only by more diacritics."""
        lower, beam = word.lower(), [(0.0, "  ")]
        if not 1 < len(word) == len(lower) <= _LONGEST_RESPELT or _NO_VOWEL.fullmatch(lower):
            return []
        for letter in lower + " ":
            longer = [
                (score + self.trigrams.get(start[-2:] + other, _UNSEEN_SCORE), start + other)
                for score, start in beam
                for other in letter + WITH_DIACRITICS.get(letter, "")
                if other == letter or start[-2:] + other in self.trigrams
            ]
            beam = nlargest(_BEAM, longer) if len(longer) > _BEAM else longer
        return [
            cased_like(found, word)
            for _, text in sorted(beam, reverse=True)
            if (found := text.strip()) != lower
        ]

    def lacking(
        self,
        runs: Column,
        paragraphs: Ints,
        is_misspelt: Callable[[str], bool],
        is_word: Callable[[str], bool],
    ) -> Bools:
        """Which runs may lack their diacritics. Each paragraph is judged alone."""

        def totals(marked: Bools) -> Ints:
            return np.bincount(paragraphs, marked)[paragraphs]

        words = Column(runs.ids, [run if run.isalpha() else _first_word(run) for run in runs.values])
        marked = totals(words.map(lambda word: not word.isascii(), np.bool_))
        # Among right words, one with a capital is sooner a name, and a rare word such as *tez* is itself.
        telltale = words.map(lambda word: word in self.telltales and not is_word(word), np.bool_)
        bare = np.flatnonzero(marked == 0)
        telltale[bare] = words.select(bare).map(
            lambda word: word.lower() in self.telltales or (word.islower() and is_misspelt(word)), np.bool_
        )
        return telltale | (marked < _MOST_MARKED_PER_TELLTALE * totals(telltale))


def _first_word(run: str) -> str:
    """In an address diacritics have no place."""
    if "/" in run or "@" in run or run.startswith("www."):
        return ""
    word = WORD.search(composed(run))
    return word[0] if word else ""
