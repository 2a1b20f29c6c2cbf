"""The requests of the HTTP API, and their replies, with no sending."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import httpx

from mwe_client._chunks import Chunk
from mwe_client._endpoint import Call
from mwe_client._errors import refuse_unknown
from mwe_client._results import ModelInfo, Result, Summary, Word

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


def send_chunk(
    verb: str, chunk: Chunk, parameters: Mapping[str, Any], lexicon: bytes, names: Mapping[str | None, str]
) -> Call[TaggedChunk]:
    def read(reply: httpx.Response) -> TaggedChunk:
        counts = json.loads(reply.headers["MWE-Summary"])
        counts["faults"] = [
            {"file": names[fault.get("part")], "line": fault["line"], "message": fault["message"]}
            for fault in counts.get("faults", ())
        ]
        summary = Summary.from_json(counts | {"model": next(iter(counts["checksums"]), None)})
        return TaggedChunk(reply.content, summary, int(reply.headers["MWE-Workers"]))

    data, first_line, first_offset = chunk.text
    query = {**parameters, "first_line": first_line, "first_offset": first_offset}
    extras = {"lexicon": lexicon} if lexicon else {}
    if chunk.companion:
        query["companion_first_line"], extras["companion"] = chunk.companion.first_line, chunk.companion.data
    request: dict[str, Any] = {"files": {"file": data} | extras} if extras else {"content": data}
    request["params"] = {name: value for name, value in query.items() if value is not None}
    return Call("POST", f"/v1/{verb}/file", read, request, names)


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
