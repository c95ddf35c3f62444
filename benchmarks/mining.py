"""Mining beside pyfim, rusket and mlxtend, on the five FIMI sets and on inputs of other shapes.

    python -m benchmarks.mining [inputs itemsets rules closed maximal shapes refusals counts] [--sets chess]

`inputs` is like for like: basket and pyfim start from the same lists or frame, and each time includes all
conversion. A time is the best of a few calls that each return the whole result.

The other tasks time mining alone. Each tool gets a process of its own for each set, with the data loaded in
its own form, which for pyfim is the lists. Memory is the peak above that of the loaded process.
The column `write` is the floor: the time to fill as many bytes as basket's result has, on all cores.
"""

import argparse
import gc
import multiprocessing
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import basket
from basket.errors import TooManyRowsError
from basket.jit.memory import allocate
from basket.jit.threads import parallel_map, threads_for
from benchmarks.mining_data import DATA, Lists, load

CASES = {
    "itemsets": {
        "retail": (14, 7, 5),
        "T10I4D100K": (20, 9, 4),
        "chess": (2100, 1750, 1400),
        "mushroom": (1100, 813, 407),
        "connect": (58000, 54046, 47290),
    },
    "rules": {
        "retail": (14, 9, 6),
        "T10I4D100K": (60, 12, 5),
        "chess": (2400, 2100, 1800),
        "mushroom": (1600, 1200, 813),
        "connect": (61000, 58000, 54046),
    },
    "closed": {
        "retail": (20, 5, 2),
        "T10I4D100K": (100, 10, 2),
        "chess": (2100, 1500, 1100),
        "mushroom": (813, 81, 1),
        "connect": (54046, 30000, 15000),
    },
    # Itemsets again. A pair is a count and a `max_len`.
    "shapes": {
        "groceries-100": (2,),
        "groceries-1000": (10, 2),
        "groceries": (100, 10, 3),
        "retail": (880, (2, 2), (3, 3)),
        "mushroom": (3500, (50, 4)),
        "online-retail": (500, 120),
        "movielens": (120, 70, (40, 3)),
        "long-tail": (200,),
        "one-giant": (20, 4),
        "uniform": (1000,),
    },
}
CASES["maximal"] = CASES["closed"]
# At the first count, reading is most of the work. The others are those of the itemsets.
CASES["inputs"] = {
    name: (high, *CASES["itemsets"][name][:2])
    for name, high in {
        "retail": 88,
        "T10I4D100K": 500,
        "chess": 2560,
        "mushroom": 2440,
        "connect": 64180,
    }.items()
}
FORMS = ("lists", "polars", "pandas", "no options")
"""The frames' columns are named with `order=` and `item=`. The last is the polars frame, left to `read`."""
PEERS = {
    "itemsets": ("pyfim", "rusket", "mlxtend"),
    "rules": ("pyfim",),
    "closed": ("pyfim",),
    "maximal": ("pyfim",),
    "shapes": ("pyfim", "rusket"),
}
Tool = tuple[Callable[..., Any], Callable[[Any], tuple[Any, Any]]]
"""Mine at a count and a `max_len`; and from a result, each row's count and number of items."""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    digest: tuple[int, ...]
    writing: float | None


def ours(lists: list[list[Any]], task: str) -> Tool:
    baskets = basket.read(lists)

    def mine(count: int, max_len: int | None = None) -> pl.DataFrame:
        if task == "rules":
            return basket.association_rules(baskets, min_count=count, min_confidence=0.5, max_consequent=1)
        kind = task if task in ("closed", "maximal") else "all"
        return basket.frequent_itemsets(baskets, min_count=count, max_len=max_len, kind=kind)

    return mine, lambda table: (table["count"], table[:, 0].list.len())


def ours_on_text(lists: Lists, task: str) -> Tool:
    return ours([[f"sku-{item}" for item in items] for items in lists], task)


def pyfim(lists: Lists, task: str) -> Tool:
    import fim

    def mine(count: int, max_len: int = -1) -> list[Any]:
        if task == "rules":
            return fim.arules(lists, supp=-count, conf=50, zmin=2, mode="o", report="a")
        if task in ("closed", "maximal"):
            return fim.fpgrowth(lists, target=task[0], supp=-count, report="a")
        return fim.eclat(lists, supp=-count, zmax=max_len, report="a")

    return mine, lambda rows: ([row[-1] for row in rows], [len(row[-2]) for row in rows])


def rusket(lists: Lists, task: str) -> Tool:
    import pyarrow as pa
    import rusket

    matrix, total = _matrix(lists), len(lists)
    return (
        lambda count, max_len=None: rusket.mine(
            matrix, (count - 0.5) / total, method="fpgrowth", use_colnames=False, max_len=max_len
        ),
        lambda table: (np.rint(table["support"] * total), pl.Series(pa.array(table["itemsets"])).list.len()),
    )


def mlxtend(lists: Lists, task: str) -> Tool:
    import pandas as pd
    from mlxtend.frequent_patterns import fpgrowth

    frame, total = pd.DataFrame(_matrix(lists).toarray()), len(lists)
    return (
        lambda count: fpgrowth(frame, min_support=(count - 0.5) / total),
        lambda table: (np.rint(table["support"] * total), table["itemsets"].map(len)),
    )


TOOLS = {"basket": ours, "text ids": ours_on_text, "pyfim": pyfim, "rusket": rusket, "mlxtend": mlxtend}


def _matrix(lists: Lists) -> Any:
    from scipy.sparse import csr_matrix

    items = np.concatenate(lists)
    return csr_matrix((np.ones(len(items), bool), items, np.cumsum([0, *map(len, lists)])))


def megabytes(field: str) -> float:
    """From Linux's account of this process."""
    return int(Path("/proc/self/status").read_text().split(field + ":")[1].split()[0]) / 1024


def timed(work: Callable[[], Any], calls: int) -> tuple[float, Any]:
    """The best time, and the result. Quick calls go on until they have taken a twentieth of a second."""
    seconds, result = [], None
    while len(seconds) < calls or sum(seconds) < 0.05:
        del result
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return min(seconds), result


def write(size: int) -> None:
    parts = np.array_split(allocate(size // 8, np.int64), threads_for(size, 2 << 20))
    parallel_map(lambda part: part.fill(1), parts)


def measure(tool: str, name: str, task: str, calls: int) -> list[Run]:
    lists, cases = load(name), [np.atleast_1d(case).tolist() for case in CASES[task][name]]
    mine, describe = TOOLS[tool](lists, task)
    if tool == "mlxtend":  # a hundred times slower, so once and on the smallest case
        cases, calls = cases[:1], 1
    else:
        mine(*cases[0])  # load the kernels
    gc.disable()
    loaded, runs = megabytes("VmRSS"), []
    for case in cases:
        Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
        seconds, result = timed(partial(mine, *case), calls)
        peak = megabytes("VmHWM") - loaded
        found, sizes = (np.asarray(column, np.int64) for column in describe(result))
        size = result.estimated_size() if tool == "basket" else None
        del result
        some = found < len(lists)  # pyfim leaves out the itemsets that every basket holds
        digest = int(some.sum()), int(found[some].sum()), int((found * sizes)[some].sum())
        runs.append(Run(seconds, peak, digest, size and timed(partial(write, size), calls)[0]))
    return runs


def compare(task: str, names: list[str], peers: list[str], calls: int) -> None:
    tools = ["basket", "text ids", *(peer for peer in PEERS[task] if peer in peers)]
    print(f"\n{task}: milliseconds (peak MB)")
    print(f"{'':28}{'rows':>10}{'write':>8}", *(f"{tool:>16}" for tool in tools), "  ratio")
    ratios, text_costs = [], []
    for name in names:
        runs = {tool: isolated(measure, tool, name, task, calls) for tool in tools}
        for place, case in enumerate(CASES[task][name]):
            row = {tool: runs[tool][place] for tool in tools if place < len(runs[tool])}
            if len({run.digest for run in row.values()}) > 1:
                raise SystemExit(f"The results differ on {name} at {case}: {row}")
            own = row["basket"]
            ratios.append(min(row[tool].seconds for tool in tools[2:] if tool in row) / own.seconds)
            text_costs.append(row["text ids"].seconds / own.seconds)
            cells = {tool: f"{1e3 * run.seconds:.2f} ({run.megabytes:.0f})" for tool, run in row.items()}
            print(
                f"{f'{name} @{case}':28}{own.digest[0]:>10,}{1e3 * own.writing:8.2f}",
                *(f"{cells.get(tool, ''):>16}" for tool in tools),
                f"{ratios[-1]:6.1f}x",
                flush=True,
            )
    print(
        f"{task}: {geometric_mean(ratios):.1f}x the best peer (geometric mean), lowest {min(ratios):.1f}x; "
        f"text ids take {geometric_mean(text_costs):.2f}x the time of integers"
    )


def from_inputs(name: str, as_text: bool, calls: int) -> list[dict[str, tuple[float, float]]]:
    """For each case and form, the seconds of basket and of pyfim."""
    import fim

    lists: list[list[Any]] = load(name)
    if as_text:
        lists = [[f"sku-{item}" for item in items] for items in lists]
    orders = np.arange(len(lists)).repeat(list(map(len, lists)))
    frame = pl.DataFrame({"order_id": orders, "product_id": [item for items in lists for item in items]})
    pandas, named = frame.to_pandas(), {"order": "order_id", "item": "product_id"}
    sources = dict(zip(FORMS, [(lists, {}), (frame, named), (pandas, named), (frame, {})], strict=True))

    def as_lists(source: Any) -> Any:
        """pandas' own `groupby(...).agg(list)` takes several times as long as the way through polars."""
        lines = pl.from_pandas(source) if source is pandas else source
        return lines.group_by("order_id").agg("product_id")["product_id"].to_list()

    def mine(count: int, source: Any, options: dict[str, str]) -> pl.DataFrame:
        return basket.frequent_itemsets(basket.read(source, **options), min_count=count)

    gc.disable()
    listing = {form: timed(partial(as_lists, sources[form][0]), calls)[0] for form in FORMS[1:]}
    found = []
    for count in CASES["inputs"][name]:
        theirs, expected = timed(partial(fim.eclat, lists, supp=-count, report="a"), calls)
        digest, times = (len(expected), sum(row[1] for row in expected)), {}
        del expected
        for form, source in sources.items():
            mine(count, *source)  # load the kernels
            own, table = timed(partial(mine, count, *source), calls)
            counts = table["count"].filter(table["count"] < len(lists))
            if (len(counts), counts.sum()) != digest:
                raise RuntimeError(f"The results differ on {name} at {count}, from {form}")
            times[form] = own, theirs + listing.get(form, 0)
        found.append(times)
    return found


def compare_inputs(names: list[str], calls: int) -> None:
    print("\ninputs: milliseconds of basket / pyfim, conversion included")
    print(f"{'':28}", *(f"{form:>22}" for form in FORMS))
    ratios: dict[str, list[float]] = {form: [] for form in FORMS}
    for name, ids in product(names, ("integer", "text")):
        runs = isolated(from_inputs, name, ids == "text", calls)
        for count, times in zip(CASES["inputs"][name], runs, strict=True):
            cells = (
                f"{1e3 * own:.1f} / {1e3 * theirs:.0f} {theirs / own:5.1f}x" for own, theirs in times.values()
            )
            print(f"{f'{name} @{count}, {ids}':28}", *(f"{cell:>22}" for cell in cells), flush=True)
            for form, (own, theirs) in times.items():
                ratios[form].append(theirs / own)
    for form, found in ratios.items():
        print(f"{form}: {geometric_mean(found):.1f}x pyfim (geometric mean), lowest {min(found):.1f}x")


def refuse(function: str, **options: Any) -> str:
    baskets, started = basket.read(load("mushroom")), time.perf_counter()
    try:
        getattr(basket, function)(baskets, **options)
    except TooManyRowsError as error:
        return f"{time.perf_counter() - started:.1f} s, {megabytes('VmHWM'):.0f} MB: {error}"
    raise SystemExit(f"{function} with {options} was not refused")


def check_counts() -> None:
    """Every figure of counts.tsv, also those too large for the tests."""
    answers = pl.read_csv(DATA / "fimi/counts.tsv", separator="\t")
    for (name,), rows in answers.group_by("dataset", maintain_order=True):
        baskets = basket.read(load(str(name)))
        for _, count, *expected in rows.iter_rows():
            options = {"min_count": count, "max_rows": 50_000_000}
            kinds = [
                basket.frequent_itemsets(baskets, kind=kind, **options)["count"]
                for kind in ("all", "closed", "maximal")
            ]
            rules = basket.association_rules(baskets, min_confidence=0.5, max_consequent=1, **options).height
            if (found := [len(kinds[0]), kinds[0].sum(), len(kinds[1]), len(kinds[2]), rules]) != expected:
                raise SystemExit(f"{name} at {count} gives {found}, not {expected}")
    print(f"\nAll {answers.height} rows of counts.tsv agree.")


def isolated(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["inputs", *PEERS, "refusals", "counts"])
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--peers", nargs="+", default=PEERS["itemsets"])
    parser.add_argument("--calls", type=int, default=3)
    asked = parser.parse_args()
    for task in asked.tasks:
        if task == "refusals":
            print("\nmushroom @1, itemsets:", isolated(refuse, "frequent_itemsets", min_count=1))
            print(
                "mushroom @407, rules:",
                isolated(refuse, "association_rules", min_count=407, min_confidence=0.1),
            )
        elif task == "counts":
            check_counts()
        else:
            names = [name for name in CASES[task] if name in (asked.sets or [name])]
            if task == "inputs":
                compare_inputs(names, asked.calls)
            else:
                compare(task, names, asked.peers, asked.calls)


if __name__ == "__main__":
    main()
