"""Declares a route. One declaration drives its key check, its validation and its entry in the OpenAPI
document, so that the three cannot disagree."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import msgspec
from granian.rsgi import RSGIReadError

from basket.service.cache import Headers
from basket.service.context import RequestContext
from basket.service.limits import BODY_SECONDS, MAX_BODY_BYTES, SLOWEST_BYTES_A_SECOND
from basket.service.parameters import from_body, from_query
from basket.service.problems import RefusalError

_encode = msgspec.json.Encoder().encode
_JSON = [("content-type", "application/json")]


class RawBody(msgspec.Struct, gc=False):
    """What a route returns in place of a value for JSON."""

    body: bytes
    headers: Headers

    @staticmethod
    def of(value: Any) -> "RawBody":
        return RawBody(_encode(value), _JSON)


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    method: str = "GET"
    path: str
    work: Callable[[RequestContext, Any], Awaitable[Any]]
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
    query_for_body: bool = False
    """A request with no body may give its parameters in the URL."""
    may_be_busy: bool = False
    """It needs the event store."""
    max_body: int = MAX_BODY_BYTES

    async def answer(self, context: RequestContext, query: str, protocol: Any) -> RawBody:
        if context.wrong_key:
            raise RefusalError(401, "The key is wrong; send the service's own, or none.", "Authorization")
        if self.closed:
            context.require_key("This route")
        if self.takes is None:
            asked = None
        elif self.method == "GET":
            asked = from_query(query, self.takes)
        else:
            body = await _body(protocol.reader(), self.max_body)
            if query and (body or not self.query_for_body):
                raise RefusalError(
                    400, f"A {self.method} takes its parameters in a JSON body, not the URL.", "body"
                )
            asked = from_query(query, self.takes) if query else from_body(body, self.takes)
        result = await self.work(context, asked)
        return result if isinstance(result, RawBody) else RawBody.of(result)


def endpoint(method: str, path: str, **details: Any) -> Callable[[Callable[..., Any]], Endpoint]:
    """Turns a function into an Endpoint. Its docstring is the route's documentation."""
    return lambda work: Endpoint(method=method, path=path, work=work, about=work.__doc__ or "", **details)


async def _body(reader: Any, limit: int) -> bytes:
    """The server limits the wait for a request's head, but not for its body."""
    body, loop = bytearray(), asyncio.get_running_loop()
    due = loop.time() + BODY_SECONDS
    try:
        async with asyncio.timeout_at(due) as timeout:
            async for part in reader:
                body += part
                if len(body) > limit:
                    raise RefusalError(413, f"The body is over {limit:,} bytes; split it.", "body")
                timeout.reschedule(min(due + len(body) / SLOWEST_BYTES_A_SECOND, loop.time() + BODY_SECONDS))
    except TimeoutError:
        raise RefusalError(408, "The body came too slowly; send it again.", "body") from None
    except RSGIReadError:
        raise RefusalError(400, "The body ended early; send it again.", "body") from None
    return bytes(body)
