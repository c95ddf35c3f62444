"""The lookup service beside a FastAPI route that returns fixed bytes: `python -m benchmarks.serving`.

Each server is one worker pinned to one core, and wrk has another core. The cases take turns, and the
median round counts. It needs Linux, two cores and wrk.
"""

import argparse
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode

import httpx

PEER = "FastAPI, fixed bytes"
CONNECTIONS = 32
WRK_SCRIPT = """
local requests, paths, at, visitor = {}, {}, 0, os.time() % 100000 * 1000000
init = function(args)
  for path in io.lines(args[1]) do
    paths[#paths + 1], requests[#requests + 1] = path, wrk.format("GET", path)
  end
end
request = function()
  at, visitor = at % #requests + 1, visitor + 1
  return paths[at]:sub(-8) == "visitor=" and wrk.format("GET", paths[at] .. visitor) or requests[at]
end
done = function(summary, latency)
  local e = summary.errors
  print(string.format('{"rate": %f, "p99": %f, "failed": %d}', summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1000, e.connect + e.read + e.write + e.status + e.timeout))
end
"""


def peer_app() -> Any:
    from fastapi import FastAPI, Response

    app, body = FastAPI(), os.environ["FIXED_REPLY"].encode()

    @app.get("/v1/also-bought")
    async def fixed() -> Response:
        return Response(body, media_type="application/json")

    return app


@contextmanager
def server(core: int, *arguments: Any, **environment: str) -> Iterator[tuple[str, int]]:
    """Runs `python -m ARGUMENTS` on one core, and gives its URL and process id."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["taskset", "-c", core, sys.executable, "-m", *arguments, "--port", port]
    process = subprocess.Popen(
        list(map(str, command)), env=os.environ | environment, stderr=subprocess.DEVNULL
    )
    try:
        while not _listens(port):
            if process.poll() is not None:
                raise SystemExit(f"{command} did not start")
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}", process.pid
    finally:
        process.terminate()
        process.wait()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wrk(core: int, url: str, paths: list[str], seconds: int, scratch: Path) -> dict[str, float]:
    (scratch / "paths").write_text("\n".join(paths))
    (scratch / "script.lua").write_text(WRK_SCRIPT)
    command = ["taskset", "-c", core, "wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s"]
    command += ["-s", scratch / "script.lua", url, "--", scratch / "paths"]
    printed = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout
    result = json.loads(printed.splitlines()[-1])
    if result["failed"]:
        raise SystemExit(f"{result['failed']} requests like {paths[0]} failed")
    return result


def random_paths(items: list[Any], route: str, size: int) -> list[str]:
    draw = random.Random(size)
    queries = ({"item": draw.sample(items, size), "k": 10} for _ in range(50_000))
    return [f"/v1/{route}?{urlencode(query, doseq=True)}" for query in queries]


def worker_memory(parent: int) -> str:
    children = [
        pid for path in Path(f"/proc/{parent}/task").glob("*/children") for pid in path.read_text().split()
    ]
    workers = [pid for pid in children if "spawn_main" in Path(f"/proc/{pid}/cmdline").read_text()]
    process = Path(f"/proc/{workers[0] if workers else parent}")
    sizes = dict(line.split()[:2] for line in (process / "status").read_text().splitlines() if "kB" in line)
    resident, own = (int(sizes[name]) // 1024 for name in ("VmRSS:", "RssAnon:"))
    return f"{resident} MB resident, of which {own} MB its own"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", type=Path, help="a model folder; by default one is built from Online Retail"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=2)
    options = parser.parse_args()
    # Imported only here, as the peer loads this module too, and its memory is measured.
    import basket
    from basket.experiments import lifecycle
    from basket.experiments.state import Experiment, now
    from benchmarks.shops import SHARED

    ours, load = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as name, ExitStack() as servers:
        scratch = Path(name)
        folder = (
            options.model
            or basket.build(SHARED / "data/online_retail.parquet", scratch / "model").version.folder
        )
        items = basket.load(folder).catalogue["item"].to_list()
        singles, carts = random_paths(items, "also-bought", 1), random_paths(items, "cart", 5)
        url, pid = servers.enter_context(server(ours, "basket", "serve", folder))
        uncached, _ = servers.enter_context(server(ours, "basket", "serve", folder, "--cache-mb", 0))
        tried = shutil.copytree(folder, scratch / "experiment", ignore=shutil.ignore_patterns("state"))
        lifecycle.start(tried, Experiment(started=now(), holdout=0.2))
        counting, _ = servers.enter_context(server(ours, "basket", "serve", tried))
        visits = [f"{path}&visitor=" for path in singles]
        reply = httpx.get(url + singles[0], trust_env=False).raise_for_status().text
        uvicorn = ["uvicorn", "benchmarks.serving:peer_app", "--factory", "--no-access-log"]
        peer, peer_pid = servers.enter_context(server(ours, *uvicorn, FIXED_REPLY=reply))
        cases = {
            PEER: (peer, singles),
            "also-bought": (url, singles),
            "five-item cart": (url, carts),
            "also-bought, no cache": (uncached, singles),
            "also-bought, new visitors": (counting, visits),
        }
        wrk(load, url, singles, 3, scratch)  # fills the reply cache
        wrk(load, counting, visits, 5, scratch)
        rounds = [
            {case: wrk(load, *cases[case], options.seconds, scratch) for case in cases}
            for _ in range(options.rounds)
        ]
        print(f"{'':26}{'requests/s':>12}{'x FastAPI':>11}{'(rounds)':>15}{'p99 ms':>9}")
        for case in cases:
            rate, p99 = (median(each[case][figure] for each in rounds) for figure in ("rate", "p99"))
            ratios = [each[case]["rate"] / each[PEER]["rate"] for each in rounds]
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            print(f"{case:26}{rate:12,.0f}{median(ratios):11.2f}{spread:>15}{p99:9.1f}")
        print(f"A basket worker: {worker_memory(pid)}. FastAPI: {worker_memory(peer_pid)}.")


if __name__ == "__main__":
    main()
