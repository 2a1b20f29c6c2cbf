"""Worker processes, fed from the queues. They start when they are needed, and again if they die."""

import asyncio
import logging
from collections import deque
from contextlib import suppress

from mwe_server import metrics
from mwe_server.errors import RefusalError
from mwe_server.jobs import Answer, Job, Outcome, Setup
from mwe_server.queues import Queues, Ticket
from mwe_server.worker import Worker, WorkerLostError

_log = logging.getLogger(__name__)

# Work whose callers have all left gets this long to end by itself, since a new worker takes as long to start.
_GRACE_SECONDS = 1.0
_RESTART_SECONDS = 2.0
_START_FAILURES = OSError, RefusalError, WorkerLostError


class Pool:
    """It has a number of slots, each with a task that feeds the worker in it."""

    def __init__(self, slots: int, setup: Setup, queues: Queues, most_on_gpu: int = 0) -> None:
        """It grows to `most_on_gpu` slots, as far as its first worker finds room for them on a GPU."""
        self.queues = queues
        self.slots, self._most_on_gpu = slots, most_on_gpu
        self.workers: dict[int, Worker] = {}
        self.devices: dict[str, str] = {}
        self._setup = setup
        self._feeders: list[asyncio.Task[None]] = []
        # What wakes each idle feeder. Those with a worker are on the right, and go first.
        self._idle: deque[asyncio.Future[None]] = deque()
        # Until some work is done, further workers would only compile the same kernels.
        self._has_worked = asyncio.Event()
        self._grace_seconds = _GRACE_SECONDS
        # It has no worker, and the last one that was tried did not start.
        self.is_broken = False

    async def start(self, workers: int, launched: Worker | None = None) -> None:
        """Warm up this many. The first goes alone, so that the others find its kernels compiled."""
        for slots in (range(workers)[:1], range(workers)[1:]):
            await asyncio.gather(*(self._launch(slot, self._setup, launched) for slot in slots))
            launched = None
        self._add_feeders()

    def submit(self, ticket: Ticket) -> None:
        self.queues.add(ticket)
        if self._idle:
            self._idle.pop().set_result(None)

    async def stop(self) -> None:
        self._idle.clear()
        for feeder in self._feeders:
            feeder.cancel()
        await asyncio.gather(*(worker.stop() for worker in self.workers.values()))

    def _add_feeders(self) -> None:
        self._feeders += [
            asyncio.create_task(self._feed(slot)) for slot in range(len(self._feeders), self.slots)
        ]

    async def _feed(self, slot: int) -> None:
        while True:
            # While the server is not ready no request may come, so nothing else would try again.
            while self.is_broken and not self.queues:
                await asyncio.sleep(_RESTART_SECONDS)
                with suppress(*_START_FAILURES):
                    await self._fill(slot)
            if not self.queues:
                waking = asyncio.get_running_loop().create_future()
                (self._idle.append if slot in self.workers else self._idle.appendleft)(waking)
                await waking
            if slot and slot not in self.workers:
                await self._has_worked.wait()
                # Others may clear the queues while this one starts, so it takes nothing yet.
                with suppress(*_START_FAILURES):
                    await self._fill(slot)
                if self.workers and slot not in self.workers:
                    # It did not start, perhaps for want of memory. That need not fail a request.
                    await asyncio.sleep(_RESTART_SECONDS)
                    continue
            if self.queues:
                await self._run(slot, self.queues.take())
                self._has_worked.set()
                self._add_feeders()

    async def _run(self, slot: int, batch: list[Ticket], *, is_retry: bool = False) -> None:
        metrics.BATCH_REQUESTS.observe(len(batch))
        try:
            await self._fill(slot)
            outcomes = await self._ask_while_wanted(slot, batch)
        except Exception as error:
            if isinstance(error, WorkerLostError) and not is_retry:
                # Each goes alone, so that a job which kills its worker takes no other with it.
                for ticket in batch:
                    if not ticket.outcome.done():
                        await self._run(slot, [ticket], is_retry=True)
                return
            outcomes = [RefusalError.of(error)] * len(batch)
        for ticket, outcome in zip(batch, outcomes, strict=False):
            if not ticket.outcome.done():
                ticket.outcome.set_result(outcome)

    async def _ask_while_wanted(self, slot: int, batch: list[Ticket]) -> list[Outcome]:
        """If every caller leaves, the worker is stopped, and there are no outcomes."""
        timer = asyncio.timeout(None)
        is_running = True

        def on_departure(_: object) -> None:
            if is_running and timer.when() is None and all(ticket.outcome.done() for ticket in batch):
                timer.reschedule(asyncio.get_running_loop().time() + self._grace_seconds)

        try:
            async with timer:
                for ticket in batch:
                    ticket.outcome.add_done_callback(on_departure)
                outcomes = await self._ask(slot, [ticket.job for ticket in batch])
        except TimeoutError:
            # Or callers who never wait as long as a model takes to load would never be served.
            self._grace_seconds *= 2
            await self.workers.pop(slot).stop()
            return []
        finally:
            is_running = False
        self._grace_seconds = _GRACE_SECONDS
        return outcomes

    async def _fill(self, slot: int) -> None:
        if slot not in self.workers:
            # A further neural worker takes seconds to load its models, and no request should wait for that.
            preload = list(self.devices) if slot else []
            try:
                await self._launch(slot, self._setup._replace(preload=preload))
            finally:
                self.is_broken = not self.workers

    async def _launch(self, slot: int, setup: Setup, launched: Worker | None = None) -> None:
        self.workers[slot] = launched or await Worker.launch(one_thread=slot > 0 or not setup.is_neural)
        for outcome in await self._ask(slot, setup):
            if isinstance(outcome, RefusalError):
                await self.workers.pop(slot).stop()
                raise outcome

    async def _ask(self, slot: int, message: Setup | list[Job]) -> list[Outcome]:
        try:
            answer: Answer = await self.workers[slot].ask(message)
        except WorkerLostError as error:
            del self.workers[slot]
            metrics.WORKERS_LOST.inc()
            _log.error(str(error))
            raise
        if not slot:
            self.devices |= answer.devices
            self.slots = max(self.slots, min(1 + answer.gpu_room, self._most_on_gpu))
        return answer.outcomes
