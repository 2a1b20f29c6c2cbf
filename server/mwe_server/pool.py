"""Worker processes, fed from the queues. They start when they are needed, and again if they die."""

import asyncio
import logging
from collections import deque
from contextlib import suppress

from mwe_server import metrics
from mwe_server.errors import RequestError
from mwe_server.jobs import Answer, Job, Outcome, Setup
from mwe_server.queues import Queues, Ticket
from mwe_server.worker import Worker, WorkerLostError

_log = logging.getLogger(__name__)


class Pool:
    """It has a number of *seats*, each with a task that feeds the worker in it."""

    def __init__(self, seats: int, setup: Setup) -> None:
        self.queues = Queues(setup.settings.max_queued_requests, setup.settings.max_batch_tokens)
        self.seats = seats
        self.workers: dict[int, Worker] = {}
        self.devices: dict[str, str] = {}
        self._setup = setup
        self._feeders: list[asyncio.Task[None]] = []
        # What wakes each idle feeder. Those with a worker are on the right, and go first.
        self._idle: deque[asyncio.Future[None]] = deque()
        # Until some work is done, further workers would only compile the same kernels.
        self._has_worked = asyncio.Event()

    async def start(self, workers: int, launched: Worker | None = None) -> None:
        """Warm up this many. The first goes alone, so that the others find its kernels compiled."""
        for seats in (range(workers)[:1], range(workers)[1:]):
            await asyncio.gather(*(self._seat(seat, self._setup, launched) for seat in seats))
            launched = None
        self._feeders = [asyncio.create_task(self._feed(seat)) for seat in range(self.seats)]

    def submit(self, ticket: Ticket) -> None:
        self.queues.add(ticket)
        if self._idle:
            self._idle.pop().set_result(None)

    async def stop(self) -> None:
        self._idle.clear()
        for feeder in self._feeders:
            feeder.cancel()
        await asyncio.gather(*(worker.stop() for worker in self.workers.values()))

    async def _feed(self, seat: int) -> None:
        while True:
            if not self.queues:
                waking = asyncio.get_running_loop().create_future()
                (self._idle.append if seat in self.workers else self._idle.appendleft)(waking)
                await waking
            if seat and seat not in self.workers:
                await self._has_worked.wait()
                # Others may clear the queues while this one starts, so it takes nothing yet.
                with suppress(OSError, RequestError, WorkerLostError):
                    await self._fill(seat)
            if self.queues:
                await self._run(seat, self.queues.take())
                self._has_worked.set()

    async def _run(self, seat: int, batch: list[Ticket], *, is_retry: bool = False) -> None:
        metrics.BATCH_REQUESTS.observe(len(batch))
        try:
            await self._fill(seat)
            outcomes = await self._ask(seat, [ticket.job for ticket in batch])
        except Exception as error:
            if isinstance(error, WorkerLostError) and not is_retry:
                # Each goes alone, so that a job which kills its worker takes no other with it.
                for ticket in batch:
                    await self._run(seat, [ticket], is_retry=True)
                return
            outcomes = [RequestError.of(error)] * len(batch)
        for ticket, outcome in zip(batch, outcomes, strict=True):
            ticket.outcome.set_result(outcome)

    async def _fill(self, seat: int) -> None:
        if seat not in self.workers:
            await self._seat(seat, self._setup._replace(preload=[]))

    async def _seat(self, seat: int, setup: Setup, launched: Worker | None = None) -> None:
        self.workers[seat] = launched or await Worker.launch(one_thread=not setup.is_neural)
        for outcome in await self._ask(seat, setup):
            if isinstance(outcome, RequestError):
                await self.workers.pop(seat).stop()
                raise outcome

    async def _ask(self, seat: int, message: Setup | list[Job]) -> list[Outcome]:
        try:
            answer: Answer = await self.workers[seat].ask(message)
        except WorkerLostError as error:
            del self.workers[seat]
            metrics.WORKERS_LOST.inc()
            _log.error(str(error))
            raise
        self.devices |= answer.devices
        return answer.outcomes
