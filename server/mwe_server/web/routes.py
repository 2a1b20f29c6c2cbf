"""The routes. Each makes a job of its request, and waits for a worker's result."""

import codecs
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import UploadFile

from mwe_common.cutting import Piece
from mwe_models.polish.options import Strategy
from mwe_server import schemas
from mwe_server.dispatch import Dispatcher
from mwe_server.errors import RequestError
from mwe_server.jobs import FileJob, Input, Job, JsonJob, OnError, Output, Result, Verb
from mwe_server.requests import MIN_CONFIDENCE, REQUESTS
from mwe_server.web.replies import reply_of


async def _refuse_unknown_parameters(request: Request) -> None:
    """A misspelt `model` must not quietly get another."""
    if request.method == "POST" and request.query_params:
        operation = request.app.openapi()["paths"][request.scope["route"].path]["post"]
        known = [parameter["name"] for parameter in operation.get("parameters", ())]
        if unknown := [name for name in request.query_params if name not in known]:
            expected = ", ".join(known) or "none, but a JSON body"
            raise RequestError(
                "invalid_request", f"there is no parameter {unknown[0][:40]!r}; expected {expected}"
            )


_ERRORS: dict[int | str, dict[str, Any]] = {each: {"model": schemas.Error} for each in ("4XX", "5XX")}
api = APIRouter(responses=_ERRORS, dependencies=[Depends(_refuse_unknown_parameters)])
probes = APIRouter(prefix="/health")

_BINARY = {"type": "string", "format": "binary"}
_FILE_ROUTE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"text/plain": {}, "application/x-ndjson": {}}}},
    "openapi_extra": {
        "requestBody": {
            "content": {
                "application/octet-stream": {"schema": _BINARY},
                "multipart/form-data": {
                    "schema": {
                        "type": "object",
                        "required": ["file"],
                        "properties": {"file": _BINARY, "companion": _BINARY, "lexicon": _BINARY},
                    }
                },
            }
        }
    },
}


def _json_route(verb: Verb, reply: Any) -> dict[str, Any]:
    schema = {"$ref": f"#/components/schemas/{REQUESTS[verb].__name__}"}
    body = {"required": True, "content": {"application/json": {"schema": schema}}}
    return {"response_model": reply, "openapi_extra": {"requestBody": body}}


MinConfidence = Annotated[float | None, Query(ge=0, le=1, description=MIN_CONFIDENCE)]
SummaryLine = Annotated[bool, Query(description="The reply's first line is the summary, in full.")]
LineNumber = Annotated[int, Query(ge=1, le=2**53, description="Where this chunk starts in its file.")]


async def _file_job(
    request: Request,
    model: str | None = None,
    chosen: Annotated[bool, Query(description="`model`, or its lack, is from /v1/choose/file.")] = False,
    file_format: Annotated[
        Input | None, Query(alias="from", description="By default `conllu`, or to segment `txt`.")
    ] = None,
    encoding: str = "utf-8",
    by_line: Annotated[bool, Query(description="Each line of text is one sentence.")] = False,
    first_line: LineNumber = 1,
    first_offset: Annotated[int, Query(ge=0, le=2**53, description="The same, in code points.")] = 0,
    mid_line: Annotated[bool, Query(description="This chunk of text starts inside a line.")] = False,
    first_sentence: Annotated[
        int, Query(ge=1, le=2**53, description="The same, in a table's sentences.")
    ] = 1,
    companion_first_line: LineNumber = 1,
    on_error: Annotated[OnError, Query(description="`keep` passes bad sentences through.")] = OnError.STOP,
) -> FileJob:
    if request.headers.get("content-type", "").startswith("multipart/form-data"):
        async with request.form(max_files=3, max_fields=3) as form:
            parts = {name: await part.read() for name, part in form.items() if isinstance(part, UploadFile)}
            if len(parts) != len(form.multi_items()) or set(parts) - {"companion", "lexicon"} != {"file"}:
                raise RequestError(
                    "invalid_request",
                    "a multipart body has the file `file`, and may have `companion` and `lexicon`",
                )
    else:
        parts = {"file": await request.body()}
    companion = Piece(parts["companion"], companion_first_line) if "companion" in parts else None
    file_format = file_format or (Input.TEXT if request.url.path.endswith("/segment/file") else Input.CONLLU)
    piece, lexicon = (
        Piece(parts["file"], first_line, first_offset, mid_line, first_sentence),
        parts.get("lexicon", b""),
    )
    return FileJob(
        piece, companion, file_format, encoding, by_line, model, chosen, lexicon=lexicon, on_error=on_error
    )


File = Annotated[FileJob, Depends(_file_job)]


@api.post("/v1/tag", **_json_route(Verb.TAG, schemas.TagReply))
async def tag(request: Request) -> Response:
    """Find MWEs, or with the Polish tagger, words, tags and lemmas."""
    return await _reply_to_json(request, Verb.TAG)


@api.post("/v1/segment", **_json_route(Verb.SEGMENT, schemas.SegmentReply))
async def segment(request: Request) -> Response:
    """Split Polish into sentences and segments."""
    return await _reply_to_json(request, Verb.SEGMENT)


@api.post("/v1/marginals", **_json_route(Verb.MARGINALS, schemas.MarginalsReply | schemas.GraphsReply))
async def marginals(request: Request) -> Response:
    """The probabilities of words and candidate MWEs, or of a graph's edges and readings."""
    return await _reply_to_json(request, Verb.MARGINALS)


@api.post("/v1/tag/file", **_FILE_ROUTE)
async def tag_file(
    request: Request,
    job: File,
    to: Output | None = None,
    min_confidence: MinConfidence = None,
    keep_mwes: Annotated[bool, Query(description="Keep the file's MWEs, and add only new ones.")] = False,
    confidences: Annotated[bool, Query(description="Write confidences as comments.")] = False,
    summary_line: SummaryLine = False,
) -> Response:
    """Tag the file that is the body."""
    job = replace(job, output=to, min_confidence=min_confidence, keep_mwes=keep_mwes, confidences=confidences)
    return await _reply(request, job, summary_line=summary_line)


@api.post("/v1/segment/file", **_FILE_ROUTE)
async def segment_file(
    request: Request, job: File, to: Output | None = None, strategy: Strategy = Strategy.CRF
) -> Response:
    """Segment the text or DAG that is the body."""
    return await _reply(request, replace(job, verb=Verb.SEGMENT, output=to, strategy=strategy))


@api.post("/v1/marginals/file", **_FILE_ROUTE)
async def marginals_file(
    request: Request, job: File, min_confidence: MinConfidence = None, summary_line: SummaryLine = False
) -> Response:
    """As /v1/marginals for the file that is the body, with a line of JSON for each sentence or graph."""
    job = replace(job, verb=Verb.MARGINALS, output=Output.JSONL, min_confidence=min_confidence)
    return await _reply(request, job, summary_line=summary_line)


@api.post("/v1/choose/file", response_model=schemas.Choice, openapi_extra=_FILE_ROUTE["openapi_extra"])
async def choose_for_file(request: Request, job: File) -> Response:
    """The MWE model that would tag the file that is the body."""
    return await _reply(request, replace(job, verb=Verb.CHOOSE))


@api.get("/v1/models")
async def models(request: Request) -> schemas.ModelsReply:
    dispatcher = _dispatcher(request)
    return schemas.ModelsReply(
        models=[
            schemas.ModelInfo(
                name=entry.name,
                task="mwe" if entry.kind.finds_mwes else "morphology",
                device=dispatcher.device_of(entry),
                bundled=entry.bundled,
                checksum=entry.folder.checksum,
                **entry.folder.manifest.model_dump(include=set(schemas.ModelInfo.model_fields)),
            )
            for entry in dispatcher.catalogue.entries.values()
        ]
    )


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
        raise RequestError("not_ready", "the models are still being loaded and compiled")
    if _dispatcher(request).is_broken:
        raise RequestError("not_ready", "a worker was lost, and no other will start")
    return schemas.Health(status="ready")


async def tag_dag(request: Request, dag: bytes) -> list[bytes]:
    return (await _run(request, FileJob(Piece(dag), format=Input.DAG))).body


def _dispatcher(request: Request) -> Dispatcher:
    return request.app.state.dispatcher


async def _run(request: Request, job: Job) -> Result:
    # After the body, the next message is that the caller has left.
    request.state.result = await _dispatcher(request).run(job, request.receive)
    return request.state.result


async def _reply(request: Request, job: Job, *, summary_line: bool = False) -> Response:
    dispatcher, result = _dispatcher(request), await _run(request, job)
    reply = reply_of(result, dispatcher.catalogue, summary_line=summary_line)
    reply.headers["MWE-Workers"] = str(dispatcher.pool_of(next(iter(result.models), "")).slots)
    return reply


async def _reply_to_json(request: Request, verb: Verb) -> Response:
    return await _reply(request, JsonJob(verb, (await request.body()).removeprefix(codecs.BOM_UTF8)))
