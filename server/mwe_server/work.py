"""A worker: it answers a `Setup`, and then one batch of jobs after another."""

import gc
import json
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from mwe_common.errors import DeviceLostError
from mwe_server.worker import LENGTH, write_answer


def main() -> None:
    # A service manager signals every process, but the web process still needs us for accepted work.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    # Imports and batches make objects by the hundred thousand and few cycles, so collecting often only costs.
    gc.set_threshold(200_000)
    # Whatever a library prints must not pass for an answer.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    from mwe_server.answers import answer_jobs, start
    from mwe_server.jobs import Result

    with suppress(BrokenPipeError, EOFError), _ending_on_device_loss():
        engine, answer = start(_next_message())
        gc.freeze()
        while True:
            write_answer(answers, answer, [each.body for each in answer.outcomes if isinstance(each, Result)])
            # An error and its traceback make a cycle, which holds the whole job.
            gc.collect(0)
            answer = answer_jobs(engine, _next_message())
    os._exit(0)


@contextmanager
def _ending_on_device_loss() -> Iterator[None]:
    """It ends without answering, so the web process gives its jobs to a new worker."""
    try:
        yield
    except DeviceLostError as error:
        print(json.dumps({"level": "error", "event": str(error)}), file=sys.stderr, flush=True)
        os._exit(1)


def _next_message() -> Any:
    def read(size: int) -> bytes:
        if len(data := sys.stdin.buffer.read(size)) < size:
            raise EOFError
        return data

    return pickle.loads(read(*LENGTH.unpack(read(LENGTH.size))))


def _end_with_parent(parent: int) -> None:
    """Even in the middle of a job, when nothing reads standard input."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(0)


main()
