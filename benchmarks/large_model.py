"""A model with a million customers, from saving to erasing: `python -m benchmarks.large_model MODEL`.

It gives a built model synthetic customers, of 15 items each on average. Each step is a process of its own, so
that its time includes start-up and its peak memory is its own. It needs Linux.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import polars as pl

import basket
from basket.data.csr import row_numbers, starts
from basket.model import store
from basket.ranking.tables import pack
from benchmarks.serving import server, worker_memory

CUSTOMER = "customer0000007@example.com"


def enlarged(version: store.Version, customers: int) -> dict[str, pl.DataFrame]:
    random, sold = np.random.default_rng(0), version.tables["best_sellers"].height
    sizes = random.geometric(1 / 15, customers).clip(max=sold // 100 + 1)
    steps = (random.pareto(1, sizes.sum()) * 20 + 1).clip(max=100).astype(np.int64)
    sums = starts(steps)  # a customer's items ascend, so none repeats
    items = (sums[1:] - sums[starts(sizes)[row_numbers(sizes)]] - 1).astype(np.int32)
    entries = {"item": items, "count": np.ones(len(items), np.uint32)}
    entries |= {
        name: random.random(len(items), np.float32) for name in ("interest", "boost", "habit", "again")
    }
    numbers = pl.int_range(customers).cast(pl.String).str.zfill(7)
    ids = pl.select(pl.format("customer{}@example.com", numbers)).to_series()
    tables = {name: table for name, table in version.tables.items() if not name.startswith("segments")}
    tables |= pack("histories", sizes, entries, customer=ids, orders=np.full(customers, 3), text=ids)
    return tables | pack("disliked", np.zeros(customers, np.int64), {"item": items[:0]})


def step(name: str, *arguments: object) -> None:
    """`VmHWM` starts anew with each program, where `ru_maxrss` would inherit this process's peak."""
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    code, *rest = map(str, arguments)
    start = time.perf_counter()
    ran = subprocess.run([sys.executable, "-c", f"{report}\n{code}", *rest], capture_output=True, text=True)
    if ran.returncode:
        raise SystemExit(ran.stderr)
    peak = int(ran.stdout.partition("VmHWM:")[2].split()[0]) >> 10
    print(f"{name:32}{time.perf_counter() - start:7.2f} s{peak:8,} MB", flush=True)


def command(name: str, *arguments: object) -> None:
    step(name, "import sys; from basket.cli import main; sys.exit(main())", *arguments)


def until_serving(name: str, url: str, pid: int, folder: Path, start: float) -> None:
    current = store.current_id(folder)
    while httpx.get(f"{url}/health/ready", trust_env=False, timeout=60).json()["model"] != current:
        time.sleep(0.05)
    print(f"{name:32}{time.perf_counter() - start:7.2f} s   worker: {worker_memory(pid)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model folder, built from orders with customers")
    parser.add_argument("--customers", type=int, default=1_000_000)
    options = parser.parse_args()
    base = basket.load(options.model)
    tables, item = enlarged(base.version, options.customers), base.catalogue["item"][0]
    print(f"{tables['histories'].height:,} rows of histories, {base.catalogue.height:,} products")
    with tempfile.TemporaryDirectory() as name:
        folder, start = Path(name), time.perf_counter()
        store.publish(folder, tables, {**base.version.info, "customers": options.customers})
        size = sum(path.stat().st_size for path in folder.rglob("*.parquet")) >> 20
        print(f"{'save':32}{time.perf_counter() - start:7.2f} s{size:8,} MB on disk")
        del tables
        command("recommend --item", "recommend", folder, "--item", item)
        command("recommend --customer", "recommend", folder, "--customer", CUSTOMER)
        command("versions list", "versions", "list", folder)
        for lookup in ("for_customer", "buy_again"):
            code = f"import basket; basket.load({name!r}).customer_table({lookup!r})"
            step(f"customer_table({lookup})", code)
        start = time.perf_counter()
        with server(max(os.sched_getaffinity(0)), "basket", "serve", folder) as (url, pid):
            until_serving("serve, until ready", url, pid, folder, start)
            command("erase", "erase", folder, CUSTOMER)
            until_serving("swap to that version", url, pid, folder, time.perf_counter())


if __name__ == "__main__":
    main()
