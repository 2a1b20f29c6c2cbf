"""A worker's answers: jobs go to the library's engine, and what that gives becomes bodies."""

import msgspec

from mwe_common.choices import Verb
from mwe_common.errors import DeviceLostError
from mwe_common.formats import OutputFormat
from mwe_common.requests import TextsRequest, read_request
from mwe_common.results import ChoiceReply, Summary
from mwe_models.pipeline.batching import Steps, run_together
from mwe_models.pipeline.engine import Engine, announce_compiling
from mwe_server.errors import RefusalError
from mwe_server.jobs import Answer, Job, JsonJob, Result, Setup

_MEDIA_TYPES: dict[str, str] = {OutputFormat.JSONL: "application/x-ndjson", OutputFormat.CSV: "text/csv"}


def start(setup: Setup) -> tuple[Engine, Answer]:
    announce_compiling()
    engine = Engine(setup.catalogue, setup.device, setup.limits, setup.morph_model, setup.max_reply_bytes)
    try:
        if setup.is_neural:
            engine.check_device()
        engine.warm_up(setup.preload)
    except DeviceLostError:
        raise
    except Exception as error:
        return engine, Answer([RefusalError.of(error)], {})
    return engine, Answer([], engine.registry.devices(), engine.gpu_room())


def answer_jobs(engine: Engine, jobs: list[Job]) -> Answer:
    outcomes = run_together([_steps(engine, job) for job in jobs])
    return Answer(
        [each if isinstance(each, Result) else RefusalError.of(each) for each in outcomes],
        engine.registry.devices(),
        engine.gpu_room(),
    )


def _steps(engine: Engine, job: Job) -> Steps[Result]:
    if isinstance(job, JsonJob):
        request = read_request(job.body, job.kind)
        steps = (
            engine.tag_texts(request) if isinstance(request, TextsRequest) else engine.tag(job.verb, request)
        )
        done = yield from steps
        return Result(done.summary, [msgspec.json.encode(done.body)])
    if job.verb == Verb.CHOOSE:
        return Result(Summary(), [msgspec.json.encode(ChoiceReply(engine.choose(job)))])
    pieces, summary, file_format = yield from engine.tag_file(job)
    return Result(summary, pieces, _MEDIA_TYPES.get(str(file_format), "text/plain"))
