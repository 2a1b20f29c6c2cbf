"""`mwe-models train tree-crf`."""

from enum import StrEnum
from typing import Annotated

import typer

from mwe_models.cli import training_options as option
from mwe_models.cli.common import Encoding, From, SkipBad, errors_as_exit_status, plain_console
from mwe_models.cli.mwe_training import (
    Dev,
    Files,
    LearnFromDev,
    percentages,
    print_result,
    read_training_data,
)
from mwe_models.cli.training_options import progress_bar
from mwe_models.mwe.scheme import Scheme
from mwe_models.mwe.settings import FeatureSet, Optimisation, TreeCrfSettings


class Segmentation(StrEnum):
    ADJACENT = Scheme.ADJACENT.value
    VERBS = Scheme.VERBS.value
    IOB = Scheme.IOB.value


def tree_crf(
    files: Files,
    output: option.Output,
    dev: Dev = None,
    learn_from_dev: LearnFromDev = False,
    seed: option.Seed = Optimisation.seed,
    force: option.Force = False,
    skip_bad: SkipBad = False,
    file_format: From = None,
    encoding: Encoding = "utf-8",
    language: option.Language = None,
    licence: option.Licence = None,
    credit: option.Credit = None,
    segmentation: Annotated[
        Segmentation, typer.Option(help="How labels on a tree become MWEs.")
    ] = Segmentation[TreeCrfSettings.segmentation.name],
    features: Annotated[
        FeatureSet, typer.Option(help="The tree CRF's feature templates.")
    ] = TreeCrfSettings.features,
    lift_case: Annotated[
        bool, typer.Option(help="Hang `case` words under their grandparent.")
    ] = TreeCrfSettings.lift_case,
    epochs: option.Epochs = Optimisation.epochs,
    prior_variance: Annotated[
        float, typer.Option(min=0.1, max=1e9, help="Of the Gaussian prior.")
    ] = Optimisation.prior_variance,
    learning_rate: Annotated[
        float, typer.Option(min=1e-6, max=1, help="In the first epoch.")
    ] = Optimisation.learning_rate,
    momentum: Annotated[
        float,
        typer.Option(min=0, max=0.99, help="The share of a step that carries on."),
    ] = Optimisation.momentum,
) -> None:
    """Train a tree CRF, with a sequential CRF for sentences that have no tree."""
    from mwe_models.mwe import training
    from mwe_models.mwe.training import Epoch
    from mwe_models.store import check_destination, write_model

    if learn_from_dev and dev is None:
        raise typer.BadParameter("it needs --dev", param_hint="--learn-from-dev")
    optimisation = Optimisation(epochs, prior_variance, learning_rate, momentum, seed)
    settings = TreeCrfSettings(Scheme(segmentation), features, lift_case, learn_from_dev, optimisation)
    console = plain_console(stderr=True)
    with errors_as_exit_status():
        check_destination(output, force=force)
        corpus, is_dev, sources = read_training_data(files, dev, file_format, encoding, skip_bad=skip_bad)

        with progress_bar(console) as advance:

            def report(epoch: Epoch) -> None:
                line = f"{epoch.crf} CRF, {epoch.stage}, epoch {epoch.number}: loss {epoch.loss:.3f}"
                console.print(f"{line}, dev {percentages(epoch.score.rates())}" if epoch.score else line)
                advance(epoch.share_done)

            manifest, parts = training.train(corpus, is_dev, settings, report)
        card = {"language": language, "licence": licence, "credit": credit, "training_files": sources}
        write_model(output, manifest.model_copy(update=card), parts, force=force)
    print_result(output, manifest, console)
