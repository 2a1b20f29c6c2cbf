"""The whole product but for the network, with the calls of `mwe_client.Client`."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

import msgspec

from mwe_common.choices import Device, Verb
from mwe_common.cores import available_cores
from mwe_common.cutting import Chunk, Piece
from mwe_common.errors import ModelError, RequestError
from mwe_common.files import model_folder_of
from mwe_common.formats import InputFormat
from mwe_common.options import (
    FileName,
    MarginalsFileOptions,
    Output,
    SegmentFileOptions,
    SegmentOptions,
    Sentences,
    Sources,
    TagFileOptions,
    TagOptions,
    TextsOptions,
)
from mwe_common.plan import FileRun
from mwe_common.requests import (
    FileRequest,
    SegmentRequest,
    TagRequest,
    TextsRequest,
    refusing_surrogates,
    segment_request,
    tag_request,
)
from mwe_common.results import ModelInfo, Result, Summary, TagReply, TextsReply
from mwe_common.sending import TaggedChunk, in_thread
from mwe_common.stream import stream
from mwe_common.texts import TextBatches
from mwe_models.corpus.limits import Limits
from mwe_models.pipeline.batching import run
from mwe_models.pipeline.catalogue import Catalogue, Entry, discover
from mwe_models.pipeline.choice import Model
from mwe_models.pipeline.engine import Engine
from mwe_models.polish.options import MorphOptions

Options = TypeVar("Options", bound=Mapping[str, Any])
_Checksums = tuple[tuple[str, str], ...]

# Compiled code runs side by side, but the Python between does not, so more would add only memory.
_MOST_THREADS = 3


@dataclass(frozen=True)
class _Setup:
    """All that makes a pipeline. Its paths are absolute."""

    name: str | None
    models: Path | None
    model_folders: tuple[Path, ...]
    device: Device
    limits: Limits
    threads: int | None


def load(
    model: FileName | None = None,
    *,
    models: FileName | None = None,
    model_folders: Iterable[FileName] = (),
    device: str | None = None,
    limits: Limits | None = None,
    threads: int | None = None,
) -> "Pipeline":
    """A pipeline for the model with this name or folder. With none, each input's words choose one.

    It also has the bundled models, each sub-folder of `models`, and `model_folders`, by their folder's name.
    Neural models run on `device`: auto, cpu or cuda. Up to `threads` work on a file.
    """
    if device and device not in list(Device):
        raise RequestError(f"device: expected one of {', '.join(Device)}")
    if threads is not None and threads < 1:
        raise RequestError("threads: expected at least 1")
    if isinstance(model_folders, str) or not isinstance(limits, Limits | None):
        raise TypeError("expected a list for model_folders, and a Limits for limits")
    own = model_folder_of(model) if model else None
    folders = tuple(Path(folder).resolve() for folder in (*model_folders, own) if folder)
    name = folders[-1].name if own else str(model) if model else None
    parent = Path(models).resolve() if models else None
    pipeline = Pipeline(
        _Setup(name, parent, folders, Device(device or Device.AUTO), limits or Limits(), threads)
    )
    pipeline._load_now()
    return pipeline


class Pipeline:
    """It is safe to share between threads, and is pickled as its model's name and checksum."""

    def __init__(self, setup: _Setup, checksums: _Checksums = ()) -> None:
        """It reads nothing yet: multiprocessing loses a task whose unpickling fails, and waits for ever."""
        self._setup, self._checksums = setup, checksums

    @property
    def model(self) -> ModelInfo | None:
        """The one that it was loaded for."""
        return next((model for model in self.models() if model.name == self._setup.name), None)

    @property
    def folder(self) -> Path | None:
        return self._own_model.folder.path if self._own_model else None

    def __repr__(self) -> str:
        return f"<Pipeline: {self._setup.name or self._catalogue}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._setup, self._checksums)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the models' memory. A later call loads them again."""
        vars(self).pop("_engine", None)

    def models(self) -> list[ModelInfo]:
        devices, usual = self._engine.registry.devices(), self._setup.device.value
        return [entry.info(devices.get(name, usual)) for name, entry in self._catalogue.entries.items()]

    def tag(self, sentences: Sentences | None = None, **options: Unpack[TagOptions]) -> Result:
        """Tag sentences, `text` or a `dag`. A word is a Word, a mapping of its fields, or its form."""
        return self._result(Verb.TAG, tag_request(sentences, self._with_model(options)))

    def tag_texts(self, texts: Iterable[str], **options: Unpack[TextsOptions]) -> Iterator[Result]:
        """A result for each text, in order. They are tagged in batches, as results are asked for."""
        batches = TextBatches(texts, self._with_model(options))

        def tag(request: TextsRequest) -> TextsReply:
            with refusing_surrogates():
                return msgspec.convert(run(self._engine.tag_texts(request)).body, TextsReply)

        def results() -> Iterator[Result]:
            for request in batches.of(texts):
                yield from batches.tagged(request, tag)
            batches.finish()

        return results()

    def marginals(self, sentences: Sentences | None = None, **options: Unpack[TagOptions]) -> Result:
        """The probabilities of words and candidate MWEs, or of a graph's edges and readings."""
        return self._result(Verb.MARGINALS, tag_request(sentences, self._with_model(options)))

    def segment(self, text: str | None = None, **options: Unpack[SegmentOptions]) -> Result:
        """Split text into sentences and words."""
        return self._result(Verb.SEGMENT, segment_request(text, self._with_model(options, segments=True)))

    def parse(self, dag: str) -> str:
        """Tag a DAG as Concraft-pl's protocol does."""
        with refusing_surrogates():
            return b"".join(self.tag_dag(dag.encode())).decode() or "\n"

    def tag_dag(
        self,
        dag: bytes,
        options: MorphOptions = MorphOptions(lemmas=False),
        *,
        numeric: bool = False,
        first_line: int = 1,
    ) -> list[bytes]:
        """As `parse`, with the options of Concraft-pl's command line. The output is in pieces."""
        name = self._name(segments=True)
        request = FileRequest(chunk=Chunk(Piece(dag, first_line)), from_format=InputFormat.DAG, model=name)
        return run(self._engine.tag_dag(request, options, numeric=numeric)).pieces

    def tag_file(self, source: Sources, output: Output, **options: Unpack[TagFileOptions]) -> Summary:
        """Stream files or folders of any size into a path or a binary stream. A file gets all or nothing."""
        return self._stream(FileRun(Verb.TAG, source, output, self._with_model(options)))

    def marginals_file(
        self, source: Sources, output: Output, **options: Unpack[MarginalsFileOptions]
    ) -> Summary:
        """As `tag_file`, with a line of JSON for each sentence or graph."""
        return self._stream(FileRun(Verb.MARGINALS, source, output, self._with_model(options)))

    def segment_file(self, source: Sources, output: Output, **options: Unpack[SegmentFileOptions]) -> Summary:
        """As `tag_file`, but with sentences and words alone."""
        return self._stream(FileRun(Verb.SEGMENT, source, output, self._with_model(options, segments=True)))

    def _load_now(self) -> None:
        self._engine.check_device()
        if self._own_model:
            self._own_model.load()
        own = [self._own_model] if self._own_model else self._catalogue.entries.values()
        self._checksums = tuple((model.name, model.folder.checksum) for model in own)

    @cached_property
    def _catalogue(self) -> Catalogue[Entry]:
        catalogue = discover(self._setup.models, self._setup.model_folders)
        for name, checksum in self._checksums:
            if catalogue.named(name).folder.checksum != checksum:
                raise ModelError(f"the model {name} here is not the one that this pipeline was pickled with")
        return catalogue

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._catalogue, self._setup.device, self._setup.limits)

    @property
    def _own_model(self) -> Model | None:
        return self._engine.registry.named(self._setup.name) if self._setup.name else None

    def _name(self, *, segments: bool) -> str | None:
        """A Polish MWE model segments with the model that splits its text."""
        splitter = self._engine.planner.splitter_of(self._own_model) if self._own_model and segments else None
        return splitter.name if splitter else self._setup.name

    def _with_model(self, options: Options, *, segments: bool = False) -> Options:
        with_model: Any = {**options, "model": options.get("model") or self._name(segments=segments)}
        return with_model

    def _result(self, verb: Verb, request: TagRequest | SegmentRequest) -> Result:
        with refusing_surrogates():
            return msgspec.convert(run(self._engine.tag(verb, request)).body, TagReply).result()

    def _stream(self, file_run: FileRun) -> Summary:
        threads = self._setup.threads or min(available_cores(), _MOST_THREADS)
        return stream(file_run, _Threads(self, self._engine, threads))


class _Threads:
    """A pipeline, as a stream of files sees it."""

    def __init__(self, pipeline: Pipeline, engine: Engine, count: int) -> None:
        self.models, self.choose = pipeline.models, engine.choose
        self._engine, self._count, self._turns = engine, count, threading.Semaphore(count)

    def submit(self, request: FileRequest) -> Future[TaggedChunk]:
        def work() -> TaggedChunk:
            try:
                reply = run(self._engine.tag_file(request))
            finally:
                self._turns.release()
            return TaggedChunk(b"".join(reply.pieces), reply.summary, self._count)

        self._turns.acquire()
        return in_thread(work)


# Dask unpickles a pipeline for each task, and a process should load its models once.
@lru_cache(maxsize=4)
def _unpickled(setup: _Setup, checksums: _Checksums) -> Pipeline:
    return Pipeline(setup, checksums)
