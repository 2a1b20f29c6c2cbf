"""What a request asks for, and what comes of it, apart from HTTP."""

import json
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

from mwe_models.polish.baselines import Strategy
from mwe_server.registry import Entry


class Verb(Enum):
    TAG = auto()
    SEGMENT = auto()
    MARGINALS = auto()


class Input(StrEnum):
    CONLLU = "conllu"
    CUPT = "cupt"
    PARSEMETSV = "parsemetsv"
    DAG = "dag"
    TEXT = "txt"


class Output(StrEnum):
    CONLLU = "conllu"
    CUPT = "cupt"
    PARSEMETSV = "parsemetsv"
    DAG = "dag"
    JSONL = "jsonl"


class Upload(NamedTuple):
    """A file in UTF-8, or a chunk of one that starts at this line and this code point."""

    data: bytes
    first_line: int = 1
    first_offset: int = 0


@dataclass(frozen=True)
class FileJob:
    file: Upload
    companion: Upload | None = None
    format: Input = Input.CONLLU
    encoding: str = "utf-8"
    by_line: bool = False
    model: str | None = None
    verb: Verb = Verb.TAG
    output: Output | None = None
    strategy: Strategy = Strategy.CRF
    lexicon: bytes = b""
    min_confidence: float | None = None
    keep_mwes: bool = False
    confidences: bool = False


@dataclass
class Result:
    model: Entry | None
    body: bytes = b""
    media_type: str = "application/json"
    sentences: int = 0
    words: int = 0
    # Each is counted only by its own kind of model.
    mwes: int | None = None
    guessed: int | None = None
    # For each column that the model would use: the sentences without it, and the line of the first.
    lacking: dict[str, dict[str, int]] = field(default_factory=dict)

    def summary(self) -> dict[str, Any]:
        counts = {
            "sentences": self.sentences,
            "words": self.words,
            "mwes": self.mwes,
            "guessed": self.guessed,
        }
        return {name: count for name, count in counts.items() if count is not None} | {
            "lacking": self.lacking
        }


def media_type_of(output: Output) -> str:
    return "application/x-ndjson" if output == Output.JSONL else "text/plain"


def to_json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def to_json_lines(records: list[dict[str, Any]]) -> bytes:
    return b"".join(to_json(record) + b"\n" for record in records)
