"""Requests for the parts of a file, made smaller where they are found too large."""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from msgspec.structs import replace

from mwe_common.choices import Verb
from mwe_common.cutting import Chunk, Cutter, Piece
from mwe_common.errors import LimitError, ModelError
from mwe_common.requests import FileRequest
from mwe_common.results import ModelInfo, Summary

Value = TypeVar("Value")

# A file in which no model fits this much is refused, rather than read to its end.
_MOST_SAMPLED_BYTES = 2**26


class TaggedChunk(NamedTuple):
    data: bytes
    summary: Summary
    # How many requests can be worked on at once.
    workers: int


class Tagging(Protocol):
    """Whatever tags the chunks: a server, or a pipeline in this process."""

    def models(self) -> list[ModelInfo]: ...

    def choose(self, request: FileRequest) -> str | None: ...

    def submit(self, request: FileRequest) -> Future[TaggedChunk]: ...


def in_thread(work: Callable[[], Value]) -> Future[Value]:
    """Unlike a pool's thread, this one does not hold up the end of a program that is interrupted."""

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    future: Future[Value] = Future()
    future.set_running_or_notify_cancel()
    threading.Thread(target=run, daemon=True).start()
    return future


def choose_model(samples: Iterable[Piece], request: FileRequest, tagging: Tagging) -> str | None:
    """The model of the first sample that one fits, or None if there are too few words to tell."""
    asking = FileRequest(
        Verb.CHOOSE, from_format=request.from_format, by_line=request.by_line, text_field=request.text_field
    )
    refusal, sampled_bytes = None, 0
    for sample in samples:
        # A sample that is too large for the server goes in parts, and the model of most of them is its own.
        pending, votes = [Chunk(sample)], Counter[str]()
        while pending:
            part = pending.pop()
            try:
                if model := tagging.choose(replace(asking, chunk=part)):
                    votes[model] += len(part.text.data)
            except LimitError:
                pending += reversed(request.cutter.halves(part, inside_paragraphs=True))
            except ModelError as error:
                if error.code != "no_model_fits":
                    raise
                refusal = error
        if votes:
            return votes.most_common(1)[0][0]
        sampled_bytes += len(sample.data)
        if sampled_bytes >= _MOST_SAMPLED_BYTES:
            break
    if refusal:
        raise refusal
    return None


class Sender:
    """Sends chunks. It remembers the smallest that was refused, so that later ones are cut beforehand."""

    def __init__(self, tagging: Tagging) -> None:
        self._tagging, self._refused_bytes = tagging, sys.maxsize

    def send(
        self, chunk: Chunk, cutter: Cutter, request_of: Callable[[Chunk], FileRequest]
    ) -> Callable[[], TaggedChunk]:
        """Returns a function that waits for the result."""
        size = sum(len(piece.data) for piece in chunk if piece)

        def in_parts(parts: list[Chunk]) -> TaggedChunk:
            # One after the other, which keeps to the number of requests that may be in flight.
            replies = [self.send(part, cutter, request_of)() for part in parts]
            data = b"".join(map(cutter.joiner().join, (reply.data for reply in replies)))
            return TaggedChunk(data, sum((reply.summary for reply in replies), Summary()), replies[0].workers)

        def wait() -> TaggedChunk:
            try:
                return future.result()
            except LimitError as error:
                # A fault with a line is one sentence's, in a request of any size.
                if error.line:
                    raise
                if not (parts := cutter.halves(chunk, inside_paragraphs=True)):
                    beside = ", with its lexicon or companion" if request.lexicon or chunk.companion else ""
                    unit = "record" if cutter.file_format.has_records else "sentence"
                    message = f"this {unit} is too large even alone{beside}: {error.message}"
                    raise LimitError(message, line=chunk.text.first_filled_line) from None
            self._refused_bytes = min(self._refused_bytes, size)
            return in_parts(parts)

        if size >= self._refused_bytes and (halves := cutter.halves(chunk)):
            return partial(in_parts, halves)
        future = self._tagging.submit(request := request_of(chunk))
        return wait
