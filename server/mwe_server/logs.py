"""Logs, as a line of JSON for each event on standard error."""

import json
import logging
from datetime import UTC, datetime

from mwe_server.errors import RefusalError


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and isinstance(error := record.exc_info[1], Exception):
            line["trace"] = RefusalError.of(error).trace
        return json.dumps(line)


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=max(logging.getLevelName(level.upper()), logging.WARNING))
    logging.getLogger("mwe_server").setLevel(level.upper())
    # It warns of every offer of HTTP/2.
    logging.getLogger("uvicorn").setLevel(max(logging.getLogger().level, logging.ERROR))
    # Its warnings quote the body.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
