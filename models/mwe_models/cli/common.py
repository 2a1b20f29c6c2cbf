"""What the sub-commands share."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mwe_common.errors import TaggerError
from mwe_common.files import walk, write_all
from mwe_common.formats import Format
from mwe_common.version import installed_version

if TYPE_CHECKING:
    from rich.console import Console

From = Annotated[
    Format | None, typer.Option("--from", help="The files' format.", show_default="by extension")
]
Encoding = Annotated[str, typer.Option(help="The files' encoding.")]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Leave out sentences that cannot be read.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(installed_version())
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
]


@contextmanager
def errors_as_exit_status() -> Iterator[None]:
    try:
        yield
    except TaggerError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(1) from None


def tables_in(paths: Iterable[Path]) -> list[Path]:
    """Each file once, with a folder standing for its tables."""
    files = []
    for path in paths:
        with errors_as_exit_status():
            found = walk(path, list(Format), without=None) if path.is_dir() else [path]
        if not found:
            raise typer.BadParameter(f"{path} has no file that ends in .{', .'.join(Format)}")
        files += found
    return list({file.resolve(): file for file in files}.values())


def plain_console(*, stderr: bool = False) -> Console:
    """One on which a corpus's text stays text, and which folds no line in a pipe."""
    from rich.console import Console

    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    return console


def print_lines(lines: Iterable[str]) -> None:
    """In UTF-8, whatever the locale, since they hold a corpus's words."""
    sys.stdout.flush()
    write_all(sys.stdout.buffer, "".join(f"{line}\n" for line in lines).encode())
    sys.stdout.buffer.flush()


def print_table(headings: Sequence[str], sections: Iterable[Iterable[Sequence[str]]]) -> None:
    """The first column is names, and the others are numbers."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, heading in enumerate(headings):
        table.add_column(heading, justify="right" if position else "left", overflow="fold")
    for section in sections:
        for row in section:
            table.add_row(*row)
        table.add_section()
    console = plain_console()
    # Buffered with the rest, so that a reader such as `head` gets it all in one write.
    with console.capture() as captured:
        console.print(table)
    print(captured.get(), end="")
