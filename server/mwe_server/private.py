"""The server that `mwe_client.local` starts. It prints its address, or why there is none.

It starts only the workers and models that it needs, and ends with its client.
"""

import os
import sys
import threading

from mwe_server import logs
from mwe_server.errors import StartError
from mwe_server.serve import listen, run_with_worker, serve_with
from mwe_server.worker import Worker


async def _serve(first_worker: Worker) -> None:
    from mwe_models.pipeline.catalogue import discover
    from mwe_server.cli import argument_parser, settings_of
    from mwe_server.dispatch import Dispatcher

    # For `_end_with_client`.
    from mwe_server.web import app  # noqa: F401

    settings = settings_of(vars(argument_parser().parse_args()) | {"host": "127.0.0.1", "port": 0})
    dispatcher = Dispatcher(settings, discover(settings.models, settings.model_folder), [])
    _end_with_client()
    with listen(settings.host, settings.port) as listener:
        await serve_with(dispatcher, listener, first_worker, 1, lambda url: print(url, flush=True))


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


if __name__ == "__main__":
    logs.configure("warning")
    try:
        run_with_worker(_serve)
    except StartError as error:
        print(error)
        sys.exit(1)
