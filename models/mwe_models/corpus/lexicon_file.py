"""A user's lexicon as a file: a table of expressions and categories, typed or saved by a spreadsheet.

Headings say which column is which. Without them, a row must be plain enough to have only one reading.
"""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from mwe_common.cutting import with_lf
from mwe_common.errors import InputError, LimitError, quote
from mwe_models.corpus.expressions import (
    MOST_ENTRIES,
    MOST_WORDS,
    SURENESS,
    Expression,
    expression_of,
    lexicon_of,
    too_many_entries,
)
from mwe_models.corpus.lexicon_headings import NUMBER, columns_of

_EXPECTED = "expected lemmas, a tab and a category, as in 'take walk<TAB>LVC.full'"
_MOST_CELLS = 100
_SAMPLED_ROWS = 200
# Excel reads this first line as the name of the separator.
_SEPARATOR_LINE = re.compile(r"\Asep=[,;\t](?=\r?\n)")
_FIRST_ROW = re.compile(r'^(?![ \t,;\r]*$|"?#).*', re.MULTILINE)


_PARSEME_CATEGORY = re.compile(r"(LVC|VPC|IVPC|LS|NV|AV)(\..+)?|I?ID|VID|IRV|IReflV|IAV|MVC|OTH|\w+ID")
# A lemma has no capital after its first letter, and no digit, stop or underscore after a letter.
_UNLIKE_A_LEMMA = re.compile(r"\S+[A-Z]\S*|[^\W\d]+(\d|[._]\w)\S*")


class _Row(NamedTuple):
    line: int
    cells: list[str]


@lru_cache(maxsize=2)  # It comes again with each chunk of a file.
def read_expressions(data: bytes) -> tuple[Expression, ...]:
    rows = list(islice(_rows(_decoded(with_lf(data))), MOST_ENTRIES + 2))
    headings = rows[0].cells if rows else []
    if columns := columns_of([cells for _, cells in rows[:_SAMPLED_ROWS]], rows[0].line if rows else 1):
        del rows[0]
    if len(rows) > MOST_ENTRIES:
        raise too_many_entries(rows[MOST_ENTRIES].line)
    categories = {cells[1] for _, cells in rows if len(cells) == 2}

    def expression_in(row: _Row) -> Expression:
        line, cells = row
        if columns and columns.lemmas and columns.category < len(cells) <= columns.width:
            lemmas = [cells[place] for place in columns.lemmas if place < len(cells)]
            return expression_of(" ".join(lemmas), cells[columns.category], line)
        return expression_of(*_only_reading(row, categories), line)

    # Files joined with `cat` repeat their headings.
    return lexicon_of(expression_in(row) for row in rows if not (columns and row.cells == headings))


def read_training_lexicon(data: bytes) -> tuple[tuple[Expression, ...], int]:
    """Its entries, and how many were too long to use. It may be a plain list, and may grade its entries."""
    text = _decoded(with_lf(data))
    lines = [line.strip() for line in text.split("\n")]
    if _is_table(lines):
        cells = dict(_rows(text))
        return tuple(_graded(entry, cells[entry.line]) for entry in read_expressions(data)), 0
    entries = [
        Expression(tuple(one.replace("_", " ").split()), "", number)
        for number, line in enumerate(lines, 1)
        for one in line.split(" / ")
        if one.strip("_ ") and not line.startswith("#")
    ]
    usable = [entry for entry in entries if len(entry.lemmas) <= MOST_WORDS]
    return lexicon_of(usable), len(entries) - len(usable)


def _is_table(lines: list[str]) -> bool:
    """An entry of a plain list may have a comma, but most do not."""
    filled = [line for line in lines if line and not line.startswith("#")]
    with_commas = sum("," in line or ";" in line for line in filled)
    return any("\t" in line for line in lines) or 2 * with_commas > len(filled)


def _graded(entry: Expression, cells: list[str]) -> Expression:
    if entry.lemmas[0].lower() in SURENESS and len(entry.lemmas) == 1:
        raise InputError(f"{quote(entry.lemmas[0])} is a grade; expected the entry first", line=entry.line)
    for grade in (cell.lower() for cell in cells[1:]):
        if grade and grade in SURENESS:
            category = "" if entry.category.lower() == grade else entry.category
            return entry._replace(category=category, sureness=SURENESS.index(grade))
    return entry


def _decoded(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:100]:
        message = "the lexicon is in UTF-16. Save it as UTF-8: in a spreadsheet, as 'CSV UTF-8'"
        raise InputError(message, line=1)
    try:
        return data.decode().replace("\ufeff", "")
    except UnicodeDecodeError as error:
        message = "the bytes are not valid UTF-8. Save the lexicon so: in a spreadsheet, as 'CSV UTF-8'"
        raise InputError(message, line=data.count(b"\n", 0, error.start) + 1) from None


def _rows(text: str) -> Iterator[_Row]:
    """Without blank lines, comments, and the empty cells at a row's end."""
    text = _SEPARATOR_LINE.sub("", text)
    # A quote in a comment must not open a cell.
    lines = ("\n" if line.lstrip().startswith("#") else line for line in io.StringIO(text))
    reader, line = csv.reader(lines, delimiter=_separator_of(text), strict=True, skipinitialspace=True), 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if len(cells) > _MOST_CELLS:
                raise LimitError(f"the row is over the limit of {_MOST_CELLS} cells", line=line)
            if cells and not cells[0].startswith("#"):
                yield _Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"cannot read the cells: {error}; {_EXPECTED}", line=line) from None


def _separator_of(text: str) -> str:
    """A tab, or else the semicolon or comma that the first row has outside quotes."""
    first = _FIRST_ROW.search(text)
    unquoted = re.sub(r'"[^"]*"', "", first[0]) if first else ""
    return next((separator for separator in "\t;," if separator in unquoted), "\t")


def _only_reading(row: _Row, categories: Collection[str]) -> tuple[str, str]:
    """The lemmas and the category. `categories` are those of the rows that have nothing else."""
    line, cells = row
    cells = cells[len(list(takewhile(lambda cell: not cell or NUMBER.fullmatch(cell), cells))) :] or cells
    if len(cells) < 2:
        raise InputError(f"found no tab between two cells; {_EXPECTED}. A title starts with #", line=line)
    is_whole = len(cells[0].split()) > 1
    # A number after a whole expression is its frequency. After one word it could be another: *catch 22*.
    if is_whole or len(cells) == 2:
        cells = [cell for cell in cells if not NUMBER.fullmatch(cell)]
    if len(cells) < 2:
        raise InputError(f"{quote(cells[0])} has a number, but no category; {_EXPECTED}", line=line)
    if len(cells) == 2:
        return cells[0], cells[1]

    later = range(1, len(cells))
    sure = [at for at in later if cells[at] in categories or _PARSEME_CATEGORY.fullmatch(cells[at])]
    likely = sure[:1] or [at for at in later if _UNLIKE_A_LEMMA.fullmatch(cells[at])]
    if is_whole and (not sure or sure[0] == 1 or _UNLIKE_A_LEMMA.fullmatch(cells[1])):
        return cells[0], cells[1]
    # A cell with a digit may be an id or a count.
    if not is_whole and len(likely) == 1 and not any(map(str.isdigit, "".join(cells[: likely[0]]))):
        return " ".join(cells[: likely[0]]), cells[likely[0]]
    raise InputError(
        f"cannot tell whether {quote(cells[1])} is a lemma, the category or a note. Put all the lemmas in the"
        " first cell and the category in the second, or name the columns in a first row: lemmas, category",
        line=line,
    )
