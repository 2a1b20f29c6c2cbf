"""Giving each request an id, a line in the log and a place in the metrics. Nothing of its text goes there."""

import asyncio
import logging
import re
import secrets
import time

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mwe_server import logs, metrics
from mwe_server.errors import RefusalError
from mwe_server.web.replies import refusal_of

# A caller's own id is kept only if it is plainly an id, such as a UUID or nginx's.
_ID = re.compile(r"(?=.*[0-9])[A-Za-z0-9_.-]{1,64}")
_STOPPING = "the server is stopping, and could not finish this in time"
_POLLED = ("/health/live", "/health/ready", "/metrics")


class Observer:
    def __init__(self, app: ASGIApp, version: str) -> None:
        self._app = app
        self._headers = [(b"mwe-version", version.encode()), (b"x-content-type-options", b"nosniff")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, started, status = Request(scope), time.perf_counter(), 0
        given = request.headers.get("x-request-id", "")
        request_id = given if _ID.fullmatch(given) else secrets.token_hex(8)
        request.state.error = request.state.result = None

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    *self._headers,
                    (b"x-request-id", request_id.encode()),
                ]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except (Exception, asyncio.CancelledError) as error:
            # uvicorn cancels what is not done within shutdown_seconds.
            failure = (
                RefusalError.of(error)
                if isinstance(error, Exception)
                else RefusalError("not_ready", _STOPPING)
            )
            refusal = refusal_of(request, failure)
            if not status:
                await refusal(scope, receive, send_with_id)
        _record(request, request_id, status, time.perf_counter() - started)


def _record(request: Request, request_id: str, status: int, seconds: float) -> None:
    route = getattr(request.scope.get("route"), "path", "other")
    metrics.labelled(metrics.REQUESTS, route, status).inc()
    metrics.labelled(metrics.SECONDS, route).observe(seconds)
    fields = {"id": request_id, "route": route, "status": status, "milliseconds": round(1000 * seconds, 1)}
    level = logging.DEBUG if route in _POLLED else logging.INFO
    if (result := request.state.result) and result.summary.model:
        metrics.labelled(metrics.WORDS, result.summary.model).inc(result.summary.words)
        fields |= {"model": result.summary.model, "words": result.summary.words}
    if error := request.state.error:
        fields["code"] = error.code
        # These causes are the server's own, so they hold no caller's text.
        if status == 500:
            level, fields["cause"] = logging.ERROR, error.trace or error.message
    logs.write(level, "request", fields)
