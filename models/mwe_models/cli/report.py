"""`mwe-models report`."""

from __future__ import annotations

import codecs
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from enum import StrEnum
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

from mwe_common.drafts import writing
from mwe_common.errors import InputError, errors_in
from mwe_common.files import RECORD_FORMATS, extension, write_all
from mwe_common.formats import Format
from mwe_common.reading import name_of
from mwe_models.cli.common import Encoding, From, SkipBad, errors_as_exit_status, tables_in

if TYPE_CHECKING:
    from mwe_models.report.expressions import Tally

_LINES_A_WRITE = 10_000


class Layout(StrEnum):
    TABLE = "table"
    TSV = "tsv"
    CSV = "csv"
    HTML = "html"


_BY_EXTENSION = {
    "tsv": Layout.TSV,
    "csv": Layout.CSV,
    "html": Layout.HTML,
    "htm": Layout.HTML,
    "txt": Layout.TABLE,
}


def report(
    files: Annotated[
        list[Path], typer.Argument(help="Tagged files, or folders of them; - is standard input.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A file.", show_default="standard output")
    ] = None,
    layout: Annotated[
        Layout | None, typer.Option("--format", help="The report's format.", show_default="by -o's extension")
    ] = None,
    occurrences: Annotated[
        bool, typer.Option("--occurrences", help="A row for each MWE, with its place and context.")
    ] = False,
    by_file: Annotated[
        bool, typer.Option("--by-file", help="Counts and rates per million words, by file and category.")
    ] = False,
    examples: Annotated[int, typer.Option(min=0, help="Concordance lines for each expression.")] = 3,
    min_count: Annotated[int, typer.Option(min=1, help="Leave out rarer expressions.")] = 1,
    category: Annotated[
        list[str] | None, typer.Option(help="Only this category; it may be repeated.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="Such as `bg`: lemmatise the words that have no lemma.")
    ] = None,
    skip_bad: SkipBad = False,
    file_format: From = None,
    encoding: Encoding = "utf-8",
) -> None:
    """List each expression with its count, variants and concordance lines; or each MWE; or rates by file."""
    from mwe_models.report.concordance import printable
    from mwe_models.report.expressions import Tally
    from mwe_models.text.dictionary import dictionary_for

    if occurrences and by_file:
        raise typer.BadParameter(
            "a report has either these rows or those of --by-file", param_hint="--occurrences"
        )
    files, output = tables_in(files), None if output == Path("-") else output
    usual = Layout.TSV if occurrences or by_file else Layout.TABLE
    layout = layout or (_BY_EXTENSION.get(output.suffix.lower()[1:]) if output else usual)
    if layout is None or (output and extension(output) in list(Format)):
        raise typer.BadParameter("expected a name that ends in .tsv, .csv, .html or .txt", param_hint="-o")
    if output and output.exists() and any(file.exists() and file.samefile(output) for file in files):
        raise typer.BadParameter("the report would overwrite this input", param_hint="-o")
    if language and not dictionary_for(language):
        raise typer.BadParameter("simplemma has no dictionary for it", param_hint="--language")

    with errors_as_exit_status(), TemporaryFile() if occurrences else nullcontext() as spool:
        tally = Tally(examples, category or (), dictionary_for(language), spool)
        for file in files:
            with errors_in(file):
                _read(file, tally, file_format, encoding, skip_bad=skip_bad)
        if missing := set(category or ()) - tally.seen_categories:
            seen = printable(", ".join(sorted(tally.seen_categories))) or "none"
            print(f"No MWE has the category {min(missing)}. The categories are: {seen}", file=sys.stderr)
        if occurrences and tally.seen_categories and not tally.has_confidences:
            print("The files have no confidences; mwe-client tag --confidences writes them.", file=sys.stderr)
        lines = _lines(tally, min_count, layout, by_file=by_file)
        with writing(output) if output else nullcontext(sys.stdout.buffer) as stream:
            # Without this mark, Excel reads a file in a legacy encoding.
            write_all(stream, codecs.BOM_UTF8 if output and layout == Layout.CSV else b"")
            while text := "".join(islice(lines, _LINES_A_WRITE)):
                write_all(stream, text.encode())
        sys.stdout.buffer.flush()


def _read(file: Path, tally: Tally, file_format: Format | None, encoding: str, *, skip_bad: bool) -> None:
    from mwe_models.corpus.files import stream_tables

    if extension(file) == "txt" and not file_format:
        raise InputError("tag raw text first: mwe-client tag FILE | mwe-models report -")
    if extension(file) in RECORD_FORMATS and not file_format:
        raise InputError(
            "a report reads cupt, CoNLL-U or parsemetsv. Tag records as one of those:"
            " mwe-client tag FILE --text-field NAME --format cupt | mwe-models report -"
        )
    words, tally.annotated = tally.words, False
    skipped: list[InputError] = []
    for table in stream_tables(file, file_format, encoding, skipped if skip_bad else None):
        tally.add(table, name_of(file))
    for first in skipped[:1]:
        print(
            f"{file}: bad sentences left out: {len(skipped):,}. The first is at line {first}", file=sys.stderr
        )
    # In CoNLL-U, a file in which nothing was found looks the same as one that was never tagged.
    if tally.words > words and not tally.annotated:
        print(f"{file}: no word has an MWE code; has the file been tagged?", file=sys.stderr)


def _lines(tally: Tally, least_count: int, layout: Layout, *, by_file: bool) -> Iterator[str]:
    from mwe_models.report import page, sheets

    expressions = tally.expressions(least_count)
    if tally.spool:
        sheet = sheets.of_occurrences(expressions, tally)
        listing = page.occurrence_list(sheet)
    elif by_file:
        sheet, listing = sheets.of_rates(sheets.rates_of(tally)), iter(())
    elif layout == Layout.TABLE:
        return sheets.expression_table(expressions, tally.words)
    else:
        sheet, listing = sheets.of_expressions(expressions), page.expression_list(expressions)
    if layout == Layout.HTML:
        return page.page(sheets.totals(expressions, tally.words), sheets.rates_of(tally), listing)
    if layout == Layout.TABLE:
        return sheets.aligned(sheet)
    return sheets.delimited(sheet, "," if layout == Layout.CSV else "\t")
