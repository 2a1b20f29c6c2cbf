"""`mwe-models report`."""

import sys
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from mwe_common.drafts import writing
from mwe_common.errors import InputError, errors_in
from mwe_common.files import extension, walk, write_all
from mwe_common.formats import Format
from mwe_models.cli.common import Encoding, From, SkipBad, errors_as_exit_status


class Layout(StrEnum):
    TABLE = "table"
    TSV = "tsv"
    HTML = "html"


_BY_EXTENSION = {"tsv": Layout.TSV, "html": Layout.HTML, "htm": Layout.HTML, "txt": Layout.TABLE}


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
    """List each expression with its category, count, variants and concordance lines."""
    from mwe_models.corpus.files import stream_tables
    from mwe_models.report import writers
    from mwe_models.report.expressions import Tally, printable
    from mwe_models.text.dictionary import dictionary_for

    with errors_as_exit_status():
        files = [file for path in files for file in (_tables_in(path) if path.is_dir() else [path])]
    files = list({file.resolve(): file for file in files}.values())
    output = None if output == Path("-") else output
    layout = layout or (_BY_EXTENSION.get(output.suffix.lower()[1:]) if output else Layout.TABLE)
    if layout is None or (output and extension(output) in list(Format)):
        raise typer.BadParameter("expected a name that ends in .tsv, .html or .txt", param_hint="-o")
    if output and output.exists() and any(file.exists() and file.samefile(output) for file in files):
        raise typer.BadParameter("the report would overwrite this input", param_hint="-o")
    if language and not dictionary_for(language):
        raise typer.BadParameter("simplemma has no dictionary for it", param_hint="--language")

    tally = Tally(examples, category or (), dictionary_for(language))
    with errors_as_exit_status():
        for file in files:
            words, tally.annotated = tally.words, False
            skipped: list[InputError] = []
            with errors_in(file):
                if extension(file) == "txt" and not file_format:
                    raise InputError("tag raw text first: mwe-client tag FILE | mwe-models report -")
                for table in stream_tables(file, file_format, encoding, skipped if skip_bad else None):
                    tally.add(table, "<stdin>" if file == Path("-") else str(file))
                for first in skipped[:1]:
                    left_out = f"bad sentences left out: {len(skipped):,}"
                    print(f"{file}: {left_out}. The first is at line {first}", file=sys.stderr)
                # In CoNLL-U, a file in which nothing was found looks the same as one that was never tagged.
                if tally.words > words and not tally.annotated:
                    print(f"{file}: no word has an MWE code; has the file been tagged?", file=sys.stderr)
        if missing := set(category or ()) - tally.seen_categories:
            seen = printable(", ".join(sorted(tally.seen_categories))) or "none"
            print(f"No MWE has the category {min(missing)}. The categories are: {seen}", file=sys.stderr)
        text = "".join(getattr(writers, layout)(tally.expressions(min_count), tally.words)).encode()
        with writing(output) if output else nullcontext(sys.stdout.buffer) as stream:
            write_all(stream, text)
        sys.stdout.buffer.flush()


def _tables_in(folder: Path) -> list[Path]:
    if not (files := walk(folder, list(Format), without=None)):
        raise typer.BadParameter(f"{folder} has no file that ends in .{', .'.join(Format)}")
    return files
