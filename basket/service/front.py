"""The ASGI layer before the router: it checks the key, keeps the reply cache, sets the cache headers and
counts. Only replies to a GET without a key are public, and only public replies are cached."""

import zlib
from collections.abc import Awaitable, Callable, Collection
from time import perf_counter
from typing import Any

from basket.model import Model
from basket.service.cache import Reply
from basket.service.metrics import UNROUTED
from basket.service.visit import Visit, Worker

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_PRIVATE = [(b"cache-control", b"no-store"), _NO_SNIFFING]


class Front:
    """`cached` and `never_public` are sets of routes."""

    def __init__(
        self,
        app: Callable[..., Awaitable[None]],
        worker: Worker,
        cached: Collection[str],
        never_public: Collection[str],
    ) -> None:
        self._app, self._worker = app, worker
        self._cached, self._never_public = cached, never_public
        self._public = [
            (b"cache-control", b"public, max-age=%d, must-revalidate" % worker.settings.max_age),
            (b"vary", b"Authorization, Origin"),
            _NO_SNIFFING,
        ]

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start = perf_counter()
        if scope["method"] == "HEAD":
            scope["method"] = "GET"  # the server leaves out the body
        headers = dict(scope["headers"])
        token = _bearer(headers[b"authorization"]) if b"authorization" in headers else None
        model, replies = self._worker.live.snapshot()

        cacheable = token is None and scope["method"] == "GET" and scope["path"] in self._cached
        key = scope["path"], scope["query_string"], headers.get(b"origin", b"")
        reply = hit = replies.get(key) if cacheable else None
        if reply is None:
            reply = await self._route(scope, receive, model, token)
            if cacheable and reply.etag:
                replies.put(key, sum(map(len, key)), reply)

        if reply.etag and b"if-none-match" in headers and _matches(reply.etag, headers[b"if-none-match"]):
            kept = [header for header in reply.headers if not header[0].startswith(b"content-")]
            reply = reply._replace(status=304, headers=kept, body=b"")
        self._worker.metrics.record(reply, perf_counter() - start, hit is not None)
        await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
        await send({"type": "http.response.body", "body": reply.body})

    async def _route(self, scope: Message, receive: Receive, model: Model, token: bytes | None) -> Reply:
        keys = self._worker.keys
        keyed = token is not None and keys.accept(token)
        wrong_key = token is not None and not keyed and bool(keys)
        visit = scope["visit"] = Visit(self._worker, scope, model, keyed, wrong_key)
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        await self._app(scope, receive, collect)
        del scope["visit"]  # the two refer to each other, and would keep a replaced model alive
        head, whole = messages  # no route streams
        status, body, route = head["status"], whole["body"], scope.get("path_template", UNROUTED) or "/"
        if status == 200 and token is None and scope["method"] == "GET" and route not in self._never_public:
            etag = b'"%x-%x"' % (zlib.crc32(body), len(body))
            headers = [*head["headers"], *self._public, (b"etag", etag)]
        else:
            etag, headers = None, [*head["headers"], *_PRIVATE]
        return Reply(status, headers, body, etag, route, visit.lookups, visit.fallbacks)


def _bearer(authorization: bytes) -> bytes | None:
    """Other schemes, such as a staging site's Basic password, are not meant for this service."""
    scheme, _, token = authorization.partition(b" ")
    return token.strip() if scheme.lower() == b"bearer" else None


def _matches(etag: bytes, if_none_match: bytes) -> bool:
    return etag in if_none_match or if_none_match == b"*"
