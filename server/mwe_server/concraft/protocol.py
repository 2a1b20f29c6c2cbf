"""`POST /parse`, as Concraft-pl's clients and Python binding speak it."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from mwe_models.corpus.batch import NO_LIMITS, Limits
from mwe_models.corpus.dag_format import read_dag
from mwe_models.corpus.dag_writer import write_dag
from mwe_models.errors import InputError, LimitError, ModelError, UnavailableError
from mwe_models.kinds import MorphTagger
from mwe_models.polish.tagger import Options
from mwe_server.errors import RequestError
from mwe_server.results import to_json


@dataclass(frozen=True)
class Parser:
    tagger: Callable[[], MorphTagger]
    limits: Limits = NO_LIMITS
    options: Options = Options()  # noqa: RUF009
    numeric: bool = False

    def parse(self, data: bytes, first_line: int = 1) -> bytes:
        tagger = self.tagger()
        dag = read_dag(data, tagger.tagset, self.limits, first_line=first_line)
        return write_dag(dag.lattice, tagger.tag(dag.lattice, self.options), dag, numeric=self.numeric)

    def reply(self, body: bytes) -> Response:
        try:
            data = json.loads(body)["dag"].encode()
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            return _reply(400, error="Invalid request")
        try:
            return _reply(200, dag=self.parse(data).decode() or "\n")
        except InputError as error:
            status, code = (
                (413, "limit_exceeded") if isinstance(error, LimitError) else (400, "invalid_input")
            )
            place = f"line {error.line}: " if error.line else ""
            return _reply(
                status, error=place + error.message, code=code, message=error.message, line=error.line
            )
        except (ModelError, RequestError, UnavailableError) as error:
            # The binding reads `dag` and nothing else, so only there can its user learn what is wrong.
            return _reply(500, error=str(error), code="damaged_model", message=str(error), dag=f"{error}\n")


def parse_router(parser: Parser) -> APIRouter:
    router = APIRouter()
    schema = {"type": "object", "required": ["dag"], "properties": {"dag": {"type": "string"}}}

    @router.post(
        "/parse", openapi_extra={"requestBody": {"content": {"application/json": {"schema": schema}}}}
    )
    async def parse(request: Request) -> Response:
        """Concraft-pl's protocol: a DAG in, and the tagged DAG out. Content-Type is ignored."""
        return await run_in_threadpool(parser.reply, await request.body())

    @router.api_route(
        "/parse", methods=["GET", "HEAD", "PUT", "PATCH", "DELETE", "OPTIONS"], include_in_schema=False
    )
    async def other_methods() -> None:
        raise RequestError("not_found", "/parse takes only POST")

    return router


def _reply(status: int, **fields: object) -> Response:
    return Response(to_json(fields), status, media_type="application/json; charset=utf-8")
