"""simplemma's dictionaries: which one serves a language or a text, and a word's lemma in it."""

import re
from collections import Counter
from functools import cache, lru_cache
from os.path import commonprefix

import numpy as np
from simplemma import Lemmatizer
from simplemma.strategies import DefaultStrategy, DictionaryLookupStrategy
from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY, StreamDictionaryFactory
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from mwe_models.corpus.batch import Column
from mwe_models.corpus.folding import composed

_ALIASES = {"bs": "hbs", "hr": "hbs", "sh": "hbs", "sr": "hbs", "no": "nb"}
# In characters: once composed, and as it may be written.
_LONGEST_LOOKED_UP, _LONGEST_SPELT = 60, 240
_FORMS_REMEMBERED = 2**16
# Shorter words recur by chance in other languages.
_SHORTEST_SAMPLED, _SAMPLED_WORDS = 4, 300
_LEAST_KNOWN_SHARE = 0.7


def dictionary_for(language: str | None) -> str | None:
    """From a code such as `pt-BR`."""
    code = plain_language(language or "")
    return code if code in SUPPORTED_LANGUAGES else None


def short_code(language: str | None) -> str | None:
    return language and re.split("[-_]", language.lower())[0]


def plain_language(language: str) -> str:
    code = short_code(language) or ""
    return _ALIASES.get(code, code)


def detect_dictionary(forms: Column) -> str | None:
    """The one that knows most of the commonest words. Each is opened in turn, which takes some seconds."""
    counts = Counter(dict(zip(forms.values, np.bincount(forms.ids).tolist(), strict=False)))
    common = [form for form, _ in counts.most_common() if len(form) >= _SHORTEST_SAMPLED and _is_plain(form)]
    sample = list(map(composed, common[:_SAMPLED_WORDS]))
    look_up = DictionaryLookupStrategy(StreamDictionaryFactory(cache_max_size=1))
    known = {
        code: sum(look_up.get_lemma(word, code) is not None for word in sample)
        for code in sorted(SUPPORTED_LANGUAGES)
    }
    best = max(known, key=known.__getitem__)
    return best if known[best] > _LEAST_KNOWN_SHARE * len(sample) else None


def lemmatise(forms: Column, dictionary: str) -> Column:
    """A word that the dictionary cannot account for is its own lemma."""
    return Column(
        forms.ids,
        [_lemma_of(form, dictionary) if len(form) <= _LONGEST_SPELT else form for form in forms.values],
    )


@lru_cache(_FORMS_REMEMBERED)
def entry_of(word: str, dictionary: str) -> tuple[str, str]:
    """A lower-case word's lemma and how that differs from it, as `ied>y`. Both are empty if it has none."""
    lemma = _strategy().get_lemma(word, dictionary) if any(map(str.isalpha, word)) else None
    if not lemma:
        return "", ""
    shared = len(commonprefix([word, lemma.lower()]))
    edit = f"{word[shared:]}>{lemma.lower()[shared:]}" if shared else "other"
    return lemma, edit + "^" * lemma[0].isupper()


def entries_of(words: list[str], dictionary: str | None) -> list[tuple[str, str]]:
    return [
        entry_of(word, dictionary) if dictionary and len(word) <= _LONGEST_LOOKED_UP else ("", "")
        for word in words
    ]


def is_in_dictionary(word: str, dictionary: str) -> bool:
    return DictionaryLookupStrategy(LOW_MEMORY_DICTIONARY_FACTORY).get_lemma(word, dictionary) is not None


@lru_cache(_FORMS_REMEMBERED)
def _lemma_of(form: str, dictionary: str) -> str:
    word = composed(form).strip()
    is_worth_it = len(word) <= _LONGEST_LOOKED_UP and any(map(str.isalpha, word))
    return _lemmatizer().lemmatize(word, dictionary) if is_worth_it else form


@cache
def _lemmatizer() -> Lemmatizer:
    return Lemmatizer(cache_max_size=0, lemmatization_strategy=_strategy())


@cache
def _strategy() -> DefaultStrategy:
    return DefaultStrategy(low_memory=True)


def _is_plain(form: str) -> bool:
    """Not a name or a number. Some scripts have no case, and vowel signs that are not letters."""
    return form == form.lower() and form[0].isalpha()
