"""Limits on request bodies, held as they arrive."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mwe_server import metrics
from mwe_server.errors import RequestError
from mwe_server.settings import Settings


class BodyLimits:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._held = 0
        metrics.HELD_BYTES.set_function(lambda: self._held)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        declared, received, is_whole = int(Headers(scope=scope).get("content-length", 0)), 0, False
        deadline = asyncio.get_running_loop().time() + self._settings.body_timeout_seconds

        async def receive_within_limits() -> Message:
            nonlocal received, is_whole
            if is_whole:
                return await receive()
            self._check(max(declared, received), received)
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                raise RequestError("request_timeout", "the body took over body_timeout_seconds") from None
            size, is_whole = len(message.get("body", b"")), not message.get("more_body")
            received += size
            self._held += size
            self._check(received, received)
            return message

        try:
            await self._app(scope, receive_within_limits, send)
        finally:
            self._held -= received

    def _check(self, size: int, received: int) -> None:
        if size > self._settings.max_body_bytes:
            raise RequestError(
                "limit_exceeded",
                f"the body is over the limit max_body_bytes, {self._settings.max_body_bytes:,}. Send the file"
                " in chunks, as mwe-client does; its --chunk-bytes sets their size",
            )
        # A request that is alone is never too much, or no retry could help it.
        if (others := self._held - received) and others + size > self._settings.max_held_bytes:
            raise RequestError(
                "overloaded", "the server holds all the input that it may (max_held_bytes); retry"
            )
