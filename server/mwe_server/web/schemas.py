"""What the OpenAPI document says of the JSON routes. Workers read and write their bodies."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
from fastapi import FastAPI

from mwe_common.requests import SegmentRequest, TagRequest, TextsRequest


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


def describe_requests(app: FastAPI) -> None:
    """FastAPI describes only the bodies that it validates."""
    describe = app.openapi

    def openapi() -> dict[str, Any]:
        requests = TagRequest, SegmentRequest, TextsRequest
        _, described = msgspec.json.schema_components(requests, ref_template="#/components/schemas/{name}")
        described["TagRequest"]["examples"] = [{"model": "en", "text": "She never gives up."}]
        described["TextsRequest"]["examples"] = [
            {"model": "en", "texts": ["She gave up.", "He took a walk."]}
        ]
        description = describe()
        description["components"]["schemas"] |= described
        return description

    app.openapi = cache(openapi)  # type: ignore[method-assign]
