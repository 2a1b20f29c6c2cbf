"""`mwe-models eval`."""

import json
import sys
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer

from mwe_models.cli.common import Encoding, From, Json, errors_as_exit_status, print_table
from mwe_models.corpus.files import Corpus, read_corpus
from mwe_models.scoring import parseme
from mwe_models.scoring.parseme import Line, Score


def evaluate(
    gold: Annotated[Path, typer.Argument(help="The annotated file.")],
    predicted: Annotated[Path, typer.Argument(help="The same sentences, tagged.")],
    train: Annotated[
        list[Path] | None,
        typer.Option(help="Training data, to score seen and unseen MWEs apart. May be repeated."),
    ] = None,
    as_json: Json = False,
    file_format: From = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Score tagged MWEs with the measures of the PARSEME shared tasks."""

    def read(paths: list[Path]) -> Corpus:
        return read_corpus(paths, file_format=file_format, encoding=encoding, need_categories=False)

    with errors_as_exit_status():
        theirs, ours = read([gold]), read([predicted])
        lines = parseme.evaluate(theirs, ours, read(train) if train else None)
    for corpus, effect in ((theirs, "are not scored"), (ours, "count as having no MWE")):
        if count := int((~corpus.batch.any_word(corpus.annotated_words)).sum()):
            print(f"{corpus.paths[0]}: unannotated sentences {effect}: {count:,}", file=sys.stderr)
    if as_json:
        print(json.dumps(_report(lines), indent=2))
        return
    for title, measure in (("MWE-based", "mwe_based"), ("Token-based", "token_based")):
        scored = [line for line in lines if getattr(line, measure)]
        sections = [
            [_row(line, getattr(line, measure)) for line in section]
            for _, section in groupby(scored, lambda line: line.section)
        ]
        print_table([title, "P", "R", "F1", "Correct", "Predicted", "Gold"], sections)
        print()


def _row(line: Line, score: Score) -> list[str]:
    rates = [f"{100 * rate:.2f}" for rate in (score.precision, score.recall, score.f1)]
    counts = [str(score.predicted), str(score.gold)]
    if score is line.mwe_based:
        counts = [f"{count} {share:4.0%}" for count, share in zip(counts, line.proportions(), strict=True)]
    return [line.name, *rates, str(score.correct), *counts]


def _report(lines: list[Line]) -> dict[str, Any]:
    report: dict[str, Any] = {}
    for line in lines:
        scores = {"mwe_based": line.mwe_based, "token_based": line.token_based}
        entry = {name: asdict(score) | score.rates() for name, score in scores.items() if score}
        if line.section == "global":
            report["global"] = entry
        else:
            predicted, gold = line.proportions()
            entry["proportion"] = {"predicted": round(predicted, 4), "gold": round(gold, 4)}
            report.setdefault(line.section, {})[line.name] = entry
    return report
