"""Finished replies, and the bounded cache of them."""

from collections import OrderedDict
from collections.abc import Hashable

import msgspec
from msgspec.structs import replace

Headers = list[tuple[str, str]]
UNROUTED = "other"
_OVERHEAD_BYTES = 1000  # an entry's tuples, headers and place in the dictionary


class Reply(msgspec.Struct, frozen=True, gc=False):
    status: int
    headers: Headers
    body: bytes
    etag: str | None = None
    route: str = UNROUTED
    """The path as it was declared, with no ids in it."""
    lookups: int = 0
    fallbacks: int = 0
    exposes: bool = False

    def with_headers(self, more: Headers) -> "Reply":
        return replace(self, headers=self.headers + more)


class ReplyCache:
    """Drops the least recently used replies once it is past its size."""

    def __init__(self, max_bytes: int) -> None:
        self._room = max_bytes
        self._entries: OrderedDict[Hashable, tuple[Reply, int]] = OrderedDict()

    def get(self, key: Hashable) -> Reply | None:
        entry = self._entries.get(key)
        if entry is None:
            return None
        self._entries.move_to_end(key)
        return entry[0]

    def put(self, key: Hashable, key_bytes: int, reply: Reply) -> None:
        if key in self._entries:
            return
        size = key_bytes + len(reply.body) + _OVERHEAD_BYTES
        self._entries[key] = reply, size
        self._room -= size
        while self._room < 0:
            self._room += self._entries.popitem(last=False)[1][1]
