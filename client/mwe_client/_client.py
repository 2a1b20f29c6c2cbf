"""The verbs of the HTTP API."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar
from urllib.parse import unquote

import httpx

from mwe_client import _files
from mwe_client._chunks import CHUNK_BYTES, Chunk, Joiner, name_of, read_chunks
from mwe_client._errors import ERRORS_BY_CODE, ClientError, ServerError
from mwe_client._results import Lack, ModelInfo, Result, Summary, Word

Sentences = Iterable[Sequence[Word | Mapping[str, Any] | str]]
FileName = str | PathLike[str]
Parsed = TypeVar("Parsed")

# Enough to keep a server busy while the client reads and writes.
_CHUNKS_IN_FLIGHT = 3


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


class Client:
    """A connection to a server. Close it, or use it in a `with` statement."""

    def __init__(
        self, url: str, *, timeout_seconds: float = 600, transport: httpx.BaseTransport | None = None
    ) -> None:
        try:
            address = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL as error:
            raise ServerError(f"the server's address is not a URL: {error}") from None
        # Messages name the server, and must not show a password.
        self.url = str(address.copy_with(userinfo=b""))
        is_local = address.host in ("localhost", "::1", "0.0.0.0") or address.host.startswith("127.")
        self._http = httpx.Client(
            base_url=address,
            timeout=httpx.Timeout(timeout_seconds, connect=min(timeout_seconds, 10)),
            # Given a transport, httpx ignores proxy variables. No proxy can reach this machine's loopback.
            transport=transport or (httpx.HTTPTransport() if is_local else None),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def models(self) -> list[ModelInfo]:
        return self._call(
            "GET", "/v1/models", lambda reply: list(map(ModelInfo.from_json, reply.json()["models"]))
        )

    def tag(self, sentences: Sentences, *, model: str | None = None) -> Result:
        """Find MWEs. A word is a Word, a mapping with the same fields, or just its form."""
        return self._post_sentences("/v1/tag", sentences, model)

    def marginals(self, sentences: Sentences, *, model: str | None = None) -> Result:
        """Each word's probability of being in an MWE of each category, and the candidate MWEs."""
        return self._post_sentences("/v1/marginals", sentences, model)

    def tag_file(
        self,
        source: FileName,
        output: FileName | Writable,
        *,
        model: str | None = None,
        from_format: str | None = None,
        to_format: str | None = None,
        encoding: str = "utf-8",
        chunk_bytes: int = CHUNK_BYTES,
        on_progress: Callable[[Summary], object] | None = None,
    ) -> Summary:
        """Stream a file of any size into a path or a binary stream. A path gets all of it or nothing."""
        if to_format is None and isinstance(output, str | PathLike):
            to_format = _files.named_format(Path(output))
        route = "/v1/tag/file", {"model": model, "to": to_format}
        return self._stream(*route, Path(source), output, from_format, encoding, chunk_bytes, on_progress)

    def marginals_file(
        self,
        source: FileName,
        output: FileName | Writable,
        *,
        model: str | None = None,
        from_format: str | None = None,
        encoding: str = "utf-8",
        chunk_bytes: int = CHUNK_BYTES,
        on_progress: Callable[[Summary], object] | None = None,
    ) -> Summary:
        """As `tag_file`, with a line of JSON for each sentence."""
        route = "/v1/marginals/file", {"model": model}
        return self._stream(*route, Path(source), output, from_format, encoding, chunk_bytes, on_progress)

    def _post_sentences(self, route: str, sentences: Sentences, model: str | None) -> Result:
        body = {"model": model, "sentences": list(map(_sentence_json, sentences))}
        return self._call(
            "POST",
            route,
            lambda reply: Result.from_json(reply.json()),
            content=json.dumps(body),
            headers={"Content-Type": "application/json"},
        )

    def _stream(
        self,
        route: str,
        parameters: dict[str, Any],
        source: Path,
        output: FileName | Writable,
        from_format: str | None,
        encoding: str,
        chunk_bytes: int,
        on_progress: Callable[[Summary], object] | None,
    ) -> Summary:
        from_format = from_format or _files.input_format(source)
        companion = _files.companion_of(source, from_format)
        if isinstance(output, str | PathLike):
            _files.refuse_to_overwrite([Path(output)], [source, companion])
        send = partial(self._send_chunk, route, parameters | {"from": from_format}, source, companion)
        total = Summary()
        with (
            _files.writing(Path(output))
            if isinstance(output, str | PathLike)
            else nullcontext(output) as file
        ):
            joiner = Joiner(file.write)
            for data, summary in _in_order(send, read_chunks(source, companion, encoding, chunk_bytes)):
                if total.checksum not in (None, summary.checksum):
                    raise ServerError(f"the server's model {total.model} changed in the middle of the file")
                joiner.write(data)
                total += summary
                if on_progress:
                    on_progress(total)
        return total

    def _send_chunk(
        self,
        route: str,
        parameters: dict[str, Any],
        source: Path,
        companion: Path | None,
        chunk: Chunk,
        model: str | None,
    ) -> tuple[bytes, Summary]:
        query = parameters | {"model": parameters["model"] or model, "first_line": chunk.text.first_line}
        body: dict[str, Any] = {"content": chunk.text.data}
        if chunk.companion:
            query["companion_first_line"] = chunk.companion.first_line
            body = {"files": {"file": chunk.text.data, "companion": chunk.companion.data}}
        query = {name: value for name, value in query.items() if value is not None}
        files = {None: name_of(source), "companion": str(companion)}
        return self._call("POST", route, _read_chunk_reply, files_by_part=files, params=query, **body)

    def _call(
        self,
        method: str,
        route: str,
        parse: Callable[[httpx.Response], Parsed],
        files_by_part: Mapping[str | None, str] = {},
        **request: Any,
    ) -> Parsed:
        try:
            reply = self._http.request(method, route, **request)
        except httpx.HTTPError as error:
            raise ServerError(
                f"no answer from the server at {self.url}: {str(error) or type(error).__name__}"
            ) from error
        failure: ClientError
        try:
            if reply.is_success:
                return parse(reply)
            body = reply.json()
            kind, file = ERRORS_BY_CODE.get(body["code"], ServerError), files_by_part.get(body.get("part"))
            failure = kind(body["message"], code=body["code"], file=file, line=body.get("line"))
            if kind is ServerError:
                failure = ServerError(
                    f"{self.url} answered {reply.status_code}: {body['message']}", code=body["code"]
                )
        except (KeyError, TypeError, ValueError):
            failure = ServerError(
                f"{self.url} answered {reply.status_code}, and not as an mwe-tagger server does"
            )
        raise failure


def _in_order(
    send: Callable[[Chunk, str | None], tuple[bytes, Summary]], chunks: Iterator[Chunk]
) -> Iterator[tuple[bytes, Summary]]:
    """One chunk at a time until the server has chosen the model for the file, then several at once."""
    model = None
    while model is None and (first := next(chunks, None)):
        data, summary = send(first, None)
        model = summary.model
        yield data, summary
    pool = ThreadPoolExecutor(_CHUNKS_IN_FLIGHT)
    pending: deque[Future[tuple[bytes, Summary]]] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(send, chunk, model))
            if len(pending) == _CHUNKS_IN_FLIGHT:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _read_chunk_reply(reply: httpx.Response) -> tuple[bytes, Summary]:
    counts = json.loads(reply.headers["MWE-Summary"])
    return reply.content, Summary(
        model=unquote(reply.headers.get("MWE-Model", "")) or None,
        checksum=reply.headers.get("MWE-Model-Checksum"),
        sentences=counts["sentences"],
        words=counts["words"],
        mwes=counts["mwes"],
        lacking={column: Lack.from_json(lack) for column, lack in counts["lacking"].items()},
    )


def _sentence_json(words: Sequence[Word | Mapping[str, Any] | str]) -> dict[str, Any]:
    if isinstance(words, str | Mapping):
        raise TypeError("expected a list of sentences, each a list of words")

    def fields(word: Word | Mapping[str, Any] | str) -> Mapping[str, Any]:
        return {"form": word} if isinstance(word, str) else asdict(word) if isinstance(word, Word) else word

    return {
        "words": [
            {name: value for name, value in fields(word).items() if value is not None and name != "marginals"}
            for word in words
        ]
    }
