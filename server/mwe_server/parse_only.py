"""A server with `/parse` alone and no workers, for `mwe-concraft server`."""

import socket
from collections.abc import Callable

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool

from mwe_server import logs
from mwe_server.serve import http_server
from mwe_server.settings import ServerSettings
from mwe_server.web.bodies import BodyLimits
from mwe_server.web.concraft import parse_router
from mwe_server.web.replies import handle_errors


def serve_parse(listener: socket.socket, tag_dag: Callable[[bytes], list[bytes]]) -> None:
    """It prints nothing: Concraft-pl's Python binding never reads its pipes, which would fill."""
    # The defaults, since the environment's settings are for `mwe-server`.
    settings = ServerSettings.model_construct()
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.include_router(parse_router(lambda request, dag: run_in_threadpool(tag_dag, dag)))
    app.add_middleware(BodyLimits, settings=settings)
    handle_errors(app)
    logs.configure("critical")
    http_server(app, settings).run([listener])
