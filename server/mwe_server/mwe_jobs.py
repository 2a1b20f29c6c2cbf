"""Requests to a model that finds MWEs."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

from mwe_models.corpus.batch import Batch, Mwe
from mwe_models.corpus.codes import read_codes
from mwe_models.corpus.table import Format, Table
from mwe_models.corpus.writers import Tagged, write_tables
from mwe_models.jit import Bools
from mwe_models.mwe.choice import Wishes, added_to
from mwe_server import records
from mwe_server.errors import RequestError
from mwe_server.raw_text import SplitText
from mwe_server.records import Record
from mwe_server.registry import Entry
from mwe_server.results import FileJob, Output, Result, Verb, media_type_of, to_json, to_json_lines


class Part(NamedTuple):
    """A stretch of a file, as lines and as JSON, and what the model reads of it."""

    table: Table
    records: Callable[[], list[Record]]
    batch: Batch
    # Nobody expects a tree of raw text, so its lacks go unreported.
    is_raw: bool

    @classmethod
    def of_table(cls, table: Table) -> Self:
        return cls(table, partial(records.table_records, table), table.batch, False)

    @classmethod
    def of_text(cls, text: SplitText) -> Self:
        return cls(text.table, partial(text.records, lines=True), text.batch, True)


def on_sentences(
    sentences: list[Record], batch: Batch, model: Entry | None, verb: Verb, wishes: Wishes, *, is_raw: bool
) -> Result:
    mwes = _annotate(sentences, batch, model, verb, wishes, []) if model else 0
    records.add_lacks(sentences, _lacking(batch, model) if model and not is_raw else {})
    body = to_json({"model": model.name if model else None, "sentences": sentences})
    return Result(model, body, sentences=batch.sentence_count, words=batch.word_count, mwes=mwes)


def on_file(parts: list[Part], model: Entry | None, job: FileJob, wishes: Wishes) -> Result:
    """There is no model only if there are no words."""
    output = job.output or (Output.PARSEMETSV if parts[0].table.format == Format.PARSEMETSV else Output.CUPT)
    if output == Output.DAG:
        raise RequestError(
            "invalid_request", "a DAG has no place for MWEs; ask for cupt, or name a model such as pl-morph"
        )
    result, mwes = Result(model, media_type=media_type_of(output)), 0
    tagged, lines = [], []
    for table, records_of, batch, is_raw in parts:
        result.sentences += batch.sentence_count
        result.words += batch.word_count
        lacking = _lacking(batch, model) if model and not is_raw else {}
        for column, sentences in lacking.items():
            first = {"sentences": 0, "first_line": int(table.sentence_line_numbers[sentences.argmax()])}
            result.lacking.setdefault(column, first)["sentences"] += int(sentences.sum())
        kept = read_codes(table, need_categories=True).checked().mwes if job.keep_mwes else []
        if output != Output.JSONL:
            found = _new_mwes(batch, model, wishes, kept) if model else []
            tagged.append(Tagged(table, kept + found, found if job.confidences else []))
            mwes += len(kept) + len(found)
        elif model:
            some = records_of()
            mwes += _annotate(some, batch, model, job.verb, wishes, kept)
            records.add_lacks(some, lacking)
            lines += some
    result.body = to_json_lines(lines) if output == Output.JSONL else write_tables(tagged, Format(output))
    result.mwes = mwes
    return result


def _annotate(
    sentences: list[Record], batch: Batch, model: Entry, verb: Verb, wishes: Wishes, kept: list[Mwe]
) -> int:
    """Add to the records what the model finds, and count the MWEs or candidates."""
    if verb == Verb.MARGINALS:
        found = model.mwe_tagger.marginals(batch, wishes)
        records.add_marginals(sentences, found)
        return len(found.candidates)
    mwes = sorted(kept + _new_mwes(batch, model, wishes, kept))
    records.add_mwes(sentences, mwes)
    return len(mwes)


def _new_mwes(batch: Batch, model: Entry, wishes: Wishes, kept: list[Mwe]) -> list[Mwe]:
    found = model.mwe_tagger.tag(batch, wishes)
    return added_to(kept, found) if kept else found


def _lacking(batch: Batch, model: Entry) -> dict[str, Bools]:
    lacking = model.mwe_tagger.lacking(batch)
    return {column: sentences for column, sentences in lacking.items() if sentences.any()}
