"""What the `train` sub-commands for MWEs share."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from mwe_common.errors import InputError, errors_in
from mwe_common.formats import Format
from mwe_models.cli.common import plain_console
from mwe_models.cli.training_options import training_files

if TYPE_CHECKING:
    from rich.console import Console

    from mwe_models.corpus.expressions import Expression
    from mwe_models.corpus.files import Corpus
    from mwe_models.corpus.table import Table
    from mwe_models.jit import Bools
    from mwe_models.store import Manifest, TrainingFile

Files = Annotated[list[Path], typer.Argument(help="Annotated cupt or parsemetsv files.")]
Dev = Annotated[
    Path | None, typer.Option(help="Natural text to tune and score on.", show_default="folds of the files")
]
LearnFromDev = Annotated[
    bool, typer.Option("--learn-from-dev", help="Tune on folds of dev, then train on it too.")
]


class TrainingData(NamedTuple):
    corpus: Corpus
    is_dev: Bools
    sources: list[TrainingFile]


def read_training_data(
    files: list[Path], dev: Path | None, file_format: Format | None, encoding: str, *, skip_bad: bool
) -> TrainingData:
    from mwe_models.corpus.files import read_corpus
    from mwe_models.jit import announce_compiling

    announce_compiling()
    paths = [*files, dev] if dev else files
    corpus = read_corpus(paths, file_format=file_format, encoding=encoding, skip_bad=skip_bad)
    data = TrainingData(corpus, corpus.sentence_files >= len(files), training_files(corpus.checksums, dev))
    if dev and not data.is_dev.any():
        raise InputError("the dev file has no sentences", file=str(dev))
    _describe(corpus)
    return data


def read_treebanks(
    paths: list[Path], encoding: str, *, skip_bad: bool
) -> tuple[list[Table], list[TrainingFile]]:
    from mwe_models.corpus.files import read_corpus

    tables, sources = [], []
    for path in paths:
        corpus = read_corpus([path], encoding=encoding, need_categories=False, skip_bad=skip_bad)
        if not corpus.batch.upos.filled().any():
            raise InputError("a treebank needs tags in UPOS, and this file has none", file=str(path))
        left_out = f" Bad sentences left out: {len(corpus.skipped):,}." * bool(corpus.skipped)
        plain_console(stderr=True).print(
            f"Words in {path}: {corpus.batch.word_count:,}.{left_out}", soft_wrap=True
        )
        tables += corpus.tables
        sources += [
            each.model_copy(update={"role": "treebank"}) for each in training_files(corpus.checksums, None)
        ]
    return tables, sources


def read_lexicons(paths: list[Path]) -> tuple[list[tuple[Expression, ...]], list[TrainingFile]]:
    from mwe_common.reading import read_whole
    from mwe_models.combined.design import MOST_LEXICONS
    from mwe_models.corpus.lexicon_file import read_training_lexicon
    from mwe_models.store import TrainingFile

    if len(paths) > MOST_LEXICONS:
        raise InputError(f"at most {MOST_LEXICONS} lexicons can be told apart; join some with cat")
    lexicons, sources = [], []
    for path in paths:
        with errors_in(path):
            entries, too_long = read_training_lexicon(data := read_whole(path))
            if not entries:
                raise InputError("the lexicon has no entries")
        left_out = f" Too long to use: {too_long:,}." * bool(too_long)
        plain_console(stderr=True).print(f"Entries in {path}: {len(entries):,}.{left_out}", soft_wrap=True)
        lexicons.append(entries)
        sources.append(TrainingFile(name=path.name, role="lexicon", sha256=hashlib.sha256(data).hexdigest()))
    return lexicons, sources


def print_result(output: Path, manifest: Manifest, console: Console) -> None:
    for name, rates in manifest.scores.items():
        console.print(f"Held-out scores{name.removeprefix('dev').replace('_', ' ')}: {percentages(rates)}")
    console.print(f"Wrote {output}. It reads {', '.join(manifest.columns_used)}.", soft_wrap=True)


def percentages(rates: dict[str, float]) -> str:
    return f"P {100 * rates['precision']:.1f}  R {100 * rates['recall']:.1f}  F1 {100 * rates['f1']:.1f}"


def _describe(corpus: Corpus) -> None:
    batch = corpus.batch
    lines = [f"Sentences: {batch.sentence_count:,}. Words: {batch.word_count:,}. MWEs: {len(corpus.mwes):,}."]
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
    plain_console(stderr=True).print("\n".join(lines), soft_wrap=True)
