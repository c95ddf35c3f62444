"""What people open: the try-out page, the API's documentation, the results page and the widget."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import PurePath

import msgspec

from basket.service import openapi
from basket.service.context import RequestContext
from basket.service.endpoint import Endpoint, RawBody

_FILES = {
    "/": "explore.html",
    "/docs": "docs.html",
    "/experiment": "experiment.html",
    "/widget.js": "widget.js",
    "/static/explore.js": "explore.js",
    "/static/docs.js": "docs.js",
    "/static/experiment.js": "experiment.js",
    "/static/experiment.css": "experiment.css",
    "/static/dom.js": "dom.js",
    "/static/style.css": "style.css",
}
_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
}
_POLICY = (
    "content-security-policy",
    "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
)


def endpoints(documented: Sequence[Endpoint]) -> list[Endpoint]:
    description = msgspec.json.encode(openapi.document(documented))
    pages = [_fixed("/openapi.json", description, "application/json")]
    for path, name in _FILES.items():
        body = (files("basket.service") / "static" / name).read_bytes()
        pages.append(_fixed(path, body, _MEDIA_TYPES[PurePath(name).suffix]))
    return pages


def _fixed(path: str, body: bytes, media_type: str) -> Endpoint:
    async def send(context: RequestContext, _: None) -> RawBody:
        return RawBody(body, [("content-type", media_type), _POLICY])

    return Endpoint(path=path, work=send, about="", group="Pages")
