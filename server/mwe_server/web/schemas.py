"""What the OpenAPI document says of the routes' bodies, which workers read and write."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
from fastapi import FastAPI, Response

from mwe_common.requests import SegmentRequest, TagRequest, TextsRequest

POLISH_EXAMPLE = "Miałem kiedyś kota."
CONLLU_EXAMPLE = "".join(
    "\t".join([str(number), form, *"_" * 8]) + "\n"
    for number, form in enumerate(["She", "never", "gives", "up", "on", "her", "friends", "."], 1)
)
_BINARY = {"type": "string", "format": "binary"}


@dataclass(frozen=True)
class Health:
    status: str


@dataclass(frozen=True)
class Error:
    """`part` is `companion` or `lexicon`, if the line is there."""

    code: str
    message: str
    line: int | None = None
    part: str | None = None


def json_route(request: type, reply: type) -> dict[str, Any]:
    schema = {"$ref": f"#/components/schemas/{request.__name__}"}
    body = {"required": True, "content": {"application/json": {"schema": schema}}}
    return {"response_model": reply, "openapi_extra": {"requestBody": body}}


def file_route(example: str) -> dict[str, Any]:
    replies: dict[str, Any] = {"text/plain": {}, "text/csv": {}, "application/x-ndjson": {}}
    return {
        "response_class": Response,
        "responses": {200: {"content": replies}},
        "openapi_extra": file_body(example),
    }


def file_body(example: str) -> dict[str, Any]:
    parts = dict.fromkeys(["file", "companion", "lexicon"], _BINARY)
    content = {
        "text/plain": {"schema": {"type": "string"}, "example": example},
        "application/octet-stream": {"schema": _BINARY},
        "multipart/form-data": {"schema": {"type": "object", "required": ["file"], "properties": parts}},
    }
    return {"requestBody": {"content": content}}


def describe_requests(app: FastAPI) -> None:
    """FastAPI describes only the bodies that it validates."""
    describe = app.openapi

    def openapi() -> dict[str, Any]:
        requests = TagRequest, SegmentRequest, TextsRequest
        _, described = msgspec.json.schema_components(requests, ref_template="#/components/schemas/{name}")
        described["TagRequest"]["examples"] = [{"model": "en", "text": "She never gives up."}]
        described["SegmentRequest"]["examples"] = [{"text": POLISH_EXAMPLE}]
        described["TextsRequest"]["examples"] = [
            {"model": "en", "texts": ["She gave up.", "He took a walk."]}
        ]
        description = describe()
        description["components"]["schemas"] |= described
        return description

    app.openapi = cache(openapi)  # type: ignore[method-assign]
