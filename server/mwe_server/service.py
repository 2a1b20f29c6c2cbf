"""What the routes do, apart from HTTP. It all runs in worker threads."""

import json
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from mwe_models.corpus.batch import Batch, Column, Limits
from mwe_models.corpus.reader import read_tables, to_utf8, with_companion
from mwe_models.corpus.table import Format, Table
from mwe_models.corpus.writers import write_tables
from mwe_models.errors import InputError
from mwe_models.jit import Bools, Ints
from mwe_server import records
from mwe_server.errors import RequestError
from mwe_server.records import Record
from mwe_server.registry import Entry, Registry
from mwe_server.schemas import TagRequest


class Output(StrEnum):
    CONLLU = "conllu"
    CUPT = "cupt"
    PARSEMETSV = "parsemetsv"
    JSONL = "jsonl"


class Upload(NamedTuple):
    """A file, or a chunk of one that starts at `first_line`."""

    data: bytes
    first_line: int = 1


@dataclass
class Result:
    model: Entry | None
    body: bytes = b""
    sentences: int = 0
    words: int = 0
    mwes: int = 0
    # For each column that the model would use: the sentences without it, and the line of the first.
    lacking: dict[str, dict[str, int]] = field(default_factory=dict)

    def count(self, batch: Batch, line_numbers: Ints) -> None:
        self.sentences += batch.sentence_count
        self.words += batch.word_count
        for column, sentences in _lacking(batch, self.model).items() if self.model else ():
            first = {"sentences": 0, "first_line": int(line_numbers[sentences.argmax()])}
            self.lacking.setdefault(column, first)["sentences"] += int(sentences.sum())


@dataclass(frozen=True)
class Service:
    registry: Registry
    limits: Limits

    def tag_sentences(self, request: TagRequest, *, marginals: bool) -> Result:
        batch = records.batch_of(request.sentences, self.limits)
        result = Result(self._model(request.model, [batch]))
        sentences = records.request_records(request.sentences)
        if result.model:
            result.mwes = _annotate(sentences, batch, result.model, marginals=marginals)
        result.sentences, result.words = batch.sentence_count, batch.word_count
        result.body = _json({"model": result.model.name if result.model else None, "sentences": sentences})
        return result

    def read(self, file: Upload, companion: Upload | None, file_format: Format, encoding: str) -> list[Table]:
        def tables_of(upload: Upload, upload_format: Format) -> list[Table]:
            text = to_utf8(upload.data, encoding)
            return read_tables(text, upload_format, self.limits, first_line=upload.first_line)

        if companion is None:
            return tables_of(file, file_format)
        if file_format != Format.PARSEMETSV:
            raise RequestError("invalid_request", "a companion file goes only with from=parsemetsv")
        [table] = tables_of(file, file_format)
        try:
            columns = tables_of(companion, Format.CONLLU)
        except InputError as error:
            error.file = "companion"
            raise
        return [with_companion(table, columns)]

    def tag_tables(
        self, tables: list[Table], model: str | None, output: Output, *, marginals: bool
    ) -> Result:
        return _tag_tables(
            tables, self._model(model, [table.batch for table in tables]), output, marginals=marginals
        )

    def _model(self, name: str | None, batches: list[Batch]) -> Entry | None:
        if name:
            return self.registry.named(name)
        if any(batch.word_count for batch in batches):
            return self.registry.choose(Column.concatenate([batch.form for batch in batches]))
        return None


def warm_up(model: Entry) -> None:
    """Load the model, and compile all that a request runs: with a tree and without, in each direction."""
    tables = read_tables(b"1\ta\t_\t_\t_\t_\t0\troot\t_\t_\n\n1\ta" + b"\t_" * 8, Format.CONLLU)
    _tag_tables(tables, model, Output.CUPT, marginals=False)
    _tag_tables(tables, model, Output.JSONL, marginals=True)


def _tag_tables(tables: list[Table], model: Entry | None, output: Output, *, marginals: bool) -> Result:
    result = Result(model)
    for table in tables:
        result.count(table.batch, table.sentence_line_numbers)
    if output != Output.JSONL:
        found = [model.tagger.tag(table.batch) if model else [] for table in tables]
        result.mwes = sum(map(len, found))
        result.body = write_tables(zip(tables, found, strict=True), Format(output))
    elif model:
        lines = []
        for table in tables:
            sentences = records.table_records(table)
            result.mwes += _annotate(sentences, table.batch, model, marginals=marginals)
            lines += [_json(sentence) + b"\n" for sentence in sentences]
        result.body = b"".join(lines)
    return result


def _annotate(sentences: list[Record], batch: Batch, model: Entry, *, marginals: bool) -> int:
    """Add to the records what the model finds, and count the MWEs or candidates."""
    if marginals:
        found = model.tagger.marginals(batch)
        records.add_marginals(sentences, found)
        mwes = found.candidates
    else:
        mwes = model.tagger.tag(batch)
        records.add_mwes(sentences, mwes)
    records.add_lacks(sentences, _lacking(batch, model))
    return len(mwes)


def _lacking(batch: Batch, model: Entry) -> dict[str, Bools]:
    return {column: sentences for column, sentences in model.tagger.lacking(batch).items() if sentences.any()}


def _json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
