"""High-utility itemsets beside rusket, on sparse and dense inputs.

    python -m benchmarks.utility [--sets chess retail] [--seconds 60] [--refusals]

Both tools start from one polars frame of order lines, each in a process of its own, after a warm-up on a few
lines. `whole` is the time from the frame, with `basket.read` or rusket's `from_transactions`; `mining` is the
last call alone. Each is the best of up to three calls. Memory is what the first adds to the process's peak.
A threshold is the utility of the k-th best set. The results are compared set by set.
"""

import argparse
import gc
import logging
import multiprocessing
import resource
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import polars as pl

import basket
from basket.errors import TooManyRowsError
from benchmarks.mining import megabytes
from benchmarks.utility_data import load

# Set -> each case's number of itemsets and `max_len`.
CASES: dict[str, list[tuple[int, int | None]]] = {
    "groceries": [(100, None), (10_000, None)],
    "retail": [(10, None), (300, None)],
    "T10I4D100K": [(10, None), (10_000, None), (300_000, None)],
    "long-tail": [(10, None), (100, None)],
    "complete-journey": [(10, None)],
    "online-retail": [(3, 2)],
    "mushroom": [(100, None), (300_000, None)],
    "chess": [(1, None), (1_000, 3)],
    "connect": [(100, 2)],
    "uniform": [(1_000, 3)],
    "groceries-1000": [(100, None)],
}
REFUSALS = {
    "online-retail": {"min_utility": 500_000},
    "chess": {"min_utility": 1},
    "movielens": {"top_k": 100},
}
_PEER_BYTES = 4 << 30
_FLOAT32 = 1e-3
"""rusket adds up in float32, so sets this near the threshold may fall on either side of it."""

Tool = Callable[..., Callable[[], Any]]
"""Takes in the lines, and returns the call that mines."""


class Run(NamedTuple):
    whole: float
    mining: float
    megabytes: float
    sets: dict[frozenset[int], float]
    """Empty for a refusal."""


def ours(lines: pl.DataFrame, **options: Any) -> Callable[[], Any]:
    baskets = basket.read(lines, order="order", item="item", total="total")
    return lambda: basket.high_utility_itemsets(baskets, **options)


def rusket(lines: pl.DataFrame, **options: Any) -> Callable[[], Any]:
    from rusket import HUPM

    resource.setrlimit(resource.RLIMIT_AS, (_PEER_BYTES, _PEER_BYTES))
    return HUPM.from_transactions(lines, "order", "item", utility_col="total", **options).mine


def _measure(tool: Tool, lines: pl.DataFrame, options: dict[str, Any], pipe: Any) -> None:
    logging.disable()
    tool(lines.head(5), min_utility=1)()
    gc.disable()  # it would slow the peer, which makes Python lists
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before, peak, table = megabytes("VmRSS"), 0.0, None
    wholes: list[float] = []
    minings: list[float] = []
    pipe.send("ready")
    while len(wholes) < 3 and sum(wholes) < 1:
        start = time.perf_counter()
        mine = tool(lines, **options)
        middle = time.perf_counter()
        try:
            table = mine()
        except TooManyRowsError:
            table = None
        minings.append(time.perf_counter() - middle)
        wholes.append(time.perf_counter() - start)
        peak = peak or megabytes("VmHWM") - before
    pipe.send("done")
    sets = {}
    if table is not None:
        items = table["items" if tool is ours else "itemset"].to_list()
        sets = dict(zip(map(frozenset, items), table["utility"], strict=True))
    pipe.send((min(wholes), min(minings), peak, sets))


def run(tool: Tool, lines: pl.DataFrame, options: dict[str, Any], seconds: float) -> Run | str:
    """The run, or why there is none."""
    context = multiprocessing.get_context("spawn")
    here, there = context.Pipe()
    process = context.Process(target=_measure, args=(tool, lines, options, there))
    process.start()
    there.close()
    try:
        here.recv()
        return Run(*here.recv()) if here.poll(seconds) and here.recv() else f"over {seconds:g} s"
    except EOFError:
        return "failed"
    finally:
        process.kill()
        process.join()


def agree(own: Run, other: Run, least: float) -> bool:
    """A set that only one of them has counts as lying on the threshold in the other."""
    pairs = ((own.sets.get(items, least), other.sets.get(items, least)) for items in own.sets | other.sets)
    return all(abs(left - right) <= _FLOAT32 * left for left, right in pairs)


def compare(names: list[str], seconds: float) -> None:
    print("data | itemsets | max_len | basket's ms: whole, mining | rusket's | ratios | MB: basket, rusket")
    ratios = []
    for name in names:
        lines = load(name)
        for k, max_len in CASES[name]:
            least = ours(lines, top_k=k, max_len=max_len)()["utility"][-1]
            options = {"min_utility": least, "max_len": max_len}
            own, other = run(ours, lines, options, seconds), run(rusket, lines, options, seconds)
            assert isinstance(own, Run), own
            cells = [name, f"{len(own.sets):,}", str(max_len or ""), _times(own)]
            if isinstance(other, Run):
                assert agree(own, other, least), f"The results on {name} differ."
                ratios.append((other.whole / own.whole, other.mining / own.mining))
                cells += [_times(other), "{:.1f}, {:.1f}".format(*ratios[-1])]
                cells += [f"{own.megabytes:.0f}, {other.megabytes:.0f}"]
            print(*cells, *[other] * isinstance(other, str), sep=" | ", flush=True)
    for part, column in zip(("whole", "mining"), zip(*ratios, strict=True), strict=False):
        print(f"{part}: geometric mean {geometric_mean(column):.1f}, lowest {min(column):.1f}")


def _times(own: Run) -> str:
    return f"{1000 * own.whole:,.1f}, {1000 * own.mining:,.1f}"


def refusals(seconds: float) -> None:
    for name, options in REFUSALS.items():
        own = run(ours, load(name), options, seconds)
        assert isinstance(own, Run) and not own.sets, f"{name} was not refused."
        print(f"{name}, {options}: refused after {own.mining:.1f} s and {own.megabytes:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sets", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seconds", type=float, default=60, help="a tool's limit for a case")
    parser.add_argument("--refusals", action="store_true", help="time the refusal of runaways instead")
    asked = parser.parse_args()
    logging.disable()
    if asked.refusals:
        refusals(asked.seconds)
    else:
        compare(asked.sets, asked.seconds)


if __name__ == "__main__":
    main()
