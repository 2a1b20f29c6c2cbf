"""The entries of a user's lexicon, and their limits."""

from collections.abc import Iterable
from typing import NamedTuple

from mwe_common.errors import InputError, LimitError, quote
from mwe_models.corpus.codes import CATEGORY

# In an expression that a lexicon can have.
MOST_WORDS = 10
MOST_ENTRIES = 200_000
SURENESS = "", "sometimes", "usually", "always"
_MOST_CATEGORIES = 100
_MOST_ENTRY_CHARACTERS, _MOST_CATEGORY_CHARACTERS = 300, 60


class Expression(NamedTuple):
    """Its words as the user wrote them, which may be split further to match text."""

    lemmas: tuple[str, ...]
    # In a lexicon for training it may be empty.
    category: str
    line: int = 1
    # How often a match is an MWE, as a place in SURENESS.
    sureness: int = 0


def expression_of(lemmas: str, category: str, line: int) -> Expression:
    if len(lemmas) > _MOST_ENTRY_CHARACTERS or len(category) > _MOST_CATEGORY_CHARACTERS:
        limits = f"{_MOST_ENTRY_CHARACTERS} characters, or its category over {_MOST_CATEGORY_CHARACTERS}"
        raise LimitError(f"{quote(lemmas)} is over the limit of {limits}", line=line)
    words = tuple(lemmas.split())
    if not 0 < len(words) <= MOST_WORDS:
        raise InputError(f"{quote(lemmas)} has {len(words)} lemmas; expected 1 to {MOST_WORDS}", line=line)
    if not CATEGORY.fullmatch(category):
        message = f"the category of {quote(lemmas)} is {quote(category)}; expected one word without ; : or |"
        raise InputError(message, line=line)
    return Expression(words, category, line)


def lexicon_of(expressions: Iterable[Expression]) -> tuple[Expression, ...]:
    """Each once, at its first line."""
    distinct: dict[tuple[tuple[str, ...], str], Expression] = {}
    categories = set()
    for each in expressions:
        distinct.setdefault((each.lemmas, each.category), each)
        categories.add(each.category)
        if len(distinct) > MOST_ENTRIES:
            raise too_many_entries(each.line)
        if len(categories) > _MOST_CATEGORIES:
            raise LimitError(
                f"the lexicon is over the limit of {_MOST_CATEGORIES} categories", line=each.line
            )
    return tuple(distinct.values())


def too_many_entries(line: int) -> LimitError:
    return LimitError(f"the lexicon is over the limit of {MOST_ENTRIES:,} expressions", line=line)
