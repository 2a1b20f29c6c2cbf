"""The verbs of `Client`, for asyncio."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, Unpack

import httpx

from mwe_client import _calls
from mwe_client._defaults import BATCHES_IN_FLIGHT, RETRIES, TIMEOUT_SECONDS
from mwe_client._endpoint import Call, Endpoint, Parsed
from mwe_common.choices import Verb
from mwe_common.errors import InputError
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
from mwe_common.stream import stream
from mwe_common.texts import TextBatches

# Further calls wait here. httpx's own queue looks at every waiting request and open connection
# whenever one ends, so more at once would be slower.
_CALLS_AT_ONCE = 12


class AsyncClient:
    """As `Client`, with each verb awaited. Close it, or use it in an `async with` statement."""

    def __init__(
        self,
        url: str,
        *,
        token: str | None = None,
        timeout_seconds: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._endpoint = Endpoint(url, token, timeout_seconds, retries)
        self._http = httpx.AsyncClient(**self._endpoint.options, transport=transport)
        self.url = self._endpoint.url
        self._turns = asyncio.Semaphore(_CALLS_AT_ONCE)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def models(self) -> list[ModelInfo]:
        return await self._send(_calls.models())

    async def tag(self, sentences: Sentences | None = None, **options: Unpack[TagOptions]) -> Result:
        return await self._send(_calls.tag(Verb.TAG, tag_request(sentences, options)))

    async def tag_texts(
        self, texts: Iterable[str] | AsyncIterable[str], **options: Unpack[TextsOptions]
    ) -> AsyncIterator[Result]:
        """For `async for`."""
        batches = TextBatches(texts, options)
        in_flight: deque[tuple[TextsRequest, asyncio.Task[TextsReply]]] = deque()
        try:
            async for request in _requests_of(texts, batches):
                in_flight.append((request, asyncio.create_task(self._send(_calls.tag_texts(request)))))
                while in_flight and (
                    len(in_flight) == BATCHES_IN_FLIGHT or not batches.has_model or in_flight[0][1].done()
                ):
                    async for result in self._results(batches, *in_flight.popleft()):
                        yield result
            while in_flight:
                async for result in self._results(batches, *in_flight.popleft()):
                    yield result
        finally:
            for _, reply in in_flight:
                reply.cancel()
            await asyncio.gather(*(reply for _, reply in in_flight), return_exceptions=True)
        batches.finish()

    async def marginals(self, sentences: Sentences | None = None, **options: Unpack[TagOptions]) -> Result:
        return await self._send(_calls.tag(Verb.MARGINALS, tag_request(sentences, options)))

    async def segment(self, text: str | None = None, **options: Unpack[SegmentOptions]) -> Result:
        return await self._send(_calls.tag(Verb.SEGMENT, segment_request(text, options)))

    async def parse(self, dag: str) -> str:
        return await self._send(_calls.parse(dag))

    async def tag_file(self, source: Sources, output: Output, **options: Unpack[TagFileOptions]) -> Summary:
        return await self._stream(FileRun(Verb.TAG, source, output, options))

    async def marginals_file(
        self, source: Sources, output: Output, **options: Unpack[MarginalsFileOptions]
    ) -> Summary:
        return await self._stream(FileRun(Verb.MARGINALS, source, output, options))

    async def segment_file(
        self, source: Sources, output: Output, **options: Unpack[SegmentFileOptions]
    ) -> Summary:
        return await self._stream(FileRun(Verb.SEGMENT, source, output, options))

    async def _send(self, call: Call[Parsed]) -> Parsed:
        async with self._turns:
            return await self._send_now(call)

    async def _send_now(self, call: Call[Parsed]) -> Parsed:
        async for attempt in self._endpoint.attempts():
            with self._endpoint.reaching(attempt):
                reply = await self._http.request(call.method, call.route, **call.request)
                parsed = self._endpoint.read(call, reply)
        return parsed

    async def _results(
        self, batches: TextBatches, request: TextsRequest, reply: Awaitable[TextsReply]
    ) -> AsyncIterator[Result]:
        try:
            for result in batches.results(await reply):
                yield result
        except InputError as error:
            for half in batches.halves(request, error):
                async for result in self._results(batches, half, self._send(_calls.tag_texts(half))):
                    yield result

    async def _stream(self, run: FileRun) -> Summary:
        """The files are read and written in a thread, which has the loop send each chunk."""
        loop, cancelled = asyncio.get_running_loop(), threading.Event()
        in_flight: set[Future[Any]] = set()

        def submit(call: Call[Parsed]) -> Future[Parsed]:
            future = asyncio.run_coroutine_threadsafe(self._send_now(call), loop)
            in_flight.add(future)
            future.add_done_callback(in_flight.discard)
            if cancelled.is_set():
                future.cancel()
            return future

        # Not in the loop's own threads, which it needs for looking up the server's name.
        thread = ThreadPoolExecutor(1)
        streaming = loop.run_in_executor(thread, stream, run, _calls.ServerTagging(submit))
        try:
            return await asyncio.shield(streaming)
        finally:
            cancelled.set()
            for future in list(in_flight):
                future.cancel()
            thread.shutdown(wait=False)
            await asyncio.gather(streaming, return_exceptions=True)


async def _requests_of(
    texts: Iterable[str] | AsyncIterable[str], batches: TextBatches
) -> AsyncIterator[TextsRequest]:
    if not isinstance(texts, AsyncIterable):
        for request in batches.of(texts):
            yield request
        return
    with batches.reading():
        async for text in texts:
            for request in batches.add(text):
                yield request
    for request in batches.rest():
        yield request
