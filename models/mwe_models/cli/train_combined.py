"""`mwe-models train combined`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from mwe_models.cli import training_options as option
from mwe_models.cli.common import Encoding, From, SkipBad, errors_as_exit_status, plain_console
from mwe_models.cli.mwe_training import (
    Dev,
    Files,
    LearnFromDev,
    print_result,
    read_lexicons,
    read_training_data,
    read_treebanks,
)
from mwe_models.cli.training_options import progress_bar


def combined(
    files: Files,
    output: option.Output,
    dev: Dev = None,
    learn_from_dev: LearnFromDev = False,
    treebank: Annotated[
        list[Path] | None,
        typer.Option(help="Also learn words, tags and lemmas from this CoNLL-U file. May be repeated."),
    ] = None,
    lexicon: Annotated[
        list[Path] | None,
        typer.Option(help="Expressions to weigh as evidence, one a line. May be repeated."),
    ] = None,
    secondary: Annotated[
        list[Path] | None,
        typer.Option(
            help="Also learn from this corpus, but keep to the habits of the others. May be repeated."
        ),
    ] = None,
    fast: Annotated[
        bool, typer.Option("--fast", help="For faster tagging: one CRF, and only on likely sentences.")
    ] = False,
    seed: option.Seed = 0,
    force: option.Force = False,
    skip_bad: SkipBad = False,
    file_format: From = None,
    encoding: Encoding = "utf-8",
    language: option.Language = None,
    licence: option.Licence = None,
    credit: option.Credit = None,
) -> None:
    """Train the most accurate kind of MWE model: a lexicon and CRFs under one classifier."""
    from mwe_models.combined.training import CombinedSettings, FurtherSources, Trainer
    from mwe_models.store import check_destination, write_model
    from mwe_models.text.dictionary import detect_dictionary, dictionary_for, short_code

    if learn_from_dev and dev is None:
        raise typer.BadParameter("it needs --dev", param_hint="--learn-from-dev")
    console = plain_console(stderr=True)
    with errors_as_exit_status():
        check_destination(output, force=force)
        corpus, is_dev, sources = read_training_data(
            [*files, *(secondary or [])], dev, file_format, encoding, skip_bad=skip_bad
        )
        tables, treebank_sources = read_treebanks(treebank or [], encoding, skip_bad=skip_bad)
        lexicons, lexicon_sources = read_lexicons(lexicon or [])
        sources += treebank_sources + lexicon_sources
        further = FurtherSources(tables, lexicons, range(len(files), len(files) + len(secondary or [])))
        if language is None and corpus.mwes:
            console.print("Finding the language, which --language would save.")
            language = detect_dictionary(corpus.batch.form)
            console.print(f"It seems to be {language}." if language else "No dictionary knows these words.")
        elif language and not dictionary_for(language):
            console.print(
                f"simplemma has no language {language!r}, so it gives no lemmas. Codes are like `ga`."
            )
        settings = CombinedSettings(dictionary_for(language), short_code(language), learn_from_dev, fast)
        settings = replace(settings, optimisation=replace(settings.optimisation, seed=seed))

        with progress_bar(console) as advance:
            trainer = Trainer(corpus, is_dev, settings, advance, further)
            for number in sorted(
                set(corpus.sentence_files[trainer.sentences.picked].tolist()) - set(further.secondary_files)
            ):
                console.print(f"{files[number]} has only sentences with MWEs, so nothing is tuned on it.")
            if trainer.dictionary != settings.dictionary:
                console.print("simplemma's lemmas do not help on held-out text, and are not used.")
            manifest, parts = trainer.train()
        card = {"language": language, "licence": licence, "credit": credit, "training_files": sources}
        write_model(output, manifest.model_copy(update=card), parts, force=force)
    print_result(output, manifest, console)
