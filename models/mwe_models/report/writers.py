"""Expressions as a table for the terminal, as TSV, and as one HTML page."""

from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from string import Template

from rich.cells import cell_len

from mwe_models.report.expressions import Example, Tallied

_VARIANTS_SHOWN = 4
_WIDEST_NAME = 40
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")


def totals(expressions: Sequence[Tallied], words: int) -> str:
    mwes = sum(each.count for each in expressions)
    return f"Expressions: {len(expressions):,}. MWEs: {mwes:,}. Words: {words:,}."


def table(expressions: Sequence[Tallied], words: int) -> Iterator[str]:
    rows = [("Count", "Expression", "Category", "Variants")]
    for each in expressions:
        rows.append((f"{each.count:,}", each.name, each.category, each.listed_variants(_VARIANTS_SHOWN)))
    widths = [min(max(map(cell_len, column)), _WIDEST_NAME) for column in zip(*rows, strict=True)]
    for (count, *names, variants), examples in zip(
        rows, [[], *(each.examples for each in expressions)], strict=True
    ):
        padded = (
            name + " " * (width - cell_len(name)) for name, width in zip(names, widths[1:], strict=False)
        )
        yield "  ".join([count.rjust(widths[0]), *padded, variants]) + "\n"
        for example in examples:
            yield f"{'':{widths[0] + 4}}{_line(example)}  ({example.place})\n"
    yield f"\n{totals(expressions, words)}\n"


def tsv(expressions: Sequence[Tallied], _words: int) -> Iterator[str]:
    most = max((len(each.examples) for each in expressions), default=0)
    numbered = (f"{name}_{number}" for number in range(1, most + 1) for name in ("example", "place"))
    yield "\t".join(["expression", "category", "count", "variants", *numbered]) + "\n"
    for each in expressions:
        examples = [text for example in each.examples for text in (_line(example), example.place)]
        texts = [each.listed_variants(), *examples, *[""] * (2 * most - len(examples))]
        names = (_cell(name, is_name=True) for name in (each.name, each.category))
        yield "\t".join([*names, str(each.count), *map(_cell, texts)]) + "\n"


def html(expressions: Sequence[Tallied], words: int) -> Iterator[str]:
    page = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    yield page.substitute(totals=totals(expressions, words), expressions="".join(map(_section, expressions)))


def _line(example: Example) -> str:
    return example.left + example.marked + example.right


def _cell(text: str, *, is_name: bool = False) -> str:
    """Text to any spreadsheet: never a formula, nor cut at a comma. A name such as `march 1` is no date."""
    if text.lstrip('" ').startswith(_FORMULA_SIGNS) or (is_name and any(map(str.isdigit, text))):
        text = f"'{text}"
    return '"{}"'.format(text.replace('"', '""')) if set(text) & set('",;') else text


def _section(expression: Tallied) -> str:
    rows = "".join(
        f'<tr><td class="left">{escape(example.left)}</td><td>'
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
    return (
        f'<section><h2><span class="count">{expression.count:,}</span> <bdi>{escape(expression.name)}</bdi>'
        f' <bdi class="category">{escape(expression.category)}</bdi></h2>\n'
        f'<ul>{variants}</ul>\n<table dir="auto">{rows}</table></section>\n'
    )
