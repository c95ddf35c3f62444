"""How fast events go in and results come out: `python -m benchmarks.events`.

The store is SQLite, and holds 10 million events of 2 million visitors. One worker on one core then takes
keyed batches from four connections, each event of another visitor. It needs Linux and two cores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

import httpx
import msgspec
import numpy as np

import basket
from basket.experiments import lifecycle
from basket.experiments.events import EventRows
from basket.experiments.state import DAY, Experiment, now
from basket.experiments.store import EventStore, sqlite_file
from benchmarks.serving import server

KEY = "the-key-of-the-benchmark"
BATCHES, BATCH = 200, 500


def fill(folder: Path, millions: int) -> None:
    """Of 100 events, 90 are lists shown, 7 clicks, 2 adds and 1 a purchase. Hashes are random numbers."""
    basket.build([[1, 2, 3]] * 20 + [[4, 5]] * 20, folder)
    started, rng = now() - 60 * DAY, np.random.default_rng(0)
    lifecycle.start(folder, Experiment(started=started, holdout=0.2))

    def hashes(count: int) -> list[int]:
        return rng.integers(-(2**63), 2**63, count).tolist()

    with EventStore(folder, None) as store:
        for _ in range(millions):
            visitors, times = hashes(200_000), (started + rng.integers(60 * DAY, size=200_000)).tolist()
            arms = (rng.random(200_000) < 0.2).astype(int).tolist()
            actions = rng.choice(3, 990_000, p=np.array([90, 7, 2]) / 99).tolist()
            slots = rng.choice(["product", "bundle", "cart", "home"], 990_000).tolist()
            money = rng.lognormal(3.7, 0.9, 10_000).tolist()
            tables = (
                zip(repeat(started), visitors, arms, times),
                zip(repeat(started), actions, slots, repeat(0), hashes(990_000), visitors * 5, times * 5),
                zip(hashes(10_000), visitors, repeat(started), times, repeat(1), money, repeat(None)),
            )
            store.write(EventRows(*map(list, tables)))


def events_a_second(folder: Path) -> float:
    def batch(number: int) -> bytes:
        names = (f"{now()}-{number}-{at}" for at in range(BATCH))
        events = [{"type": "shown", "visitor": name, "id": name, "slot": "product"} for name in names]
        return msgspec.json.encode({"events": events})

    bodies, headers = list(map(batch, range(BATCHES + 1))), {"Authorization": f"Bearer {KEY}"}
    with (
        server(min(os.sched_getaffinity(0)), "basket", "serve", folder, BASKET_API_KEY=KEY) as (url, _),
        httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client,
        ThreadPoolExecutor(4) as pool,
    ):
        client.post("/v1/events", content=bodies.pop()).raise_for_status()
        start = time.perf_counter()
        list(pool.map(lambda body: client.post("/v1/events", content=body).raise_for_status(), bodies))
        return BATCHES * BATCH / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the filled store for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        empty, full = Path(scratch, "empty"), options.keep or Path(scratch, "full")
        fill(empty, 0)
        if not full.exists():
            fill(full, 10)
        start = time.perf_counter()
        command = [sys.executable, "-m", "basket", "experiment", "results", full, "--json"]
        found = msgspec.json.decode(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        seconds, size = time.perf_counter() - start, sqlite_file(full).stat().st_size / 1e6
        events = found["orders"] + sum(
            each["shown"] + each["clicks"] + each["adds"] for each in found["slots"]
        )
        print(f"Results over {events:,} events of {found['visitors']:,} visitors: {seconds:.1f} s")
        print(f"The store has {size:,.0f} MB.")
        for name, folder in (("an empty store", empty), ("that store", full)):
            print(f"Batches of {BATCH} into {name}: {events_a_second(folder):,.0f} events a second")


if __name__ == "__main__":
    main()
