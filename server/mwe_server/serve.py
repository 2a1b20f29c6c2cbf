"""Starting the server."""

import socket
import sys

import uvicorn
from fastapi import FastAPI

from mwe_models import kinds
from mwe_models.errors import TaggerError
from mwe_models.jit import announce_compiling
from mwe_server.app import create_app
from mwe_server.errors import RequestError
from mwe_server.registry import Registry
from mwe_server.service import Service
from mwe_server.settings import Settings


class StartError(Exception):
    pass


def serve(settings: Settings, *, private: bool = False) -> None:
    """A private server prints its address, and loads only the models that it is asked for."""
    announce_compiling()
    with listen(settings.host, settings.port) as listener:
        try:
            kinds.check_device(settings.device)
            registry = Registry.discover(settings.models, settings.model_folders, settings.device)
            service = Service(registry, settings.limits, settings.morph_model)
            if not private:
                registry.named(settings.morph_model)
                for entry in registry.entries.values():
                    entry.folder.verify()
                usual = [name for name, entry in registry.entries.items() if not entry.is_neural]
                for name in usual if settings.preload is None else settings.preload:
                    service.warm_up(name)
        except (TaggerError, RequestError) as error:
            raise StartError(str(error)) from None

        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        if private:
            print(url, flush=True)
        else:
            print(f"Serving {', '.join(registry.entries)} at {url}", file=sys.stderr, flush=True)
        run(create_app(service, settings.max_body_bytes), listener)


def run(app: FastAPI, listener: socket.socket, log_level: str = "warning") -> None:
    uvicorn.Server(uvicorn.Config(app, log_level=log_level)).run([listener])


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
