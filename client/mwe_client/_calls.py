"""The requests of the HTTP API, and their replies, with no sending."""

import json
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx
import msgspec

from mwe_client._endpoint import Call, Parsed
from mwe_common.choices import Verb
from mwe_common.requests import FileRequest, SegmentRequest, TagRequest, TextsRequest, refusing_surrogates
from mwe_common.results import ChoiceReply, ModelInfo, ModelsReply, Result, Summary, TagReply, TextsReply
from mwe_common.sending import TaggedChunk


@dataclass(frozen=True)
class ServerTagging:
    """A server, as a stream of files sees it."""

    send: Callable[[Call[Any]], Future[Any]]

    def models(self) -> list[ModelInfo]:
        return self.send(models()).result()

    def choose(self, request: FileRequest) -> str | None:
        return self.send(_post_file(request, partial(_decoded, ChoiceReply))).result().model

    def submit(self, request: FileRequest) -> Future[TaggedChunk]:
        return self.send(_post_file(request, partial(_tagged_chunk, has_summary_line=bool(request.lexicon))))


def models() -> Call[list[ModelInfo]]:
    return Call("GET", "/v1/models", lambda reply: _decoded(ModelsReply, reply).models)


def tag(verb: Verb, request: TagRequest | SegmentRequest) -> Call[Result]:
    return _post_json(f"/v1/{verb}", request, lambda reply: _decoded(TagReply, reply).result())


def tag_texts(request: TextsRequest) -> Call[TextsReply]:
    return _post_json("/v1/tag/texts", request, partial(_decoded, TextsReply))


def parse(dag: str) -> Call[str]:
    return _post_json("/parse", {"dag": dag}, lambda reply: reply.json()["dag"])


def _post_json(route: str, request: object, read: Callable[[httpx.Response], Parsed]) -> Call[Parsed]:
    with refusing_surrogates():
        body = msgspec.json.encode(request)
    return Call("POST", route, read, {"content": body, "headers": {"Content-Type": "application/json"}})


def _post_file(request: FileRequest, read: Callable[[httpx.Response], Parsed]) -> Call[Parsed]:
    (text, companion), extras = request.chunk, {}
    usual = text._field_defaults
    query = request.query() | {
        name: getattr(text, name) for name in usual if getattr(text, name) != usual[name]
    }
    if request.verb == Verb.MARGINALS:
        query.pop("to", None)
    if request.lexicon:
        # Which of its lines matched is too much for a header.
        query["summary_line"], extras["lexicon"] = True, request.lexicon
    if companion:
        query["companion_first_line"], extras["companion"] = companion.first_line, companion.data
    body = {"files": {"file": text.data} | extras} if extras else {"content": text.data}
    return Call("POST", f"/v1/{request.verb}/file", read, {**body, "params": query})


def _tagged_chunk(reply: httpx.Response, *, has_summary_line: bool) -> TaggedChunk:
    summary: str | bytes
    if has_summary_line:
        summary, _, data = reply.content.partition(b"\n")
    else:
        summary, data = reply.headers["MWE-Summary"], reply.content
    counts = json.loads(summary)
    counts["faults"] = [fault | {"file": fault.get("part", "")} for fault in counts.get("faults", ())]
    counts["model"] = next(iter(counts["checksums"]), None)
    return TaggedChunk(data, msgspec.convert(counts, Summary), int(reply.headers["MWE-Workers"]))


def _decoded(kind: type[Parsed], reply: httpx.Response) -> Parsed:
    """Fields that a later server adds are passed over."""
    return msgspec.json.decode(reply.content, type=kind)
