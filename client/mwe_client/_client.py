"""The verbs of the HTTP API. `_async_client` has the same."""

import threading
from concurrent.futures import Future
from typing import Self, Unpack

import httpx

from mwe_client import _calls
from mwe_client._calls import SegmentOptions, Sentences, TagOptions
from mwe_client._endpoint import Call, Endpoint, Parsed
from mwe_client._errors import RETRIES, TIMEOUT_SECONDS
from mwe_client._plan import (
    FileRun,
    MarginalsFileOptions,
    Output,
    SegmentFileOptions,
    Sources,
    TagFileOptions,
)
from mwe_client._stream import stream
from mwe_common.results import ModelInfo, Result, Summary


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
        return self._send(_calls.tag("tag", sentences, options))

    def marginals(self, sentences: Sentences | None = None, **options: Unpack[TagOptions]) -> Result:
        """The probabilities of words and candidate MWEs, or of a graph's edges and readings."""
        return self._send(_calls.tag("marginals", sentences, options))

    def segment(self, text: str | None = None, **options: Unpack[SegmentOptions]) -> Result:
        """Split Polish into sentences and segments."""
        return self._send(_calls.segment(text, options))

    def parse(self, dag: str) -> str:
        """Tag a DAG by Concraft-pl's protocol."""
        return self._send(_calls.parse(dag))

    def tag_file(self, source: Sources, output: Output, **options: Unpack[TagFileOptions]) -> Summary:
        """Stream files or folders of any size into a path or a binary stream. A file gets all or nothing."""
        return self._stream(FileRun("tag", source, output, options))

    def marginals_file(
        self, source: Sources, output: Output, **options: Unpack[MarginalsFileOptions]
    ) -> Summary:
        """As `tag_file`, with a line of JSON for each sentence or graph."""
        return self._stream(FileRun("marginals", source, output, options))

    def segment_file(self, source: Sources, output: Output, **options: Unpack[SegmentFileOptions]) -> Summary:
        """As `tag_file`, for Polish text or DAGs."""
        return self._stream(FileRun("segment", source, output, options))

    def _send(self, call: Call[Parsed]) -> Parsed:
        for attempt in self._endpoint.attempts():
            with self._endpoint.reaching(attempt):
                reply = self._http.request(call.method, call.route, **call.request)
                parsed = self._endpoint.read(call, reply)
        return parsed

    def _stream(self, run: FileRun) -> Summary:
        def submit(call: Call[Parsed]) -> Future[Parsed]:
            def send() -> None:
                try:
                    future.set_result(self._send(call))
                except Exception as error:
                    future.set_exception(error)

            future: Future[Parsed] = Future()
            future.set_running_or_notify_cancel()
            # Unlike a pool's thread, it does not hold up the end of a program that is interrupted.
            threading.Thread(target=send, daemon=True).start()
            return future

        return stream(run, submit)
