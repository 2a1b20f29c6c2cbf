"""Errors that a user can put right. Any other exception is a bug of ours.

TaggerError
    InputError          fix the input
        LimitError      ... or raise the limit
            BulkError   ... or give less of it at a time
    ModelError          fix or replace the model folder
    UnavailableError    install a package, or choose another device
        DeviceLostError start the process again
"""

from collections.abc import Iterable


class TaggerError(Exception):
    pass


class InputError(TaggerError):
    def __init__(self, message: str, *, line: int | None = None, file: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.file = file

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message


class LimitError(InputError):
    pass


class BulkError(LimitError):
    """Too much to hold in memory at once. Its halves may pass."""


class ModelError(TaggerError):
    pass


class UnavailableError(TaggerError):
    pass


class DeviceLostError(UnavailableError):
    """After a fault on a GPU, nothing more in this process can use it."""


def quotes_hint(cells: Iterable[str]) -> str:
    """A further sentence for a message, if a spreadsheet seems to have put quotes around any of these."""
    if any(len(cell) > 2 and cell[0] == cell[-1] == '"' for cell in cells):
        return ". Did a spreadsheet put those quotes in? Save the file with no quotes around its cells"
    return ""


def quote(text: str) -> str:
    """A user's text made fit for a message: short, with control characters escaped."""
    return repr(text if len(text) <= 40 else text[:40] + "…")
