"""All that an operator may set. Each is an environment variable, and the command line makes each a flag."""

import os
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from mwe_common.requests import MORPH_MODEL
from mwe_models import Device, Limits

# In the environment they are one string, as in PATH.
_Folders = Annotated[
    list[Path],
    NoDecode,
    BeforeValidator(lambda given: given.split(os.pathsep) if isinstance(given, str) else given),
]


class LogLevel(StrEnum):
    INFO = auto()
    WARNING = auto()
    ERROR = auto()


def _number(default: int | None, meaning: str) -> Any:
    return Field(default, ge=1, description=meaning)


class ServerSettings(BaseSettings):
    # Compose passes a variable that is not set as an empty one.
    model_config = SettingsConfigDict(
        env_prefix="MWE_", env_ignore_empty=True, frozen=True, protected_namespaces=()
    )

    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(3000, ge=0, le=65535, description="0 takes a free one.")
    token: str | None = Field(
        None, repr=False, description="Callers must send this bearer token. Prefer the variable."
    )
    log_level: LogLevel = Field(
        LogLevel.INFO, description="info, which logs every request, warning or error."
    )

    models: Path | None = Field(None, description="Also serve each sub-folder of this one, by its name.")
    model_folder: _Folders = Field(
        [], description="Also serve this model, by its folder's name. May be repeated."
    )
    preload: str | None = Field(
        None,
        description="Warm these up at start, with commas between. By default, all but the neural,"
        " NAME-fast, and those of other packages.",
    )
    morph_model: str = Field(MORPH_MODEL, description="The default for DAGs, segmenting and /parse.")
    device: Device = Field(
        Device.AUTO, description="For neural models: cpu, cuda, or auto, which takes a GPU if there is one."
    )

    workers: int | None = _number(None, "Processes that tag. By default, one for each core.")
    max_batch_tokens: int = _number(4096, "Small requests are merged up to this. 1 merges none.")
    max_queued_requests: int = _number(256, "For each model. More get 429.")
    max_held_bytes: int = _number(256 * 2**20, "In unanswered requests and unread replies. More get 429.")
    body_timeout_seconds: float = _number(120, "For a body to arrive, or a reply to be read.")
    shutdown_seconds: int = _number(120, "For accepted work to finish after SIGTERM.")

    max_body_bytes: int = _number(16 * 2**20, "In one request.")
    max_reply_bytes: int = _number(128 * 2**20, "In one reply.")
    max_sentence_words: int = _number(Limits.max_sentence_words, "In one sentence.")
    max_word_characters: int = _number(Limits.max_word_characters, "In one word.")
    max_graph_edges: int = _number(Limits.max_graph_edges, "In one paragraph.")
    max_node_edges: int = _number(Limits.max_node_edges, "Into or out of one node.")
    max_edge_readings: int = _number(Limits.max_edge_readings, "Of one edge.")

    @property
    def limits(self) -> Limits:
        return Limits(
            self.max_sentence_words,
            self.max_word_characters,
            self.max_graph_edges,
            self.max_node_edges,
            self.max_edge_readings,
        )
