"""The one place where errors become HTTP replies."""

from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from mwe_models.errors import InputError, LimitError, ModelError, TaggerError, UnavailableError
from mwe_server.schemas import Error

_STATUSES = {
    "invalid_request": 422,
    "invalid_input": 422,
    "limit_exceeded": 413,
    "unknown_model": 404,
    "not_found": 404,
    "no_model_fits": 422,
    "ambiguous_model": 422,
    "damaged_model": 500,
    "internal_error": 500,
    "unavailable": 501,
}


class RequestError(HTTPException):
    """FastAPI lets only an HTTPException through while it reads a body."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(_STATUSES[code], message)
        self.code = code

    def __str__(self) -> str:
        return self.detail


def handle_errors(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, TaggerError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _reply)


async def _reply(request: Request, error: Exception) -> JSONResponse:
    status, headers = None, None
    match error:
        case RequestError():
            body = Error(code=error.code, message=error.detail)
        case HTTPException():
            status, headers = error.status_code, error.headers
            body = Error(code=HTTPStatus(status).name.lower(), message=error.detail)
        case RequestValidationError():
            body = Error(code="invalid_request", message=_first_fault(error))
        case ClientDisconnect():
            body = Error(code="invalid_request", message="the caller left before the body was sent")
        case InputError():
            code = "limit_exceeded" if isinstance(error, LimitError) else "invalid_input"
            body = Error(code=code, message=error.message, line=error.line, part=error.file)
        case ModelError():
            body = Error(code="damaged_model", message=str(error))
        case UnavailableError():
            body = Error(code="unavailable", message=str(error))
        case _:
            body = Error(code="internal_error", message="the server failed; its log says why")
    return JSONResponse(body.model_dump(exclude_none=True), status or _STATUSES[body.code], headers)


def _first_fault(error: RequestValidationError) -> str:
    fault = error.errors()[0]
    if isinstance(fault.get("input"), bytes):
        return "the body must be JSON, sent with Content-Type: application/json. Files go to /v1/tag/file"
    if fault["type"] == "json_invalid":
        return f"the body is not valid JSON: {fault['ctx']['error']}, at character {fault['loc'][-1]}"
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:40]}" for step in fault["loc"][1:])
    message = f"{place.removeprefix('.') or fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}"
    return message.encode(errors="replace").decode()
