"""What every request passes: the key check, the reply cache, cache headers, CORS and metrics.

Only replies to a GET with no key and no visitor are public. The worker's own cache holds those, and the
replies to visitors by their arm.
"""

import re
import zlib
from collections.abc import Hashable
from time import perf_counter
from urllib.parse import unquote_plus

from msgspec.structs import replace

from basket.experiments.events import MAX_VISITOR_LENGTH
from basket.experiments.state import Assignment
from basket.model import Model
from basket.service.cache import UNROUTED, Reply
from basket.service.context import RequestContext, Service
from basket.service.cors import Cors
from basket.service.endpoint import Message, Receive
from basket.service.problems import problem_reply
from basket.service.router import Router

_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_PRIVATE = [(b"cache-control", b"no-store"), _NO_SNIFFING]
_VISITOR = re.compile(rb"(?:^|&)visitor=([^&]{1,%d})(?![^&])" % MAX_VISITOR_LENGTH)


class Middleware:
    def __init__(self, router: Router, service: Service) -> None:
        self._router, self._service = router, service
        self._cors = Cors(service.settings.origins) if service.settings.origins else None
        self._public = [
            (b"cache-control", b"public, max-age=%d, must-revalidate" % service.settings.max_age),
            (b"vary", b"Authorization, Origin"),
            _NO_SNIFFING,
        ]

    async def respond(self, scope: Message, receive: Receive) -> Reply:
        start = perf_counter()
        if scope["method"] == "HEAD":
            scope["method"] = "GET"  # the server leaves out the body
        headers = dict(scope["headers"])
        token = _bearer(headers[b"authorization"]) if b"authorization" in headers else None
        cors = self._cors if headers.get(b"origin") else None
        model, replies = self._service.live.snapshot()

        is_hit = False
        if cors and scope["method"] == "OPTIONS":
            reply = cors.preflight(headers).with_headers(_PRIVATE)
        elif token is None and scope["method"] == "GET" and scope["path"] in self._router.cached:
            path, query = scope["path"], scope["query_string"]
            visitor = _VISITOR.search(query) if b"visitor=" in query else None
            key, assignment = self._key_by_arm(path, visitor) if visitor else ((path, query), None)
            if (cached := replies.get(key)) is None:
                reply = await self._route(scope, receive, model, token)
                if reply.etag or (assignment and reply.status == 200):
                    replies.put(key, len(query), reply)
            else:
                reply, is_hit = cached, True
                if assignment and reply.exposes:
                    self._service.recorder.expose(assignment)
        else:
            reply = await self._route(scope, receive, model, token)

        if cors:
            reply = reply.with_headers(cors.headers(headers[b"origin"]))
        if reply.etag and b"if-none-match" in headers and _matches(reply.etag, headers[b"if-none-match"]):
            kept = [header for header in reply.headers if not header[0].startswith(b"content-")]
            reply = replace(reply, status=304, headers=kept, body=b"")
        self._service.metrics.record(reply, perf_counter() - start, is_hit)
        return reply

    def _key_by_arm(self, path: str, found: re.Match[bytes]) -> tuple[Hashable, Assignment]:
        """The visitors of one arm share an entry, which no start or stop of an experiment outlives."""
        state = self._service.recorder.state.get()
        assignment = experiment, _, is_control = state.assign(unquote_plus(found[1].decode(errors="replace")))
        rest = found.string[: found.start()], found.string[found.end() :]
        return (path, rest, len(state.experiments), experiment, is_control), assignment

    async def _route(self, scope: Message, receive: Receive, model: Model, token: bytes | None) -> Reply:
        keys, route = self._service.keys, UNROUTED
        keyed = token is not None and keys.accept(token)
        try:
            route, path_values = self._router.match(scope["raw_path"])
            endpoint = self._router.endpoint(route, scope["method"])
            wrong_key = token is not None and not keyed and bool(keys)
            context = RequestContext(self._service, model, path_values, keyed, wrong_key)
            answer = await endpoint.answer(context, scope["query_string"], receive)
        except Exception as error:
            return replace(problem_reply(error), route=route).with_headers(_PRIVATE)
        body, headers = answer.body, answer.headers
        if token is None and scope["method"] == "GET" and not (endpoint.volatile or context.has_visitor):
            etag = b'"%x-%x"' % (zlib.crc32(body), len(body))
            headers = [*headers, *self._public, (b"etag", etag)]
        else:
            etag, headers = None, [*headers, *_PRIVATE]
        return Reply(200, headers, body, etag, route, context.lookups, context.fallbacks, context.exposes)


def _bearer(authorization: bytes) -> bytes | None:
    """Other schemes, such as a staging site's Basic password, are not meant for this service."""
    scheme, _, token = authorization.partition(b" ")
    return token.strip() if scheme.lower() == b"bearer" else None


def _matches(etag: bytes, if_none_match: bytes) -> bool:
    return etag in if_none_match or if_none_match == b"*"
