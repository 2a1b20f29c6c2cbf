"""A way past FastAPI's routing and dependencies, which take as long as all the rest of a small request."""

from collections.abc import Callable

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from mwe_server.web.replies import REFUSED, refuse


class Shortcut:
    """For routes that take the request alone. Any that has a query or lacks the token goes the usual way."""

    def __init__(self, app: ASGIApp, routes: list[APIRoute], has_token: Callable[[Request], bool]) -> None:
        self._app, self._has_token = app, has_token
        self._routes = {(method, route.path): route for route in routes for method in route.methods or ()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route, request = self._routes.get((scope["method"], scope["path"])), Request(scope, receive)
        if route is None or scope["query_string"] or not self._has_token(request):
            await self._app(scope, receive, send)
            return
        scope["route"] = route
        try:
            reply = await route.endpoint(request)
        except REFUSED as error:
            reply = await refuse(request, error)
        await reply(scope, receive, send)
