"""Our errors, split by what the caller does next.

ClientError
    InputError          fix the input
        UsageError      name other files or options; nothing has been done
        TooLargeError   send less at once
    OutputError         make room for the output, or name another
    ModelError          choose another model
    ServerError         check the connection or the server
"""

from collections.abc import Mapping

# Of a request whose failure may pass. Their waits add up to about three minutes.
RETRIES = 12
# For a reply. A pretrained encoder on a CPU takes minutes over one chunk.
TIMEOUT_SECONDS = 1800


class ClientError(Exception):
    """`code` is the server's stable code, where the error came from one."""

    def __init__(
        self, message: str, *, code: str | None = None, file: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message


class InputError(ClientError):
    pass


class UsageError(InputError):
    pass


class TooLargeError(InputError):
    """A request as a whole is, so a smaller one may pass."""


class OutputError(ClientError):
    pass


class ModelError(ClientError):
    pass


class ServerError(ClientError):
    pass


ERRORS_BY_CODE: dict[str, type[ClientError]] = {
    "invalid_request": InputError,
    "invalid_input": InputError,
    "limit_exceeded": InputError,
    "unknown_model": ModelError,
    "no_model_fits": ModelError,
    "ambiguous_model": ModelError,
    "damaged_model": ModelError,
    "unavailable": ModelError,
}


def refuse_unknown(options: Mapping[str, object], known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
