"""The verbs of the HTTP API. `_async_client` has the same."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Self, Unpack

import httpx

from mwe_client import _calls
from mwe_client._defaults import BATCHES_IN_FLIGHT, RETRIES, TIMEOUT_SECONDS
from mwe_client._endpoint import Call, Endpoint, Parsed
from mwe_common.choices import Verb
from mwe_common.options import (
    MarginalsFileOptions,
    Output,
    SegmentFileOptions,
    SegmentOptions,
    Sentences,
    Sources,
    TagFileOptions,
    TagOptions,
    TextsOptions,
)
from mwe_common.plan import FileRun
from mwe_common.requests import TextsRequest, segment_request, tag_request
from mwe_common.results import ModelInfo, Result, Summary, TextsReply
from mwe_common.sending import in_thread
from mwe_common.stream import stream
from mwe_common.texts import TextBatches


class Client:
    """A connection to a server. Close it, or use it in a `with` statement."""

    def __init__(
        self,
        url: str,
        *,
        token: str | None = None,
        timeout_seconds: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._endpoint = Endpoint(url, token, timeout_seconds, retries)
        self._http = httpx.Client(**self._endpoint.options, transport=transport)
        self.url = self._endpoint.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def models(self) -> list[ModelInfo]:
        return self._send(_calls.models())

    def tag(self, sentences: Sentences | None = None, **options: Unpack[TagOptions]) -> Result:
        """Tag sentences, `text` or a `dag`. A word is a Word, a mapping of its fields, or its form."""
        return self._send(_calls.tag(Verb.TAG, tag_request(sentences, options)))

    def tag_texts(self, texts: Iterable[str], **options: Unpack[TextsOptions]) -> Iterator[Result]:
        """A result for each text, in order. They are sent in batches, as results are asked for."""
        batches = TextBatches(texts, options)
        return self._tag_batches(batches, batches.of(texts))

    def marginals(self, sentences: Sentences | None = None, **options: Unpack[TagOptions]) -> Result:
        """The probabilities of words and candidate MWEs, or of a graph's edges and readings."""
        return self._send(_calls.tag(Verb.MARGINALS, tag_request(sentences, options)))

    def segment(self, text: str | None = None, **options: Unpack[SegmentOptions]) -> Result:
        """Split text into sentences and words. With no model named, it is Polish."""
        return self._send(_calls.tag(Verb.SEGMENT, segment_request(text, options)))

    def parse(self, dag: str) -> str:
        """Tag a DAG by Concraft-pl's protocol."""
        return self._send(_calls.parse(dag))

    def tag_file(self, source: Sources, output: Output, **options: Unpack[TagFileOptions]) -> Summary:
        """Stream files or folders of any size into a path or a binary stream. A file gets all or nothing."""
        return self._stream(FileRun(Verb.TAG, source, output, options))

    def marginals_file(
        self, source: Sources, output: Output, **options: Unpack[MarginalsFileOptions]
    ) -> Summary:
        """As `tag_file`, with a line of JSON for each sentence or graph."""
        return self._stream(FileRun(Verb.MARGINALS, source, output, options))

    def segment_file(self, source: Sources, output: Output, **options: Unpack[SegmentFileOptions]) -> Summary:
        """As `tag_file`, for Polish text or DAGs."""
        return self._stream(FileRun(Verb.SEGMENT, source, output, options))

    def _send(self, call: Call[Parsed]) -> Parsed:
        for attempt in self._endpoint.attempts():
            with self._endpoint.reaching(attempt):
                reply = self._http.request(call.method, call.route, **call.request)
                parsed = self._endpoint.read(call, reply)
        return parsed

    def _stream(self, run: FileRun) -> Summary:
        return stream(run, _calls.ServerTagging(lambda call: in_thread(partial(self._send, call))))

    def _tag_batches(self, batches: TextBatches, requests: Iterable[TextsRequest]) -> Iterator[Result]:
        def send(request: TextsRequest) -> TextsReply:
            return self._send(_calls.tag_texts(request))

        def oldest() -> Iterator[Result]:
            request, reply = in_flight.popleft()
            return batches.tagged(request, lambda part: reply.result() if part is request else send(part))

        in_flight: deque[tuple[TextsRequest, Future[TextsReply]]] = deque()
        for request in requests:
            in_flight.append((request, in_thread(partial(send, request))))
            while in_flight and (
                len(in_flight) == BATCHES_IN_FLIGHT or not batches.has_model or in_flight[0][1].done()
            ):
                yield from oldest()
        while in_flight:
            yield from oldest()
        batches.finish()
