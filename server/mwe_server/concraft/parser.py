"""Tagging DAGs in this process, with Concraft-pl's options, for a file or over HTTP."""

import socket
from collections.abc import Callable
from dataclasses import dataclass

from mwe_common.cutting import Cutter
from mwe_models.corpus.dag_format import read_dag
from mwe_models.corpus.dag_writer import write_dag
from mwe_models.corpus.limits import NO_LIMITS, Limits
from mwe_models.kinds import MorphTagger
from mwe_models.polish.options import Options
from mwe_server import logs
from mwe_server.serve import http_server
from mwe_server.settings import Settings

_PIECE_BYTES = 2**20


@dataclass(frozen=True)
class Parser:
    tagger: Callable[[], MorphTagger]
    options: Options
    numeric: bool
    limits: Limits = NO_LIMITS

    def parse(self, data: bytes, first_line: int = 1) -> bytes:
        tagger = self.tagger()
        dag = read_dag(data, tagger.tagset, self.limits, first_line=first_line)
        self.limits.check_readings(tagger.count_readings(dag.lattice))
        return write_dag(dag.lattice, tagger.tag(dag.lattice, self.options), dag, numeric=self.numeric)

    def parse_in_pieces(self, data: bytes) -> list[bytes]:
        return [
            self.parse(piece.data, piece.first_line) for piece in Cutter("dag").pieces([data], _PIECE_BYTES)
        ]

    def serve(self, listener: socket.socket, settings: Settings) -> None:
        """It prints nothing: the Python binding never reads its pipes, which would fill."""
        from fastapi import FastAPI
        from fastapi.concurrency import run_in_threadpool

        from mwe_server.concraft.protocol import parse_router
        from mwe_server.web.bodies import BodyLimits
        from mwe_server.web.replies import handle_errors

        app = FastAPI(openapi_url=None, redirect_slashes=False)
        app.include_router(parse_router(lambda request, dag: run_in_threadpool(self.parse_in_pieces, dag)))
        app.add_middleware(BodyLimits, settings=settings)
        handle_errors(app)
        logs.configure("critical")
        http_server(app, settings).run([listener])
