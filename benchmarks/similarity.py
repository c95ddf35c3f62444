"""Top-50 commonality tables beside similaripy: `python -m benchmarks.similarity`."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import similaripy
from scipy import sparse

import basket
from basket.jit.threads import thread_count
from benchmarks import shops


def seconds(run: Callable[[], Any]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def compare(name: str) -> None:
    baskets = shops.load(name)
    ones = np.ones(len(baskets.codes), np.float32)
    by_item = sparse.csr_matrix((ones, baskets.codes, baskets.offsets)).T.tocsr()  # not in the peer's time
    peer = partial(similaripy.cosine, by_item, verbose=False, num_threads=thread_count())
    ours = partial(basket.similar_items, baskets, k=50)

    theirs = peer(k=51).tocoo()  # similaripy lists an item as its own neighbour
    theirs = pl.DataFrame({"item": theirs.row, "score": theirs.data}).filter(theirs.row != theirs.col)
    agreed = theirs.filter(
        pl.col("score") > 0, pl.col("score").rank("ordinal", descending=True).over("item") <= 50
    )
    agreed = agreed["score"].sort().to_numpy()
    np.testing.assert_allclose(np.sort(ours(min_count=1)["score"].to_numpy()), agreed, rtol=1e-5)

    runs = (partial(peer, k=50), partial(ours, min_count=1), partial(ours, min_count=3))
    other, every, usual = np.min([[seconds(run) for run in runs] for _ in range(5)], axis=0)
    print(
        f"{name}: similaripy {other:.3f} s; basket {every:.3f} s ({other / every:.1f}x), "
        f"with the default min_count=3 {usual:.3f} s ({other / usual:.1f}x)"
    )


if __name__ == "__main__":
    for shop in ("online_retail", "complete_journey"):
        compare(shop)
