"""Each kind of request as steps, which a pipeline runs one by one and a server's worker in batches."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import cast

from msgspec.structs import replace

from mwe_common.choices import Device, Strategy, Verb
from mwe_common.cutting import Chunk, Piece
from mwe_common.errors import UnavailableError
from mwe_common.formats import InputFormat
from mwe_common.requests import MORPH_MODEL, FileRequest, SegmentRequest, TagRequest, TextsRequest
from mwe_models import kinds
from mwe_models.corpus.limits import Limits
from mwe_models.jit import announce_compiling, share_compiling
from mwe_models.pipeline import file_requests, object_requests
from mwe_models.pipeline.batching import Steps, run
from mwe_models.pipeline.catalogue import Catalogue, Entry
from mwe_models.pipeline.choice import Registry
from mwe_models.pipeline.file_requests import FileReply
from mwe_models.pipeline.planning import Planner
from mwe_models.pipeline.records import Record
from mwe_models.pipeline.slices import Done
from mwe_models.polish.options import MorphOptions

__all__ = ["WARM_UP_GRAPH", "Engine", "announce_compiling"]

# With words that no model knows.
_WARM_UP_TEXT = b"a b zorbings zorbed."
WARM_UP_GRAPH = b"0\t1\ta\ta\tign\t\t\t0\t\t\t\n"
# One with a tree, and one without. The lexicon gives any model a candidate to judge.
_WARM_UP_SENTENCES = b"1\ta\t_\t_\t_\t_\t0\troot\t_\t_\n\n1\tb%s\n2\tc%s" % (b"\t_" * 8, b"\t_" * 8)
_WARM_UP_LEXICON = b"b c\tVID"


class Engine:
    """With `max_reply_bytes`, a reply's records are JSON already, for msgspec to put in their place."""

    def __init__(
        self,
        catalogue: Catalogue[Entry],
        device: Device,
        limits: Limits,
        morph_model: str = MORPH_MODEL,
        max_reply_bytes: int | None = None,
    ) -> None:
        # That kernel is half of a first run's compiling.
        share_compiling("find_groups", "mwe_models.mwe.ahead")
        self.registry = Registry.of(catalogue, device)
        self.planner = Planner(self.registry, limits, morph_model)
        self._device, self._max_bytes = device, max_reply_bytes

    def check_device(self) -> None:
        kinds.check_device(self._device)

    def gpu_room(self) -> int:
        """For how many further engines like this one the GPU has memory."""
        return min(
            (each.room for each in self.registry.placements().values() if each.room is not None), default=0
        )

    def tag(self, verb: Verb, request: TagRequest | SegmentRequest) -> Steps[Done[Record]]:
        return object_requests.tag_input(self.planner, verb, request, self._max_bytes)

    def tag_texts(self, request: TextsRequest) -> Steps[Done[Record]]:
        return object_requests.tag_texts(self.planner, request, self._max_bytes)

    def tag_file(self, request: FileRequest) -> Steps[FileReply]:
        return file_requests.tag_file(self.planner, request, self._max_bytes or sys.maxsize)

    def tag_dag(self, request: FileRequest, options: MorphOptions, *, numeric: bool) -> Steps[FileReply]:
        return file_requests.tag_dag(
            self.planner, request, self._max_bytes or sys.maxsize, options, numeric=numeric
        )

    def choose(self, request: FileRequest) -> str | None:
        model = file_requests.choose(self.planner, request)
        return model.name if model else None

    def warm_up(self, names: Iterable[str]) -> None:
        """Load the models, and compile all that a request runs."""
        for name in names:
            text = FileRequest(chunk=Chunk(Piece(_WARM_UP_TEXT)), from_format=InputFormat.TEXT, model=name)
            if (model := self.registry.named(name)).kind.needs_torch:
                model.placement.started()
            if model.kind.finds_mwes:
                table = FileRequest(chunk=Chunk(Piece(_WARM_UP_SENTENCES)), model=name)
                run(self.tag_file(table))
                run(self.tag_file(replace(table, verb=Verb.MARGINALS)))
                if model.kind.takes_lexicon:
                    cast(kinds.TaggerOfLexicons, model.mwe_tagger).warm_up()
                    run(self.tag_file(replace(table, lexicon=_WARM_UP_LEXICON)))
            else:
                graph = replace(text, chunk=Chunk(Piece(WARM_UP_GRAPH)), from_format=InputFormat.DAG)
                run(self.tag_file(replace(graph, strategy=Strategy.SHORTEST)))
            # Without Morfeusz, all but Polish text still works.
            with suppress(UnavailableError):
                run(self.tag_file(text))
