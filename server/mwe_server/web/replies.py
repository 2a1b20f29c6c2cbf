"""The one place where results and errors become HTTP replies."""

import json
from http import HTTPStatus
from itertools import accumulate
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from mwe_server import schemas
from mwe_server.catalogue import Catalogue, Entry
from mwe_server.errors import STATUSES, RequestError
from mwe_server.jobs import Result

# nginx takes 4 KB of headers by default.
_REPORT_CHARACTERS = 2500
_ALWAYS_COUNTED = "sentences", "words", "mwes", "guessed", "lacking", "lexicon_entries"
_HEADERS = {
    "overloaded": {"Retry-After": "1"},
    "not_ready": {"Retry-After": "1"},
    "unauthorized": {"WWW-Authenticate": "Bearer"},
    "request_timeout": {"Connection": "close"},
}


def reply_of(result: Result, catalogue: Catalogue[Entry], *, summary_line: bool = False) -> Response:
    checksums = {name: catalogue.named(name).folder.checksum for name in result.models}
    counts = result.summary.to_json()
    matched_lines = counts.pop("matched_lines")
    summary = {name: count for name, count in counts.items() if count or name in _ALWAYS_COUNTED}
    summary["checksums"] = checksums
    if result.summary.lexicon_entries is not None:
        summary["matched_entries"] = len(matched_lines)
    if result.kept:
        faults = [_described(fault) for fault in result.kept[:100]]
        lengths = accumulate(len(json.dumps(fault)) for fault in faults)
        fitting = sum(length <= _REPORT_CHARACTERS for length in lengths)
        summary |= {"kept": len(result.kept), "faults": faults[:fitting]}
    headers = {"MWE-Summary": json.dumps(summary)}
    for name in result.models[:1]:
        headers |= {"MWE-Model": quote(name), "MWE-Model-Checksum": checksums[name]}
    [body] = result.body
    if summary_line:
        body = json.dumps(summary | {"matched_lines": matched_lines}).encode() + b"\n" + body
    result.body.clear()
    return Response(memoryview(body), headers=headers, media_type=result.media_type)


def refusal_of(
    request: Request, error: RequestError, status: int | None = None, /, **more: object
) -> Response:
    """The request's log line gets the error's code."""
    # Its traceback would keep the request's frames, and so its body, until a collection.
    request.state.error = error.with_traceback(None)
    return JSONResponse(more | _described(error), status or STATUSES[error.code], _HEADERS.get(error.code))


def handle_errors(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, RequestError, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)


async def _refuse(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            reply = refusal_of(request, RequestError(code, error.detail), error.status_code)
            reply.headers.update(error.headers or {})
            return reply
        case RequestValidationError():
            fault = error.errors()[0]
            error = RequestError("invalid_request", f"{fault['loc'][-1]}: {fault['msg']}")
        case ClientDisconnect():
            error = RequestError("caller_left", "the caller left before the body was sent")
    return refusal_of(request, RequestError.of(error))


def _described(error: RequestError) -> dict[str, Any]:
    fields = {name: getattr(error, name) for name in schemas.Error.model_fields}
    return {name: value for name, value in fields.items() if value is not None}
