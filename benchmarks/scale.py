"""Time and peak memory of whole commands on large synthetic shops: `python -m benchmarks.scale`.

By default it builds each shape of shop from 1, 5 and 10 million lines. `--lines 10e6 100e6` goes further.
`--outsize` instead adds one order, or one customer, with every item, and times three commands on each.
`--beside PATH` runs each build from another checkout too, such as an earlier release, and gives ratios.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from benchmarks.large_shops import SHAPES, write_shop

_SIMILAR = "import basket, sys; basket.similar_items(basket.read(sys.argv[1]), per=sys.argv[2])"
_HIT_RATE = re.compile(r"[\d.]+% for guests(, [\d.]+% with customers' histories)?")
_THIS_CHECKOUT = Path(__file__).resolve().parents[1]


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    hit_rate: str | None
    """As a build measured it on held-out carts."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB" + (
            f" ({self.hit_rate})" if self.hit_rate else ""
        )


def shop_file(options: argparse.Namespace, shape: str, lines: int, outsize: str | None = None) -> Path:
    """Written by another process, since a command's peak memory starts from that of its parent."""
    name = "-".join(filter(None, (shape, str(lines), str(options.items), outsize)))
    path = options.folder / f"{name}.{options.format}"
    if not path.exists():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(write_shop, path, SHAPES[shape], lines, options.items, outsize).result()
    return path


def measure(*arguments: object, checkout: Path = _THIS_CHECKOUT) -> Run:
    """Of a Python process that imports basket from this checkout."""
    command, variables = [sys.executable, *map(str, arguments)], os.environ | {"PYTHONPATH": str(checkout)}
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=checkout, env=variables, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        text = output.read()
    if status:
        sys.exit(text or f"The command was killed ({status}); it may have run out of memory.")
    peak, rate = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, _HIT_RATE.search(text)
    return Run(seconds, peak, rate and rate[0])


def build(path: Path, checkout: Path = _THIS_CHECKOUT) -> Run:
    with tempfile.TemporaryDirectory(dir=path.parent) as model:
        return measure("-m", "basket", "build", path, "-o", model, checkout=checkout)


def growth(options: argparse.Namespace) -> None:
    for shape in options.shapes:
        times = {}
        for lines in sorted(map(int, options.lines)):
            path = shop_file(options, shape, lines)
            rounds = [[build(path, each) for each in options.checkouts] for _ in range(options.rounds)]
            ours, *others = map(min, zip(*rounds, strict=True))
            times[lines] = ours.seconds
            ratio = f", {times[lines] / times[lines // 10]:.1f}x a tenth" if lines // 10 in times else ""
            print(f"{shape}, {lines:,} lines: {ours}{ratio}", flush=True)
            for other in others:
                sooner, memory = other.seconds / ours.seconds, ours.gigabytes / other.gigabytes
                print(f"  beside {other}: {sooner:.2f}x sooner, in {memory:.2f} of the memory", flush=True)


def outsize(options: argparse.Namespace) -> None:
    for kind in (None, "order", "customer"):
        path = shop_file(options, "web", int(min(options.lines)), kind)
        results = {
            "build": build(path),
            "evaluate": measure("-m", "basket", "evaluate", path, "--max-cases", 1000),
            "similar_items": measure("-c", _SIMILAR, path, "basket"),
            "per customer": measure("-c", _SIMILAR, path, "customer"),
        }
        figures = (f"{name} {run}" for name, run in results.items())
        print(f"{'one outsize ' + kind if kind else 'as it is'}: {'; '.join(figures)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--lines", nargs="+", type=float, default=[1e6, 5e6, 10e6])
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--format", choices=("parquet", "csv"), default="parquet")
    parser.add_argument("--folder", type=Path, help="keep the order files here, for the next run")
    parser.add_argument("--outsize", dest="run", action="store_const", const=outsize, default=growth)
    parser.add_argument("--beside", type=Path, help="another checkout, which the same Python can run")
    parser.add_argument("--rounds", type=int, default=1, help="take the quickest of this many builds")
    options = parser.parse_args()
    if options.beside and not (options.beside / "basket/__main__.py").is_file():
        parser.error(f"{options.beside} is no checkout of basket")
    options.checkouts = [_THIS_CHECKOUT, *([options.beside.resolve()] if options.beside else [])]
    with tempfile.TemporaryDirectory() as scratch:
        options.folder = (options.folder or Path(scratch)).resolve()
        options.folder.mkdir(parents=True, exist_ok=True)
        warm_up = Path(scratch, "small.parquet")  # compiles the kernels
        write_shop(warm_up, SHAPES["grocery"], 20_000, 500)
        for checkout in options.checkouts:
            build(warm_up, checkout)
        options.run(options)
