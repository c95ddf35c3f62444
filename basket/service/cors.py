"""Which sites' pages may call the service, by the Fetch standard's CORS protocol."""

import re
from collections.abc import Sequence

from granian import rsgi

from basket.service.cache import Headers, Reply

# `Authorization` is not among them: the key has no place in a shop's page.
_HEADERS = {"accept", "accept-language", "content-language", "content-type"}
_PREFLIGHT = [
    ("access-control-allow-methods", "GET, POST"),
    ("access-control-allow-headers", ", ".join(sorted(_HEADERS))),
    ("access-control-max-age", "600"),
]


class Cors:
    def __init__(self, origins: Sequence[str]) -> None:
        self._any = "*" in origins
        self._allowed = re.compile("|".join(map(re.escape, origins)).replace(r"\*", ".*"))

    def headers(self, origin: str) -> Headers:
        if not self._allowed.fullmatch(origin):
            return []
        return [("access-control-allow-origin", "*" if self._any else origin), ("vary", "Origin")]

    def preflight(self, headers: rsgi.Headers) -> Reply:
        asked = headers.get("access-control-request-headers", "").lower().replace(",", " ").split()
        checks = {
            "method": headers.get("access-control-request-method", "GET") in ("GET", "POST"),
            "Origin": self._allowed.fullmatch(headers.get("origin")),
            "headers": _HEADERS.issuperset(asked),
        }
        if failed := ", ".join(name for name, passed in checks.items() if not passed):
            return Reply(
                400, [("content-type", "text/plain"), *_PREFLIGHT], f"Disallowed CORS {failed}".encode()
            )
        return Reply(204, _PREFLIGHT, b"")
