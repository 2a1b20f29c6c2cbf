"""A server as both clients see it: its address, what its replies mean, and which failures to retry."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import httpx
import msgspec
import stamina
from stamina.exceptions import TryAgain

from mwe_common.errors import ERRORS_BY_CODE, LimitError, ServerError, TaggerError

Parsed = TypeVar("Parsed")

# An address that has never answered is more likely mistyped than restarting.
_RETRIES_BEFORE_CONTACT = 2
_PASSING_STATUSES = 408, 429, 502, 503, 504
_PASSING_FAILURES = httpx.NetworkError, httpx.RemoteProtocolError, httpx.ConnectTimeout
_LONGEST_WAIT_SECONDS = 30
_CLUES = "Server", "Content-Type", "Location"

# Without logging set up, each retry would print the bare name of an event.
logging.getLogger("stamina").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Call(Generic[Parsed]):
    method: str
    route: str
    parse: Callable[[httpx.Response], Parsed]
    # Further arguments for httpx's `request`.
    request: Mapping[str, Any] = field(default_factory=dict)


class Endpoint:
    def __init__(self, url: str, token: str | None, timeout_seconds: float, retries: int) -> None:
        try:
            address = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL as error:
            raise ServerError(f"the server's address is not a URL: {error}") from None
        token = (token or "").strip()
        if not token.isprintable():
            raise ServerError("the token has a line break or a control character")
        # Messages name the server, and must not show a password.
        self.url = str(address.copy_with(userinfo=b""))
        self.options: dict[str, Any] = {
            "base_url": address,
            "timeout": httpx.Timeout(timeout_seconds, connect=min(timeout_seconds, 10), pool=None),
            "headers": {"Authorization": f"Bearer {token}".encode()} if token else {},
        }
        # Plain HTTP has no certificate to check, and loading the authorities' takes longer than a request.
        self.options["verify"] = address.scheme == "https" and httpx.create_ssl_context()
        # No proxy can reach this machine's loopback.
        is_local = address.host in ("localhost", "::1", "0.0.0.0") or address.host.startswith("127.")
        self.options["trust_env"] = not is_local
        self._retries, self._has_answered = retries, False

    def attempts(self) -> Any:
        """For `for` or `async for`. The waits double from a quarter of a second."""
        return stamina.retry_context(
            on=(),
            attempts=1 + self._retries,
            timeout=None,
            wait_initial=0.25,
            wait_jitter=0.25,
            wait_max=_LONGEST_WAIT_SECONDS,
        )

    @contextmanager
    def reaching(self, attempt: stamina.Attempt) -> Iterator[None]:
        """Around a request and its `read`."""
        with attempt:
            try:
                yield
            except httpx.HTTPError as error:
                cause = str(error).removesuffix(".") or type(error).__name__
                failure = ServerError(f"no answer from the server at {self.url}: {cause}")
                may_return = self._has_answered or attempt.num <= _RETRIES_BEFORE_CONTACT
                if isinstance(error, _PASSING_FAILURES) and may_return:
                    raise TryAgain from failure
                raise failure from error

    def read(self, call: Call[Parsed], reply: httpx.Response) -> Parsed:
        # httpx's stream and its reply refer to each other, so both bodies would wait for the collector.
        reply.stream = httpx.ByteStream(b"")
        # Concraft-pl itself may answer /parse.
        is_ours = "MWE-Version" in reply.headers or call.route == "/parse"
        self._has_answered |= is_ours
        try:
            if is_ours and reply.is_success:
                return call.parse(reply)
            failure = self._refusal(reply) if is_ours else self._foreign(reply)
        except (KeyError, TypeError, ValueError, msgspec.DecodeError):
            failure = self._foreign(reply)
        # A proxy may refuse a body too.
        if reply.status_code == 413 and not isinstance(failure, LimitError):
            raise LimitError(failure.message)
        if reply.status_code in _PASSING_STATUSES:
            after = reply.headers.get("Retry-After", "")
            raise TryAgain(
                after=min(float(after), _LONGEST_WAIT_SECONDS) if after.isdecimal() else None
            ) from failure
        raise failure

    def _refusal(self, reply: httpx.Response) -> TaggerError:
        body = reply.json()
        if kind := ERRORS_BY_CODE.get(body["code"]):
            return kind(body["message"], code=body["code"], file=body.get("part"), line=body.get("line"))
        request = f" (request {reply.headers['X-Request-ID']})" if reply.status_code == 500 else ""
        return ServerError(
            f"{self.url} answered {reply.status_code}: {body['message']}{request}", code=body["code"]
        )

    def _foreign(self, reply: httpx.Response) -> TaggerError:
        clues = (f"{name} {reply.headers[name][:80]!r}" for name in _CLUES if name in reply.headers)
        answer = ", ".join([f"status {reply.status_code}", *clues])
        return ServerError(f"the reply from {self.url} is not an mwe-tagger server's: {answer}")
