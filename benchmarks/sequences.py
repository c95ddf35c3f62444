"""Sequences beside rusket and seq2pat, on sparse and dense inputs.

    python -m benchmarks.sequences [--sets clicks chess] [--peers rusket] [--seconds 60] [--refusals]

All tools start from the same Python lists, each in a process of its own, after a warm-up on a few of them.
`whole` is the time from the lists, with `basket.read`. `mining` is the last call alone, which for rusket
starts from its own arrays. Each is the best of up to three calls. Memory is what the first adds to the
process's peak. The results are compared by their size, and by sums over their counts and items.
"""

import argparse
import gc
import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import basket
from basket.errors import TooManyRowsError
from benchmarks.mining import megabytes
from benchmarks.mining_data import Lists
from benchmarks.sequence_data import load

# Set -> each case's count, or its count and the most steps from one item to the next.
CASES: dict[str, list[Any]] = {
    "clicks": [1000, 100, (20, 2)],
    "clicks-small-site": [2000, 200],
    "retail": [500, 100],
    "T10I4D100K": [500, 50],
    "online-retail": [100],
    "complete-journey-100": [20],
    "movielens": [70, 45],
    "clicks-long": [1500, (50, 3)],
    "4-letters": [900],
    "20-letters": [499],
    "chess": [2500],
    "mushroom": [2000],
    # These were added after the last change to the search.
    "groceries": [100, 5],
    "connect": [66_000],
    "complete-journey": [400],
    "clicks-large-site": [300, 30],
    "60-letters": [600],
}
REFUSALS = {"retail": 2, "movielens": 5, "4-letters": 10}

Tool = Callable[[Lists, int, int | None], Callable[[], Any]]
"""Takes in the lists, a count and a gap, and returns the call that mines."""


class Run(NamedTuple):
    whole: float
    mining: float
    megabytes: float
    digest: tuple[int, ...]
    """Of the patterns of two items or more, as seq2pat gives no others."""


def ours(lists: Lists, count: int, gap: int | None) -> Callable[[], Any]:
    baskets = basket.read(lists, shape="sequences")
    return lambda: basket.frequent_sequences(baskets, min_count=count, max_gap=gap)


def rusket(lists: Lists, count: int, gap: None) -> Callable[[], Any]:
    """These arrays are made sooner than rusket makes them from the lists."""
    from rusket import PrefixSpan

    offsets = np.cumsum([0, *map(len, lists)], dtype=np.uintp)
    return PrefixSpan((offsets, np.fromiter(chain.from_iterable(lists), np.uint32)), count).mine


def seq2pat(lists: Lists, count: int, gap: int | None) -> Callable[[], Any]:
    from sequential.seq2pat import Attribute, Seq2Pat

    miner = Seq2Pat(lists, max_span=None)
    if gap:
        miner.add_constraint(Attribute([list(range(len(items))) for items in lists]).gap() <= gap)
    return lambda: miner.get_patterns(count)


PEERS = {"rusket": rusket, "seq2pat": seq2pat}


def _digest(tool: Tool, result: Any) -> tuple[int, ...]:
    if tool is ours:
        items, counts = result["sequence"].list.eval(pl.element().list.first()), result["count"]
    elif tool is rusket:
        items, counts = pl.Series(result["sequence"].tolist()), pl.Series(result["support"].to_numpy())
    else:
        items, counts = pl.Series([row[:-1] for row in result]), pl.Series([row[-1] for row in result])
    longer = items.list.len() > 1
    items, counts = items.filter(longer), counts.filter(longer).cast(pl.Int64)
    return len(counts), counts.sum(), (counts * (items.list.sum() + items.list.last())).sum()


def _measure(tool: Tool, lists: Lists, count: int, gap: int | None, pipe: Any) -> None:
    os.setpgrp()
    logging.disable()
    multiprocessing.set_start_method("fork", force=True)  # seq2pat mines in a process, as by default on Linux
    tool([items[:5] for items in lists[:5]], 2, gap)()
    gc.disable()  # it would slow the peers, which make Python lists
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before, peak, wholes, minings = megabytes("VmRSS"), 0.0, [], []
    pipe.send("ready")
    while len(wholes) < 3 and sum(wholes) < 0.7:
        start = time.perf_counter()
        mine = tool(lists, count, gap)
        middle = time.perf_counter()
        result = mine()
        minings.append(time.perf_counter() - middle)
        wholes.append(time.perf_counter() - start)
        peak = peak or megabytes("VmHWM") - before
    pipe.send("done")
    pipe.send((min(wholes), min(minings), peak, _digest(tool, result)))


def run(tool: Tool, lists: Lists, count: int, gap: int | None, seconds: float) -> Run | None:
    """None if it takes longer than this."""
    context = multiprocessing.get_context("spawn")
    here, there = context.Pipe()
    process = context.Process(target=_measure, args=(tool, lists, count, gap, there))
    process.start()
    there.close()
    try:
        here.recv()
        return Run(*here.recv()) if here.poll(seconds) and here.recv() else None
    finally:
        os.killpg(process.pid, signal.SIGKILL)  # with any process of seq2pat's
        process.join()


def compare(names: list[str], peers: list[str], seconds: float) -> None:
    print("data | count | gap | patterns | basket's ms: whole, mining (MB)", *peers, "ratios", sep=" | ")
    ratios = []
    for name in names:
        lists = load(name)
        for case in CASES[name]:
            count, gap = case if isinstance(case, tuple) else (case, None)
            own, others = run(ours, lists, count, gap, seconds), {}
            assert own is not None
            for peer in [peer for peer in peers if not (gap and peer == "rusket")]:  # which has no gaps
                # A peer that is well behind another need not finish.
                patience = min([seconds, *(max(1.5 * other.whole, 1) for other in others.values() if other)])
                others[peer] = other = run(PEERS[peer], lists, count, gap, patience)
                assert other is None or other.digest == own.digest, f"{peer} differs on {name} at {case}."
            cells = [_cell(others[peer]) if peer in others else "" for peer in peers]
            if finished := [other for other in others.values() if other]:
                ratios.append([min(other[part] for other in finished) / own[part] for part in (0, 1)])
                cells.append("{:.1f}, {:.1f}".format(*ratios[-1]))
            print(name, count, gap or "", f"{own.digest[0]:,}", _cell(own), *cells, sep=" | ", flush=True)
    for part, column in zip(("whole", "mining"), zip(*ratios, strict=True), strict=False):
        print(f"{part}: geometric mean {geometric_mean(column):.1f}, lowest {min(column):.1f}")


def _cell(own: Run | None) -> str:
    return f"{1e3 * own.whole:,.1f}, {1e3 * own.mining:,.1f} ({own.megabytes:.0f})" if own else "stopped"


def refusals() -> None:
    for name, count in REFUSALS.items():
        mine, start = ours(load(name), count, None), time.perf_counter()
        try:
            mine()
        except TooManyRowsError as error:
            print(f"{name}: {time.perf_counter() - start:.1f} s, {megabytes('VmHWM'):.0f} MB: {error}")
        else:
            raise SystemExit(f"{name} at {count} was not refused")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=list(CASES))
    parser.add_argument("--peers", nargs="+", default=list(PEERS))
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--refusals", action="store_true")
    asked = parser.parse_args()
    refusals() if asked.refusals else compare(asked.sets, asked.peers, asked.seconds)


if __name__ == "__main__":
    main()
