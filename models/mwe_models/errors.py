"""Errors that a user can put right. Any other exception is a bug of ours.

TaggerError
    InputError          fix the input
        LimitError      ... or raise the limit
    ModelError          fix or replace the model folder
    UnavailableError    install a package, or choose another device
"""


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


class ModelError(TaggerError):
    pass


class UnavailableError(TaggerError):
    pass


def quote(text: str) -> str:
    """A user's text made fit for a message: short, with control characters escaped."""
    return repr(text if len(text) <= 40 else text[:40] + "…")
