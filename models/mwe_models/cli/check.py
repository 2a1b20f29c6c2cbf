"""`mwe-models check`."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mwe_common.errors import InputError
from mwe_models.cli.common import Encoding, From, Json, errors_as_exit_status, print_lines, tables_in

if TYPE_CHECKING:
    from mwe_models.corpus.files import Corpus

_INVALID = "invalid"


def check(
    files: Annotated[list[Path], typer.Argument(help="Annotated files or folders, checked as one corpus.")],
    as_json: Json = False,
    file_format: From = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Find invalid cupt, and expressions that are marked inconsistently. Invalid cupt gives status 1."""
    from mwe_models.corpus.files import read_corpus

    with errors_as_exit_status():
        corpus = read_corpus(tables_in(files), file_format=file_format, encoding=encoding, skip_bad=True)
        invalid = list(_invalid(corpus))
        if not invalid and corpus.batch.word_count and not corpus.annotated_words.any():
            raise InputError("no word has an MWE code or `*`: nothing to check", file=str(corpus.paths[0]))
    findings = [*invalid, *_inconsistent(corpus)]
    print_lines([json.dumps({"findings": findings}, indent=2)] if as_json else _lines(findings, corpus))
    raise typer.Exit(bool(invalid))


def _invalid(corpus: Corpus) -> Iterator[dict[str, Any]]:
    from mwe_models.checking.validity import faults_of
    from mwe_models.report.concordance import printable

    faults, sentence = [(str(each.file), each.line, each.message) for each in corpus.skipped], 0
    for table in corpus.tables:
        if table.batch.sentence_count:
            file = str(corpus.paths[corpus.sentence_files[sentence]])
            faults += [(file, each.line, each.message) for each in faults_of(table)]
        sentence += table.batch.sentence_count
    for file, line, message in sorted(faults):
        yield {"kind": _INVALID, "file": printable(file), "line": line, "message": printable(message)}


def _inconsistent(corpus: Corpus) -> Iterator[dict[str, Any]]:
    from mwe_models.checking.consistency import findings_of
    from mwe_models.report.concordance import WHOLE_SENTENCE, locator, printable

    locate = locator(corpus)
    for kind, mwe, message, elsewhere in findings_of(corpus):
        (concordance, own), (other_concordance, other) = locate(mwe), locate(elsewhere)
        here, there = (
            concordance.example(own, WHOLE_SENTENCE),
            other_concordance.example(other, WHOLE_SENTENCE),
        )
        expression = concordance.use(own).cited
        yield {
            "kind": kind.value,
            "file": here.file,
            "line": here.line,
            "message": f"{expression} {printable(message)}",
            "likelihood": round(mwe.confidence, 3),
            "expression": expression,
            "category": printable(mwe.category),
            "sentence_id": concordance.sentence_ids[own.sentence],
            "word_ids": [index + 1 for index in mwe.indexes],
            "sentence": here.marked,
            "elsewhere": {"place": there.place, "sentence": there.marked},
        }


def _lines(findings: list[dict[str, Any]], corpus: Corpus) -> Iterator[str]:
    for each in findings:
        yield f"{each['file']}:{each['line']}: {each['kind']}: {each['message']}"
        if elsewhere := each.get("elsewhere"):
            yield f"    here: {each['sentence']}"
            yield f"    elsewhere: {elsewhere['sentence']}  ({elsewhere['place']})"
    invalid = Counter(each["kind"] for each in findings)[_INVALID]
    sizes = f"Sentences: {corpus.batch.sentence_count:,}. MWEs: {len(corpus.mwes):,}."
    yield "\n" * bool(findings) + f"{sizes} Invalid: {invalid:,}. Inconsistent: {len(findings) - invalid:,}."
