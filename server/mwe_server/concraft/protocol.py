"""`POST /parse`, as Concraft-pl's clients and Python binding speak it."""

import json
from collections.abc import Awaitable, Callable

import msgspec
from fastapi import APIRouter, Request, Response

from mwe_models.errors import TaggerError
from mwe_server.errors import STATUSES, RequestError
from mwe_server.web.replies import refusal_of


def parse_router(tag_dag: Callable[[Request, bytes], Awaitable[bytes]]) -> APIRouter:
    router = APIRouter()
    schema = {"type": "object", "required": ["dag"], "properties": {"dag": {"type": "string"}}}

    @router.post(
        "/parse",
        openapi_extra={"requestBody": {"content": {"application/json": {"schema": schema}}}},
        responses={"4XX": {"description": "`error` says what is wrong."}},
    )
    async def parse(request: Request) -> Response:
        """Concraft-pl's protocol: a DAG in, and the tagged DAG out. Content-Type is ignored."""
        body = await request.body()
        try:
            dag = json.loads(body)["dag"].encode()
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            return _reply(400, error="Invalid request")
        try:
            return _reply(200, dag=(await tag_dag(request, dag)).decode() or "\n")
        except (RequestError, TaggerError) as caught:
            error = RequestError.of(caught)
        described = f"line {error.line}: {error}" if error.line else error.message
        if STATUSES[error.code] in (404, 500, 501):
            # The binding reads `dag` and nothing else, so only there can its user learn what is wrong.
            return refusal_of(request, error, 500, error=described, dag=f"{error}\n")
        return refusal_of(request, error, 400 if error.code == "invalid_input" else None, error=described)

    @router.api_route(
        "/parse", methods=["GET", "HEAD", "PUT", "PATCH", "DELETE", "OPTIONS"], include_in_schema=False
    )
    async def other_methods() -> None:
        raise RequestError("not_found", "/parse takes only POST")

    return router


def _reply(status: int, **fields: object) -> Response:
    return Response(msgspec.json.encode(fields), status, media_type="application/json; charset=utf-8")
