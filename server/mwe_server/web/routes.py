"""The routes. Each makes a job of its request, and waits for a worker's result."""

import codecs
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.routing import APIRoute
from msgspec.structs import replace
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import UploadFile

from mwe_common.choices import OnError, Strategy, Verb
from mwe_common.cutting import Chunk, Piece
from mwe_common.formats import InputFormat, OutputFormat
from mwe_common.requests import MIN_CONFIDENCE, FileRequest, SegmentRequest, TagRequest, TextsRequest
from mwe_common.results import ChoiceReply, ModelsReply, TagReply, TextsReply
from mwe_server.dispatch import Dispatcher
from mwe_server.errors import RefusalError
from mwe_server.jobs import Job, JsonJob, JsonRequest, Result
from mwe_server.web import schemas
from mwe_server.web.replies import reply_of
from mwe_server.web.schemas import CONLLU_EXAMPLE, POLISH_EXAMPLE, file_body, file_route, json_route


async def _refuse_unknown_parameters(request: Request) -> None:
    """A misspelt `model` must not quietly get another."""
    if request.method == "POST" and request.query_params:
        operation = request.app.openapi()["paths"][request.scope["route"].path]["post"]
        known = [parameter["name"] for parameter in operation.get("parameters", ())]
        if unknown := [name for name in request.query_params if name not in known]:
            expected = ", ".join(known) or "none, but a JSON body"
            raise RefusalError(
                "invalid_request", f"there is no parameter {unknown[0][:40]!r}; expected {expected}"
            )


_ERRORS: dict[int | str, dict[str, Any]] = {each: {"model": schemas.Error} for each in ("4XX", "5XX")}
api = APIRouter(responses=_ERRORS, dependencies=[Depends(_refuse_unknown_parameters)])
probes = APIRouter(prefix="/health")

MinConfidence = Annotated[float | None, Query(ge=0, le=1, description=MIN_CONFIDENCE)]
SummaryLine = Annotated[bool, Query(description="The reply's first line is the summary, in full.")]
LineNumber = Annotated[int, Query(ge=1, le=2**53, description="Where this chunk starts in its file.")]


async def _file_job(
    request: Request,
    model: str | None = None,
    chosen: Annotated[bool, Query(description="`model`, or its lack, is from /v1/choose/file.")] = False,
    file_format: Annotated[
        InputFormat | None, Query(alias="from", description="By default `conllu`, or to segment `txt`.")
    ] = None,
    encoding: str = "utf-8",
    by_line: Annotated[bool, Query(description="Each line of text is one sentence.")] = False,
    text_field: Annotated[str | None, Query(description="Of records: the field with the text.")] = None,
    first_line: LineNumber = 1,
    first_offset: Annotated[int, Query(ge=0, le=2**53, description="The same, in code points.")] = 0,
    mid_line: Annotated[bool, Query(description="This chunk of text starts inside a line.")] = False,
    first_sentence: Annotated[
        int, Query(ge=1, le=2**53, description="The same, in a table's sentences.")
    ] = 1,
    companion_first_line: LineNumber = 1,
    on_error: Annotated[OnError, Query(description="`keep` passes bad sentences through.")] = OnError.STOP,
) -> FileRequest:
    if request.headers.get("content-type", "").startswith("multipart/form-data"):
        async with request.form(max_files=3, max_fields=3) as form:
            parts = {name: await part.read() for name, part in form.items() if isinstance(part, UploadFile)}
            if len(parts) != len(form.multi_items()) or set(parts) - {"companion", "lexicon"} != {"file"}:
                raise RefusalError(
                    "invalid_request",
                    "a multipart body has the file `file`, and may have `companion` and `lexicon`",
                )
    else:
        parts = {"file": await request.body()}
    companion = Piece(parts["companion"], companion_first_line) if "companion" in parts else None
    file_format = file_format or (
        InputFormat.TEXT if request.url.path.endswith("/segment/file") else InputFormat.CONLLU
    )
    return FileRequest(
        chunk=Chunk(Piece(parts["file"], first_line, first_offset, mid_line, first_sentence), companion),
        lexicon=parts.get("lexicon", b""),
        from_format=file_format,
        encoding=encoding,
        by_line=by_line,
        text_field=text_field,
        model=model,
        chosen=chosen,
        on_error=on_error,
    )


File = Annotated[FileRequest, Depends(_file_job)]


@api.post("/v1/tag", **json_route(TagRequest, TagReply))
async def tag(request: Request) -> Response:
    """Find MWEs, or with the Polish tagger, words, tags and lemmas."""
    return await _reply_to_json(request, Verb.TAG, TagRequest)


@api.post("/v1/tag/texts", **json_route(TextsRequest, TextsReply))
async def tag_texts(request: Request) -> Response:
    """As /v1/tag for each of many texts."""
    return await _reply_to_json(request, Verb.TAG, TextsRequest)


@api.post("/v1/segment", **json_route(SegmentRequest, TagReply))
async def segment(request: Request) -> Response:
    """Split text into sentences and words. With no model named, it is Polish."""
    return await _reply_to_json(request, Verb.SEGMENT, SegmentRequest)


@api.post("/v1/marginals", **json_route(TagRequest, TagReply))
async def marginals(request: Request) -> Response:
    """The probabilities of words and candidate MWEs, or of a graph's edges and readings."""
    return await _reply_to_json(request, Verb.MARGINALS, TagRequest)


@api.post("/v1/tag/file", **file_route(CONLLU_EXAMPLE))
async def tag_file(
    request: Request,
    job: File,
    to: OutputFormat | None = None,
    min_confidence: MinConfidence = None,
    keep_mwes: Annotated[bool, Query(description="Keep the file's MWEs, and add only new ones.")] = False,
    confidences: Annotated[bool, Query(description="Write confidences as comments.")] = False,
    summary_line: SummaryLine = False,
) -> Response:
    """Tag the file that is the body."""
    job = replace(
        job, to_format=to, min_confidence=min_confidence, keep_mwes=keep_mwes, confidences=confidences
    )
    return await _reply(request, job, summary_line=summary_line)


@api.post("/v1/segment/file", **file_route(POLISH_EXAMPLE))
async def segment_file(
    request: Request, job: File, to: OutputFormat | None = None, strategy: Strategy = Strategy.CRF
) -> Response:
    """Segment the text or DAG that is the body."""
    return await _reply(request, replace(job, verb=Verb.SEGMENT, to_format=to, strategy=strategy))


@api.post("/v1/marginals/file", **file_route(CONLLU_EXAMPLE))
async def marginals_file(
    request: Request, job: File, min_confidence: MinConfidence = None, summary_line: SummaryLine = False
) -> Response:
    """As /v1/marginals for the file that is the body, with a line of JSON for each sentence or graph."""
    job = replace(job, verb=Verb.MARGINALS, min_confidence=min_confidence)
    return await _reply(request, job, summary_line=summary_line)


@api.post("/v1/choose/file", response_model=ChoiceReply, openapi_extra=file_body(CONLLU_EXAMPLE))
async def choose_for_file(request: Request, job: File) -> Response:
    """The MWE model that would tag the file that is the body."""
    return await _reply(request, replace(job, verb=Verb.CHOOSE))


@api.get("/v1/models")
async def models(request: Request) -> ModelsReply:
    return ModelsReply(_dispatcher(request).models())


@api.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics() -> Response:
    """For Prometheus."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


@probes.get("/live")
async def live() -> schemas.Health:
    return schemas.Health(status="live")


@probes.get("/ready", responses={503: {"model": schemas.Error}})
async def ready(request: Request) -> schemas.Health:
    """Whether the preloaded models are loaded and compiled."""
    if not _dispatcher(request).has_started:
        raise RefusalError("not_ready", "the models are still being loaded and compiled")
    if _dispatcher(request).is_broken:
        raise RefusalError("not_ready", "a worker was lost, and no other will start")
    return schemas.Health(status="ready")


def json_routes() -> list[APIRoute]:
    endpoints = tag, tag_texts, segment, marginals
    return [route for route in api.routes if isinstance(route, APIRoute) and route.endpoint in endpoints]


async def tag_dag(request: Request, dag: bytes) -> list[bytes]:
    return (await _run(request, FileRequest(chunk=Chunk(Piece(dag)), from_format=InputFormat.DAG))).body


def _dispatcher(request: Request) -> Dispatcher:
    return request.app.state.dispatcher


async def _run(request: Request, job: Job) -> Result:
    # After the body, the next message is that the caller has left.
    request.state.result = await _dispatcher(request).run(job, request.receive)
    return request.state.result


async def _reply(request: Request, job: Job, *, summary_line: bool = False) -> Response:
    result = await _run(request, job)
    workers = _dispatcher(request).pool_of(result.summary.model or "").slots
    return reply_of(result, workers, summary_line=summary_line)


async def _reply_to_json(request: Request, verb: Verb, kind: type[JsonRequest]) -> Response:
    return await _reply(request, JsonJob(verb, kind, (await request.body()).removeprefix(codecs.BOM_UTF8)))
