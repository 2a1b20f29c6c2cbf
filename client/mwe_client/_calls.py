"""The requests of the HTTP API, and their replies, with no sending."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import httpx

from mwe_client._endpoint import Call
from mwe_client._errors import refuse_unknown
from mwe_common.cutting import Chunk, Piece
from mwe_common.results import ModelInfo, Result, Summary, Word

Sentences = Iterable[Sequence[Word | Mapping[str, Any] | str]]

_COLUMNS = "id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"


class TextOptions(TypedDict, total=False):
    dag: str | None
    model: str | None
    # Each line of raw text is one sentence.
    by_line: bool


class TagOptions(TextOptions, total=False):
    text: str | None
    min_confidence: float | None
    # Further expressions to look for: lemmas, and their category.
    lexicon: Mapping[str, str]


class SegmentOptions(TextOptions, total=False):
    strategy: str


class TaggedChunk(NamedTuple):
    data: bytes
    summary: Summary
    # How many requests the server can work on at once.
    workers: int


def models() -> Call[list[ModelInfo]]:
    return Call("GET", "/v1/models", lambda reply: list(map(ModelInfo.from_json, reply.json()["models"])))


def tag(verb: str, sentences: Sentences | None, options: TagOptions) -> Call[Result]:
    refuse_unknown(options, TagOptions)
    fields: dict[str, object] = {**options, "lexicon": dict(options.get("lexicon", {}))}
    return _post(
        verb, fields if sentences is None else fields | {"sentences": list(map(_json_of, sentences))}
    )


def segment(text: str | None, options: SegmentOptions) -> Call[Result]:
    refuse_unknown(options, SegmentOptions)
    return _post("segment", {"text": text, **options})


def parse(dag: str) -> Call[str]:
    return Call("POST", "/parse", lambda reply: reply.json()["dag"], {"content": json.dumps({"dag": dag})})


def choose(sample: Piece, parameters: Mapping[str, Any], name: str) -> Call[str | None]:
    query = {key: parameters[key] for key in ("from", "by_line") if parameters[key]} | _place_of(sample)
    request = {"content": sample.data, "params": query}
    return Call("POST", "/v1/choose/file", lambda reply: reply.json()["model"], request, {None: name})


def send_chunk(
    verb: str, chunk: Chunk, parameters: Mapping[str, Any], lexicon: bytes, names: Mapping[str | None, str]
) -> Call[TaggedChunk]:
    def read(reply: httpx.Response) -> TaggedChunk:
        summary: str | bytes
        if lexicon:
            summary, _, data = reply.content.partition(b"\n")
        else:
            summary, data = reply.headers["MWE-Summary"], reply.content
        counts = json.loads(summary)
        counts["faults"] = [fault | {"file": names[fault.get("part")]} for fault in counts.get("faults", ())]
        counts["model"] = next(iter(counts["checksums"]), None)
        return TaggedChunk(data, Summary.from_json(counts), int(reply.headers["MWE-Workers"]))

    query, extras = {**parameters, **_place_of(chunk.text)}, {}
    if lexicon:
        # Which of its lines matched is too much for a header.
        query["summary_line"], extras["lexicon"] = True, lexicon
    if chunk.companion:
        query["companion_first_line"], extras["companion"] = chunk.companion.first_line, chunk.companion.data
    data = chunk.text.data
    request: dict[str, Any] = {"files": {"file": data} | extras} if extras else {"content": data}
    request["params"] = {name: value for name, value in query.items() if value is not None}
    return Call("POST", f"/v1/{verb}/file", read, request, names)


def _place_of(piece: Piece) -> dict[str, Any]:
    usual = Piece._field_defaults
    return {name: getattr(piece, name) for name in usual if getattr(piece, name) != usual[name]}


def _post(verb: str, fields: Mapping[str, object]) -> Call[Result]:
    request = {"content": json.dumps(fields), "headers": {"Content-Type": "application/json"}}
    return Call("POST", f"/v1/{verb}", lambda reply: Result.from_json(reply.json()), request)


def _json_of(words: Sequence[Word | Mapping[str, Any] | str]) -> dict[str, Any]:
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
