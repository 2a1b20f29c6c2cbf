"""What the `train` sub-commands for MWEs share."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from mwe_models.corpus.files import Corpus
from mwe_models.store import Manifest

Files = Annotated[list[Path], typer.Argument(help="Annotated cupt or parsemetsv files.")]
Dev = Annotated[
    Path | None, typer.Option(help="Natural text to tune and score on.", show_default="folds of the files")
]
LearnFromDev = Annotated[
    bool, typer.Option("--learn-from-dev", help="Tune on folds of dev, then train on it too.")
]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Leave out sentences that cannot be read.")]


def print_result(output: Path, manifest: Manifest, console: Console) -> None:
    for name, rates in manifest.scores.items():
        console.print(f"Scores on {name.replace('_', ' ')}: {percentages(rates)}")
    console.print(f"Wrote {output}. It reads {', '.join(manifest.columns_used)}.", soft_wrap=True)


def percentages(rates: dict[str, float]) -> str:
    return f"P {100 * rates['precision']:.1f}  R {100 * rates['recall']:.1f}  F1 {100 * rates['f1']:.1f}"


def describe(corpus: Corpus, console: Console) -> None:
    batch = corpus.batch
    lines = [
        f"Read {batch.sentence_count:,} sentences, {batch.word_count:,} words and {len(corpus.mwes):,} MWEs."
    ]
    if corpus.skipped:
        lines.append(f"Bad sentences left out: {len(corpus.skipped):,}. The first is {corpus.skipped[0]}")
    oddities = {"left out as not wholly annotated": ~corpus.annotated_sentences()} | {
        f"without {'a sound tree' if column == 'HEAD' else column}": lacks
        for column, lacks in batch.lacking().items()
    }
    for what, sentences in oddities.items():
        if sentences.any():
            first = corpus.error_at(int(batch.starts[sentences.argmax()]), "")
            lines.append(f"Sentences {what}: {sentences.sum():,}. The first is at {first.file}:{first.line}.")
    console.print("\n".join(lines), soft_wrap=True)
