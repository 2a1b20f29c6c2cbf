"""Working through a request a slice at a time, so that memory depends on neither its size nor its shape."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from mwe_common.errors import InputError, LimitError
from mwe_common.results import Summary
from mwe_models.pipeline.batching import Steps

Slice = TypeVar("Slice")
Body = TypeVar("Body")

_MOST_KEPT = 10_000
# Once a reply has this share of its limit, it is refused if the rest at the same rate would pass that.
_TELLING_SHARE = 1 / 16


@dataclass(frozen=True)
class Done(Generic[Body]):
    """What a slice gave, or a whole request."""

    body: Body
    summary: Summary = field(default_factory=Summary)


@dataclass
class Tally:
    """The counts of a reply so far, held to its limits. `total_size` is the input's, in any unit."""

    max_bytes: int
    total_size: int
    summary: Summary = field(default_factory=Summary)
    _bytes: int = 0
    _size: int = 0

    def add(self, summary: Summary, size: int, reply_bytes: int) -> None:
        self.summary += summary
        self._bytes += reply_bytes
        self._size += size
        expected_bytes = self._bytes * max(self.total_size / max(self._size, 1), 1)
        if self._bytes > _TELLING_SHARE * self.max_bytes and expected_bytes > self.max_bytes:
            raise LimitError(
                f"the reply would be over the limit max_reply_bytes, {self.max_bytes:,}. Send less at a time,"
                " as mwe-client does"
            )
        if self.summary.kept > _MOST_KEPT:
            raise LimitError(
                f"over the limit of {_MOST_KEPT:,} bad sentences in one request. At line"
                f" {summary.faults[0].line}: {summary.faults[0].message}"
            )


def in_slices(
    slices: Iterable[Slice],
    work: Callable[[Slice], Steps[Done[Body]]],
    recover: Callable[[Slice, InputError], Sequence[Slice] | Done[Body]],
    collect: Callable[[Slice, Done[Body]], None],
) -> Steps[None]:
    """For a slice that fails, `recover` gives smaller ones, or what stands in its place, or it raises."""
    for whole in slices:
        pending = [whole]
        while pending:
            part = pending.pop()
            outcome: Sequence[Slice] | Done[Body]
            try:
                outcome = yield from work(part)
            except InputError as error:
                outcome = recover(part, error)
            if isinstance(outcome, Done):
                collect(part, outcome)
            else:
                pending += reversed(outcome)
            # It would stay in memory beside the next.
            del outcome


def runs_within(sizes: Sequence[int], most: int) -> Iterator[range]:
    """Runs whose sizes add up to no more than `most`, or single ones."""
    start = total = 0
    for number, size in enumerate(sizes):
        if total and total + size > most:
            yield range(start, number)
            start, total = number, 0
        total += size
    if sizes:
        yield range(start, len(sizes))


def halves(numbers: range) -> list[range]:
    return [numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]]
