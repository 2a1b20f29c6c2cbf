"""Requests whose input and output are the bytes of a file."""

import codecs
import dataclasses
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from mwe_common.choices import Verb
from mwe_common.cutting import Chunk, Joiner, Piece, with_lf
from mwe_common.errors import InputError, RequestError, errors_in
from mwe_common.formats import InputFormat, OutputFormat
from mwe_common.requests import FileRequest
from mwe_common.results import Summary
from mwe_models.corpus.lexicon_file import read_expressions
from mwe_models.corpus.reader import to_utf8
from mwe_models.mwe.choice import DEFAULT_OPTIONS, MweOptions
from mwe_models.pipeline import morph_stage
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
    stages = planner.stages(request, _model_for(planner, request), options, counts_others=True)
    reply = yield from _in_slices(stages, stages.as_file, max_bytes)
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

    return _in_slices(planner.stages(request, model, DEFAULT_OPTIONS), work, max_bytes)


def _in_slices(
    stages: Stages, work: Callable[[Chunk], Steps[Done[bytes]]], max_bytes: int
) -> Steps[FileReply]:
    request, joiner, pieces = stages.request, Joiner(), []
    tally = Tally(max_bytes, len(request.chunk.text.data), stages.first_summary())

    def recover(chunk: Chunk, error: InputError) -> list[Chunk] | Done[bytes]:
        return smaller_chunks(request, chunk, error) or passed_through(request, chunk, error)

    def collect(chunk: Chunk, done: Done[bytes]) -> None:
        pieces.append(joiner.join(done.body))
        tally.add(done.summary, len(chunk.text.data), len(pieces[-1]))

    yield from in_slices(request.cutter.chunks(request.chunk), work, recover, collect)
    return FileReply(pieces, tally.summary, request.to_format)


def _model_for(planner: Planner, request: FileRequest) -> Model | None:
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
        return piece._replace(data=data.removeprefix(codecs.BOM_UTF8) if is_first else data)

    text, companion = request.chunk
    with errors_in("companion"):
        companion = companion and in_utf8(companion)
    return replace(request, chunk=Chunk(in_utf8(text), companion))
