"""High-utility itemsets beside rusket, on sparse and dense inputs.

    python -m benchmarks.utility [--sets chess retail] [--seconds 60]

Both tools start from one polars frame of order lines. `whole` is the time from there, with `basket.read` and
rusket's `from_transactions`; `mining` is the last call alone. A threshold is the utility of the k-th best
set, so no tool chose it. rusket runs once, in a process with limits on time and memory; basket's times are
the best of three. The results are compared set by set.
"""

import argparse
import logging
import multiprocessing
import resource
import time
from statistics import geometric_mean
from typing import Any, NamedTuple

import polars as pl

import basket
from benchmarks.utility_data import load

# Set -> each case's number of itemsets and `max_len`.
CASES: dict[str, list[tuple[int, int | None]]] = {
    "groceries": [(100, None), (10_000, None)],
    "retail": [(10, None), (1_000, None)],
    "T10I4D100K": [(10, None), (10_000, None)],
    "long-tail": [(10, None), (1_000, None)],
    "complete-journey": [(10, None)],
    "online-retail": [(100, 2)],
    "mushroom": [(100, None), (10_000, None)],
    "chess": [(100, None), (1_000, 3)],
    "connect": [(100, 2)],
    "uniform": [(1_000, 3)],
}
_PEER_BYTES = 4 << 30
_FLOAT32 = 1e-3
"""rusket adds up in float32, so sets this near the threshold may fall on either side of it."""


class Timed(NamedTuple):
    whole: float
    mining: float
    sets: dict[frozenset[int], float]


def read(lines: pl.DataFrame) -> basket.Baskets:
    return basket.read(lines, order="order", item="item", total="total")


def ours(lines: pl.DataFrame, least: float, max_len: int | None) -> Timed:
    wholes, minings = [], []
    for _ in range(3):
        start = time.perf_counter()
        baskets = read(lines)
        middle = time.perf_counter()
        table = basket.high_utility_itemsets(baskets, least, max_len=max_len)
        end = time.perf_counter()
        wholes.append(end - start)
        minings.append(end - middle)
    return Timed(min(wholes), min(minings), {frozenset(row[0]): row[2] for row in table.iter_rows()})


def rusket(lines: pl.DataFrame, least: float, max_len: int | None, pipe: Any) -> None:
    import pandas  # noqa: F401 (rusket would load it within the time)
    from rusket import HUPM

    resource.setrlimit(resource.RLIMIT_AS, (_PEER_BYTES, _PEER_BYTES))
    pipe.send("ready")
    start = time.perf_counter()
    options = {"utility_col": "total", "min_utility": least, "max_len": max_len}
    miner = HUPM.from_transactions(lines, "order", "item", **options)
    middle = time.perf_counter()
    table = miner.mine()
    end = time.perf_counter()
    sets = dict(zip(map(frozenset, table["itemset"]), table["utility"], strict=True))
    pipe.send((end - start, end - middle, sets))


def peer(lines: pl.DataFrame, least: float, max_len: int | None, seconds: float) -> Timed | str:
    """Its run, or why there is none."""
    context = multiprocessing.get_context("spawn")
    here, there = context.Pipe()
    process = context.Process(target=rusket, args=(lines, least, max_len, there))
    process.start()
    there.close()
    try:
        here.recv()
        return Timed(*here.recv()) if here.poll(seconds) else f"over {seconds:g} s"
    except EOFError:
        return "failed"
    finally:
        process.kill()
        process.join()


def agree(own: Timed, other: Timed, least: float) -> bool:
    """A set that only one of them has counts as lying on the threshold in the other."""
    pairs = ((own.sets.get(items, least), other.sets.get(items, least)) for items in own.sets | other.sets)
    return all(abs(left - right) <= _FLOAT32 * left for left, right in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seconds", type=float, default=60, help="rusket's limit for a case")
    arguments = parser.parse_args()
    logging.getLogger("basket").setLevel(logging.ERROR)
    print(
        "| Data | Itemsets | `max_len` | basket: whole | mining | rusket: whole | mining | Ratio: whole | mining |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for name in arguments.sets:
        lines = load(name)
        for k, max_len in CASES[name]:
            least = basket.high_utility_itemsets(read(lines), top_k=k, max_len=max_len)["utility"][-1]
            own, other = ours(lines, least, max_len), peer(lines, least, max_len, arguments.seconds)
            cells = [name, f"{len(own.sets):,}", max_len or "", f"{own.whole:.3f}", f"{own.mining:.3f}"]
            if isinstance(other, str):
                cells += [other, "", "", ""]
            else:
                assert agree(own, other, least), f"The results on {name} differ."
                ratios.append((other.whole / own.whole, other.mining / own.mining))
                cells += [f"{other.whole:.2f}", f"{other.mining:.2f}", *(f"{r:.0f}x" for r in ratios[-1])]
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    for part, column in zip(("whole", "mining"), zip(*ratios, strict=True), strict=False):
        print(f"{part}: {geometric_mean(column):.0f}x by the geometric mean, and {min(column):.1f}x at least")


if __name__ == "__main__":
    main()
