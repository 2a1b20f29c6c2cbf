"""What the web process asks of a worker, and what comes back."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from mwe_common.cutting import Chunk, Cutter, Piece
from mwe_common.results import Summary
from mwe_models.polish.options import Strategy
from mwe_server.catalogue import Catalogue, Entry
from mwe_server.errors import RequestError
from mwe_server.settings import Settings


class Verb(StrEnum):
    TAG = auto()
    SEGMENT = auto()
    MARGINALS = auto()
    CHOOSE = auto()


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
    file: Piece
    companion: Piece | None = None
    format: Input = Input.CONLLU
    encoding: str = "utf-8"
    by_line: bool = False
    model: str | None = None
    # The model, or that there is none, was chosen by the file's words and not by the user.
    chosen: bool = False
    verb: Verb = Verb.TAG
    output: Output | None = None
    strategy: Strategy = Strategy.CRF
    lexicon: bytes = b""
    min_confidence: float | None = None
    keep_mwes: bool = False
    confidences: bool = False
    on_error: OnError = OnError.STOP

    @property
    def chunk(self) -> Chunk:
        return Chunk(self.file, self.companion)

    @property
    def cutter(self) -> Cutter:
        return Cutter(self.format, self.by_line)


Job = JsonJob | FileJob


@dataclass
class Result:
    # The model that tagged, and then any that split the text for it. None is needed if there are no words.
    models: list[str]
    summary: Summary = field(default_factory=Summary)
    media_type: str = "application/json"
    # In pieces, so that a large one is never copied whole.
    body: list[bytes] = field(default_factory=list)
    # Why each bad sentence that was passed through is bad.
    kept: list[RequestError] = field(default_factory=list)


Outcome = Result | RequestError


class Answer(NamedTuple):
    """To a batch of jobs, or to the setup."""

    outcomes: list[Outcome]
    # Where the neural models that the worker has loaded run.
    devices: dict[str, str]
