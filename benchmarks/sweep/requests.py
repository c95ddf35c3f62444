"""Times HTTP requests to one worker, on loopback."""

import json
import os
import re
import shutil
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.serving import server
from benchmarks.sweep.case import Run
from benchmarks.sweep.inputs import Inputs, Question

SERVERS = ExitStack()
"""They run until this is closed."""

_KEY = "sweep-key-0123456789abcdef"
_CONNECTIONS = 10
_ROUNDS, _ENOUGH_SECONDS = 4, 0.25
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
_TEN_RESULTS = json.dumps([{"id": "A" * 12, "name": "B" * 20, "reason": "C" * 120}] * 10)


class Requests:
    """One request for each of the shop's questions. Without a `model`, FastAPI answers with fixed bytes."""

    interface = "http"

    def __init__(
        self,
        line: str,
        body: Callable[[Question], Any] | None = None,
        model: str | None = "model",
        first: "Requests | None" = None,
        most: int | None = None,
    ) -> None:
        self.line, self.body, self.model, self.first, self.most = line, body, model, first, most

    def measure(self, shop: dict[str, Inputs]) -> list[Run]:
        return [self._run(shop[size]) for size in ("small", "large")]

    def _run(self, shop: Inputs) -> Run:
        port, pid = _basket(shop, self.model) if self.model else _fixed_bytes()
        questions = shop.questions()
        if self.first:
            _exchange(port, [self.first._request(questions[0])])
        requests, seconds = list(map(self._request, questions[: self.most])), []
        while len(seconds) < 2 or (len(seconds) < _ROUNDS and sum(seconds) < _ENOUGH_SECONDS):
            seconds.append(_exchange(port, requests))
        return Run(min(seconds) * len(questions) / len(requests), _peak_megabytes(pid))

    def _request(self, question: Question) -> bytes:
        line = self.line.format(**question._asdict(), items="&item=".join(question.cart))
        body = json.dumps(self.body(question)) if self.body else ""
        headers = f"Host: localhost\r\nAuthorization: Bearer {_KEY}\r\nContent-Length: {len(body)}"
        return f"{line} HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode()


@cache
def _basket(shop: Inputs, model: str) -> tuple[int, int]:
    """It serves a copy, which requests may change. No cache helps it."""
    copy = shop.folder / f"served-{model}"
    shutil.copytree(shop.file(model), copy, dirs_exist_ok=True)
    SERVERS.callback(shutil.rmtree, copy)
    return _start("basket", "serve", copy, "--cache-mb", 0, BASKET_API_KEY=_KEY)


@cache
def _fixed_bytes() -> tuple[int, int]:
    arguments = "uvicorn", "benchmarks.serving:peer_app", "--factory", "--no-access-log"
    return _start(*arguments, FIXED_REPLY=_TEN_RESULTS)


def _start(*arguments: Any, **environment: str) -> tuple[int, int]:
    url, pid = SERVERS.enter_context(server(min(os.sched_getaffinity(0)), *arguments, **environment))
    return int(url.rpartition(":")[2]), pid


def _exchange(port: int, requests: list[bytes]) -> float:
    """Seconds until all are answered. Each connection sends its next request once it has its reply."""
    with ExitStack() as stack:
        connect = socket.create_connection
        connections = [stack.enter_context(connect(("127.0.0.1", port))) for _ in requests[:_CONNECTIONS]]
        started = time.perf_counter()
        for turn in range(len(requests) + len(connections)):
            connection = connections[turn % len(connections)]
            if turn >= len(connections):
                _receive(connection)
            if turn < len(requests):
                connection.sendall(requests[turn])
        return time.perf_counter() - started


def _receive(connection: socket.socket) -> None:
    head, _, body = connection.recv(1 << 16).partition(b"\r\n\r\n")
    length = _LENGTH.search(head)
    if not length:
        raise ChildProcessError(f"the reply has no length: {head!r}")
    if missing := int(length[1]) - len(body):
        body += connection.recv(missing, socket.MSG_WAITALL)
    if not head.startswith(b"HTTP/1.1 2"):
        raise ChildProcessError(body.decode())


def _peak_megabytes(pid: int) -> float:
    """Of the largest of a server's processes, which is its worker."""
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")).split()
    accounts = (Path(f"/proc/{each}/status").read_text() for each in (pid, *children))
    return max(int(text.split("VmHWM:")[1].split()[0]) for text in accounts) / 1024
