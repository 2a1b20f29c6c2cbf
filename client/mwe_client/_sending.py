"""Requests for the parts of a file, made smaller where the server finds them too large."""

import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from typing import Any

from mwe_client._calls import TaggedChunk
from mwe_client._endpoint import Call
from mwe_client._errors import InputError, ModelError, TooLargeError
from mwe_common.cutting import Chunk, Cutter, Joiner, Piece
from mwe_common.results import Summary

Submit = Callable[[Call[Any]], Future[Any]]
# Waits for it.
Reply = Callable[[], TaggedChunk]

# A file in which no model fits this much is refused, rather than read to its end.
_MOST_SAMPLED_BYTES = 2**26


def choose_model(
    samples: Iterable[Piece], cutter: Cutter, call_of: Callable[[Piece], Call[str | None]], submit: Submit
) -> str | None:
    """The model of the first sample that one fits, or None if there are too few words to tell."""
    refusal, sampled_bytes = None, 0
    for sample in samples:
        pending = [Chunk(sample)]
        while pending:
            part = pending.pop()
            try:
                if model := submit(call_of(part.text)).result():
                    return model
            except TooLargeError:
                pending += reversed(cutter.halves(part, sentences=True))
            except ModelError as error:
                if error.code != "no_model_fits":
                    raise
                refusal = error
        sampled_bytes += len(sample.data)
        if sampled_bytes >= _MOST_SAMPLED_BYTES:
            break
    if refusal:
        raise refusal
    return None


class Sender:
    """Sends chunks. It remembers the smallest that was refused, so that later ones are cut beforehand."""

    def __init__(self, submit: Submit) -> None:
        self._submit, self._refused_bytes = submit, sys.maxsize

    def send(self, chunk: Chunk, cutter: Cutter, call_of: Callable[[Chunk], Call[TaggedChunk]]) -> Reply:
        size = sum(len(piece.data) for piece in chunk if piece)

        def in_parts(parts: list[Chunk]) -> TaggedChunk:
            # One after the other, which keeps to the number of requests that may be in flight.
            replies = [self.send(part, cutter, call_of)() for part in parts]
            data = b"".join(map(Joiner().join, (reply.data for reply in replies)))
            return TaggedChunk(data, sum((reply.summary for reply in replies), Summary()), replies[0].workers)

        def wait() -> TaggedChunk:
            try:
                return future.result()
            except TooLargeError as error:
                if not (parts := cutter.halves(chunk, sentences=True)):
                    beside = ", with its lexicon or companion" if "files" in call.request else ""
                    message = f"this sentence is too large even alone{beside}: {error.message}"
                    file, line = call.files_by_part[None], chunk.text.first_line
                    raise InputError(message, code=error.code, file=file, line=line) from None
            self._refused_bytes = min(self._refused_bytes, size)
            return in_parts(parts)

        if size >= self._refused_bytes and (halves := cutter.halves(chunk)):
            return partial(in_parts, halves)
        future = self._submit(call := call_of(chunk))
        return wait
