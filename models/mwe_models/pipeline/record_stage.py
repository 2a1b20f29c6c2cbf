"""The stage for records: their texts are tagged together, and each gets its own MWEs back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

import msgspec
import numpy as np

from mwe_common.choices import OnError
from mwe_common.cutting import Chunk, Piece
from mwe_common.errors import InputError
from mwe_common.formats import InputFormat
from mwe_common.record_files import Layout, Record, layout_of
from mwe_common.requests import FileRequest
from mwe_common.results import Fault, Summary
from mwe_models.corpus.batch import Mwe
from mwe_models.jit import Ints
from mwe_models.pipeline import joined_texts, mwe_stage
from mwe_models.pipeline.batching import Steps
from mwe_models.pipeline.mwe_stage import Part
from mwe_models.pipeline.raw_text import RawText
from mwe_models.pipeline.records import DIGITS
from mwe_models.pipeline.recovery import passed_through, smaller_chunks
from mwe_models.pipeline.slices import Done, halves, in_slices
from mwe_models.pipeline.stages import Stages


@dataclass(frozen=True)
class Run:
    """Some records that are tagged together, or one bad one."""

    layout: Layout
    records: Sequence[Record]
    # What comes before them in the output.
    opening: bytes = b""

    @property
    def size(self) -> int:
        return sum(len(record.data) + 1 for record in self.records)

    @property
    def texts(self) -> list[str]:
        return [record.text for record in self.records]


def runs_in(request: FileRequest) -> Iterator[Run]:
    for piece, _ in request.cutter.chunks(request.chunk):
        layout = layout_of(piece.data, request.from_format, request.text_field)
        if piece.first_line == 1 and _gives_records_back(request):
            yield Run(layout, [], layout.opening(piece.data))
        every = layout.records(piece.data, piece.first_line) if piece.data else ()
        for is_bad, group in groupby(every, lambda record: record.fault is not None):
            some = list(group)
            if is_bad:
                yield from (Run(layout, [record]) for record in some)
            else:
                runs = joined_texts.runs_of(joined_texts.sizes_of([record.text for record in some]))
                yield from (Run(layout, some[run.start : run.stop]) for run in runs)


def tag_run(stages: Stages, run: Run) -> Steps[Done[bytes]]:
    if not run.records:
        return Done(run.opening)
    if fault := run.records[0].fault:
        raise InputError(fault)
    request = _as_text(stages.request)
    origins, lines = joined_texts.origins_of(run.texts), np.array([record.line for record in run.records])
    mwes: list[list[dict[str, Any]]] = [[] for _ in run.records]
    is_tagged, has_words = np.zeros((2, len(run.records)), np.bool_)

    def work(chunk: Chunk) -> Steps[Done[bytes]]:
        text, foreign = yield from stages.split(chunk.text)
        text, owners = _in_records(text, origins, lines)
        if not _gives_records_back(stages.request):
            return (yield from mwe_stage.text_as_file(text, foreign, stages.finder, request))
        found, summary = yield from stages.finder.find(Part.of_text(text, lines=False), foreign)
        has_words[owners], is_tagged[owners[~stages.finder.left_out(foreign)]] = True, True
        for mwe in found.mwes:
            mwes[owners[mwe.sentence]].append(_described(mwe, text))
        return Done(b"", summary)

    parts: list[Done[bytes]] = []
    yield from in_slices(
        request.cutter.chunks(joined_texts.chunk_of(run.texts)),
        work,
        # Where a text is cut must not depend on the texts beside it.
        lambda chunk, error: smaller_chunks(request, chunk, error) if len(lines) == 1 else _raise(error),
        lambda _, done: parts.append(done),
    )
    summary = sum((part.summary for part in parts), Summary())
    if not _gives_records_back(stages.request):
        return Done(b"".join(map(request.cutter.joiner().join, (part.body for part in parts))), summary)
    lists = (
        msgspec.json.encode(own) if known else None
        for own, known in zip(mwes, is_tagged | ~has_words, strict=True)
    )
    written = (
        record.data + b"\n" if record.fields is None else run.layout.written(record, own)
        for record, own in zip(run.records, lists, strict=True)
    )
    return Done(b"".join(written), summary)


def recover(request: FileRequest, run: Run, error: InputError) -> list[Run] | Done[bytes]:
    """Smaller runs, or a bad record as it came."""
    if error.file:
        raise error
    if len(run.records) > 1:
        return [
            replace(run, records=run.records[half.start : half.stop])
            for half in halves(range(len(run.records)))
        ]
    [record] = run.records
    error.line = record.line
    if request.on_error == OnError.STOP:
        raise error
    if not _gives_records_back(request):
        return passed_through(_as_text(request), Chunk(Piece(record.data)), error)
    fault = Fault("", record.line, error.message, error.code or "")
    return Done(record.data + b"\n", Summary(kept=1, faults=[fault]))


def _gives_records_back(request: FileRequest) -> bool:
    return request.to_format == request.from_format.value


def _as_text(request: FileRequest) -> FileRequest:
    """A record is kept or refused whole, so nothing within its text is passed through."""
    return msgspec.structs.replace(request, from_format=InputFormat.TEXT, on_error=OnError.STOP)


def _raise(error: InputError) -> list[Chunk]:
    raise error


def _in_records(text: RawText, origins: Ints, lines: Ints) -> tuple[RawText, Ints]:
    """With its records' lines and offsets; and each sentence's record."""
    words, start = text.words, text.piece.first_offset
    owners = np.searchsorted(origins, words.begins[words.starts[:-1]] + start, "right") - 1
    words = replace(words, lines=lines[owners], resumed=(int(lines[0]), start) if start else None)
    return replace(
        text, words=words, own_offsets=start - origins[owners].repeat(np.diff(words.starts))
    ), owners


def _described(mwe: Mwe, text: RawText) -> dict[str, Any]:
    words = text.words
    places = words.starts[mwe.sentence] + mwe.indexes
    spans = np.column_stack([words.begins[places], words.ends[places]]) + text.offsets[places, None]
    shown = [words.form[places[0]]]
    for before, place in pairwise(places.tolist()):
        shown += ["…", words.form[place]] if place > before + 1 else [words.form[place]]
    return {
        "text": " ".join(shown),
        "category": mwe.category,
        "spans": spans.tolist(),
        "confidence": round(mwe.confidence, DIGITS),
    }
