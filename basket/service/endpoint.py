"""Declares a route. One declaration drives its key check, its validation and its entry in the OpenAPI
document, so that the three cannot disagree."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
from litestar import Request
from litestar.exceptions import HTTPException
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp, Receive, Scope, Send

from basket.service.limits import MAX_BODY_BYTES
from basket.service.parameters import from_body, from_query
from basket.service.problems import RefusalError
from basket.service.visit import Visit

_JSON = [(b"content-type", b"application/json")]


class Content(NamedTuple):
    """What a route returns in place of a value for JSON."""

    body: bytes
    headers: list[tuple[bytes, bytes]]


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    method: str = "GET"
    path: str
    work: Callable[[Visit, Any], Awaitable[Any]]
    """Called with an instance of `takes`, or None."""
    about: str
    """A summary line, then the description."""
    group: str
    takes: Any = None
    """The type of the query string for GET, and of the JSON body otherwise."""
    gives: Any = None
    """The type of the JSON reply; for other content, its media type."""
    closed: bool = False
    """It needs the key."""
    cached: bool = False
    """Its public replies follow from the query, the model and the merchandising alone, and recur often."""
    volatile: bool = False
    """Its replies must never be reused."""
    max_body: int = MAX_BODY_BYTES

    def handler(self) -> HTTPRouteHandler:
        async def handle(request: Request[Any, Any, Any]) -> ASGIApp:
            visit: Visit = request.scope["visit"]  # type: ignore[typeddict-item]
            if visit.wrong_key:
                raise RefusalError(401, "The key is wrong; send the service's own, or none.", "Authorization")
            if self.closed:
                visit.require_key("This route")
            result = await self.work(visit, await self._asked(request))
            return _sender(
                result if isinstance(result, Content) else Content(msgspec.json.encode(result), _JSON)
            )

        return HTTPRouteHandler(
            self.path, http_method=self.method, status_code=200, request_max_body_size=self.max_body
        )(handle)  # type: ignore[arg-type]

    async def _asked(self, request: Request[Any, Any, Any]) -> Any:
        if self.takes is None:
            return None
        query = request.scope["query_string"]
        if self.method == "GET":
            return from_query(query, self.takes)
        if query:
            raise RefusalError(
                400, f"A {self.method} takes its parameters in a JSON body, not the URL.", "body"
            )
        try:
            return from_body(await request.body(), self.takes)
        except HTTPException as error:
            if error.status_code == 413:
                raise RefusalError(
                    413, f"The body is over {self.max_body:,} bytes; split it.", "body"
                ) from None
            raise RefusalError(400, "The body ended early; send it again.", "body") from None


def endpoint(method: str, path: str, **details: Any) -> Callable[[Callable[..., Any]], Endpoint]:
    """Turns a function into an Endpoint. Its docstring is the route's documentation."""
    return lambda work: Endpoint(method=method, path=path, work=work, about=work.__doc__ or "", **details)


def _sender(content: Content) -> ASGIApp:
    """Litestar's own Response would add a tenth to the time of a cart lookup."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        headers = content.headers.copy()  # the CORS layer adds to the list
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": content.body, "more_body": False})

    return respond
