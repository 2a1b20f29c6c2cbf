"""Working through a request a slice at a time, so that memory depends on neither its size nor its shape."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from mwe_common.cutting import Joiner
from mwe_common.results import Summary
from mwe_models.errors import InputError, LimitError
from mwe_server.errors import RequestError
from mwe_server.work.merging import Steps

Slice = TypeVar("Slice")

_MOST_KEPT = 10_000
# Once a reply has this share of its limit, it is refused if the rest at the same rate would pass that.
_TELLING_SHARE = 1 / 16


class Done(NamedTuple):
    """What one slice gave."""

    body: bytes
    summary: Summary = Summary()
    # If it is a bad sentence that was passed through, why.
    fault: RequestError | None = None


@dataclass
class Reply:
    """The slices' results so far. `total_size` is the input's, in the unit of `add`'s `size`."""

    max_bytes: int
    total_size: int
    pieces: list[bytes] = field(default_factory=list)
    summary: Summary = field(default_factory=Summary)
    kept: list[RequestError] = field(default_factory=list)
    _joiner: Joiner = field(default_factory=Joiner)
    _bytes: int = 0
    _size: int = 0

    def add(self, done: Done, size: int) -> None:
        self.pieces.append(self._joiner.join(done.body))
        self.summary += done.summary
        self._bytes += len(self.pieces[-1])
        self._size += size
        expected_bytes = self._bytes * max(self.total_size / max(self._size, 1), 1)
        if self._bytes > _TELLING_SHARE * self.max_bytes and expected_bytes > self.max_bytes:
            raise LimitError(
                f"the reply would be over the limit max_reply_bytes, {self.max_bytes:,}. Send less at a time,"
                " as mwe-client does"
            )
        if done.fault and len(self.kept) == _MOST_KEPT:
            raise LimitError(
                f"over the limit of {_MOST_KEPT:,} bad sentences in one request. At line {done.fault.line}:"
                f" {done.fault.message}"
            )
        if done.fault:
            self.kept.append(done.fault)


@dataclass(frozen=True)
class Slicing(Generic[Slice]):
    work: Callable[[Slice], Steps[Done]]
    size_of: Callable[[Slice], int]
    # Of a slice that failed so: two that may do better, or none.
    halves: Callable[[Slice, InputError], Sequence[Slice]]
    # What becomes of one that cannot be halved. It may raise the error.
    give_up: Callable[[Slice, InputError], Done]

    def run(self, slices: Iterable[Slice], reply: Reply) -> Steps[None]:
        for whole in slices:
            pending = [whole]
            while pending:
                part = pending.pop()
                try:
                    done = yield from self.work(part)
                except InputError as error:
                    if halves := self.halves(part, error):
                        pending += reversed(halves)
                        continue
                    done = self.give_up(part, error)
                reply.add(done, self.size_of(part))
