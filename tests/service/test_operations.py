import json
import os
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from basket.model import store
from basket.service.cache import Reply, ReplyCache

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def republish(folder, model, without=()):
    tables = {name: table for name, table in model.version.tables.items() if name not in without}
    return store.publish(folder, tables, model.version.info).id


def served(server):
    return {reply.json()["model"] for reply in server.from_every_worker("/v1/also-bought?item=COF-1008")}


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.public.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def workers(server):
    children = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    pids = [int(pid) for path in children for pid in path.read_text().split()]
    return [pid for pid in pids if "spawn_main" in Path(f"/proc/{pid}/cmdline").read_text()]


def answers(server):
    try:
        return server.public.get("/health/live").is_success
    except httpx.TransportError:
        return False


def test_models_are_swapped_under_load_with_no_failed_request(serve, folder, model):
    with serve(folder, "--workers", "2") as server, ThreadPoolExecutor(3) as pool:
        server.keyed.patch("/v1/merchandising", json={"block": ["COF-1009"]}).raise_for_status()
        server.keyed.post("/_recommender", json={"id": "named", "type": "Item"}).raise_for_status()
        done = threading.Event()

        def hammer(path):
            versions = []
            with httpx.Client(base_url=server.url, trust_env=False, timeout=30) as client:
                while not done.is_set():
                    reply = client.get(path).raise_for_status()
                    assert "COF-1009" not in reply.text
                    versions.append(reply.json()["model"])
            return list(dict.fromkeys(versions))

        paths = [
            "/v1/also-bought?item=COF-1008",
            "/v1/cart?item=COF-1008",
            "/_recommendations/named/COF-1008",
        ]
        loads = [pool.submit(hammer, path) for path in paths]
        published = [model.version.id]
        try:
            for _ in range(3):
                published.append(republish(folder, model))
                server.wait_for(lambda: served(server) == {published[-1]})
        finally:
            done.set()
        assert [load.result() for load in loads] == [published] * 3
        unpacked = [path.name for path in folder.parent.glob("basket-serve-*/*") if path.is_dir()]
        assert unpacked == published[-1:]  # older copies are gone
        for pid in workers(server) if sys.platform == "linux" else ():
            maps = Path(f"/proc/{pid}/maps")
            server.wait_for(lambda maps=maps: ".arrow (deleted)" not in maps.read_text())

    with serve(folder) as restarted:
        assert restarted.ids("/_recommendations/named/COF-1008")[0] == "COF-1010"


@linux
def test_a_broken_model_is_refused_and_the_old_one_serves_on(serve, folder, model, tmp_path):
    with serve(folder) as server:
        corrupt = republish(tmp_path / "elsewhere", model)
        home = (tmp_path / "elsewhere" / "versions" / corrupt).rename(folder / "versions" / corrupt)
        (home / "rules.parquet").write_bytes(b"cut short")
        (tmp_path / "elsewhere" / "CURRENT").replace(folder / "CURRENT")
        server.wait_for(lambda: "rules.parquet has changed" in server.log.read_text())

        republish(folder, model, without=["sales"])  # whole by its checksums, yet it cannot answer
        server.wait_for(lambda: "cannot be served" in server.log.read_text())
        assert served(server) == {model.version.id}

        os.kill(workers(server)[0], signal.SIGKILL)
        server.wait_for(lambda: answers(server) and metric(server, "basket_model_refused"))
        assert server.public.get("/health/ready").json() == {
            "status": "ok",
            "model": model.version.id,
            "current": False,
        }

        sound = republish(folder, model)
        server.wait_for(lambda: served(server) == {sound})
        assert metric(server, "basket_model_refused") == 0


@linux
def test_workers_map_one_copy_of_the_tables(server):
    def mapped(pid):
        return {
            line.split()[-1]
            for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
            if ".arrow" in line
        }

    first, second = workers(server)
    server.wait_for(lambda: mapped(first) == mapped(second) != set())


def test_sigterm_lets_an_open_request_finish_and_cleans_up(serve, folder):
    body = json.dumps({"items": ["COF-1008"]}).encode()
    head = b"POST /v1/cart HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n"
    with (
        serve(folder) as server,
        socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), 30) as slow,
    ):
        slow.sendall(head % len(body))
        assert b"100 Continue" in slow.recv(100)
        server.process.terminate()
        server.wait_for(lambda: not answers(server))
        slow.sendall(body)
        assert b"200 OK" in slow.recv(100)
        assert server.process.wait(30) == 0
    assert not list(folder.parent.glob("basket-serve-*"))
    assert "ERROR" not in server.log.read_text()


def test_no_worker_outlives_a_killed_service(serve, folder):
    with serve(folder) as server:
        server.process.kill()
        server.wait_for(lambda: not answers(server))


def test_a_taken_port_and_a_missing_model_each_get_one_sentence(server, cli, tmp_path):
    for arguments, cause in [
        ((server.folder, "--port", httpx.URL(server.url).port), "Address already in use"),
        ((tmp_path, "--port", 0), "no model"),
    ]:
        run = cli("serve", *arguments)
        assert (run.returncode, run.stderr.count("\n")) == (2, 1)
        assert cause in run.stderr


def test_an_etag_holds_until_the_reply_changes(server):
    path = "/v1/also-bought?item=COF-1008"
    first = server.public.get(path)
    assert first.headers["cache-control"].startswith("public")
    assert "Authorization" in first.headers["vary"]
    assert server.public.head(path).headers["etag"] == first.headers["etag"]
    again = server.public.get(path, headers={"If-None-Match": f'"other", W/{first.headers["etag"]}'})
    assert (again.status_code, again.content) == (304, b"")
    server.keyed.patch("/v1/merchandising", json={"prices": {"COF-1009": 1}}).raise_for_status()
    assert server.public.get(path, headers={"If-None-Match": first.headers["etag"]}).status_code == 200


def test_metrics_add_up_over_the_workers(server):
    names = ["basket_requests_total", "basket_request_duration_seconds_count", "basket_lookups_total"]
    names += ["basket_fallback_lookups_total"]
    before = [metric(server, name, route="/v1/also-bought") for name in names]
    server.from_every_worker("/v1/also-bought?item=COF-1008")
    server.from_every_worker("/v1/also-bought?item=nope")
    after = [metric(server, name, route="/v1/also-bought") for name in names]
    assert [new - old for old, new in zip(before, after, strict=True)] == [40, 40, 40, 20]
    assert metric(server, "basket_cache_hits_total") >= 36
    assert 0 < metric(server, "basket_model_age_seconds") < 3600


def test_the_reply_cache_drops_what_was_used_longest_ago():
    reply = Reply(200, [], b"x" * 9000, None, "/", 0, 0)
    cache = ReplyCache(max_bytes=25_000)
    for key in "abac":
        cache.get(key) or cache.put(key, 1, reply)
    assert [cache.get(key) for key in "abc"] == [reply, None, reply]
