"""All that an operator may set. The command line makes each a flag and an environment variable."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path

from mwe_models.corpus.limits import Limits
from mwe_models.neural.settings import Device

# Of what is tagged at once. They keep a worker's memory within some hundreds of megabytes.
_MAX_LINES, _MAX_READINGS = 1_000_000, 1_200_000


class LogLevel(StrEnum):
    INFO = auto()
    WARNING = auto()
    ERROR = auto()


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 3000
    token: str | None = field(default=None, repr=False)
    log_level: LogLevel = LogLevel.INFO

    models: Path | None = None
    model_folder: Sequence[Path] = ()
    # Names with commas between, or None for all but the neural models.
    preload: str | None = None
    morph_model: str = "pl-morph"
    device: Device = Device.AUTO

    workers: int | None = None
    max_batch_tokens: int = 4096
    max_queued_requests: int = 256
    max_held_bytes: int = 256 * 2**20
    body_timeout_seconds: float = 120
    shutdown_seconds: int = 120

    max_body_bytes: int = 16 * 2**20
    max_reply_bytes: int = 128 * 2**20
    max_sentence_words: int = 10_000
    max_word_characters: int = 10_000
    max_graph_edges: int = 1_000_000
    max_node_edges: int = 40
    max_edge_readings: int = 2_000

    @property
    def limits(self) -> Limits:
        return Limits(
            self.max_sentence_words,
            self.max_word_characters,
            self.max_graph_edges,
            self.max_node_edges,
            self.max_edge_readings,
            max_lines=_MAX_LINES,
            max_readings=_MAX_READINGS,
        )
