"""`mwe-models train dag-crf`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mwe_common.choices import Device
from mwe_models.cli import training_options as option
from mwe_models.cli.common import Encoding, errors_as_exit_status, plain_console
from mwe_models.cli.training_options import progress_bar, training_files
from mwe_models.polish.settings import DagCrfSettings, MorphFormat

if TYPE_CHECKING:
    from mwe_models.scoring.parseme import Score


def dag_crf(
    files: Annotated[list[Path], typer.Argument(help="DAG files with gold weights, or CoNLL-U with XPOS.")],
    output: option.Output,
    dev: Annotated[Path | None, typer.Option(help="A file to score after each epoch.")] = None,
    tagset: Annotated[
        Path | None,
        typer.Option(help="In Concraft's format.", show_default="Morfeusz's, or the corpus's own"),
    ] = None,
    tiers: Annotated[
        str | None,
        typer.Option(help="The attributes of the first two tiers.", show_default="cas,per/nmb,gnd"),
    ] = None,
    dictionary: Annotated[
        str | None,
        typer.Option(help="Morfeusz's, by name; MWE_DICTIONARIES is its folder.", show_default="its own"),
    ] = None,
    guesses: Annotated[
        int, typer.Option(min=1, max=50, help="Tags for an unknown word.")
    ] = DagCrfSettings.guesses,
    neural: Annotated[
        bool, typer.Option("--neural", help="Also train a network to score the readings. It needs torch.")
    ] = False,
    neural_epochs: Annotated[int, typer.Option(min=1, help="The network's.")] = 12,
    device: Annotated[Device, typer.Option(help="Where the network trains.")] = Device.AUTO,
    seed: option.Seed = DagCrfSettings.seed,
    force: option.Force = False,
    file_format: Annotated[
        MorphFormat | None, typer.Option("--from", help="The files' format.", show_default="by extension")
    ] = None,
    encoding: Encoding = "utf-8",
    language: option.Language = "pl",
    licence: option.Licence = None,
    credit: option.Credit = None,
    epochs: option.Epochs = DagCrfSettings.epochs,
    learning_rate: Annotated[
        float, typer.Option(min=1e-6, max=1, help="Of AdaGrad.")
    ] = DagCrfSettings.learning_rate,
) -> None:
    """Train a DAG CRF that segments, tags and lemmatises."""
    from mwe_models.corpus.files import Texts
    from mwe_models.jit import announce_compiling
    from mwe_models.kinds import FAST, needing_torch
    from mwe_models.polish import network, training
    from mwe_models.polish.corpora import read_source, read_tagset, score_on
    from mwe_models.polish.network_input import NetworkDesign
    from mwe_models.polish.preparation import DEFAULT_TAGSET, tagset_of, training_data
    from mwe_models.polish.tagger import DagCrfTagger
    from mwe_models.polish.training import Epoch
    from mwe_models.store import Manifest, check_destination, write_model

    console, texts = plain_console(stderr=True), Texts(encoding)
    with errors_as_exit_status():
        check_destination(output, force=force)
        if neural:
            with needing_torch():
                from mwe_models.neural import devices, morph_training
            devices.choose(device)
        announce_compiling()
        tags = read_tagset(tagset or DEFAULT_TAGSET)
        sources = [read_source(path, texts, tags, file_format) for path in files]
        if not tagset and (own := tagset_of(sources)) != tags:
            tags = own
            console.print(f"The corpus has a tagset of its own, with {len(tags.rules)} parts of speech.")
        settings = DagCrfSettings(
            _parse_tiers(tiers, tags.attributes), dictionary, guesses, epochs, learning_rate, seed
        )
        held_out = read_source(dev, texts, tags, file_format) if dev else None
        described = training_files(texts.checksums, dev)
        data = training_data(sources, tags, dictionary)
        del sources
        console.print(f"Read {sum(int(gold.right.sum()) for gold in data.golds):,} words.")
        if data.additions.respellings:
            console.print("It is in old spelling, so unknown words will be tried in today's.")
        if data.dropped:
            console.print(f"Graphs left out, because their weights are no gold path: {data.dropped:,}.")

        with progress_bar(console) as advance:

            def report(epoch: Epoch) -> None:
                if epoch.loss is not None:
                    scores = f", dev {_summary(score_on(epoch.tagger, held_out))}" if held_out else ""
                    console.print(f"Epoch {epoch.number}: loss {epoch.loss:.3f}{scores}")
                advance(epoch.share_done)

            tagger, blocks = training.train(data, settings, report)
        scores = _rates(score_on(tagger, held_out)) if held_out else {}
        design = {"training": asdict(settings), "design": tagger.design.model_dump()}
        if neural:
            plan, scores = NetworkDesign(), {f"{FAST}_{name}": rates for name, rates in scores.items()}
            with progress_bar(console) as advance:
                fitted = morph_training.fit(tagger, blocks, plan, neural_epochs, seed, device)
                for number, (loss, arrays) in enumerate(fitted, 1):
                    tagger.network = network.Network(plan, arrays)
                    on_dev = f", dev {_summary(score_on(tagger, held_out))}" if held_out else ""
                    console.print(f"Network's epoch {number}: loss {loss:.3f}{on_dev}")
                    advance(number / neural_epochs)
            scores |= _rates(score_on(tagger, held_out)) if held_out else {}
            design[network.PART] = plan.model_dump()
            design["training"]["neural_epochs"] = neural_epochs
        manifest = Manifest(
            kind=DagCrfTagger.KIND,
            language=language,
            licence=licence,
            credit=credit,
            labels=sorted(tags.rules),
            columns_needed=["FORM"],
            columns_used=["FORM"],
            scores=scores,
            training_files=described,
            settings=design,
        )
        write_model(output, manifest, tagger.to_parts(), force=force)
    console.print(f"Wrote {output}.", soft_wrap=True)


def _parse_tiers(text: str | None, attributes: Mapping[str, list[str]]) -> tuple[list[str], list[str]] | None:
    if text is None:
        return None
    first, second = (list(filter(None, tier.split(","))) for tier in text.partition("/")[::2])
    if not set(first + second) <= set(attributes):
        raise typer.BadParameter(
            f"expected the like of cas,per/nmb,gnd, from {', '.join(attributes)}", param_hint="--tiers"
        )
    return first, second


def _rates(scores: dict[str, Score]) -> dict[str, dict[str, float]]:
    return {"dev": scores["tags"].rates(), "dev_lemmas": scores["lemmas"].rates()}


def _summary(scores: dict[str, Score]) -> str:
    shown = (name for name in ("tags", "lemmas", "unknown_tags") if name in scores)
    return "F1: " + ", ".join(f"{name.replace('_', ' ')} {100 * scores[name].f1:.2f}" for name in shown)
