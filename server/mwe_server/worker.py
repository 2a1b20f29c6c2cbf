"""A worker process, as the web process holds it. Messages are pickles, each after its length.

An answer is followed by the bodies of its results, which are too large to copy into a pickle.
"""

import asyncio
import os
import pickle
import struct
import sys
from collections import deque
from contextlib import suppress
from itertools import chain
from typing import IO, Any, Self

LENGTH = struct.Struct("Q")
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# glibc would hand each batch's arrays back to the system, and fault them in again page by page.
_KEEP_MEMORY = {
    "GLIBC_TUNABLES": f"glibc.malloc.mmap_threshold={2**25}:glibc.malloc.trim_threshold={2**27}"
    ":glibc.malloc.hugetlb=1"
}
_BUFFER_BYTES = 2**22


class WorkerLostError(Exception):
    pass


def framed(message: object) -> tuple[bytes, bytes]:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)), data


def write_answer(stream: IO[bytes], answer: object, bodies: list[list[bytes]]) -> None:
    """`bodies` are lists within the answer. They are emptied, and `Worker.ask` gives each one bytearray."""
    sizes, pieces = [sum(map(len, body)) for body in bodies], deque(chain.from_iterable(bodies))
    for body in bodies:
        body.clear()
    stream.writelines(framed((answer, list(zip(bodies, sizes, strict=True)))))
    while pieces:
        stream.write(pieces.popleft())
    stream.flush()


class Worker:
    """It ends by itself if the web process does."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process

    @classmethod
    async def launch(cls, *, one_thread: bool = True) -> Self:
        process = await asyncio.create_subprocess_exec(
            # -P keeps Python files in the working folder from standing in for our modules.
            *(sys.executable, "-P", "-m", "mwe_server.work"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=_BUFFER_BYTES,
            env={**_KEEP_MEMORY, **os.environ, **(_ONE_THREAD if one_thread else {})},
            # A terminal's Ctrl-C is the web process's to handle.
            start_new_session=True,
        )
        return cls(process)

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    async def ask(self, message: object) -> Any:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None
        assert answers is not None
        try:
            if not requests.is_closing():
                requests.writelines(framed(message))
            [length] = LENGTH.unpack(await answers.readexactly(LENGTH.size))
            answer, bodies = pickle.loads(await answers.readexactly(length))
            for body, size in bodies:
                body.append(whole := bytearray())
                while len(whole) < size:
                    whole += await answers.readexactly(min(size - len(whole), _BUFFER_BYTES))
            return answer
        except (asyncio.IncompleteReadError, ConnectionError):
            raise WorkerLostError(f"a worker ended with status {await self._process.wait()}") from None

    async def stop(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()
