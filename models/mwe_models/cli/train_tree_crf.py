"""`mwe-models train tree-crf`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from mwe_models.cli import training_options as option
from mwe_models.cli.common import Encoding, From, errors_as_exit_status, plain_console
from mwe_models.cli.training_options import OPTIMISER, progress_bar, training_files
from mwe_models.corpus.files import Corpus, read_corpus
from mwe_models.jit import announce_compiling
from mwe_models.mwe import training
from mwe_models.mwe.fitting import Optimisation
from mwe_models.mwe.labels import Scheme
from mwe_models.mwe.training import Epoch, FeatureSet, Settings
from mwe_models.store import check_destination, write_model

_MODEL = "Model"


class Segmentation(StrEnum):
    ADJACENT = Scheme.ADJACENT.value
    VERBS = Scheme.VERBS.value
    IOB = Scheme.IOB.value


def tree_crf(
    files: Annotated[list[Path], typer.Argument(help="Annotated cupt or parsemetsv files.")],
    output: option.Output,
    dev: Annotated[
        Path | None,
        typer.Option(help="Natural text to tune and score on.", show_default="folds of the files"),
    ] = None,
    learn_from_dev: Annotated[
        bool, typer.Option("--learn-from-dev", help="Tune on folds of dev, then train on it too.")
    ] = False,
    seed: option.Seed = Optimisation.seed,
    force: option.Force = False,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Leave out sentences that cannot be read.")
    ] = False,
    file_format: From = None,
    encoding: Encoding = "utf-8",
    language: option.Language = None,
    licence: option.Licence = None,
    credit: option.Credit = None,
    segmentation: Annotated[
        Segmentation, typer.Option(help="How labels on a tree become MWEs.", rich_help_panel=_MODEL)
    ] = Segmentation[Settings.segmentation.name],
    features: Annotated[
        FeatureSet, typer.Option(help="The tree CRF's feature templates.", rich_help_panel=_MODEL)
    ] = Settings.features,
    lift_case: Annotated[
        bool, typer.Option(help="Hang `case` words under their grandparent.", rich_help_panel=_MODEL)
    ] = Settings.lift_case,
    epochs: option.Epochs = Optimisation.epochs,
    prior_variance: Annotated[
        float, typer.Option(min=0.1, max=1e9, help="Of the Gaussian prior.", rich_help_panel=OPTIMISER)
    ] = Optimisation.prior_variance,
    learning_rate: Annotated[
        float, typer.Option(min=1e-6, max=1, help="In the first epoch.", rich_help_panel=OPTIMISER)
    ] = Optimisation.learning_rate,
    momentum: Annotated[
        float,
        typer.Option(min=0, max=0.99, help="The share of a step that carries on.", rich_help_panel=OPTIMISER),
    ] = Optimisation.momentum,
) -> None:
    """Train a tree CRF, with a sequential CRF for sentences that have no tree."""
    if learn_from_dev and dev is None:
        raise typer.BadParameter("it needs --dev", param_hint="--learn-from-dev")
    optimisation = Optimisation(epochs, prior_variance, learning_rate, momentum, seed)
    settings = Settings(Scheme(segmentation), features, lift_case, learn_from_dev, optimisation)
    console = plain_console(stderr=True)
    with errors_as_exit_status():
        check_destination(output, force=force)
        announce_compiling()
        paths = [*files, dev] if dev else files
        corpus = read_corpus(paths, file_format=file_format, encoding=encoding, skip_bad=skip_bad)
        sources = training_files(corpus.checksums, dev)
        _describe(corpus, console)

        with progress_bar(console) as advance:

            def report(epoch: Epoch) -> None:
                line = f"{epoch.crf} CRF, {epoch.stage}, epoch {epoch.number}: loss {epoch.loss:.3f}"
                console.print(f"{line}, dev {_percentages(epoch.score.rates())}" if epoch.score else line)
                advance(epoch.share_done)

            manifest, parts = training.train(corpus, corpus.sentence_files >= len(files), settings, report)
        card = {"language": language, "licence": licence, "credit": credit, "training_files": sources}
        write_model(output, manifest.model_copy(update=card), parts, force=force)
    for name, rates in manifest.scores.items():
        console.print(f"Scores on {name.replace('_', ' ')}: {_percentages(rates)}")
    console.print(f"Wrote {output}. It reads {', '.join(manifest.columns_used)}.", soft_wrap=True)


def _percentages(rates: dict[str, float]) -> str:
    return f"P {100 * rates['precision']:.1f}  R {100 * rates['recall']:.1f}  F1 {100 * rates['f1']:.1f}"


def _describe(corpus: Corpus, console: Console) -> None:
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
