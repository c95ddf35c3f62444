"""Time and peak memory of whole commands on large synthetic shops: `python -m benchmarks.scale`.

By default it builds each shape of shop from 1, 5 and 10 million lines. `--lines 10e6 100e6` goes further.
`--enormous` instead adds one order, or one customer, with every item, and times three commands on each.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.large_shops import SHAPES, write_shop

_SIMILAR = "import basket, sys; basket.similar_items(basket.read(sys.argv[1]), per=sys.argv[2])"


def shop_file(options: argparse.Namespace, shape: str, lines: int, enormous: str | None = None) -> Path:
    """Written by another process, since a command's peak memory starts from that of its parent."""
    name = "-".join(filter(None, (shape, str(lines), str(options.items), enormous)))
    path = options.folder / f"{name}.{options.format}"
    if not path.exists():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(write_shop, path, SHAPES[shape], lines, options.items, enormous).result()
    return path


def measure(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak gigabytes of a Python process."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            output.seek(0)
            sys.exit(output.read() or f"The command was killed ({status}); it may have run out of memory.")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def build(path: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory(dir=path.parent) as model:
        return measure("-m", "basket", "build", path, "-o", model)


def growth(options: argparse.Namespace) -> None:
    for shape in options.shapes:
        times = {}
        for lines in sorted(map(int, options.lines)):
            times[lines], peak = build(shop_file(options, shape, lines))
            ratio = f", {times[lines] / times[lines // 10]:.1f}x a tenth" if lines // 10 in times else ""
            print(f"{shape}, {lines:,} lines: {times[lines]:.1f} s, {peak:.2f} GB{ratio}", flush=True)


def enormous(options: argparse.Namespace) -> None:
    for kind in (None, "order", "customer"):
        path = shop_file(options, "web", int(min(options.lines)), kind)
        results = {
            "build": build(path),
            "evaluate": measure("-m", "basket", "evaluate", path, "--max-cases", 1000),
            "similar_items": measure("-c", _SIMILAR, path, "basket"),
            "per customer": measure("-c", _SIMILAR, path, "customer"),
        }
        figures = (f"{name} {seconds:.1f} s, {peak:.2f} GB" for name, (seconds, peak) in results.items())
        print(f"{'one enormous ' + kind if kind else 'as it is'}: {'; '.join(figures)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--lines", nargs="+", type=float, default=[1e6, 5e6, 10e6])
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--format", choices=("parquet", "csv"), default="parquet")
    parser.add_argument("--folder", type=Path, help="keep the order files here, for the next run")
    parser.add_argument("--enormous", dest="run", action="store_const", const=enormous, default=growth)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.folder = options.folder or Path(scratch)
        options.folder.mkdir(parents=True, exist_ok=True)
        warm_up = Path(scratch, "small.parquet")  # compiles the kernels
        write_shop(warm_up, SHAPES["grocery"], 20_000, 500)
        build(warm_up)
        options.run(options)
