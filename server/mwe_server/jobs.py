"""What the web process asks of a worker, and what comes back."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mwe_common.choices import Verb
from mwe_common.requests import FileRequest, SegmentRequest, TagRequest, TextsRequest
from mwe_common.results import Summary
from mwe_models import Device, Limits
from mwe_models.pipeline.catalogue import Catalogue, Entry
from mwe_server.errors import RefusalError

JsonRequest = TagRequest | SegmentRequest | TextsRequest


class Setup(NamedTuple):
    """A worker's first message. It answers with the devices of the models that it has warmed up."""

    catalogue: Catalogue[Entry]
    device: Device
    limits: Limits
    morph_model: str
    max_reply_bytes: int
    preload: list[str]
    # The neural worker checks the device, and may use all cores.
    is_neural: bool


class JsonJob(NamedTuple):
    """The worker validates the body: for a large one, that would hold up every other caller."""

    verb: Verb
    kind: type[JsonRequest]
    body: bytes


Job = JsonJob | FileRequest


@dataclass
class Result:
    summary: Summary
    # In pieces, so that a large one is never copied whole.
    body: list[bytes] = field(default_factory=list)
    media_type: str = "application/json"


Outcome = Result | RefusalError


class Answer(NamedTuple):
    """To a batch of jobs, or to the setup."""

    outcomes: list[Outcome]
    # Where the neural models that the worker has loaded run.
    devices: dict[str, str]
    # For how many further workers like it the GPU has memory.
    gpu_room: int = 0
