"""Requests whose input and output are the bytes of a file."""

import codecs
import dataclasses
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

from msgspec.structs import replace

from mwe_common.choices import Verb
from mwe_common.cutting import Chunk, Joiner, Piece, with_lf
from mwe_common.errors import RequestError, errors_in
from mwe_common.formats import Format, InputFormat, OutputFormat
from mwe_common.requests import FileRequest
from mwe_common.results import Summary
from mwe_models.corpus.lexicon_file import read_expressions
from mwe_models.corpus.reader import read_tables, to_utf8
from mwe_models.corpus.vertical_writer import unannotated_vertical, write_vertical
from mwe_models.mwe.choice import DEFAULT_OPTIONS, MweOptions
from mwe_models.pipeline import morph_stage, record_stage
from mwe_models.pipeline.batching import Steps
from mwe_models.pipeline.choice import Model
from mwe_models.pipeline.morph_stage import Source
from mwe_models.pipeline.planning import Planner
from mwe_models.pipeline.recovery import passed_through, smaller_chunks
from mwe_models.pipeline.slices import Done, Tally, in_slices
from mwe_models.pipeline.stages import Stages
from mwe_models.polish.options import MorphOptions


class FileReply(NamedTuple):
    # In pieces, so that a large one is never copied whole.
    pieces: list[bytes]
    summary: Summary
    file_format: OutputFormat | None


def choose(planner: Planner, request: FileRequest) -> Model | None:
    return _model_for(planner, _decoded(request))


def tag_file(planner: Planner, request: FileRequest, max_bytes: int) -> Steps[FileReply]:
    with errors_in("lexicon"):
        options = MweOptions(
            request.min_confidence, read_expressions(request.lexicon) if request.lexicon else ()
        )
    request = _decoded(request)
    model, is_vertical = _model_for(planner, request), request.to_format == OutputFormat.VERTICAL
    if is_vertical:
        # It is made from the table that the request would get.
        finds_mwes = request.verb == Verb.TAG and (not model or model.kind.finds_mwes)
        request = replace(request, to_format=OutputFormat.CUPT if finds_mwes else OutputFormat.CONLLU)
    stages = planner.stages(request, model, options, counts_others=True)
    collected = _Collected.of(stages, max_bytes, is_vertical=is_vertical)
    if request.from_format.has_records:
        reply = yield from _tag_records(stages, collected)
    else:
        reply = yield from _in_slices(stages, stages.as_file, collected)
    entries = len(options.lexicon) if request.lexicon else None
    return reply._replace(summary=dataclasses.replace(reply.summary, lexicon_entries=entries))


def tag_dag(
    planner: Planner, request: FileRequest, max_bytes: int, options: MorphOptions, *, numeric: bool
) -> Steps[FileReply]:
    """With Concraft-pl's options."""
    request, limits = _decoded(request), planner.limits
    model = _model_for(planner, request)
    assert model

    def work(chunk: Chunk) -> Steps[Done[bytes]]:
        source = Source.of_dag(chunk.text, model.morph_tagger, limits)
        return morph_stage.as_dag(source, model, options, limits, numeric=numeric)

    stages = planner.stages(request, model, DEFAULT_OPTIONS)
    return _in_slices(stages, work, _Collected.of(stages, max_bytes, is_vertical=False))


@dataclasses.dataclass
class _Collected:
    """A reply, as its slices are done."""

    request: FileRequest
    tally: Tally
    joiner: Joiner
    is_vertical: bool
    pieces: list[bytes] = dataclasses.field(default_factory=list)

    @classmethod
    def of(cls, stages: Stages, max_bytes: int, *, is_vertical: bool) -> Self:
        request = stages.request
        tally = Tally(max_bytes, len(request.chunk.text.data), stages.first_summary())
        return cls(request, tally, request.cutter.joiner(), is_vertical)

    def add(self, done: Done[bytes], input_bytes: int, first_sentence: int = 1) -> None:
        if not self.is_vertical:
            self.pieces.append(self.joiner.join(done.body))
        elif done.summary.kept:
            self.pieces.append(unannotated_vertical(done.body, done.summary.faults[0].line))
        else:
            tables = read_tables(
                done.body, Format(str(self.request.to_format)), first_sentence=first_sentence
            )
            self.pieces += map(write_vertical, tables)
        self.tally.add(done.summary, input_bytes, len(self.pieces[-1]))

    def reply(self) -> FileReply:
        file_format = OutputFormat.VERTICAL if self.is_vertical else self.request.to_format
        return FileReply(self.pieces, self.tally.summary, file_format)


def _in_slices(
    stages: Stages, work: Callable[[Chunk], Steps[Done[bytes]]], collected: _Collected
) -> Steps[FileReply]:
    request = stages.request
    yield from in_slices(
        request.cutter.chunks(request.chunk),
        work,
        lambda chunk, error: smaller_chunks(request, chunk, error) or passed_through(request, chunk, error),
        lambda chunk, done: collected.add(done, len(chunk.text.data), chunk.text.first_sentence),
    )
    return collected.reply()


def _tag_records(stages: Stages, collected: _Collected) -> Steps[FileReply]:
    yield from in_slices(
        record_stage.runs_in(stages.request),
        partial(record_stage.tag_run, stages),
        partial(record_stage.recover, stages.request),
        lambda run, done: collected.add(done, run.size),
    )
    return collected.reply()


def _model_for(planner: Planner, request: FileRequest) -> Model | None:
    if fault := request.record_fault():
        raise RequestError(fault)
    if request.chunk.companion and request.from_format != InputFormat.PARSEMETSV:
        raise RequestError("a companion file goes only with from=parsemetsv")
    if request.verb == Verb.SEGMENT and request.from_format.is_table:
        raise RequestError(f"{request.from_format} is already split into words; segment txt or dag")
    return planner.model_for(request, planner.samples(request, request.chunk), may_be_slight=True)


def _decoded(request: FileRequest) -> FileRequest:
    def in_utf8(piece: Piece) -> Piece:
        data, is_first = (
            to_utf8(piece.data, request.encoding),
            piece.first_line == 1 and not piece.first_offset,
        )
        data = with_lf(data) if request.from_format == InputFormat.TEXT else data
        loses_bom = is_first and not request.from_format.has_records
        return piece._replace(data=data.removeprefix(codecs.BOM_UTF8) if loses_bom else data)

    text, companion = request.chunk
    with errors_in("companion"):
        companion = companion and in_utf8(companion)
    return replace(request, chunk=Chunk(in_utf8(text), companion))
