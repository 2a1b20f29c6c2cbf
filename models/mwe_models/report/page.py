"""A report as one HTML page, which fetches nothing. Its one script sorts and filters what is there."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from itertools import groupby
from operator import attrgetter
from string import Template

from mwe_models.corpus.categories import meaning_of
from mwe_models.report import sheets
from mwe_models.report.expressions import Expression
from mwe_models.report.sheets import Cell, Rate, Sheet

_COLOURS = 8
_ORDERS = """<label>Sort by <select id="order"><option value="count">count</option>
<option value="name">expression</option><option value="category">category</option></select></label>"""


def page(totals: str, rates: Sequence[Rate], listing: Iterable[str]) -> Iterator[str]:
    """`listing` follows the chart."""
    template, script = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.js")
    )
    categories = sorted({rate.category for rate in rates})
    head, tail = template.split("$listing")
    yield Template(head).substitute(
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        totals=totals,
        options="".join(f"<option>{escape(category)}</option>" for category in categories),
        legend="".join(
            f'<li><span class="colour-{number % _COLOURS}"></span> <b><bdi>{escape(category)}</bdi></b>'
            f" {escape(meaning_of(category) or '')}</li>\n"
            for number, category in enumerate(categories)
        ),
        chart="".join(_bars(rates, categories)),
        rates="".join(table(sheets.of_rates(rates))),
    )
    yield from listing
    yield Template(tail).substitute(script=script)


def table(sheet: Sheet) -> Iterator[str]:
    headings = (
        f'<th><button type="button">{name.replace("_", " ")}</button></th>' for name in sheet.headings
    )
    yield f'<div class="sheet" tabindex="0"><table><thead><tr>{"".join(headings)}</tr></thead><tbody>\n'
    category = sheet.headings.index("category")
    for row in sheet.rows:
        yield f'<tr data-category="{escape(str(row[category]))}">{"".join(map(_cell, row))}</tr>\n'
    yield "</tbody></table></div>\n"


def expression_list(expressions: Sequence[Expression]) -> Iterator[str]:
    yield f'<h2>Expressions</h2>\n<p>{_ORDERS}</p>\n<div id="expressions">\n'
    yield from map(_section, expressions)
    yield "</div>\n"


def occurrence_list(sheet: Sheet) -> Iterator[str]:
    yield "<h2>Occurrences</h2>\n"
    yield from table(sheet)


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return f'<td dir="auto">{escape(cell)}</td>'
    return f'<td class="number" data-value="{cell or 0}">{sheets.shown(cell)}</td>'


def _bars(rates: Sequence[Rate], categories: list[str]) -> Iterator[str]:
    """One for each file, with a part for each category."""
    by_file = {file: list(some) for file, some in groupby(rates, attrgetter("file"))}
    totals = {file: sum(rate.per_million or 0 for rate in some) for file, some in by_file.items()}
    longest = max(totals.values(), default=0)
    for file, some in by_file.items():
        parts = (
            f'<span class="colour-{categories.index(rate.category) % _COLOURS}"'
            f' data-category="{escape(rate.category)}"'
            f' data-value="{rate.per_million}" style="width: {100 * rate.per_million / longest:.2f}%"'
            f' title="{escape(rate.category)}: {rate.per_million:,.0f}"></span>'
            for rate in some
            if rate.per_million
        )
        yield (
            f'<div class="file"><bdi>{escape(file)}</bdi><div class="bar">{"".join(parts)}</div>'
            f'<span class="number">{totals[file]:,.0f}</span></div>\n'
        )


def _section(expression: Expression) -> str:
    rows = "".join(
        f'<tr><td class="left"><span>{escape(example.left)}</span></td><td>'
        + "".join(
            space + (f"<mark>{escape(form)}</mark>" if in_mwe else escape(form))
            for space, form, in_mwe in example.middle
        )
        + f'{escape(example.right)}</td><td class="place"><bdi>{escape(example.place)}</bdi></td></tr>\n'
        for example in expression.examples
    )
    variants = "".join(
        f"<li><bdi>{escape(variant)}</bdi> <small>{count:,}</small></li>"
        for variant, count in expression.variants.most_common()
    )
    name, category, count = escape(expression.name), escape(expression.category), expression.count
    return (
        f'<section data-name="{name}" data-category="{category}" data-count="{count}">'
        f'<h3><span class="count">{count:,}</span> <bdi>{name}</bdi>'
        f' <bdi class="category">{category}</bdi></h3>\n'
        f'<ul>{variants}</ul>\n<table dir="auto">{rows}</table></section>\n'
    )
