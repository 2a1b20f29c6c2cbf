"""`mwe-models train mumuls`."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from mwe_common.choices import Device
from mwe_models.cli import training_options as option
from mwe_models.cli.common import Encoding, From, SkipBad, errors_as_exit_status, plain_console
from mwe_models.cli.mwe_training import Files, percentages, print_result, read_training_data
from mwe_models.cli.training_options import progress_bar
from mwe_models.neural.settings import (
    PRETRAINED,
    Classifier,
    Embedding,
    Encoder,
    Labels,
    Layers,
    NeuralSettings,
    Pooling,
)


def _layer(text: str, name: str, **limits: Any) -> Any:
    """It is None unless given, so that one that would have no effect can be refused."""
    return typer.Option(help=text, show_default=str(getattr(Layers, name)), **limits)


def _optimiser(text: str, name: str, **limits: Any) -> Any:
    defaults = f"{getattr(NeuralSettings, name)}; pretrained, {getattr(PRETRAINED, name)}"
    return typer.Option(help=text, show_default=defaults, **limits)


def mumuls(
    files: Files,
    output: option.Output,
    dev: Annotated[
        Path | None,
        typer.Option(help="Natural text to stop and tune on.", show_default="a part of the files"),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32, help="Sets the first weights, the order and the dropout.")
    ] = NeuralSettings.seed,
    device: Annotated[Device, typer.Option(help="auto takes a GPU if there is one.")] = Device.AUTO,
    force: option.Force = False,
    skip_bad: SkipBad = False,
    file_format: From = None,
    encoding: Encoding = "utf-8",
    language: option.Language = None,
    licence: option.Licence = None,
    credit: option.Credit = None,
    embedding: Annotated[Embedding | None, _layer("Of each form, lemma and tag.", "embedding")] = None,
    widest_filter: Annotated[
        int | None, _layer("Of the character CNN.", "widest_filter", min=5, max=6)
    ] = None,
    pooling: Annotated[Pooling | None, _layer("Over a word's characters.", "pooling")] = None,
    encoder: Annotated[Encoder | None, _layer("Gives each word its context.", "encoder")] = None,
    distance_bias: Annotated[
        bool | None, _layer("Self-attention sees distances, not the paper's positions.", "distance_bias")
    ] = None,
    pretrained: Annotated[
        str | None,
        typer.Option(help="Fine-tune this encoder instead: a hub name or a folder."),
    ] = None,
    classifier: Annotated[Classifier, typer.Option(help="The output layer.")] = NeuralSettings.classifier,
    labels: Annotated[Labels, typer.Option(help="How MWEs become labels, and back.")] = NeuralSettings.labels,
    epochs: Annotated[int | None, _optimiser("At most.", "epochs", min=1)] = None,
    patience: Annotated[
        int | None, _optimiser("Epochs to wait for a better dev F1.", "patience", min=1)
    ] = None,
    learning_rate: Annotated[float | None, _optimiser("Of AdamW.", "learning_rate", min=1e-9, max=1)] = None,
    batch_tokens: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="Words or subwords a step.",
            show_default="512, or more for a large corpus; pretrained, 384",
        ),
    ] = None,
) -> None:
    """Train the neural tagger. Run the same command again to go on after an interruption."""
    from mwe_models.kinds import needing_torch
    from mwe_models.store import check_destination, write_model

    layers = _given(
        embedding=embedding,
        widest_filter=widest_filter,
        pooling=pooling,
        encoder=encoder,
        distance_bias=distance_bias,
    )
    _refuse_ineffective(layers, pretrained)
    if pretrained == "":
        raise typer.BadParameter("expected a hub name or a folder", param_hint="--pretrained")
    settings = replace(
        PRETRAINED if pretrained else NeuralSettings(),
        body=pretrained or Layers(**layers),
        classifier=classifier,
        labels=labels,
        seed=seed,
        **_given(epochs=epochs, patience=patience, learning_rate=learning_rate, batch_tokens=batch_tokens),
    )
    console = plain_console(stderr=True)
    with errors_as_exit_status(), needing_torch(), ExitStack() as stack:
        check_destination(output, force=force)
        from mwe_models.neural.checkpoint import Checkpoint
        from mwe_models.neural.devices import explaining_faults
        from mwe_models.neural.training import Epoch, Reporter, Trainer

        stack.enter_context(explaining_faults())
        corpus, is_dev, sources = read_training_data(files, dev, file_format, encoding, skip_bad=skip_bad)
        trainer = Trainer(corpus, is_dev, settings, device)
        console.print(
            f"Training on {trainer.tagger.placement.device}, with {len(trainer.gold):,} MWEs held out."
            f" Perfect labels would give F1 {100 * trainer.oracle.f1:.1f}."
        )
        # When to stop may change as a run goes on.
        run = [(each.role, each.sha256) for each in sources], replace(settings, epochs=0, patience=0)
        checkpoint = Checkpoint(Path(f"{output.resolve()}.checkpoint"), repr(run))

        def report(epoch: Epoch) -> None:
            line = f"Epoch {epoch.number}: loss {epoch.loss:.4f}, dev {percentages(epoch.score.rates())}"
            console.print(line + ", the best so far" * (epoch.is_best and epoch.score.f1 > 0))

        with progress_bar(console) as advance:
            reporter = Reporter(
                on_epoch=report,
                on_resume=lambda done: console.print(f"Going on after epoch {done}, from {checkpoint.path}."),
                on_step=lambda last, done: advance(done / last),
            )
            manifest, parts = trainer.train(checkpoint, reporter)
        card = {"language": language, "licence": licence, "credit": credit, "training_files": sources}
        write_model(output, manifest.model_copy(update=card), parts, force=force)
        checkpoint.path.unlink()
    print_result(output, manifest, console)
    if not manifest.scores["dev"]["f1"]:
        console.print("It found no held-out MWE. It needs more epochs, or more data.")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _refuse_ineffective(given: dict[str, Any], pretrained: str | None) -> None:
    layers = Layers(**given)
    idle_with = {
        "widest_filter": layers.embedding != Embedding.CHAR_CNN and f"--embedding {layers.embedding}",
        "pooling": layers.embedding == Embedding.WORD and "--embedding word",
        "distance_bias": layers.encoder != Encoder.SELF_ATTENTION and f"--encoder {layers.encoder}",
    }
    for name in given:
        if other := "--pretrained" if pretrained else idle_with.get(name):
            raise typer.BadParameter(
                f"it has no effect with {other}", param_hint=f"--{name.replace('_', '-')}"
            )
