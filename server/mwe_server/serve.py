"""Starting and stopping the server."""

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from mwe_common.errors import TaggerError
from mwe_server import logs
from mwe_server.errors import RefusalError, StartError
from mwe_server.worker import Worker, WorkerLostError

if TYPE_CHECKING:
    import uvicorn
    from fastapi import FastAPI

    from mwe_server.dispatch import Dispatcher
    from mwe_server.settings import ServerSettings

if sys.platform == "win32":
    from asyncio import run as run_loop
else:
    from uvloop import run as run_loop

# Longer than nginx keeps an idle connection, so that it never sends on one that we are closing.
_KEEP_ALIVE_SECONDS = 75


def serve(settings: "ServerSettings") -> None:
    async def check_and_serve(first_worker: Worker) -> None:
        from mwe_server.dispatch import Dispatcher

        def announce(url: str) -> None:
            print(f"Serving {', '.join(dispatcher.catalogue.entries)} at {url}", file=sys.stderr, flush=True)

        dispatcher = Dispatcher.checked(settings)
        await serve_with(dispatcher, listener, first_worker, dispatcher.common.slots, announce)

    logs.configure(settings.log_level)
    with listen(settings.host, settings.port) as listener:
        run_with_worker(check_and_serve)


def check_models(settings: "ServerSettings") -> None:
    """It leaves the kernels in numba's cache."""

    async def start_and_stop(first_worker: Worker) -> None:
        from mwe_server.dispatch import Dispatcher

        dispatcher = Dispatcher.checked(settings)
        try:
            await dispatcher.start(1, first_worker)
        finally:
            await dispatcher.stop()
        print(f"Checked {', '.join(dispatcher.catalogue.entries)}", file=sys.stderr)

    run_with_worker(start_and_stop)


def run_with_worker(main: Callable[[Worker], Awaitable[None]]) -> None:
    """The first worker starts at once, and imports numba while `main` imports the rest."""

    async def launch_and_run() -> None:
        first_worker = await Worker.launch()
        try:
            await main(first_worker)
        finally:
            await first_worker.stop()

    # Importing FastAPI makes many objects and no garbage.
    gc.disable()
    try:
        run_loop(launch_and_run())
    except (TaggerError, RefusalError, WorkerLostError) as error:
        raise StartError(getattr(error, "trace", None) or str(error)) from None


async def serve_with(
    dispatcher: "Dispatcher",
    listener: socket.socket,
    first_worker: Worker,
    workers: int,
    announce: Callable[[str], None],
) -> None:
    """`announce` is given the address once that many workers are warm."""
    from mwe_server.web.app import create_app

    async def warm_up() -> None:
        try:
            await dispatcher.start(workers, first_worker)
        except Exception:
            server.should_exit = server.force_exit = True
            raise
        announce(_url_of(listener))

    server = http_server(create_app(dispatcher), dispatcher.settings)
    gc.freeze()
    gc.enable()
    warming_up = asyncio.create_task(warm_up())
    try:
        await server.serve([listener])
        if not warming_up.cancel():
            warming_up.result()
    finally:
        await dispatcher.stop()


def http_server(app: "FastAPI", settings: "ServerSettings") -> "uvicorn.Server":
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
