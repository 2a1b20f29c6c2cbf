"""Errors that a user can put right, split by what the caller does next. Any other exception is a bug of ours.

TaggerError
    InputError              fix the input
        RequestError        ... or the options
        UsageError          name other files; nothing has been done
        LimitError          ... or raise the limit; if it has no line, give less at a time
            BulkError       within a pipeline: its halves may pass
    OutputError             make room for the output, or name another
    ModelError              choose another model, or mend its folder
        UnavailableError    install a package, or choose another device
            DeviceLostError start the process again
    ServerError             check the connection or the server
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike

# A reader describes no more bad sentences than this at a time.
MOST_FAULTS_RAISED = 1000


class TaggerError(Exception):
    """`code` is the HTTP API's stable code, if it has one for this."""

    code: str | None = None

    def __init__(
        self, message: str, *, code: str | None = None, file: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(message)
        self.message, self.file, self.line = message, file, line
        self.code = code or self.code

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message


class InputError(TaggerError):
    code: str | None = "invalid_input"
    # The faults that its reader found in later sentences.
    others: Sequence["InputError"] = ()


class RequestError(InputError):
    code = "invalid_request"


class UsageError(InputError):
    code = None


class LimitError(InputError):
    code = "limit_exceeded"


class BulkError(LimitError):
    """Too much to hold in memory at once."""


class OutputError(TaggerError):
    pass


class ModelError(TaggerError):
    code = "damaged_model"


class UnavailableError(ModelError):
    code = "unavailable"


class DeviceLostError(UnavailableError):
    """After a fault on a GPU, nothing more in this process can use it."""


class ServerError(TaggerError):
    pass


ERRORS_BY_CODE: dict[str, type[TaggerError]] = {
    "invalid_request": RequestError,
    "invalid_input": InputError,
    "limit_exceeded": LimitError,
    "unknown_model": ModelError,
    "no_model_fits": ModelError,
    "ambiguous_model": ModelError,
    "damaged_model": ModelError,
    "unavailable": UnavailableError,
}


def raise_earliest(errors: Iterable[InputError]) -> None:
    """Raise the one with the first line, if there is any, with the rest as its `others`."""
    if in_order := sorted(errors, key=lambda error: error.line or 0):
        in_order[0].others = in_order[1:]
        raise in_order[0]


@contextmanager
def errors_in(file: PathLike[str] | str) -> Iterator[None]:
    """Give this file to an InputError that has none."""
    try:
        yield
    except InputError as error:
        error.file = error.file or str(file)
        raise


def quote(text: str) -> str:
    """A user's text made fit for a message: short, with control characters escaped."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def quotes_hint(cell: str) -> str:
    """A further sentence for a message, if a spreadsheet seems to have put quotes around the cell."""
    if len(cell) > 2 and cell[0] == cell[-1] == '"':
        return ". Did a spreadsheet put those quotes in? Save the file with no quotes around its cells"
    return ""
