"""What the command line shows a person."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mwe_common.results import Lack, ModelInfo, Progress, Summary

_LACKS = {
    "HEAD": "a tree (missing or broken)",
    "SOME_HEADS": "some words' heads",
    "LEMMA": "lemmas",
    "UPOS": "tags that the model knows",
    "DEPREL": "relations that the model knows",
}


@contextmanager
def progress_bar(*, shown: bool) -> Iterator[Callable[[Progress], object] | None]:
    if not shown:
        yield None
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        "{task.fields[words]:,} words, {task.fields[speed]:,.0f} words/s",
        rich.TimeRemainingColumn(),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task, started = bar.add_task("", total=None, words=0, speed=0), time.monotonic()

        def show(done: Progress) -> None:
            nonlocal started
            if not done.words:  # still passing over what an earlier run did
                started = time.monotonic()
            bar.update(
                task,
                description=Path(done.file).name,
                completed=done.bytes_read,
                total=done.total_bytes,
                words=done.words,
                speed=done.words / max(time.monotonic() - started, 1e-3),
            )

        yield show


def announce_retries() -> None:
    from stamina.instrumentation import RetryDetails, set_on_retry_hooks

    def announce(details: RetryDetails) -> None:
        print(f"{details.caused_by.__cause__}. Trying again in {details.wait_for:.1f} s", file=sys.stderr)

    set_on_retry_hooks([announce])


def print_summary(name: str, summary: Summary, found: str, unit: str) -> None:
    """`found` names what was sought, and `unit` what may have been passed through."""
    for fault in summary.faults:
        print(f"{fault.file}:{fault.line}: {fault.message}", file=sys.stderr)
    size = f"{_count(summary.sentences, 'sentence')}, {_count(summary.words, 'word')}"
    model = f", with the model {summary.model}" if summary.model else ""
    if summary.guessed is not None:
        counts = f"{size} ({summary.guessed:,} guessed)"
    else:
        counts = size if summary.mwes is None else f"{_count(summary.mwes, found)} in {size}"
    print(f"{name}: {counts}{model}", file=sys.stderr)
    if summary.kept:
        listed = f"; {len(summary.faults):,} are listed above" if len(summary.faults) < summary.kept else ""
        print(f"{name}: {_count(summary.kept, f'bad {unit}')} kept unannotated{listed}", file=sys.stderr)
    for line in _remarks(summary):
        print(f"{name}: {line}", file=sys.stderr)


def _remarks(summary: Summary) -> Iterator[str]:
    def some(lack: Lack, what: str) -> str:
        return f"{_count(lack.sentences, 'sentence')} {what}, the first at line {lack.first_line}"

    if summary.unannotated and summary.model:
        yield some(summary.unannotated, "in another language left unannotated") + ". With -m, all are tagged"
    elif summary.unannotated:
        yield (
            some(summary.unannotated, "left unannotated")
            + ": too few words to choose a model. Name one with -m"
        )
    if summary.other_language:
        counted = some(summary.other_language, "tagged though plainly in another language")
        yield f"the text does not fit {summary.model}: {counted}"
    for column, lack in summary.lacking.items():
        yield some(lack, f"tagged without {_LACKS.get(column, column)}")
    if summary.replaced:
        yield f"{_count(summary.replaced, 'MWE')} of the input replaced; --keep-mwes keeps them"
    if summary.lexicon_entries is not None:
        entries = "1 entry" if summary.lexicon_entries == 1 else f"{summary.lexicon_entries:,} entries"
        yield f"the lexicon has {entries}, of which {len(summary.matched_lines):,} matched"


def print_models(models: list[ModelInfo], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"models": list(map(vars, models))}, indent=2))
        return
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
    meanings = {label: meaning for model in models for label, meaning in model.label_meanings.items()}
    print(end="\n" * bool(meanings))
    for label in sorted(meanings):
        print(f"{label:{max(map(len, meanings))}}  {meanings[label]}")


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
