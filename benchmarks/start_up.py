"""Whole processes: the first on a machine, which compiles, and later ones.

    python -m benchmarks.start_up

A warm time is the best of five runs, and a ratio is against importing polars and numba. Each first run gets
an empty kernel cache. The benchmark stops if a kernel is compiled twice, or a later run compiles.
"""

import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.shops import SHARED

GROCERIES = str(SHARED / "data/groceries/groceries.csv")
BASKET = str(Path(sys.executable).with_name("basket"))
IMPORTS = [sys.executable, "-c", "import polars, numba"]
SCRIPT = "import basket, sys; basket.association_rules(basket.read(sys.argv[1]), min_count=20)"
# name -> command, the highest ratio allowed
WARM = {
    "basket --help": ([BASKET, "--help"], 0.5),
    "basket rules on Groceries": ([BASKET, "rules", GROCERIES], 2.5),
    "a Python script with the same job": ([sys.executable, "-c", SCRIPT, GROCERIES], None),
}
FIRST = {
    "basket itemsets on Groceries": [BASKET, "itemsets", GROCERIES],
    "basket rules on Groceries": [BASKET, "rules", GROCERIES],
    "basket demo": [BASKET, "demo"],
}


def run(command: list[str], folder: str | None = None) -> tuple[float, bool]:
    """The seconds, and whether it compiled. A folder holds the outputs and the kernel cache."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": folder} if folder else {})
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)
    return time.perf_counter() - started, "Compiling" in done.stderr


def best(command: list[str]) -> float:
    return min(run(command)[0] for _ in range(5))


def warm_runs() -> None:
    floor = best(IMPORTS)
    print(f"{'import polars, numba':36}{floor:6.2f} s")
    for name, (command, most) in WARM.items():
        seconds = best(command)
        verdict = "" if most is None else f"{'within' if seconds <= most * floor else 'ABOVE'} {most}x"
        print(f"{name:36}{seconds:6.2f} s {seconds / floor:5.2f}x  {verdict}", flush=True)


def first_runs() -> None:
    for name, command in FIRST.items():
        with TemporaryDirectory() as folder:
            (first, _), (second, compiled_again) = run(command, folder), run(command, folder)
            kernels = Counter(file.name.rpartition("_")[0] for file in Path(folder).rglob("*.nbc"))
        if compiled_again or kernels.total() > len(kernels):
            raise SystemExit(f"{name} compiled more than once: {kernels.most_common(3)}")
        print(f"{name:36}{first:6.1f} s at first ({len(kernels)} kernels), then {second:.1f} s", flush=True)


if __name__ == "__main__":
    warm_runs()
    first_runs()
