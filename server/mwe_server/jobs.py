"""What the web process asks of a worker, and what comes back."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any, NamedTuple

from mwe_models.polish.options import Strategy
from mwe_server.catalogue import Catalogue, Entry
from mwe_server.errors import RequestError
from mwe_server.settings import Settings


class Verb(StrEnum):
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

    @property
    def media_type(self) -> str:
        return "application/x-ndjson" if self == Output.JSONL else "text/plain"


class OnError(StrEnum):
    STOP = auto()
    KEEP = auto()


class Upload(NamedTuple):
    """A file, or a chunk of one that starts at this line and this code point."""

    data: bytes
    first_line: int = 1
    first_offset: int = 0


class Setup(NamedTuple):
    """A worker's first message. It answers with the devices of the models that it has warmed up."""

    settings: Settings
    catalogue: Catalogue[Entry]
    preload: list[str]
    # The neural worker checks the device, and may use all cores.
    is_neural: bool


class JsonJob(NamedTuple):
    """The worker validates the body: for a large one, that would hold up every other caller."""

    verb: Verb
    body: bytes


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
    on_error: OnError = OnError.STOP


Job = JsonJob | FileJob


@dataclass
class Result:
    # The model that tagged, and then any that split the text for it. None is needed if there are no words.
    models: list[str]
    body: bytes = b""
    media_type: str = "application/json"
    sentences: int = 0
    words: int = 0
    # Each is counted only by its own kind of model.
    mwes: int | None = None
    guessed: int | None = None
    # For each column that the model would use: the sentences without it, and the line of the first.
    lacking: dict[str, dict[str, int]] = field(default_factory=dict)
    # Why each bad sentence that was passed through is bad.
    kept: list[RequestError] = field(default_factory=list)

    def add_lack(self, column: str, sentences: int, first_line: int) -> None:
        self.lacking.setdefault(column, {"sentences": 0, "first_line": first_line})["sentences"] += sentences

    def counts(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("sentences", "words", "mwes", "guessed", "lacking")}
        return {name: count for name, count in counts.items() if count is not None}


Outcome = Result | RequestError


class Answer(NamedTuple):
    """To a batch of jobs, or to the setup."""

    outcomes: list[Outcome]
    # Where the neural models that the worker has loaded run.
    devices: dict[str, str]
