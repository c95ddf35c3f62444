"""What every request passes: the key check, the reply cache, cache headers, CORS and metrics.

Only replies to a GET with no key and no visitor are public. The worker's own cache holds those, and the
replies to visitors by their arm.
"""

import re
import zlib
from collections.abc import Hashable
from time import perf_counter
from typing import Any
from urllib.parse import unquote_plus

from granian.rsgi import Scope
from msgspec.structs import replace

from basket.experiments.events import MAX_VISITOR_LENGTH
from basket.experiments.state import Assignment
from basket.service.cache import UNROUTED, Reply
from basket.service.context import RequestContext, Service
from basket.service.cors import Cors
from basket.service.live import Snapshot
from basket.service.problems import problem_reply
from basket.service.router import Router

_NO_SNIFFING = ("x-content-type-options", "nosniff")
_PRIVATE = [("cache-control", "no-store"), _NO_SNIFFING]
_VISITOR = re.compile(rf"(?:^|&)visitor=([^&]{{1,{MAX_VISITOR_LENGTH}}})(?![^&])")


class Middleware:
    def __init__(self, router: Router, service: Service) -> None:
        self._router, self._service = router, service
        self._cors = Cors(service.settings.origins) if service.settings.origins else None
        self._public = [
            ("cache-control", f"public, max-age={service.settings.max_age}, must-revalidate"),
            ("vary", "Authorization, Origin"),
            _NO_SNIFFING,
        ]

    async def respond(self, scope: Scope, protocol: Any) -> None:
        start, service, headers = perf_counter(), self._service, scope.headers
        method, path, query = scope.method, scope.path, scope.query_string
        if is_head := method == "HEAD":
            method = "GET"
        token = _bearer(given) if (given := headers.get("authorization")) else None
        cors = self._cors if self._cors and (origin := headers.get("origin")) else None
        snapshot = service.live.snapshot()

        is_hit = False
        if cors and method == "OPTIONS":
            reply = cors.preflight(headers).with_headers(_PRIVATE)
        elif token is None and method == "GET" and path in self._router.cached:
            visitor = _VISITOR.search(query) if "visitor=" in query else None
            key, assignment = self._key_by_arm(path, visitor) if visitor else ((path, query), None)
            if (cached := snapshot.replies.get(key)) is None:
                reply = await self._route(method, path, query, protocol, snapshot, token)
                if reply.etag or (assignment and reply.status == 200):
                    snapshot.replies.put(key, len(query), reply)
            else:
                reply, is_hit = cached, True
                if assignment and reply.exposes:
                    service.recorder.expose(assignment)
        else:
            reply = await self._route(method, path, query, protocol, snapshot, token)

        if cors:
            reply = reply.with_headers(cors.headers(origin))
        if reply.etag and (known := headers.get("if-none-match")) and (reply.etag in known or known == "*"):
            kept = [header for header in reply.headers if not header[0].startswith("content-")]
            reply = replace(reply, status=304, headers=kept, body=b"")
        service.metrics.record(reply, perf_counter() - start, is_hit)
        if is_head and reply.body and scope.http_version == "2":  # in HTTP/1 the server leaves out the body
            reply = replace(reply.with_headers([("content-length", str(len(reply.body)))]), body=b"")
        protocol.write_bytes(reply.status, reply.headers, reply.body)

    def _key_by_arm(self, path: str, found: re.Match[str]) -> tuple[Hashable, Assignment]:
        """The visitors of one arm share an entry, which no start or stop of an experiment outlives."""
        state = self._service.recorder.state.get()
        assignment = experiment, _, is_control = state.assign(unquote_plus(found[1]))
        rest = found.string[: found.start()], found.string[found.end() :]
        return (path, rest, len(state.experiments), experiment, is_control), assignment

    async def _route(
        self, method: str, path: str, query: str, protocol: Any, snapshot: Snapshot, token: str | None
    ) -> Reply:
        keys, route = self._service.keys, UNROUTED
        keyed = token is not None and keys.accept(token)
        try:
            route, path_values = self._router.match(path)
            endpoint = self._router.endpoint(route, method)
            wrong_key = token is not None and not keyed and bool(keys)
            context = RequestContext(
                self._service, snapshot.model, snapshot.products, path_values, keyed, wrong_key
            )
            answer = await endpoint.answer(context, query, protocol)
        except Exception as error:
            return replace(problem_reply(error), route=route).with_headers(_PRIVATE)
        body, headers = answer.body, answer.headers
        if token is None and method == "GET" and not (endpoint.volatile or context.has_visitor):
            etag = f'"{zlib.crc32(body):x}-{len(body):x}"'
            headers = [*headers, *self._public, ("etag", etag)]
        else:
            etag, headers = None, [*headers, *_PRIVATE]
        return Reply(200, headers, body, etag, route, context.lookups, context.fallbacks, context.exposes)


def _bearer(authorization: str) -> str | None:
    """Other schemes, such as a staging site's Basic password, are not meant for this service."""
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None
