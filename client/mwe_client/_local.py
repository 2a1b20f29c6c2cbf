"""A private server, for as long as one program needs it."""

import os
import secrets
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from mwe_common.errors import ServerError

if TYPE_CHECKING:
    from mwe_client._client import Client
    from mwe_common.options import FileName

_RETRIES = 3


@contextmanager
def local(
    *,
    models: "FileName | None" = None,
    model_folders: Iterable["FileName"] = (),
    device: str | None = None,
    workers: int | None = None,
) -> Iterator["Client"]:
    """Start a server on loopback and give a client of it. It ends when this process does, however that is.

    It has the bundled models, each sub-folder of `models`, and `model_folders`, all by their folder's name.
    Neural models run on `device`: auto, cpu or cuda. Up to `workers` start as they are needed.
    """
    if find_spec("mwe_server") is None:
        raise ServerError(
            "no server is named, and only the client is installed. Name one with --server URL or MWE_SERVER,"
            " or install the whole project: `pip install .` at the top of a clone"
        )
    # -P keeps Python files in the working folder from standing in for our modules.
    command = [sys.executable, "-P", "-m", "mwe_server.private"]
    command += [f"--models={models}"] if models else []
    command += [f"--device={device}"] if device else []
    command += [f"--workers={workers}"] if workers else []
    command += [f"--model-folder={folder}" for folder in model_folders]
    # The machine's other users can reach loopback too.
    token = secrets.token_hex()
    # In a session of its own, it does not get the terminal's Ctrl-C, which is the client's to handle.
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"MWE_TOKEN": token},
        start_new_session=True,
    ) as server:
        assert server.stdout
        try:
            # While the server starts.
            from mwe_client._client import Client

            answer = server.stdout.readline().strip()
            if not answer.startswith("http://"):
                raise ServerError(answer or "the private server did not start")
            # Nothing would bring it back, so there is little to wait for.
            with Client(answer, token=token, retries=_RETRIES) as client:
                yield client
        finally:
            server.kill()
