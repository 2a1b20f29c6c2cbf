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

from mwe_common.errors import TaggerError
from mwe_server.errors import STATUSES, RefusalError
from mwe_server.jobs import Result

# nginx takes 4 KB of headers by default.
_REPORT_CHARACTERS = 2500
_ALWAYS_COUNTED = "sentences", "words", "mwes", "guessed", "lacking", "lexicon_entries", "checksums"
_NOT_COUNTS = "model", "faults", "matched_lines"
# In ASCII, as a header must be.
_as_json = json.JSONEncoder(default=vars).encode
REFUSED = HTTPException, RequestValidationError, RefusalError, TaggerError, ClientDisconnect
_HEADERS = {
    "overloaded": {"Retry-After": "1"},
    "not_ready": {"Retry-After": "1"},
    "unauthorized": {"WWW-Authenticate": "Bearer"},
    "request_timeout": {"Connection": "close"},
}


def reply_of(result: Result, workers: int, *, summary_line: bool = False) -> Response:
    model, matched_lines = result.summary.model, sorted(result.summary.matched_lines)
    summary = {
        name: count
        for name, count in vars(result.summary).items()
        if name not in _NOT_COUNTS and (count or (name in _ALWAYS_COUNTED and count is not None))
    }
    if result.summary.lexicon_entries is not None:
        summary["matched_entries"] = len(matched_lines)
    if result.summary.kept:
        faults = [
            _described(RefusalError(each.code, each.message, each.line, each.file or None))
            for each in result.summary.faults[:100]
        ]
        lengths = accumulate(len(json.dumps(fault)) for fault in faults)
        summary["faults"] = faults[: sum(length <= _REPORT_CHARACTERS for length in lengths)]
    headers = {"MWE-Summary": _as_json(summary), "MWE-Workers": str(workers)}
    if model:
        headers |= {"MWE-Model": quote(model), "MWE-Model-Checksum": result.summary.checksums[model]}
    [body] = result.body
    if summary_line:
        body = _as_json(summary | {"matched_lines": matched_lines}).encode() + b"\n" + body
    result.body.clear()
    return Response(memoryview(body), headers=headers, media_type=result.media_type)


def refusal_of(
    request: Request, error: RefusalError, status: int | None = None, /, **more: object
) -> Response:
    """The request's log line gets the error's code."""
    # Its traceback would keep the request's frames, and so its body, until a collection.
    request.state.error = error.with_traceback(None)
    return JSONResponse(more | _described(error), status or STATUSES[error.code], _HEADERS.get(error.code))


def handle_errors(app: FastAPI) -> None:
    for kind in REFUSED:
        app.add_exception_handler(kind, refuse)


async def refuse(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            reply = refusal_of(request, RefusalError(code, error.detail), error.status_code)
            reply.headers.update(error.headers or {})
            return reply
        case RequestValidationError():
            fault = error.errors()[0]
            error = RefusalError("invalid_request", f"{fault['loc'][-1]}: {fault['msg']}")
        case ClientDisconnect():
            error = RefusalError("caller_left", "the caller left before the body was sent")
    return refusal_of(request, RefusalError.of(error))


def _described(error: RefusalError) -> dict[str, Any]:
    fields = {"code": error.code, "message": error.message, "line": error.line, "part": error.part}
    return {name: value for name, value in fields.items() if value is not None}
