"""Which sentences are in a model's language. Each is judged alone, so its batch changes nothing.

The model's vocabulary clears most at little cost. py3langid, which is slower, judges the rest.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.corpus.lattice import starts_of_runs
from mwe_models.jit import Bools, Floats, Ints
from mwe_models.text.dictionary import plain_language
from mwe_models.vocabulary import LEAST_FIT, Vocabulary, count_letters

# One sentence in ten of a model's own language fits less, and hardly any of another language fits more.
DOUBTFUL_FIT = 0.65
# Few of its own fit less, and most others do.
POOR_FIT = 0.3

# A text of a few words has no other sentences to outvote a chance fit, so it must fit better.
_SHORT_TEXT_WORDS, _DOUBTFUL_FIT_IF_SHORT = 20, 0.9
# And its short words count only if they are common: any large corpus has a stray *la* or *up*.
_LETTERS_IF_SHORT, _COMMON_SHARE = 3, 1e-4

# A sentence is foreign if the model's language is less probable than this, or one other is more than that.
_FEWEST_WORDS, _MOST_PROBABILITY_IF_SHORT = 3, 0.01
_LONG_WORDS, _MOST_PROBABILITY_IF_LONG = 6, 0.25
_SURE_OF_ANOTHER = 0.75
_IDENTIFIED_WORDS = 100
# In text that is mostly foreign, passages in the model's language count if they are this share of it; or if
# one has this many words, which at the start or the end is fewer, since a quotation seldom stands there.
_PASSAGES_SHARE, _PASSAGE_WORDS, _OUTER_PASSAGE_WORDS = 0.1, 200, 15

_ROUGH_SENTENCE = re.compile(r"[^.?!\n]+(?:\n(?![^\S\n]*\n)[^.?!\n]*)*+")
_ROUGH_WORD = re.compile(r"[^\s\d!-/:-@\[-`{-~«»“”„‘’—–…]+")


@dataclass(frozen=True)
class Sample:
    """Sentence s has the words starts[s]:starts[s + 1], at least one."""

    starts: Ints
    forms: Column

    @classmethod
    def of_text(cls, text: str, *, by_line: bool = False) -> Self:
        """Roughly split, as no model is known yet."""
        rough = _ROUGH_SENTENCE.findall(text.replace("\n", "\n\n") if by_line else text)
        sentences = list(filter(None, map(_ROUGH_WORD.findall, rough)))
        words = Column.of(word for sentence in sentences for word in sentence)
        return cls(offsets_of(list(map(len, sentences))), words)

    @cached_property
    def word_counts(self) -> Ints:
        """Of each sentence, those with letters."""
        return self._totals(self._letters > 0)

    @property
    def is_slight(self) -> bool:
        """Whether it is no more than a heading or a few names, which need not be in any language."""
        words = self.words(0, len(self.starts) - 1)
        plain_words = sum(word == word.lower() for word in words)
        if len(words) == _IDENTIFIED_WORDS:
            return False
        # As in *vol. ii, pp. 12-14*, whose stops make it several sentences.
        if len(self.word_counts) > 1 and self.word_counts.max() < _FEWEST_WORDS:
            return True
        if plain_words >= _FEWEST_WORDS:
            return False
        return not plain_words or _identifier().classify(" ".join(words))[1] < 0.5

    def vocabulary(self, sentences: Bools | None = None) -> Vocabulary:
        if sentences is None:
            return Vocabulary.of(self.forms)
        return Vocabulary.of(self.forms.select(np.flatnonzero(sentences.repeat(np.diff(self.starts)))))

    def fits(self, known: Vocabulary, *, is_strict: bool = False) -> Floats:
        """Each sentence's, by letters or by words, whichever is less: languages share long words."""
        is_known = known.knows(self.forms.keys) & (self._letters > 0)
        if is_strict:
            is_common = known.counts_of(self.forms.values) >= _COMMON_SHARE * known.total
            is_known &= is_common | (self._letters > _LETTERS_IF_SHORT)
        by_letters = self._totals(self._letters * is_known) / self._totals(self._letters).clip(min=1)
        by_words = self._totals(is_known) / self.word_counts.clip(min=1)
        return np.where(self.word_counts > 0, np.minimum(by_letters, by_words) / known.expected_coverage, 1)

    def words(self, start: int, stop: int) -> list[str]:
        """The first few that have letters, of the sentences start:stop."""
        ids = self.forms.ids[self.starts[start] : self.starts[stop]]
        return [self.forms.values[each] for each in ids[self._letters[ids] > 0][:_IDENTIFIED_WORDS].tolist()]

    def _totals(self, by_form: Ints | Bools) -> Ints:
        return np.diff(offsets_of(by_form[self.forms.ids])[self.starts])

    @cached_property
    def _letters(self) -> Ints:
        return count_letters(self.forms.values)


@dataclass(frozen=True)
class Language:
    """A model's. `code` is what it declares."""

    known: Vocabulary
    code: str | None

    def foreign_sentences(self, sample: Sample, doubtful_fit: float = DOUBTFUL_FIT) -> Bools:
        """Those that are plainly in another language. Only those that fit less than `doubtful_fit` can be."""
        return self._foreign(sample, sample.fits(self.known), doubtful_fit)

    def is_most_of(self, sample: Sample) -> bool:
        counts = sample.word_counts
        is_short = bool(counts.sum() < _SHORT_TEXT_WORDS)
        fits = sample.fits(self.known, is_strict=is_short)
        doubtful_fit = _DOUBTFUL_FIT_IF_SHORT if is_short else DOUBTFUL_FIT
        # The identifier takes half a second to load, and mostly the vocabulary is enough.
        if 2 * counts[fits < doubtful_fit].sum() < counts.sum():
            return True
        return bool(2 * counts[self._foreign(sample, fits, doubtful_fit)].sum() < counts.sum())

    def passages(self, sample: Sample) -> Bools:
        """The sentences of the runs that are plainly in this language, if they are more than quotations."""
        counts, own, has_long_passage = sample.word_counts, sample.fits(self.known) >= LEAST_FIT, False
        for start, stop in pairwise(starts_of_runs(own.astype(np.int8)).tolist()):
            if own[start] and self._is_own(sample.words(start, stop)):
                least = _OUTER_PASSAGE_WORDS if start == 0 or stop == len(own) else _PASSAGE_WORDS
                has_long_passage |= bool(counts[start:stop].sum() >= least)
            else:
                own[start:stop] = False
        return own & (has_long_passage or counts[own].sum() >= _PASSAGES_SHARE * counts.sum())

    def probabilities(self, words: list[str]) -> tuple[float, float]:
        """That the words are in this language, and in the likeliest other. Both are 0 if it is unknown."""
        ranking = _identifier().rank(" ".join(words).lower()) if self._labels else []
        own = sum(chance for label, chance in ranking if label in self._labels)
        return own, next((chance for label, chance in ranking if label not in self._labels), 0)

    def _foreign(self, sample: Sample, fits: Floats, doubtful_fit: float) -> Bools:
        foreign = (fits < doubtful_fit) & (sample.word_counts >= _FEWEST_WORDS)
        for sentence in np.flatnonzero(foreign).tolist():
            foreign[sentence] = self._is_foreign(sample.words(sentence, sentence + 1), fits[sentence])
        return foreign

    def _is_foreign(self, words: list[str], fit: float) -> bool:
        # Names are at home in any language.
        count = 1 + sum(not word.istitle() for word in words[1:])
        if count < _FEWEST_WORDS:
            return False
        if not self._labels:
            return self.known.is_telling and count >= _LONG_WORDS and fit < POOR_FIT
        own, other = self.probabilities(words)
        most = _MOST_PROBABILITY_IF_LONG if count >= _LONG_WORDS else _MOST_PROBABILITY_IF_SHORT
        return own < most or other > _SURE_OF_ANOTHER

    def _is_own(self, words: list[str]) -> bool:
        if len(words) < _FEWEST_WORDS:
            return False
        return self.probabilities(words)[0] > 0.5 if self._labels else len(words) >= _OUTER_PASSAGE_WORDS

    @cached_property
    def _labels(self) -> set[str]:
        """Bosnian, Croatian and Serbian count as one."""
        if not self.code:
            return set()
        return {label for label in _identifier().labels if plain_language(label) == plain_language(self.code)}


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
