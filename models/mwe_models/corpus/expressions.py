"""A user's lexicon: on each line, an expression's lemmas, a tab and its category."""

import csv
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from mwe_models.corpus.codes import CATEGORY
from mwe_models.errors import InputError, LimitError, quote

# In an expression that a lexicon can have.
MOST_WORDS = 10
_MOST_CATEGORIES, _MOST_EXPRESSIONS = 100, 200_000
_USUAL_CATEGORY = re.compile("[A-Z]{2}")
_EXPECTED = "expected lemmas, a tab and a category, as in 'take walk<TAB>LVC.full'"


class Expression(NamedTuple):
    lemmas: tuple[str, ...]
    category: str


def expression_of(lemmas: str, category: str, line: int | None = None) -> Expression:
    words = tuple(lemmas.split())
    if not 0 < len(words) <= MOST_WORDS:
        raise InputError(f"{quote(lemmas)} has {len(words)} lemmas; expected 1 to {MOST_WORDS}", line=line)
    if not CATEGORY.fullmatch(category):
        message = f"the category of {quote(lemmas)} is {quote(category)}; expected one word without ; : or |"
        raise InputError(message, line=line)
    return Expression(words, category)


def lexicon_of(expressions: Iterable[Expression]) -> tuple[Expression, ...]:
    lexicon = tuple(dict.fromkeys(expressions))
    if len(lexicon) > _MOST_EXPRESSIONS:
        raise LimitError(f"the lexicon has {len(lexicon):,} expressions; the limit is {_MOST_EXPRESSIONS:,}")
    if (count := len({each.category for each in lexicon})) > _MOST_CATEGORIES:
        raise LimitError(f"the lexicon has {count:,} categories; the limit is {_MOST_CATEGORIES}")
    return lexicon


@lru_cache(maxsize=4)  # It comes again with each chunk of a file.
def read_expressions(data: bytes) -> tuple[Expression, ...]:
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            "the bytes are not valid UTF-8; save the lexicon in that encoding", line=line
        ) from None
    expressions: list[Expression] = []
    for number, line_text in enumerate(text.split("\n"), 1):
        cells = _cells(line_text.lstrip("\ufeff").strip(), number)
        if not any(cells) or cells[0].startswith("#"):
            continue
        if len(cells) < 2:
            raise InputError(f"found no tab between two cells; {_EXPECTED}", line=number)
        if expressions or "category" not in cells[1].lower():  # a spreadsheet's headings
            place = _place_of_category(cells)
            expressions.append(expression_of(" ".join(cells[:place]), cells[place], number))
    return lexicon_of(expressions)


def _place_of_category(cells: list[str]) -> int:
    """The second cell, unless each lemma has a cell of its own before a category such as PARSEME's."""
    single_words = takewhile(lambda cell: len(cell.split()) == 1, cells)
    return next(
        (place for place, cell in enumerate(single_words) if place and _USUAL_CATEGORY.match(cell)), 1
    )


def _cells(line: str, number: int) -> list[str]:
    if "\r" in line:
        raise InputError("a line ends in CR alone; expected LF or CRLF", line=number)
    try:
        [cells] = csv.reader([line], csv.excel_tab, strict=not line.startswith("#"))
    except csv.Error as error:
        raise InputError(f"cannot read the cells: {error}; {_EXPECTED}", line=number) from None
    return [cell.strip() for cell in cells]
