"""Limits on the bodies that are held, of requests as they arrive and of replies until they have left."""

import asyncio
from functools import partial

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mwe_server import metrics
from mwe_server.errors import RefusalError
from mwe_server.settings import ServerSettings

_SLICE_BYTES = 2**20


class BodyLimits:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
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
                raise RefusalError("request_timeout", "the body took over body_timeout_seconds") from None
            size, is_whole = len(message.get("body", b"")), not message.get("more_body")
            received += size
            self._held += size
            self._check(received, received)
            return message

        try:
            await self._app(scope, receive_within_limits, partial(self._send, send))
        finally:
            self._held -= received

    async def _send(self, send: Send, message: Message) -> None:
        """uvicorn takes any amount at once, but waits for the caller before it takes more."""
        if len(body := message.get("body", b"")) <= _SLICE_BYTES:
            await send(message)
            return
        self._held += len(body)
        try:
            async with asyncio.timeout(self._settings.body_timeout_seconds):
                for start in range(0, len(body), _SLICE_BYTES):
                    await send({**message, "body": body[start : start + _SLICE_BYTES], "more_body": True})
                await send({**message, "body": b""})
        except TimeoutError:
            raise RefusalError("request_timeout", "the reply was not read in time") from None
        finally:
            self._held -= len(body)

    def _check(self, size: int, received: int) -> None:
        if size > self._settings.max_body_bytes:
            raise RefusalError(
                "limit_exceeded",
                f"the body is over the limit max_body_bytes, {self._settings.max_body_bytes:,}. Send the file"
                " in chunks, as mwe-client does; its --chunk-bytes sets their size",
            )
        # A request that is alone is never too much, or no retry could help it.
        if (others := self._held - received) and others + size > self._settings.max_held_bytes:
            raise RefusalError(
                "overloaded", "the server holds all the input that it may (max_held_bytes); retry"
            )
