"""Which sites' pages may call the service, by the Fetch standard's CORS protocol."""

import re
from collections.abc import Sequence

from basket.service.cache import Headers, Reply

# `Authorization` is not among them: the key has no place in a shop's page.
_HEADERS = {b"accept", b"accept-language", b"content-language", b"content-type"}
_PREFLIGHT = [
    (b"access-control-allow-methods", b"GET, POST"),
    (b"access-control-allow-headers", b", ".join(sorted(_HEADERS))),
    (b"access-control-max-age", b"600"),
]


class Cors:
    def __init__(self, origins: Sequence[str]) -> None:
        self._any = "*" in origins
        self._allowed = re.compile("|".join(map(re.escape, origins)).replace(r"\*", ".*").encode())

    def headers(self, origin: bytes) -> Headers:
        if not self._allowed.fullmatch(origin):
            return []
        return [(b"access-control-allow-origin", b"*" if self._any else origin), (b"vary", b"Origin")]

    def preflight(self, headers: dict[bytes, bytes]) -> Reply:
        asked = headers.get(b"access-control-request-headers", b"").lower().replace(b",", b" ").split()
        checks = {
            b"method": headers.get(b"access-control-request-method", b"GET") in (b"GET", b"POST"),
            b"Origin": self._allowed.fullmatch(headers[b"origin"]),
            b"headers": _HEADERS.issuperset(asked),
        }
        if failed := b", ".join(name for name, passed in checks.items() if not passed):
            return Reply(400, [(b"content-type", b"text/plain"), *_PREFLIGHT], b"Disallowed CORS " + failed)
        return Reply(204, _PREFLIGHT, b"")
