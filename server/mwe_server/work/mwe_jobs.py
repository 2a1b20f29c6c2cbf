"""Requests to a model that finds MWEs."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from mwe_models.corpus.batch import Batch, Mwe
from mwe_models.corpus.codes import read_codes
from mwe_models.corpus.formats import Format
from mwe_models.corpus.table import Table
from mwe_models.corpus.writers import Tagged, write_tables
from mwe_models.mwe.choice import Wishes, added_to
from mwe_server.errors import RequestError
from mwe_server.jobs import FileJob, Input, Output, Result, Verb
from mwe_server.work import records
from mwe_server.work.merging import FindMwes, Found, Steps
from mwe_server.work.records import Record
from mwe_server.work.registry import Model


class Part(NamedTuple):
    """Some sentences, as the model reads them and as JSON."""

    batch: Batch
    records: Callable[[], list[Record]]
    # Nobody expects a tree of raw text, so its lacks go unreported.
    is_raw: bool = False
    # The model that split the text, if one did.
    splitter: str | None = None


def on_sentences(part: Part, model: Model | None, verb: Verb, wishes: Wishes) -> Steps[Result]:
    """There is no model only if there are no words."""
    found = yield from _find(part, model, verb, wishes)
    body = msgspec.json.encode(
        {"model": model and model.name, "sentences": _records(part, found, found.mwes)}
    )
    batch = part.batch
    return Result(
        _names(model, part),
        body,
        sentences=batch.sentence_count,
        words=batch.word_count,
        mwes=len(found.mwes),
    )


def on_file(
    parts: list[tuple[Table, Part]], model: Model | None, job: FileJob, wishes: Wishes
) -> Steps[Result]:
    output = output_of(job)
    result = Result(_names(model, parts[0][1]), media_type=output.media_type, mwes=0)
    tagged, lines = [], []
    for table, part in parts:
        kept = read_codes(table, need_categories=True).checked().mwes if job.keep_mwes else []
        found = yield from _find(part, model, job.verb, wishes)
        new = added_to(kept, found.mwes) if kept else found.mwes
        mwes = sorted(kept + new) if kept else new
        if output == Output.JSONL:
            lines += _records(part, found, mwes)
        else:
            tagged.append(Tagged(table, mwes, new if job.confidences else []))
        result.sentences += part.batch.sentence_count
        result.words += part.batch.word_count
        result.mwes = (result.mwes or 0) + len(mwes)
        for column, sentences in found.lacking.items():
            result.add_lack(
                column, int(sentences.sum()), int(table.sentence_line_numbers[sentences.argmax()])
            )
    result.body = (
        records.json_lines(lines) if output == Output.JSONL else write_tables(tagged, Format(output))
    )
    return result


def output_of(job: FileJob) -> Output:
    if job.output == Output.DAG:
        raise RequestError(
            "invalid_request", "a DAG has no place for MWEs; ask for cupt, or name a model such as pl-morph"
        )
    return job.output or (Output.PARSEMETSV if job.format == Input.PARSEMETSV else Output.CUPT)


def _find(part: Part, model: Model | None, verb: Verb, wishes: Wishes) -> Steps[Found]:
    if model is None:
        return Found([], None, {})
    found: Found = yield FindMwes(model.name, model.mwe_tagger, wishes, verb == Verb.MARGINALS), part.batch
    return found._replace(lacking={}) if part.is_raw else found


def _records(part: Part, found: Found, mwes: list[Mwe]) -> list[Record]:
    sentences = part.records()
    if found.marginals:
        records.add_marginals(sentences, found.marginals)
    else:
        records.add_mwes(sentences, mwes)
    records.add_lacks(sentences, found.lacking)
    return sentences


def _names(model: Model | None, part: Part) -> list[str]:
    return [model.name, *filter(None, [part.splitter])] if model else []
