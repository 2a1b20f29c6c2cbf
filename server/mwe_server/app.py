"""The routes."""

import json
from dataclasses import replace
from importlib.metadata import version
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from starlette.datastructures import UploadFile

from mwe_models.polish.baselines import Strategy
from mwe_server import schemas
from mwe_server.body_limit import BodyLimit
from mwe_server.concraft.protocol import Parser, parse_router
from mwe_server.errors import RequestError, handle_errors
from mwe_server.results import FileJob, Input, Output, Result, Upload, Verb
from mwe_server.service import Service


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


router = APIRouter(
    responses={"4XX": {"model": schemas.Error}}, dependencies=[Depends(_refuse_unknown_parameters)]
)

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


def create_app(service: Service, max_body_bytes: int) -> FastAPI:
    app = FastAPI(title="mwe-tagger", version=version("mwe-tagger"), redoc_url=None)
    app.state.service = service
    app.include_router(router)
    app.include_router(
        parse_router(Parser(lambda: service.registry.named(service.morph_model).morph_tagger, service.limits))
    )
    app.add_middleware(BodyLimit, max_bytes=max_body_bytes)
    handle_errors(app)
    return app


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]
LineNumber = Annotated[int, Query(ge=1, le=2**53, description="Where this chunk starts in its file.")]


async def _file_job(
    request: Request,
    model: str | None = None,
    file_format: Annotated[
        Input | None, Query(alias="from", description="By default `conllu`, or to segment `txt`.")
    ] = None,
    encoding: str = "utf-8",
    by_line: Annotated[bool, Query(description="Each line of text is one sentence.")] = False,
    first_line: LineNumber = 1,
    first_offset: Annotated[int, Query(ge=0, le=2**53, description="The same, in code points.")] = 0,
    companion_first_line: LineNumber = 1,
) -> FileJob:
    if request.headers.get("content-type", "").startswith("multipart/form-data"):
        async with request.form(max_files=3) as form:
            parts = {name: await part.read() for name, part in form.items() if isinstance(part, UploadFile)}
            if len(parts) != len(form.multi_items()) or set(parts) - {"companion", "lexicon"} != {"file"}:
                raise RequestError(
                    "invalid_request",
                    "a multipart body has the file `file`, and may have `companion` and `lexicon`",
                )
    else:
        parts = {"file": await request.body()}
    companion = Upload(parts["companion"], companion_first_line) if "companion" in parts else None
    file_format = file_format or (Input.TEXT if request.url.path.endswith("/segment/file") else Input.CONLLU)
    upload, lexicon = Upload(parts["file"], first_line, first_offset), parts.get("lexicon", b"")
    return FileJob(upload, companion, file_format, encoding, by_line, model, lexicon=lexicon)


File = Annotated[FileJob, Depends(_file_job)]


@router.post("/v1/tag", response_model=schemas.TagReply)
def tag(request: schemas.TagRequest, service: Served) -> Response:
    """Find MWEs, or with the Polish tagger, words, tags and lemmas."""
    return _reply(service.on_json(request, Verb.TAG))


@router.post("/v1/segment", response_model=schemas.SegmentReply)
def segment(request: schemas.SegmentRequest, service: Served) -> Response:
    """Split Polish into sentences and segments."""
    return _reply(service.on_json(request, Verb.SEGMENT))


@router.post("/v1/marginals", response_model=schemas.MarginalsReply | schemas.GraphsReply)
def marginals(request: schemas.TagRequest, service: Served) -> Response:
    """The probabilities of words and candidate MWEs, or of a graph's edges and readings."""
    return _reply(service.on_json(request, Verb.MARGINALS))


@router.post("/v1/tag/file", **_FILE_ROUTE)
def tag_file(
    job: File,
    service: Served,
    to: Output | None = None,
    min_confidence: Annotated[schemas.MinConfidence, Query()] = None,
    keep_mwes: Annotated[bool, Query(description="Keep the file's MWEs, and add only new ones.")] = False,
    confidences: Annotated[bool, Query(description="Write confidences as comments.")] = False,
) -> Response:
    """Tag the file that is the body."""
    job = replace(job, output=to, min_confidence=min_confidence, keep_mwes=keep_mwes, confidences=confidences)
    return _reply(service.on_file(job))


@router.post("/v1/segment/file", **_FILE_ROUTE)
def segment_file(
    job: File, service: Served, to: Output | None = None, strategy: Strategy = Strategy.CRF
) -> Response:
    """Segment the text or DAG that is the body."""
    return _reply(service.on_file(replace(job, verb=Verb.SEGMENT, output=to, strategy=strategy)))


@router.post("/v1/marginals/file", **_FILE_ROUTE)
def marginals_file(
    job: File, service: Served, min_confidence: Annotated[schemas.MinConfidence, Query()] = None
) -> Response:
    """As /v1/marginals for the file that is the body, with a line of JSON for each sentence or graph."""
    job = replace(job, verb=Verb.MARGINALS, output=Output.JSONL, min_confidence=min_confidence)
    return _reply(service.on_file(job))


@router.get("/v1/models")
async def models(service: Served) -> schemas.ModelsReply:
    return schemas.ModelsReply(models=[entry.info() for entry in service.registry.entries.values()])


@router.get("/health/live")
async def live() -> schemas.Health:
    return schemas.Health(status="live")


@router.get("/health/ready")
async def ready() -> schemas.Health:
    """The server answers only once its preloaded models are loaded and compiled."""
    return schemas.Health(status="ready")


def _reply(result: Result) -> Response:
    headers = {"MWE-Summary": json.dumps(result.summary()), "X-Content-Type-Options": "nosniff"}
    if result.model:
        headers |= {"MWE-Model": quote(result.model.name), "MWE-Model-Checksum": result.model.folder.checksum}
    return Response(result.body, headers=headers, media_type=result.media_type)
