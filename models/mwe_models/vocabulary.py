"""The forms that a model was trained on, as hashes: enough to tell whether a text is in its language."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.corpus.folding import fold, fold_all
from mwe_models.features.hashing import hash_strings, key_of
from mwe_models.jit import Bools, Ints, Keys
from mwe_models.store import Arrays

PART = "vocabulary"
# A file in the model's language fits at about 0.9. Slovene fits a Croatian model at 0.34.
LEAST_FIT = 0.45

# A model of a few sentences expects to know nothing, and would then fit any text.
_LEAST_EXPECTED_COVERAGE = 0.4
_LONGEST_COUNTED = 10
# Where hyphens stay in words, at least one word in a thousand has one.
_WORDS_PER_STRAY_HYPHEN = 10_000


def count_letters(words: list[str]) -> Ints:
    """What each word weighs."""
    is_letter = np.strings.isalpha(np.frombuffer("".join(words).encode("utf-32-le"), "<U1"))
    starts = offsets_of(np.fromiter(map(len, words), np.int64, len(words)))
    return np.diff(offsets_of(is_letter)[starts]).clip(max=_LONGEST_COUNTED)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A text's distinct words, in order of their keys, with their counts.

    Each weighs as much as it has letters: short words recur by chance in other languages, and numbers and
    punctuation belong to all.
    """

    keys: Keys
    counts: Ints
    letters: Ints
    # One number: how many words had a hyphen after a letter. Format 1 does not say.
    hyphenated: Ints = field(default_factory=lambda: np.array([-1]))

    @classmethod
    def of(cls, forms: Column) -> Self:
        folded = Column.of(forms.folded)
        counts = np.bincount(folded.ids[forms.ids], minlength=len(folded.values))
        letters = count_letters(folded.values)
        keys = hash_strings(folded.values)
        order = keys.argsort()
        order = order[(counts[order] > 0) & (letters[order] > 0)]
        hyphenated = counts[np.array(["-" in form[1:] for form in folded.values], np.bool_) & (letters > 0)]
        return cls(
            keys[order],
            counts[order].astype(np.int32),
            letters[order].astype(np.int8),
            hyphenated.sum(keepdims=True),
        )

    def to_arrays(self) -> Arrays:
        return asdict(self)

    def fit(self, text: "Vocabulary") -> float:
        """From 0 to 1: the share of a text that is known here, over the share expected in this language."""
        return min(text.share(self.knows(text.keys)) / self.expected_coverage, 1.0)

    def knows(self, keys: Keys) -> Bools:
        if not len(self.keys):
            return np.zeros(len(keys), np.bool_)
        return self.keys.take(np.searchsorted(self.keys, keys), mode="clip") == keys

    def count(self, word: str) -> int:
        key = key_of(fold(word))
        place = self.keys.searchsorted(key)
        return int(self.counts[place]) if place < len(self.keys) and self.keys[place] == key else 0

    def counts_of(self, words: list[str]) -> Ints:
        keys = hash_strings(fold_all(words))
        return np.append(self.counts, 0)[np.where(self.knows(keys), self.keys.searchsorted(keys), -1)]

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def cuts_at_hyphens(self) -> bool:
        """Whether its corpus makes a word of every hyphen, as in Romanian *s - a*."""
        return 0 <= self.hyphenated[0] < self.total // _WORDS_PER_STRAY_HYPHEN

    def share(self, words: Bools) -> float:
        weights = self.counts * self.letters
        return float(weights[words].sum() / max(weights.sum(), 1))

    @property
    def is_telling(self) -> bool:
        """Whether it is large enough for an unknown word to say anything."""
        return self.expected_coverage > _LEAST_EXPECTED_COVERAGE

    @cached_property
    def expected_coverage(self) -> float:
        # Good-Turing: new text has as many unknown words as this one has words seen once.
        return max(self.share(self.counts > 1), _LEAST_EXPECTED_COVERAGE)
