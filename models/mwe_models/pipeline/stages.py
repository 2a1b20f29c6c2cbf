"""The way of one slice of a request: its reader, the front end, the model and the writer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from mwe_common.choices import Verb
from mwe_common.cutting import Chunk, Joiner, Piece
from mwe_common.errors import InputError, errors_in
from mwe_common.formats import Format, InputFormat
from mwe_common.requests import FileRequest, GivenSentence
from mwe_common.results import Summary
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.reader import read_tables, with_companion
from mwe_models.corpus.table import Table
from mwe_models.jit import Bools
from mwe_models.pipeline import morph_stage, mwe_stage, records
from mwe_models.pipeline.batching import Steps
from mwe_models.pipeline.choice import Model
from mwe_models.pipeline.morph_stage import Source
from mwe_models.pipeline.mwe_stage import Finder, Part
from mwe_models.pipeline.raw_text import RawText, check_length
from mwe_models.pipeline.records import Record
from mwe_models.pipeline.slices import Done


@dataclass(frozen=True)
class Stages:
    """A request, with its models found and its options checked."""

    request: FileRequest
    limits: Limits
    finder: Finder
    # The model that splits raw text for the finder's, if the language has one.
    splitter: Model | None

    @property
    def morph_model(self) -> Model | None:
        """The request's model, unless that is to find MWEs."""
        model = self.finder.model
        return model if model and not model.kind.finds_mwes else None

    def first_summary(self) -> Summary:
        """With the count of its own kind of model, even if nothing is tagged."""
        models = [model for model in (self.finder.model, self.splitter) if model]
        return Summary(
            model=models[0].name if models else None,
            checksums={model.name: model.folder.checksum for model in models},
            mwes=None if self.morph_model or self.request.verb == Verb.SEGMENT else 0,
            guessed=0 if self.morph_model else None,
        )

    def as_file(self, chunk: Chunk) -> Steps[Done[bytes]]:
        request, model = self.request, self.morph_model
        if model and not request.from_format.is_table:
            return (
                yield from morph_stage.as_file(self._graphs(chunk.text, model), model, request, self.limits)
            )
        if not request.from_format.is_table:
            text, foreign = yield from self.split(chunk.text)
            if request.verb == Verb.SEGMENT:
                return text.as_file(request)
            return (yield from mwe_stage.text_as_file(text, foreign, self.finder, request))

        joiner, pieces, summary = Joiner(), [], Summary()
        for table in tables_of(chunk, Format(request.from_format), self.limits):
            if model:
                source = Source.of_table(table, model.morph_tagger, self.limits)
                done = yield from morph_stage.as_file(source, model, request, self.limits)
            else:
                done = yield from mwe_stage.table_as_file(table, self.finder, request)
            pieces.append(joiner.join(done.body))
            summary += done.summary
        return Done(b"".join(pieces), summary)

    def as_records(self, chunk: Chunk) -> Steps[Done[list[Record]]]:
        """Of raw text or a DAG."""
        if model := self.morph_model:
            return (yield from self._morph_records(self._graphs(chunk.text, model), model))
        text, foreign = yield from self.split(chunk.text)
        if self.request.verb == Verb.SEGMENT:
            return text.as_segments(lines=False)
        return (yield from mwe_stage.as_records(Part.of_text(text, lines=False), foreign, self.finder))

    def given_as_records(self, sentences: Sequence[GivenSentence], first: int) -> Steps[Done[list[Record]]]:
        """`first` is the place of the first among the request's sentences."""
        if model := self.morph_model:
            source = Source.of_sentences(sentences, model.morph_tagger, self.limits)
            return (yield from self._morph_records(source, model))
        batch = records.batch_of(sentences)
        part = Part(
            batch,
            partial(records.request_records, sentences),
            lambda sentence: first + sentence + 1,
            partial(records.column_of, sentences),
        )
        return (yield from mwe_stage.as_records(part, self.finder.foreign_sentences(batch), self.finder))

    def _morph_records(self, source: Source, model: Model) -> Steps[Done[list[Record]]]:
        return morph_stage.as_records(source, model, self.request.verb, self.request.strategy, self.limits)

    def _graphs(self, piece: Piece, model: Model) -> Source:
        if self.request.from_format == InputFormat.DAG:
            return Source.of_dag(piece, model.morph_tagger, self.limits)
        check_length(piece, self.limits)
        return Source.of_text(piece, model.morph_tagger, self.limits, by_line=self.request.by_line)

    def split(self, piece: Piece) -> Steps[tuple[RawText, Bools]]:
        """The text, and which of its sentences are in another language."""
        check_length(piece, self.limits)
        by_line = self.request.by_line
        if self.splitter:
            text = yield from RawText.by_morph_tagger(piece, self.splitter, self.limits, by_line=by_line)
        else:
            text = RawText.by_front_end(piece, self.finder.model, self.limits, by_line=by_line)
        foreign = self.finder.foreign_sentences(text.batch)
        return text.without_tags(self.finder.left_out(foreign)), foreign


def tables_of(
    chunk: Chunk, file_format: Format, limits: Limits, skipped: list[InputError] | None = None
) -> list[Table]:
    def read(piece: Piece, file_format: Format) -> list[Table]:
        place = {"first_line": piece.first_line, "first_sentence": piece.first_sentence}
        return read_tables(piece.data, file_format, limits, skipped=skipped, **place)

    tables = read(chunk.text, file_format)
    if chunk.companion is None:
        return tables
    with errors_in("companion"):
        columns = read(chunk.companion, Format.CONLLU)
    return [with_companion(tables[0], columns)]
