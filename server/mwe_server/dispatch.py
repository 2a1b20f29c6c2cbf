"""Taking each job to its model's queue, and waiting for its result."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Self

import msgspec

from mwe_common.choices import Verb
from mwe_common.cores import available_cores
from mwe_common.formats import InputFormat
from mwe_common.requests import FileRequest, TextsRequest
from mwe_common.results import ModelInfo
from mwe_models.pipeline.catalogue import Catalogue, Entry, discover
from mwe_server import metrics
from mwe_server.errors import RefusalError
from mwe_server.jobs import Job, Result, Setup
from mwe_server.pool import Pool
from mwe_server.queues import Queues, Ticket
from mwe_server.settings import ServerSettings
from mwe_server.worker import Worker

# The queue of the requests whose model the worker is to choose.
_UNNAMED = ""
# They take turns at the GPU, and each holds gigabytes of the host's memory.
_USUAL_GPU_WORKERS = 8
# Most requests are done sooner, and to watch for a caller's leaving costs a tenth of such a one.
_UNWATCHED_SECONDS = 0.05
_BYTES_A_WORD, _BYTES_A_ROW, _OTHER_BYTES_A_TOKEN = 6, 40, 100


class _Envelope(msgspec.Struct):
    """All that is read of a JSON body before it is queued."""

    model: str | None = None
    text: str | None = None
    dag: str | None = None


class Dispatcher:
    """On a CPU, neural models share one worker, since torch spreads a batch over all cores."""

    def __init__(self, settings: ServerSettings, catalogue: Catalogue[Entry], preload: list[str]) -> None:
        self.settings, self.catalogue, self.has_started = settings, catalogue, False
        neural = [name for name in preload if catalogue.named(name).kind.needs_torch]
        others = [name for name in preload if name not in neural]
        self._needs_torch = bool(neural) or settings.device == "cuda"
        shared = catalogue, settings.device, settings.limits, settings.morph_model, settings.max_reply_bytes
        queues = partial(Queues, settings.max_queued_requests, settings.max_batch_tokens)
        workers = settings.workers or available_cores()
        self.common = Pool(workers, Setup(*shared, others, is_neural=False), queues())
        on_gpu = settings.workers or min(workers, _USUAL_GPU_WORKERS)
        self._neural = Pool(1, Setup(*shared, neural, is_neural=True), queues(), most_on_gpu=on_gpu)
        metrics.WORKERS.set_function(
            lambda: sum(
                each.is_alive for pool in (self.common, self._neural) for each in pool.workers.values()
            )
        )
        for name in (_UNNAMED, *catalogue.entries):
            metrics.QUEUED.labels(name).set_function(partial(self.pool_of(name).queues.length, name))

    @classmethod
    def checked(cls, settings: ServerSettings) -> Self:
        """With every model's files checked."""
        catalogue = discover(settings.models, settings.model_folder)
        catalogue.named(settings.morph_model)
        for entry in catalogue.entries.values():
            entry.folder.verify()
        preload = [name for name, entry in catalogue.entries.items() if entry.is_preloaded]
        if settings.preload is not None:
            preload = [name.strip() for name in settings.preload.split(",") if name.strip()]
        return cls(settings, catalogue, preload)

    async def start(self, workers: int, launched: Worker | None = None) -> None:
        await self.common.start(workers, launched)
        await self._neural.start(self._needs_torch)
        self.has_started = True

    @property
    def is_broken(self) -> bool:
        return self.common.is_broken or self._neural.is_broken

    async def stop(self) -> None:
        await asyncio.gather(self.common.stop(), self._neural.stop())

    def models(self) -> list[ModelInfo]:
        """A neural model that is not loaded yet has only the setting."""
        devices, usual = self._neural.devices, self.settings.device.value
        return [entry.info(devices.get(name, usual)) for name, entry in self.catalogue.entries.items()]

    async def run(self, job: Job, departure: Callable[[], Awaitable[object]]) -> Result:
        """If `departure` ends first, the caller has left, and the job is dropped or stopped."""
        model, tokens = self._place_of(job)
        pool, ticket = self.pool_of(model), Ticket(job, model, tokens, asyncio.Future())
        pool.submit(ticket)
        watches: list[asyncio.Future[Any]] = []

        def give_up(_: object) -> None:
            if not ticket.outcome.done():
                ticket.outcome.set_result(RefusalError("caller_left", "the caller left before the reply"))

        def watch() -> None:
            watches.append(asyncio.ensure_future(departure()))
            watches[0].add_done_callback(give_up)

        timer = asyncio.get_running_loop().call_later(_UNWATCHED_SECONDS, watch)
        try:
            outcome = await ticket.outcome
        finally:
            timer.cancel()
            for each in watches:
                each.cancel()
            pool.queues.discard(ticket)
        if isinstance(outcome, RefusalError):
            raise outcome
        return outcome

    def pool_of(self, model: str) -> Pool:
        return self._neural if model and self.catalogue.named(model).kind.needs_torch else self.common

    def _place_of(self, job: Job) -> tuple[str, int]:
        """The job's queue, and about how many tokens it has."""
        if isinstance(job, FileRequest):
            model, is_dag, data = job.model, job.from_format == InputFormat.DAG, job.chunk.text.data
            tokens = len(data) // (_BYTES_A_ROW if job.from_format.is_table or is_dag else _BYTES_A_WORD)
            other_bytes = len(job.lexicon) + len(job.chunk.companion.data if job.chunk.companion else b"")
        else:
            try:
                model, text, dag = msgspec.structs.astuple(msgspec.json.decode(job.body, type=_Envelope))
            except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
                model = text = dag = None  # The worker will say what is wrong.
            is_dag = dag is not None
            tokens = job.body.count(b'"form"') + len(text or "") // _BYTES_A_WORD + (dag or "").count("\n")
            tokens += len(job.body) // _BYTES_A_WORD if job.kind is TextsRequest else 0
            other_bytes = len(job.body)
        default = self.settings.morph_model if is_dag or job.verb == Verb.SEGMENT else _UNNAMED
        # A large lexicon is as much work as many words, and so keeps its request out of others' batches.
        return model or default, max(tokens, other_bytes // _OTHER_BYTES_A_TOKEN, 1)
