"""The routes."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from starlette.datastructures import UploadFile

from mwe_models.corpus.batch import Limits
from mwe_models.corpus.table import Format, Table
from mwe_server import schemas
from mwe_server.body_limit import BodyLimit
from mwe_server.errors import RequestError, handle_errors
from mwe_server.registry import Registry
from mwe_server.service import Output, Result, Service, Upload
from mwe_server.settings import Settings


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
                        "properties": {"file": _BINARY, "companion": _BINARY},
                    }
                },
            }
        }
    },
}


def create_app(registry: Registry, settings: Settings) -> FastAPI:
    app = FastAPI(title="mwe-tagger", version=version("mwe-tagger"), redoc_url=None)
    app.state.service = Service(registry, Limits(settings.max_sentence_words, settings.max_word_characters))
    app.include_router(router)
    app.add_middleware(BodyLimit, max_bytes=settings.max_body_bytes)
    handle_errors(app)
    return app


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]
LineNumber = Annotated[int, Query(ge=1, le=2**53, description="Where this chunk starts in its file.")]


@dataclass
class FileRequest:
    file: Upload
    companion: Upload | None
    format: Format
    encoding: str

    def read(self, service: Service) -> list[Table]:
        return service.read(self.file, self.companion, self.format, self.encoding)


async def _file_request(
    request: Request,
    file_format: Annotated[
        Format, Query(alias="from", description="`conllu` also reads cupt with its header.")
    ] = Format.CONLLU,
    encoding: str = "utf-8",
    first_line: LineNumber = 1,
    companion_first_line: LineNumber = 1,
) -> FileRequest:
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return FileRequest(Upload(await request.body(), first_line), None, file_format, encoding)
    async with request.form(max_files=2) as form:
        parts = {name: await part.read() for name, part in form.items() if isinstance(part, UploadFile)}
        if len(parts) != len(form.multi_items()) or set(parts) - {"companion"} != {"file"}:
            raise RequestError(
                "invalid_request", "a multipart body has the file `file`, and may have `companion`"
            )
    companion = Upload(parts["companion"], companion_first_line) if "companion" in parts else None
    return FileRequest(Upload(parts["file"], first_line), companion, file_format, encoding)


File = Annotated[FileRequest, Depends(_file_request)]


@router.post("/v1/tag", response_model=schemas.TagReply)
def tag(request: schemas.TagRequest, service: Served) -> Response:
    """Find the MWEs of some sentences."""
    return _reply(service.tag_sentences(request, marginals=False), "application/json")


@router.post("/v1/marginals", response_model=schemas.MarginalsReply)
def marginals(request: schemas.TagRequest, service: Served) -> Response:
    """Each word's probability of being in an MWE of each category, and the candidate MWEs with theirs."""
    return _reply(service.tag_sentences(request, marginals=True), "application/json")


@router.post("/v1/tag/file", **_FILE_ROUTE)
def tag_file(file: File, service: Served, model: str | None = None, to: Output | None = None) -> Response:
    """Tag the file that is the body. The default output is cupt, or parsemetsv for parsemetsv."""
    output = to or (Output.PARSEMETSV if file.format == Format.PARSEMETSV else Output.CUPT)
    result = service.tag_tables(file.read(service), model, output, marginals=False)
    return _reply(result, "application/x-ndjson" if output == Output.JSONL else "text/plain")


@router.post("/v1/marginals/file", **_FILE_ROUTE)
def marginals_file(file: File, service: Served, model: str | None = None) -> Response:
    """As /v1/marginals for the file that is the body, with one line of JSON for each sentence."""
    return _reply(
        service.tag_tables(file.read(service), model, Output.JSONL, marginals=True), "application/x-ndjson"
    )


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


def _reply(result: Result, media_type: str) -> Response:
    summary = {
        "sentences": result.sentences,
        "words": result.words,
        "mwes": result.mwes,
        "lacking": result.lacking,
    }
    headers = {"MWE-Summary": json.dumps(summary), "X-Content-Type-Options": "nosniff"}
    if result.model:
        headers |= {"MWE-Model": quote(result.model.name), "MWE-Model-Checksum": result.model.folder.checksum}
    return Response(result.body, headers=headers, media_type=media_type)
