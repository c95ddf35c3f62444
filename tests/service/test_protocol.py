"""What HTTP itself asks of the service."""

import asyncio
import socket
import subprocess
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from basket.service.lockstep import Lockstep
from basket.service.replies import rounded
from basket.settings.serving import ServeSettings


@pytest.mark.parametrize(
    ("path", "methods"),
    [
        ("/v1/also-bought", {"GET", "HEAD"}),
        ("/v1/cart", {"GET", "HEAD", "POST"}),
        ("/v1/batch", {"POST"}),
        ("/_recommender/mine", {"GET", "HEAD", "DELETE"}),
    ],
)
def test_a_wrong_method_is_told_the_right_ones(server, path, methods):
    reply = server.public.patch(path)
    assert reply.status_code == 405
    assert set(reply.headers["allow"].split(", ")) - {"OPTIONS"} == methods


@pytest.mark.parametrize("version", ["--http1.1", "--http2-prior-knowledge"])
def test_head_gives_the_length_and_no_body(server, version):
    command = ["curl", "--silent", "--head", "--noproxy", "*", version, f"{server.url}/v1/trending"]
    headers = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert f"content-length: {len(server.public.get('/v1/trending').content)}\n" in headers


def test_origins_are_written_as_browsers_send_them():
    given = "https://Shop.example:443/", "http://a.example:80", "http://a.example:443", "https://[::1]:8443"
    sent = ["https://shop.example", "http://a.example", "http://a.example:443", "https://[::1]:8443"]
    assert ServeSettings(allow_origin=given).origins == sent


def test_a_connection_that_stalls_in_its_body_is_closed(server):
    statuses = {"POST /v1/cart": b"408", "POST /nowhere": b"404", "GET /v1/trending": b"200"}
    address = urlsplit(server.url)
    with ExitStack() as stack:
        replies = []
        for request in statuses:
            client = stack.enter_context(socket.create_connection((address.hostname, address.port), 20))
            client.sendall(f"{request} HTTP/1.1\r\nHost: shop\r\nContent-Length: 99\r\n\r\n{{".encode())
            replies.append(stack.enter_context(client.makefile("rb")))
        assert [reply.read().split()[1] for reply in replies] == list(statuses.values())  # read to the end


def test_requests_that_wait_together_each_get_their_own_answer_or_refusal():
    taken = []

    def steps(name, count):
        for _ in range(count):
            taken.append(name)
            yield
        if name == "b":
            raise KeyError(name)
        return name

    async def ask():
        lockstep = Lockstep()
        waiting = [lockstep.run(steps(name, count)) for name, count in zip("abcd", (2, 1, 0, 2), strict=True)]
        waiting.pop(2).cancel()
        return [*await asyncio.gather(*waiting, return_exceptions=True), await lockstep.run(steps("e", 1))]

    assert repr(asyncio.run(ask())) == "['a', KeyError('b'), 'd', 'e']"
    assert "".join(taken) == "abdade"


def test_public_scores_are_rounded_as_python_rounds():
    scores = [count / total for total in range(1, 401) for count in range(2 * total)]
    assert rounded(scores) == [round(score, 3) for score in scores]
