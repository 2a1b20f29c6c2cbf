"""The one shape of error that callers get, and the status of each code."""

import traceback
from dataclasses import dataclass

from mwe_common.errors import InputError, TaggerError

STATUSES = {
    "bad_request": 400,
    "unauthorized": 401,
    "not_found": 404,
    "unknown_model": 404,
    "method_not_allowed": 405,
    "request_timeout": 408,
    "limit_exceeded": 413,
    "invalid_request": 422,
    "invalid_input": 422,
    "no_model_fits": 422,
    "ambiguous_model": 422,
    "overloaded": 429,
    # Nobody receives this one. The number is nginx's.
    "caller_left": 499,
    "damaged_model": 500,
    "internal_error": 500,
    "unavailable": 501,
    "not_ready": 503,
}


class StartError(TaggerError):
    pass


@dataclass
class RefusalError(Exception):
    code: str
    message: str
    line: int | None = None
    # `companion` or `lexicon`, if the line is there.
    part: str | None = None
    # For the log alone: where a bug of ours struck.
    trace: str | None = None

    def __post_init__(self) -> None:
        # Unpickling calls the class with these.
        self.args = self.code, self.message

    def __str__(self) -> str:
        return self.message

    @classmethod
    def of(cls, error: Exception) -> "RefusalError":
        match error:
            case RefusalError():
                return error
            case InputError(code=str(code)):
                return cls(code, error.message, error.line, error.file)
            case TaggerError(code=str(code)):
                return cls(code, str(error))
        # Without the exception's message, which may hold a user's words.
        trace = "".join([*traceback.format_tb(error.__traceback__), type(error).__name__])
        return cls("internal_error", "the server failed; its log says why", trace=trace)
