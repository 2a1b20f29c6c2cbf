"""The application, put together."""

import secrets
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from mwe_server.dispatch import Dispatcher
from mwe_server.errors import RefusalError
from mwe_server.web import routes
from mwe_server.web.bodies import BodyLimits
from mwe_server.web.concraft import parse_router
from mwe_server.web.observer import Observer
from mwe_server.web.replies import handle_errors
from mwe_server.web.schemas import describe_requests
from mwe_server.web.shortcut import Shortcut

_PAGE = Path(__file__).with_name("page")
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'"}

_pages = APIRouter(include_in_schema=False)


@_pages.get("/")
async def _page() -> Response:
    return FileResponse(_PAGE / "index.html", headers=_PAGE_HEADERS)


def create_app(dispatcher: Dispatcher) -> FastAPI:
    settings = dispatcher.settings
    app = FastAPIOffline(
        title="mwe-tagger", version=version("mwe-tagger"), redoc_url=None, redirect_slashes=False
    )
    app.state.dispatcher = dispatcher
    guards = [_bearer_of(settings.token)] if settings.token else []
    app.include_router(routes.api, dependencies=guards)
    app.include_router(parse_router(routes.tag_dag), dependencies=guards)
    app.include_router(routes.probes)
    app.include_router(_pages)
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.add_middleware(Shortcut, routes=routes.json_routes(), has_token=partial(_has_token, settings.token))
    app.add_middleware(BodyLimits, settings=settings)
    app.add_middleware(Observer, version=app.version)
    handle_errors(app)
    describe_requests(app)
    return app


def _has_token(token: str | None, request: Request) -> bool:
    if not token:
        return True
    scheme, given = get_authorization_scheme_param(request.headers.get("authorization"))
    return scheme.lower() == "bearer" and secrets.compare_digest(
        given.encode("latin-1"), token.strip().encode()
    )


def _bearer_of(token: str) -> Any:
    async def check(
        request: Request,
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        if not _has_token(token, request):
            raise RefusalError(
                "unauthorized",
                f"the token is {'wrong' if given else 'missing'}. Send `Authorization: Bearer TOKEN`;"
                " mwe-client takes it from MWE_TOKEN",
            )

    return Depends(check)
