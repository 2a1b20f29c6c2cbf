"""A bounded queue for each model, and the batches that come out of them."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass
from itertools import accumulate, islice, takewhile

from mwe_server.errors import RefusalError
from mwe_server.jobs import Job, Outcome

# Callers who share a batch come back together. If all did, the web process and one worker would take turns.
_MOST_IN_A_BATCH = 20


@dataclass(eq=False)
class Ticket:
    job: Job
    # The queue's name.
    model: str
    tokens: int
    # It is done, too, once the caller has left.
    outcome: "asyncio.Future[Outcome]"


class Queues:
    """Nothing waits for company: a batch is whatever has gathered when a worker comes free."""

    def __init__(self, max_requests: int, max_batch_tokens: int) -> None:
        self._max_requests, self._max_batch_tokens = max_requests, max_batch_tokens
        # Only those with a ticket. The first is served next.
        self._queues: OrderedDict[str, dict[Ticket, None]] = OrderedDict()

    def __len__(self) -> int:
        return sum(map(len, self._queues.values()))

    def length(self, model: str) -> int:
        return len(self._queues.get(model, ()))

    def add(self, ticket: Ticket) -> None:
        if self.length(ticket.model) >= self._max_requests:
            raise RefusalError(
                "overloaded",
                f"{self._max_requests:,} requests are waiting for this model (max_queued_requests); retry",
            )
        self._queues.setdefault(ticket.model, {})[ticket] = None

    def discard(self, ticket: Ticket) -> None:
        if ticket in self._queues.get(ticket.model, ()):
            del self._queues[ticket.model][ticket]
            if not self._queues[ticket.model]:
                del self._queues[ticket.model]

    def take(self) -> list[Ticket]:
        """From each model in turn, its oldest tickets within the budget. One over the budget goes alone."""
        model, queue = next(iter(self._queues.items()))
        self._queues.move_to_end(model)
        totals = accumulate(ticket.tokens for ticket in queue)
        fitting = takewhile(lambda each: each[1] <= self._max_batch_tokens, zip(queue, totals, strict=True))
        batch = [ticket for ticket, _ in islice(fitting, _MOST_IN_A_BATCH)] or [next(iter(queue))]
        for ticket in batch:
            self.discard(ticket)
        return batch
