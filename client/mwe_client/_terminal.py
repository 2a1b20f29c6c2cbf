"""What the command line shows a person."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mwe_client._results import ModelInfo, Summary

_LACKS = {
    "HEAD": "a tree (missing or broken)",
    "SOME_HEADS": "some words' heads",
    "LEMMA": "lemmas",
    "UPOS": "tags that the model knows",
    "DEPREL": "relations that the model knows",
}


@contextmanager
def progress(name: str, *, shown: bool) -> Iterator[Callable[[Summary], object] | None]:
    if not shown:
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        "{task.completed:,} words",
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(name, total=None)
        yield lambda summary: bar.update(task, completed=summary.words)


def print_summary(name: str, summary: Summary, found: str) -> None:
    size = f"{_count(summary.sentences, 'sentence')}, {_count(summary.words, 'word')}"
    model = f", with the model {summary.model}" if summary.model else ""
    counts = (
        f"{size} ({summary.guessed:,} guessed)"
        if summary.mwes is None
        else f"{_count(summary.mwes, found)} in {size}"
    )
    print(f"{name}: {counts}{model}", file=sys.stderr)
    for column, lack in summary.lacking.items():
        what = f"{_count(lack.sentences, 'sentence')} tagged without {_LACKS.get(column, column)}"
        print(f"{name}: {what}, the first at line {lack.first_line}", file=sys.stderr)


def print_models(models: list[ModelInfo]) -> None:
    rows = [("NAME", "KIND", "LANGUAGE", "F1", "LICENCE", "FINDS")]
    for model in models:
        f1 = next(
            (f"{100 * model.scores[on]['f1']:.1f} {on}" for on in ("test", "dev") if on in model.scores), "-"
        )
        rows.append(
            (
                model.name,
                model.kind,
                model.language or "-",
                f1,
                model.licence or "-",
                " ".join(model.labels) if model.task == "mwe" else "words, tags, lemmas",
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
