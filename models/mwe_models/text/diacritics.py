"""Bare Polish words that lack their diacritics. For raw text that is the work of `polish/diacritics.py`."""

from functools import lru_cache
from itertools import product
from math import prod

from mwe_models.corpus.batch import Column
from mwe_models.corpus.folding import WITH_DIACRITICS, cased_like
from mwe_models.text.dictionary import is_in_dictionary
from mwe_models.vocabulary import Vocabulary

LANGUAGE = "pl"
_MOST_SPELLINGS = 512
# A word of the dictionary is taken for another only if that is so much commoner, as *się* is than *sie*.
_RATIO_IF_A_WORD = 200


def restored(forms: Column, known: Vocabulary) -> Column:
    values = list(forms.values)
    for at, count in enumerate(known.counts_of(values).tolist()):
        if count < 3 and values[at].isascii() and values[at].isalpha():
            values[at] = _commonest_spelling(values[at], count, known)
    return Column(forms.ids, values)


@lru_cache(2**15)
def _commonest_spelling(form: str, own_count: int, known: Vocabulary) -> str:
    letters = [letter + WITH_DIACRITICS.get(letter, "") for letter in form.lower()]
    if len(form) < 3 or not 1 < prod(map(len, letters)) <= _MOST_SPELLINGS:
        return form
    is_word = own_count > 0 or is_in_dictionary(form, LANGUAGE)
    if is_word and len(form) > 4:
        return form
    spellings = list(map("".join, product(*letters)))
    counts = known.counts_of(spellings)
    if counts.max() <= _RATIO_IF_A_WORD * is_word:
        return form
    return cased_like(spellings[counts.argmax()], form)
