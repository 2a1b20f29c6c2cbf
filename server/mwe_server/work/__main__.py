"""A worker: it answers a `Setup`, and then one batch of jobs after another."""

import gc
import os
import pickle
import signal
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import BinaryIO

from mwe_server.worker import LENGTH, framed


def main() -> None:
    # Imports and batches make objects by the hundred thousand and few cycles, so collecting often only costs.
    gc.set_threshold(200_000)
    # A service manager signals every process, but the web process still needs us for accepted work.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # Whatever a library prints must not pass for an answer.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    messages: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_read, args=[os.fdopen(os.dup(0), "rb"), messages.put], daemon=True).start()

    from mwe_models.jit import announce_compiling
    from mwe_server.work.service import Service

    announce_compiling()
    setup = pickle.loads(messages.get())
    service = Service.of(setup)
    answer = service.warm_up(setup)
    gc.freeze()
    while True:
        try:
            answers.writelines(framed(answer))
            answers.flush()
        except BrokenPipeError:
            os._exit(0)
        answer = service.answer(pickle.loads(messages.get()))


def _read(requests: BinaryIO, deliver: Callable[[bytes], object]) -> None:
    """In a thread of its own, so that the worker ends with the web process even in the middle of a job."""
    try:
        while True:
            [length] = LENGTH.unpack(requests.read(LENGTH.size))
            if len(message := requests.read(length)) < length:
                return
            deliver(message)
    finally:
        os._exit(0)


main()
