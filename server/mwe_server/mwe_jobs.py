"""Requests to a model that finds MWEs."""

from mwe_models.corpus.batch import Batch
from mwe_models.corpus.table import Format, Table
from mwe_models.corpus.writers import write_tables
from mwe_models.jit import Bools
from mwe_server import records
from mwe_server.errors import RequestError
from mwe_server.records import Record
from mwe_server.registry import Entry
from mwe_server.results import Output, Result, Verb, media_type_of, to_json, to_json_lines


def on_sentences(sentences: list[Record], batch: Batch, model: Entry | None, verb: Verb) -> Result:
    mwes = _annotate(sentences, batch, model, verb) if model else 0
    body = to_json({"model": model.name if model else None, "sentences": sentences})
    return Result(model, body, sentences=batch.sentence_count, words=batch.word_count, mwes=mwes)


def on_tables(tables: list[Table], model: Entry | None, verb: Verb, output: Output | None) -> Result:
    """There is no model only if there are no words."""
    output = output or (Output.PARSEMETSV if tables[0].format == Format.PARSEMETSV else Output.CUPT)
    if output == Output.DAG:
        raise RequestError(
            "invalid_request", "a DAG has no place for MWEs; ask for cupt, or name a model such as pl-morph"
        )
    result, mwes = Result(model, media_type=media_type_of(output)), 0
    for table in tables:
        result.sentences += table.batch.sentence_count
        result.words += table.batch.word_count
        for column, sentences in _lacking(table.batch, model).items() if model else ():
            first = {"sentences": 0, "first_line": int(table.sentence_line_numbers[sentences.argmax()])}
            result.lacking.setdefault(column, first)["sentences"] += int(sentences.sum())
    if output != Output.JSONL:
        found = [model.mwe_tagger.tag(table.batch) if model else [] for table in tables]
        mwes = sum(map(len, found))
        result.body = write_tables(zip(tables, found, strict=True), Format(output))
    elif model:
        lines = [records.table_records(table) for table in tables]
        mwes = sum(
            _annotate(some, table.batch, model, verb) for some, table in zip(lines, tables, strict=True)
        )
        result.body = b"".join(map(to_json_lines, lines))
    result.mwes = mwes
    return result


def _annotate(sentences: list[Record], batch: Batch, model: Entry, verb: Verb) -> int:
    """Add to the records what the model finds, and count the MWEs or candidates."""
    if verb == Verb.MARGINALS:
        found = model.mwe_tagger.marginals(batch)
        records.add_marginals(sentences, found)
        mwes = found.candidates
    else:
        mwes = model.mwe_tagger.tag(batch)
        records.add_mwes(sentences, mwes)
    records.add_lacks(sentences, _lacking(batch, model))
    return len(mwes)


def _lacking(batch: Batch, model: Entry) -> dict[str, Bools]:
    lacking = model.mwe_tagger.lacking(batch)
    return {column: sentences for column, sentences in lacking.items() if sentences.any()}
