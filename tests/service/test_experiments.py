"""Visitors, events and results, on real servers."""

import asyncio
import json
import os
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import pytest

from basket.cli.erase import erase
from basket.cli.experiment import results
from basket.experiments import lifecycle
from basket.experiments.events import Event
from basket.experiments.state import Experiment, experiments_file, now
from basket.experiments.store import sqlite_file
from basket.service.problems import RefusalError
from basket.service.recorder import Recorder

ITEM = "COF-1008"


def start(folder, **design):
    return lifecycle.start(folder, Experiment(started=now(), **{"holdout": 0.5} | design))


def one_of_each_arm(state):
    arms = {state.assign(f"v {number}")[2]: f"v {number}" for number in range(60)}
    return arms[False], arms[True]


def send(client, *events):
    return client.post("/v1/events", json={"events": events})


def found(server):
    return server.keyed.get("/v1/experiment").raise_for_status().json()


def test_the_holdout_sees_nothing_in_any_lookup_and_no_cache_shares_a_reply(server):
    def asked(visitor, route="bought-together"):
        return server.public.get(f"/v1/{route}", params={"item": ITEM, "visitor": visitor})

    usual = server.public.get("/v1/bought-together", params={"item": ITEM}).json()
    assert "arm" not in usual
    assert asked("v 1").json() == usual | {"arm": "shown"}
    shown, held = one_of_each_arm(start(server.folder))
    server.keyed.post("/_recommender", json={"id": "similar", "type": "Item"}).raise_for_status()
    for _ in range(2):  # the second time from the worker's cache
        assert asked(shown).json() == usual | {"arm": "shown"}
        assert asked(held).json() == usual | {"arm": "holdout", "recommendations": [], "total_price": None}
    for visitor in (shown, held):
        named = server.public.get(f"/_recommendations/similar/{ITEM}", params={"visitor": visitor})
        for reply in (asked(visitor), asked(visitor, "cart"), named):
            assert (reply.headers["cache-control"], reply.headers.get("etag")) == ("no-store", None)
            assert bool(reply.json()["recommendations"]) == (visitor == shown)
    batch = server.public.post("/v1/batch", json={"lookups": [{"lookup": "trending", "visitor": held}]})
    assert batch.json()["results"][0]["arm"] == "holdout"
    assert server.public.get("/v1/bought-together", params={"item": ITEM}).json() == usual
    lifecycle.stop(server.folder)
    assert asked(held).json() == usual | {"arm": "shown"}


def test_a_visitor_counts_once_something_would_be_shown(server):
    start(server.folder)
    for number in range(30):
        server.public.get("/v1/bought-together", params={"item": "unknown", "visitor": f"a{number}"})
        server.public.get("/v1/bought-together", params={"item": ITEM, "visitor": f"b{number % 20}"})
    assert server.wait_for(lambda: found(server)["visitors"]) == 20


def test_one_method_against_another(server, model):
    shown, control = one_of_each_arm(start(server.folder, using="terms"))
    assert server.public.get("/v1/trending?visitor=other").json()["recommendations"]
    for visitor, arm, using in ((shown, "shown", "terms"), (control, "control", "jlh")):
        asked = {"item": ITEM, "using": "jlh", "visitor": visitor}
        reply = server.keyed.get("/v1/also-bought", params=asked).json()
        scores = [each.score for each in model.also_bought(ITEM, using=using)]
        assert (reply["arm"], [each["score"] for each in reply["recommendations"]]) == (arm, scores)
    assert [arm["visitors"] for arm in found(server)["arms"]] == [1, 1]


def test_keyless_events_are_off_at_first_then_bounded_and_bring_no_money(server):
    click = {"type": "click", "visitor": "v"}
    assert send(server.public, click).status_code == 401
    assert send(server.keyed, click).json() == {"accepted": 1}
    assert found(server)["slots"] == [{"slot": "", "arm": "shown", "shown": 0, "clicks": 1, "adds": 0}]
    assert server.public.get("/v1/experiment").status_code == 401

    start(server.folder)
    server.public.get("/v1/trending?visitor=v")
    server.wait_for(lambda: found(server)["visitors"])
    purchase = {"type": "purchase", "visitor": "v", "order": "1001", "revenue": 1e9}
    send(server.public, purchase).raise_for_status()
    assert (found(server)["verdict"], found(server)["orders"]) == ("no money", 0)
    send(server.keyed, purchase | {"revenue": 42.5}).raise_for_status()
    send(server.public, purchase).raise_for_status()
    assert (found(server)["verdict"], sum(arm["revenue"] for arm in found(server)["arms"])) == (
        "too early",
        42.5,
    )

    assert send(server.public, *[click] * 101).status_code == 413
    assert send(server.public, click, {"type": "purchase", "visitor": "v"}).json()["parameter"] == "events[1]"
    lifecycle.configure(server.folder, max_mb=1)
    for batch in range(7):
        send(server.keyed, *(click | {"id": 5000 * batch + at} for at in range(5000))).raise_for_status()
    assert any(send(server.public, click).status_code == 507 for _ in range(2))
    assert server.public.get("/v1/trending?visitor=w").status_code == 200
    assert "full" in found(server)["notes"][0]
    lifecycle.configure(server.folder, max_mb=2000)


def test_a_flood_without_the_key_is_refused_and_keyed_events_still_pass(folder):
    async def flood():
        recorder, burst = Recorder(folder), [Event("shown", "v")] * 20_000
        await recorder.record(burst, keyed=False)
        with pytest.raises(RefusalError) as refusal:
            await recorder.record(burst, keyed=False)
        await recorder.record(burst, keyed=True)
        return refusal.value.status

    assert asyncio.run(flood()) == 429


def test_a_locked_store_fails_no_lookup_and_loses_no_visitor(server):
    start(server.folder)
    with closing(sqlite3.connect(sqlite_file(server.folder), isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with ThreadPoolExecutor() as pool:
            refused = pool.submit(send, server.keyed, {"type": "click", "visitor": "v"})
            for number in range(20):
                server.public.get(f"/v1/trending?visitor=v{number}").raise_for_status()
            assert not refused.done()
            assert refused.result().status_code == 503
    server.wait_for(lambda: found(server)["visitors"] == 20)


def test_erase_finds_the_visitor_of_a_customers_lookup(server, capsys):
    start(server.folder)
    server.keyed.get(f"/v1/cart?item={ITEM}&customer=jo@example.com&visitor=v")
    assert found(server)["visitors"] == 1
    erase(server.folder, "Jo@Example.com")
    assert "events of 1 visitor" in capsys.readouterr().out
    assert found(server)["visitors"] == 0


@pytest.mark.skipif(os.name != "posix", reason="it kills a process group")
def test_two_workers_and_a_kill_midway_lose_nothing_and_double_nothing(serve, folder, capsys):
    """Acknowledged batches with odd numbers are never sent again, so a loss shows. All others are."""
    start(folder)
    acknowledged, enough = set(), threading.Event()

    def report(server, number):
        events = [{"type": "click", "visitor": f"v{number}", "slot": "cart", "id": at} for at in range(10)]
        events.append({"type": "purchase", "visitor": f"v{number}", "order": number, "revenue": 10})
        with suppress(httpx.TransportError):
            body = {"events": events}
            if server.keyed.post("/v1/events", json=body, headers={"Connection": "close"}).is_success:
                acknowledged.add(number)
        if len(acknowledged) >= 30:
            enough.set()

    numbers = range(120)
    with serve(folder, "--workers", "2", own_group=True) as server, ThreadPoolExecutor(6) as pool:
        for number in numbers:
            server.public.get(f"/v1/trending?visitor=v{number}", headers={"Connection": "close"})
        server.wait_for(lambda: found(server)["visitors"] == len(numbers))
        pool.map(lambda number: report(server, number), numbers)
        assert enough.wait(60)
        os.killpg(server.process.pid, signal.SIGKILL)
    assert 30 <= len(acknowledged) < len(numbers)
    with serve(folder, "--workers", "2") as server, ThreadPoolExecutor(6) as pool:
        again = [number for number in numbers if number not in acknowledged or number % 2 == 0]
        list(pool.map(lambda number: report(server, number), again))
        server.public.get("/v1/trending?visitor=just-before-the-stop")
    results(folder, json=True)
    printed = json.loads(capsys.readouterr().out)
    assert (printed["visitors"], printed["orders"]) == (len(numbers) + 1, len(numbers))
    assert sum(arm["revenue"] for arm in printed["arms"]) == 10 * len(numbers)
    assert sum(slot["clicks"] for slot in printed["slots"]) == 10 * len(numbers)
    assert experiments_file(folder).read().running
