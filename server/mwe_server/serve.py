"""Starting the server."""

import socket
import sys

import uvicorn

from mwe_models.errors import TaggerError
from mwe_models.jit import announce_compiling
from mwe_server.app import create_app
from mwe_server.errors import RequestError
from mwe_server.registry import Registry
from mwe_server.service import warm_up
from mwe_server.settings import Settings


class StartError(Exception):
    pass


def serve(settings: Settings, *, private: bool = False) -> None:
    """A private server prints its address, and loads only the models that it is asked for."""
    announce_compiling()
    with _listen(settings.host, settings.port) as listener:
        try:
            registry = Registry.discover(settings.models, settings.model_folders)
            if not private:
                for entry in registry.entries.values():
                    entry.folder.verify()
                for name in registry.entries if settings.preload is None else settings.preload:
                    warm_up(registry.named(name))
        except (TaggerError, RequestError) as error:
            raise StartError(str(error)) from None

        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        if private:
            print(url, flush=True)
        else:
            print(f"Serving {', '.join(registry.entries)} at {url}", file=sys.stderr, flush=True)
        config = uvicorn.Config(create_app(registry, settings), log_level="warning")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise StartError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # Connections inherit this. Without it a small reply waits 40 ms for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
