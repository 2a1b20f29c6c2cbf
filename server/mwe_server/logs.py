"""Logs, as a line of JSON for each event on standard error."""

import json
import logging
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from mwe_server.errors import RefusalError

_OURS = logging.getLogger("mwe_server")


def write(level: int, event: str, fields: Mapping[str, object]) -> None:
    """As a logger would, but in a fraction of the time, which counts for a line per request."""
    if _OURS.isEnabledFor(level):
        # As with a logger, a full disk or a closed stream must fail no request.
        with suppress(OSError, ValueError, AttributeError):
            sys.stderr.write(_line(level, event, fields) + "\n")


def _line(level: int, event: str, fields: Mapping[str, object]) -> str:
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    return json.dumps({"time": time, "level": logging.getLevelName(level).lower(), "event": event, **fields})


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info and record.exc_info[1]
        fields = {"trace": RefusalError.of(error).trace} if isinstance(error, Exception) else {}
        return _line(record.levelno, record.getMessage().strip(), fields)


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=max(logging.getLevelName(level.upper()), logging.WARNING))
    _OURS.setLevel(level.upper())
    # It warns of every offer of HTTP/2.
    logging.getLogger("uvicorn").setLevel(max(logging.getLogger().level, logging.ERROR))
    # Its warnings quote the body.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
