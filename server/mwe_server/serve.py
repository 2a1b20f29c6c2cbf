"""Starting and stopping the server."""

import asyncio
import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from mwe_models.errors import TaggerError
from mwe_server import logs
from mwe_server.errors import RequestError, StartError
from mwe_server.settings import Settings
from mwe_server.worker import Worker, WorkerLostError

if TYPE_CHECKING:
    import uvicorn
    from fastapi import FastAPI

if sys.platform == "win32":
    from asyncio import run as run_loop
else:
    from uvloop import run as run_loop

# Longer than nginx keeps an idle connection, so that it never sends on one that we are closing.
_KEEP_ALIVE_SECONDS = 75


def serve(settings: Settings, *, private: bool = False) -> None:
    """A private server prints its address, and starts only the workers and models that it needs."""
    # Importing FastAPI makes many objects and no garbage.
    gc.disable()
    logs.configure("warning" if private else settings.log_level)
    with listen(settings.host, settings.port) as listener:
        _run(_serve(settings, listener, private))


def check_models(settings: Settings) -> None:
    """It leaves the kernels in numba's cache."""
    from mwe_server.dispatch import Dispatcher

    async def start_and_stop() -> None:
        dispatcher = Dispatcher.checked(settings)
        try:
            await dispatcher.start(1)
        finally:
            await dispatcher.stop()
        print(f"Checked {', '.join(dispatcher.catalogue.entries)}", file=sys.stderr)

    _run(start_and_stop())


def _run(starting: Coroutine[None, None, None]) -> None:
    try:
        run_loop(starting)
    except (TaggerError, RequestError, WorkerLostError) as error:
        raise StartError(getattr(error, "trace", None) or str(error)) from None


async def _serve(settings: Settings, listener: socket.socket, private: bool) -> None:
    async with AsyncExitStack() as stack:
        first_worker = await Worker.launch()
        stack.push_async_callback(first_worker.stop)
        # The worker imports numba meanwhile.
        from mwe_server.catalogue import discover
        from mwe_server.dispatch import Dispatcher
        from mwe_server.web.app import create_app

        dispatcher = (
            Dispatcher(settings, discover(settings.models, settings.model_folder), [])
            if private
            else Dispatcher.checked(settings)
        )
        stack.push_async_callback(dispatcher.stop)
        server = http_server(create_app(dispatcher), settings)
        gc.freeze()
        gc.enable()
        if private:
            _end_with_client()

        async def warm_up() -> None:
            try:
                await dispatcher.start(1 if private else dispatcher.common.slots, first_worker)
            except Exception:
                server.should_exit = server.force_exit = True
                raise
            if private:
                print(_url_of(listener), flush=True)
            else:
                names = ", ".join(dispatcher.catalogue.entries)
                print(f"Serving {names} at {_url_of(listener)}", file=sys.stderr, flush=True)

        warming_up = asyncio.create_task(warm_up())
        await server.serve([listener])
        if not warming_up.cancel():
            warming_up.result()


def _end_with_client() -> None:
    """The client holds our standard input open, and the system closes it however the client ends.

    On Windows, loading a DLL such as numpy's queries standard input, and hangs while a thread reads that
    (numpy issue 24290). So this starts after the imports, and first puts the null device in its place.
    """

    def wait(pipe: int) -> None:
        while os.read(pipe, 1):
            pass
        os._exit(0)

    pipe, null = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    threading.Thread(target=wait, args=[pipe], daemon=True).start()


def http_server(app: "FastAPI", settings: Settings) -> "uvicorn.Server":
    """On SIGTERM or SIGINT it stops listening, answers what it has accepted, and returns."""
    import uvicorn

    for ending in (signal.SIGINT, signal.SIGTERM):
        # uvicorn raises the signal again when it is done, which would make a clean stop look like a failure.
        signal.signal(ending, lambda number, frame: setattr(server, "should_exit", True))
    server = uvicorn.Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            lifespan="off",
            # httptools is quicker, but drops the body of a request that offers HTTP/2, as Java's do.
            http="h11",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=settings.shutdown_seconds,
        )
    )
    return server


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise StartError(
            f"cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}"
        ) from None
    # Connections inherit this. Without it a small reply waits 40 ms for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
