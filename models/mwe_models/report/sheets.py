"""Each report as rows, and rows as TSV, CSV or a table for the terminal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from rich.cells import cell_len

from mwe_models.corpus.categories import meanings_of
from mwe_models.report.concordance import printable
from mwe_models.report.expressions import Expression, Tally

Cell = str | int | float | None

_VARIANTS_SHOWN = 4
_WIDEST_COLUMN = 40
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
# In these columns, a spreadsheet would take the like of `march 1` for a date.
_NAMES = "expression", "category"


class Sheet(NamedTuple):
    headings: Sequence[str]
    rows: Iterable[Sequence[Cell]]


class Rate(NamedTuple):
    file: str
    category: str
    mwes: int
    words: int

    @property
    def per_million(self) -> float | None:
        return round(1e6 * self.mwes / self.words, 1) if self.words else None


def rates_of(tally: Tally) -> list[Rate]:
    """For each file and each category, found there or not."""
    counts = tally.counts()
    categories = sorted({*(category for _, category in counts), *map(printable, tally.categories)})
    return [
        Rate(file, category, counts[file, category], words)
        for file, words in tally.tagged_words.items()
        for category in categories
    ]


def of_rates(rates: Iterable[Rate]) -> Sheet:
    return Sheet(
        ["file", "category", "count", "words", "per_million"], ([*each, each.per_million] for each in rates)
    )


def of_occurrences(expressions: Sequence[Expression], tally: Tally) -> Sheet:
    names = {each.number: (each.name, each.category) for each in expressions}
    rows = (
        [file, line, sentence_id, *names[number], *rest]
        for number, file, line, sentence_id, *rest in tally.occurrences()
        if number in names
    )
    headings = "file line sentence_id expression category confidence left match words right"
    return Sheet(headings.split(), rows)


def of_expressions(expressions: Sequence[Expression]) -> Sheet:
    most = max((len(each.examples) for each in expressions), default=0)
    numbered = (f"{name}_{number}" for number in range(1, most + 1) for name in ("example", "place"))

    def row(each: Expression) -> list[Cell]:
        examples = [text for example in each.examples for text in (example.marked, example.place)]
        return [
            each.name,
            each.category,
            each.count,
            each.listed_variants(),
            *examples,
            *[""] * (2 * most - len(examples)),
        ]

    return Sheet(["expression", "category", "count", "variants", *numbered], map(row, expressions))


def delimited(sheet: Sheet, delimiter: str) -> Iterator[str]:
    are_names = [heading in _NAMES for heading in sheet.headings]
    return (delimiter.join(map(_cell, row, are_names)) + "\n" for row in chain([sheet.headings], sheet.rows))


def aligned(sheet: Sheet) -> Iterator[str]:
    """Numbers to the right, and text to the left."""
    rows = [sheet.headings, *sheet.rows]
    texts = [[shown(cell) for cell in row] for row in rows]
    widths = [min(max(map(cell_len, column)), _WIDEST_COLUMN) for column in zip(*texts, strict=True)]
    are_text = [isinstance(cell, str) for cell in rows[-1]]
    for row in texts:
        gaps = (" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True))
        cells = (
            text + gap if is_text else gap + text
            for text, gap, is_text in zip(row, gaps, are_text, strict=True)
        )
        yield "  ".join(cells).rstrip() + "\n"


def expression_table(expressions: Sequence[Expression], words: int) -> Iterator[str]:
    rows = [
        (each.count, each.name, each.category, each.listed_variants(_VARIANTS_SHOWN)) for each in expressions
    ]
    heading, *lines = aligned(Sheet(["Count", "Expression", "Category", "Variants"], rows))
    yield heading
    for line, each in zip(lines, expressions, strict=True):
        yield line
        for example in each.examples:
            yield f"{'':{heading.index('Expression') + 2}}{example.marked}  ({example.place})\n"
    yield f"\n{totals(expressions, words)}\n"
    if meanings := meanings_of(sorted({each.category for each in expressions})):
        yield from ("\n", *(f"{name:{max(map(len, meanings))}}  {text}\n" for name, text in meanings.items()))


def totals(expressions: Sequence[Expression], words: int) -> str:
    mwes = sum(each.count for each in expressions)
    return f"Expressions: {len(expressions):,}. MWEs: {mwes:,}. Words: {words:,}."


def shown(cell: Cell) -> str:
    """To a person."""
    return cell if isinstance(cell, str) else "" if cell is None else f"{cell:,}"


def _cell(cell: Cell, is_name: bool) -> str:
    """Text to any spreadsheet: never a formula, nor cut at a comma."""
    if not isinstance(cell, str):
        return "" if cell is None else str(cell)
    if cell.lstrip('" ').startswith(_FORMULA_SIGNS) or (is_name and any(map(str.isdigit, cell))):
        cell = f"'{cell}"
    return '"{}"'.format(cell.replace('"', '""')) if set(cell) & set('",;') else cell
