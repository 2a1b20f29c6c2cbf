"""`POST /parse`, as Concraft-pl's clients and Python binding speak it."""

import codecs
from collections.abc import Awaitable, Callable

import msgspec
from fastapi import APIRouter, Request, Response

from mwe_common.errors import TaggerError
from mwe_server.errors import STATUSES, RefusalError
from mwe_server.web.replies import refusal_of

_JSON = "application/json; charset=utf-8"
_PART_BYTES = 2**20
_EXAMPLE = {"dag": "0\t1\tKot\tkot\tsubst:sg:nom:m2\t\t\t0.000\t\t\t\n"}


class _Request(msgspec.Struct):
    dag: str


def parse_router(tag_dag: Callable[[Request, bytes], Awaitable[list[bytes]]]) -> APIRouter:
    router = APIRouter()
    schema = {"type": "object", "required": ["dag"], "properties": {"dag": {"type": "string"}}}

    @router.post(
        "/parse",
        openapi_extra={
            "requestBody": {"content": {"application/json": {"schema": schema, "example": _EXAMPLE}}}
        },
        responses={"4XX": {"description": "`error` says what is wrong."}},
    )
    async def parse(request: Request) -> Response:
        """Concraft-pl's protocol: a DAG in, and the tagged DAG out. Content-Type is ignored."""
        body = await request.body()
        try:
            dag = msgspec.json.decode(body.removeprefix(codecs.BOM_UTF8), type=_Request).dag.encode()
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
            return Response(b'{"error":"Invalid request"}', 400, media_type=_JSON)
        try:
            return Response(_as_json(await tag_dag(request, dag)), media_type=_JSON)
        except (RefusalError, TaggerError) as caught:
            error = RefusalError.of(caught)
        described = f"line {error.line}: {error}" if error.line else error.message
        if STATUSES[error.code] in (404, 500, 501):
            # The binding reads `dag` and nothing else, so only there can its user learn what is wrong.
            return refusal_of(request, error, 500, error=described, dag=f"{error}\n")
        return refusal_of(request, error, 400 if error.code == "invalid_input" else None, error=described)

    @router.api_route(
        "/parse", methods=["GET", "HEAD", "PUT", "PATCH", "DELETE", "OPTIONS"], include_in_schema=False
    )
    async def other_methods() -> None:
        raise RefusalError("not_found", "/parse takes only POST")

    return router


def _as_json(pieces: list[bytes]) -> memoryview:
    """It is escaped a part at a time, since as one string it could take four times its size."""
    body, decoder = bytearray(b'{"dag":"'), codecs.getincrementaldecoder("utf-8")()
    for piece in pieces if any(pieces) else [b"\n"]:
        for start in range(0, len(piece), _PART_BYTES):
            body += msgspec.json.encode(decoder.decode(piece[start : start + _PART_BYTES]))[1:-1]
    body += b'"}'
    pieces.clear()
    return memoryview(body)
