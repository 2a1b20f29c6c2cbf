"""The verbs of the HTTP API."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, Self, TypedDict, TypeVar, Unpack
from urllib.parse import unquote

import httpx

from mwe_client import _files
from mwe_client._chunks import CHUNK_BYTES, Chunk, Joiner, name_of, read_chunks, read_whole
from mwe_client._errors import ERRORS_BY_CODE, ClientError, ServerError
from mwe_client._results import Lack, ModelInfo, Result, Summary, Word

Sentences = Iterable[Sequence[Word | Mapping[str, Any] | str]]
FileName = str | PathLike[str]
Parsed = TypeVar("Parsed")

# Enough to keep a server busy while the client reads and writes.
_CHUNKS_IN_FLIGHT = 3
_COLUMNS = "id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


class FileOptions(TypedDict, total=False):
    model: str | None
    from_format: str | None
    encoding: str
    # Each line of raw text is one sentence.
    by_line: bool
    min_confidence: float | None
    lexicon: FileName | None
    chunk_bytes: int
    on_progress: Callable[[Summary], object] | None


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

    def tag(
        self,
        sentences: Sentences | None = None,
        *,
        text: str | None = None,
        dag: str | None = None,
        model: str | None = None,
        by_line: bool = False,
        min_confidence: float | None = None,
        lexicon: Mapping[str, str] = {},
    ) -> Result:
        """Tag one of the three inputs. A word is a Word, a mapping of its fields, or its form."""
        wishes = {"min_confidence": min_confidence, "lexicon": dict(lexicon)}
        return self._post("/v1/tag", sentences, text=text, dag=dag, model=model, by_line=by_line, **wishes)

    def marginals(
        self,
        sentences: Sentences | None = None,
        *,
        text: str | None = None,
        dag: str | None = None,
        model: str | None = None,
        by_line: bool = False,
        min_confidence: float | None = None,
        lexicon: Mapping[str, str] = {},
    ) -> Result:
        """The probabilities of words and candidate MWEs, or of a graph's edges and readings."""
        wishes = {"min_confidence": min_confidence, "lexicon": dict(lexicon)}
        return self._post(
            "/v1/marginals", sentences, text=text, dag=dag, model=model, by_line=by_line, **wishes
        )

    def segment(
        self,
        text: str | None = None,
        *,
        dag: str | None = None,
        model: str | None = None,
        by_line: bool = False,
        strategy: str = "crf",
    ) -> Result:
        """Split Polish into sentences and segments."""
        return self._post(
            "/v1/segment", None, text=text, dag=dag, model=model, by_line=by_line, strategy=strategy
        )

    def parse(self, dag: str) -> str:
        """Tag a DAG by Concraft-pl's protocol."""
        return self._call(
            "POST", "/parse", lambda reply: reply.json()["dag"], content=json.dumps({"dag": dag})
        )

    def tag_file(
        self,
        source: FileName,
        output: FileName | Writable,
        *,
        to_format: str | None = None,
        keep_mwes: bool = False,
        confidences: bool = False,
        **options: Unpack[FileOptions],
    ) -> Summary:
        """Stream a file of any size into a path or a binary stream. A path gets all of it or nothing."""
        parameters = {
            "to": to_format or _named_format(output),
            "keep_mwes": keep_mwes,
            "confidences": confidences,
        }
        return self._stream("/v1/tag/file", parameters, Path(source), output, options)

    def segment_file(
        self,
        source: FileName,
        output: FileName | Writable,
        *,
        to_format: str | None = None,
        strategy: str = "crf",
        **options: Unpack[FileOptions],
    ) -> Summary:
        """As `tag_file`, for Polish text or DAGs."""
        options["from_format"] = options.get("from_format") or _files.input_format(Path(source), "txt")
        parameters = {"to": to_format or _named_format(output), "strategy": strategy}
        return self._stream("/v1/segment/file", parameters, Path(source), output, options)

    def marginals_file(
        self, source: FileName, output: FileName | Writable, **options: Unpack[FileOptions]
    ) -> Summary:
        """As `tag_file`, with a line of JSON for each sentence or graph."""
        return self._stream("/v1/marginals/file", {}, Path(source), output, options)

    def _post(self, route: str, sentences: Sentences | None, **fields: object) -> Result:
        if sentences is not None:
            fields["sentences"] = list(map(_sentence_json, sentences))
        return self._call(
            "POST",
            route,
            lambda reply: Result.from_json(reply.json()),
            content=json.dumps(fields),
            headers={"Content-Type": "application/json"},
        )

    def _stream(
        self,
        route: str,
        parameters: dict[str, Any],
        source: Path,
        output: FileName | Writable,
        options: FileOptions,
    ) -> Summary:
        if unknown := options.keys() - FileOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        from_format = options.get("from_format") or _files.input_format(source)
        companion = _files.companion_of(source, from_format)
        lexicon = Path(named) if (named := options.get("lexicon")) else None
        if isinstance(output, str | PathLike):
            _files.refuse_to_overwrite([Path(output)], [source, companion, lexicon])
        parameters |= {"from": from_format}
        parameters |= {name: options.get(name) for name in ("model", "by_line", "min_confidence")}
        names = {None: name_of(source), "companion": str(companion), "lexicon": str(lexicon)}
        extras = {"lexicon": read_whole(lexicon)} if lexicon else {}
        chunks = read_chunks(
            source,
            from_format,
            companion,
            options.get("encoding", "utf-8"),
            options.get("chunk_bytes", CHUNK_BYTES),
        )
        total = Summary()
        with (
            _files.writing(Path(output))
            if isinstance(output, str | PathLike)
            else nullcontext(output) as file
        ):
            joiner = Joiner(file.write)
            for data, summary in _in_order(
                partial(self._send_chunk, route, parameters, names, extras), chunks
            ):
                if total.checksum not in (None, summary.checksum):
                    raise ServerError(f"the server's model {total.model} changed in the middle of the file")
                joiner.write(data)
                total += summary
                if on_progress := options.get("on_progress"):
                    on_progress(total)
        return total

    def _send_chunk(
        self,
        route: str,
        parameters: dict[str, Any],
        names: Mapping[str | None, str],
        extras: dict[str, bytes],
        chunk: Chunk,
        model: str | None,
    ) -> tuple[bytes, Summary]:
        data, first_line, first_offset = chunk.text
        query = parameters | {
            "model": parameters["model"] or model,
            "first_line": first_line,
            "first_offset": first_offset,
        }
        if chunk.companion:
            query["companion_first_line"] = chunk.companion.first_line
            extras = extras | {"companion": chunk.companion.data}
        body: dict[str, Any] = {"files": {"file": data} | extras} if extras else {"content": data}
        query = {name: value for name, value in query.items() if value is not None}
        return self._call("POST", route, _read_chunk_reply, files_by_part=names, params=query, **body)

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


def _named_format(output: FileName | Writable) -> str | None:
    return _files.named_format(Path(output)) if isinstance(output, str | PathLike) else None


def _read_chunk_reply(reply: httpx.Response) -> tuple[bytes, Summary]:
    counts = json.loads(reply.headers["MWE-Summary"])
    return reply.content, Summary(
        model=unquote(reply.headers.get("MWE-Model", "")) or None,
        checksum=reply.headers.get("MWE-Model-Checksum"),
        sentences=counts["sentences"],
        words=counts["words"],
        mwes=counts.get("mwes"),
        guessed=counts.get("guessed"),
        lacking={column: Lack.from_json(lack) for column, lack in counts["lacking"].items()},
    )


def _sentence_json(words: Sequence[Word | Mapping[str, Any] | str]) -> dict[str, Any]:
    if isinstance(words, str | Mapping):
        raise TypeError("expected a list of sentences, each a list of words")

    def fields(word: Word | Mapping[str, Any] | str) -> Mapping[str, Any]:
        if isinstance(word, Word):
            return {name: getattr(word, name) for name in _COLUMNS}
        return {"form": word} if isinstance(word, str) else word

    return {
        "words": [
            {name: value for name, value in fields(word).items() if value is not None} for word in words
        ]
    }
