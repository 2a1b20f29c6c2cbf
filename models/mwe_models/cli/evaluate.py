"""`mwe-models eval`."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mwe_common.errors import InputError
from mwe_common.formats import Format
from mwe_models.cli.common import Encoding, Json, errors_as_exit_status, print_lines, print_table

if TYPE_CHECKING:
    from mwe_models.corpus.files import Corpus, Texts
    from mwe_models.scoring.parseme import Line, Score

_HEADINGS = "P", "R", "F1", "Correct", "Predicted", "Gold"


class Scored(StrEnum):
    CONLLU = "conllu"
    CUPT = "cupt"
    PARSEMETSV = "parsemetsv"
    DAG = "dag"


def evaluate(
    gold: Annotated[Path, typer.Argument(help="The annotated file.")],
    predicted: Annotated[Path, typer.Argument(help="The same sentences, tagged.")],
    train: Annotated[
        list[Path] | None,
        typer.Option(help="Training data, to score seen and unseen MWEs apart. May be repeated."),
    ] = None,
    errors: Annotated[
        bool, typer.Option("--errors", help="Also list each missed, false and partly right MWE.")
    ] = False,
    as_json: Json = False,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Leave out of both files a sentence that either has wrong.")
    ] = False,
    file_format: Annotated[
        Scored | None, typer.Option("--from", help="The files' format.", show_default="by extension")
    ] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Score MWEs with the PARSEME measures, or words, tags and lemmas if gold is DAG or plain CoNLL-U."""
    from mwe_common.files import extension
    from mwe_models.corpus.files import Texts, read_corpus
    from mwe_models.polish.corpora import is_dag

    texts = Texts(encoding)

    def score_segments() -> None:
        if errors:
            raise typer.BadParameter("it lists MWEs, and the gold file has none", param_hint="--errors")
        _score_segments(gold, predicted, file_format, texts, as_json)

    with errors_as_exit_status():
        if skip_bad:
            texts.left_out.update(_bad_sentences([gold, predicted], file_format, encoding))
        if file_format == Scored.DAG or (file_format is None and (is_dag(gold) or is_dag(predicted))):
            score_segments()
            return

        def read(paths: list[Path]) -> Corpus:
            return read_corpus(
                paths,
                file_format=Format(file_format) if file_format else None,
                encoding=encoding,
                need_categories=False,
                skip_bad=skip_bad,
                left_out=texts.left_out,
            )

        theirs = read([gold])
        if not theirs.annotated_words.any() and (file_format or extension(gold)) == Scored.CONLLU:
            score_segments()
        else:
            _score_mwes(theirs, read([predicted]), read(train) if train else None, as_json, errors)


def _bad_sentences(paths: list[Path], file_format: str | None, encoding: str) -> dict[Path, set[int]]:
    """Each file's. Files with the same number of sentences lose the same ones, and so stay in step."""
    from mwe_common.errors import errors_in
    from mwe_models.corpus.faults import faults_in
    from mwe_models.corpus.files import Texts, format_of
    from mwe_models.polish.corpora import is_dag

    faults = {}
    for path in paths:
        with errors_in(path):
            own_format = file_format or (Scored.DAG if is_dag(path) else format_of(path))
            faults[path] = faults_in(Texts(encoding).read(path), own_format)
        if errors := faults[path].errors:
            left_out = f"bad sentences left out: {len(errors):,}"
            print(f"{path}: {left_out}. The first is at line {errors[min(errors)]}", file=sys.stderr)
    return {
        path: {number for other in faults.values() if other.total == own.total for number in other.errors}
        for path, own in faults.items()
    }


def _score_segments(
    gold: Path, predicted: Path, file_format: str | None, texts: Texts, as_json: bool
) -> None:
    from mwe_models.polish.corpora import read_source
    from mwe_models.scoring import segments

    theirs, ours = (read_source(path, texts, None, file_format).document() for path in (gold, predicted))
    if not any(segment.tags - {"_"} for segment in theirs.segments.values()):
        raise InputError("no word has an MWE code or a tag: nothing to score against", file=str(gold))
    scores = segments.report(theirs, ours)
    if as_json:
        print(json.dumps({name: asdict(score) | score.rates() for name, score in scores.items()}, indent=2))
    else:
        rows = [
            _row(name.replace("_", " ").capitalize().replace("Upos", "UPOS"), score)
            for name, score in scores.items()
        ]
        print_table(["By span", *_HEADINGS], [rows])


def _score_mwes(theirs: Corpus, ours: Corpus, train: Corpus | None, as_json: bool, errors: bool) -> None:
    from mwe_models.report import mistakes
    from mwe_models.scoring import parseme

    lines = parseme.evaluate(theirs, ours, train)
    for corpus, effect in ((theirs, "are not scored"), (ours, "count as having no MWE")):
        if count := int((~corpus.batch.any_word(corpus.annotated_words)).sum()):
            print(f"{corpus.paths[0]}: unannotated sentences {effect}: {count:,}", file=sys.stderr)
    if as_json:
        listed = {"errors": mistakes.by_expression(theirs, ours)} if errors else {}
        print(json.dumps(_report(lines) | listed, indent=2))
        return
    for title, measure in (("MWE-based", "mwe_based"), ("Token-based", "token_based")):
        scored = [line for line in lines if getattr(line, measure)]
        sections = [
            [
                _row(line.name, getattr(line, measure), line.proportions() if measure == "mwe_based" else ())
                for line in section
            ]
            for _, section in groupby(scored, lambda line: line.section)
        ]
        print_table([title, *_HEADINGS], sections)
        print()
    if errors:
        print_lines(mistakes.as_text(mistakes.by_expression(theirs, ours)))


def _row(name: str, score: Score, shares: Sequence[float] = ()) -> list[str]:
    rates = [f"{100 * rate:.2f}" for rate in (score.precision, score.recall, score.f1)]
    counts = [str(score.predicted), str(score.gold)]
    if shares:
        counts = [f"{count} {share:4.0%}" for count, share in zip(counts, shares, strict=True)]
    return [name, *rates, str(score.correct), *counts]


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
