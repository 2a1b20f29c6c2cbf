"""A user's own expressions, made ready to match words."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from mwe_common.errors import InputError, quote
from mwe_models.combined.design import Search
from mwe_models.combined.matching import Entries, Matcher, Matches
from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.corpus.expressions import MOST_WORDS, Expression
from mwe_models.features.hashing import hash_strings
from mwe_models.jit import Ints, Keys
from mwe_models.mwe.words import Words
from mwe_models.text.token_rules import split_run
from mwe_models.vocabulary import Vocabulary

# Words' attribute for `plain_keys` of their forms.
_PLAIN_FORM = "plain_form"
_PLAIN_MARKS = str.maketrans("’‘ʼ´`‐‑", "'''''--")
_HYPHEN = re.compile("(-)")


class UserLexicon(NamedTuple):
    """It has an entry for each way in which an expression may be split into words."""

    matcher: Matcher
    categories: Column
    lines: Ints

    @staticmethod
    @lru_cache(maxsize=2)  # It comes again with each chunk of a file.
    def of(expressions: tuple[Expression, ...], known: Vocabulary) -> "UserLexicon":
        """`known` is the model's, which says how its corpus cuts a word such as *don't*."""
        split = cache(lambda run: split_run(run, known))
        entries = [(words, each) for each in expressions for words in _splittings(each, split)]
        words = Column.of(chain.from_iterable(words for words, _ in entries))
        keys = _plain_keys(words).tolist()
        spans = pairwise(offsets_of([len(words) for words, _ in entries]).tolist())
        return UserLexicon(
            Matcher.of(Entries.of([keys[start:stop] for start, stop in spans], Counter(keys))),
            Column.of(each.category for _, each in entries),
            np.array([each.line for _, each in entries], np.int64),
        )

    def match(self, words: Words, search: Search) -> Matches:
        """By lemma or by form. The words must be `with_plain_forms`."""
        return self.matcher.match(words, search, ("lemma", _PLAIN_FORM), is_bounded=True)


def with_plain_forms(words: Words, forms: Column) -> Words:
    return replace(words, attributes=words.attributes | {_PLAIN_FORM: _plain_keys(forms)})


def _plain_keys(words: Column) -> Keys:
    """Folded, and with one kind of apostrophe and of hyphen."""
    return hash_strings(word.translate(_PLAIN_MARKS) for word in words.folded)[words.ids]


def _splittings(expression: Expression, split: Callable[[str], list[str]]) -> Iterable[tuple[str, ...]]:
    """As it was written, as raw text would be split, and as treebanks split at hyphens."""
    if all(map(str.isalpha, expression.lemmas)):
        return [expression.lemmas]
    # WordNet and others join the words with underscores.
    runs = " ".join(expression.lemmas).translate(_PLAIN_MARKS).replace("_", " ").split()
    as_text = tuple(chain.from_iterable(map(split, runs)))
    # As it was written, one with underscores would never match.
    if len(runs) > MOST_WORDS:
        message = f"{quote(' '.join(runs))} is {len(runs)} words; expected at most {MOST_WORDS}"
        raise InputError(message, line=expression.line, file="lexicon")
    at_hyphens = tuple(part for word in as_text for part in _HYPHEN.split(word) if part)
    ways = dict.fromkeys([expression.lemmas, as_text, at_hyphens])
    return [words for words in ways if 0 < len(words) <= MOST_WORDS]
