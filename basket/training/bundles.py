"""Bundles: for each item, the itemsets around it that occur most often and are clearly above chance."""

from math import log

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Baskets
from basket.baskets.indexes import owners, starts
from basket.measures.rules import measure
from basket.mining.chance import Strata
from basket.mining.columns import list_series
from basket.mining.covers import Covers
from basket.native.threads import in_parallel, thread_count
from basket.similarity.groups import id_order
from basket.training.bundle_partners import NOBODY, PARTNERS, Bar, Orders, find_partners

MOST_COMPANIONS = 4
_MIN_COUNT = 3
_MIN_EXCESS = 1.25
_FALSE_BUNDLES = 0.05
"""At most this share of the items gets a partner by luck."""
_ALTERNATIVES = 4
"""Bundles kept of each size above a pair, for when a filter or the stock rules out the best."""
_SHARE_OF_BEST = 0.1
"""A larger bundle must occur this often, relative to the item's best pair."""
_BATCH = 4096


def mine_bundles(ordinary: Baskets, everything: Covers, min_customers: int) -> pl.DataFrame:
    """Find and rank bundles in the `ordinary` orders, and count them in all orders.

    Columns: `item` and `companions` (codes), `count`, `item_count`, `lift`, `customers`.
    """
    found = _candidates(ordinary, min_customers)
    sets = found["companions"].list.concat(found["item"])
    both, left = everything.count(sets), everything.baskets.counts[found["item"].to_numpy()]
    lift = measure("lift", both, left, everything.count(found["companions"]), len(everything.baskets))
    table = found.with_columns(count=both, item_count=left, lift=lift, customers=everything.customers(sets))
    return table.filter(pl.col("customers") >= min_customers, pl.col("lift") > 1)


def _candidates(baskets: Baskets, min_customers: int) -> pl.DataFrame:
    owner = owners(baskets)
    by_customer = np.argsort(owner, kind="stable")
    baskets = baskets.take(by_customer)
    items = np.flatnonzero(baskets.counts >= _MIN_COUNT)
    if not len(items):
        return pl.DataFrame(schema={"item": pl.Int32, "companions": pl.List(pl.Int32)})
    covers, strata = Covers(baskets), Strata(baskets)
    singles = list_series("items", np.arange(len(items) + 1), items)
    counts = covers.histogram(singles, strata.of_basket, len(strata))
    row_of, rates = np.cumsum(baskets.counts >= _MIN_COUNT) - 1, strata.rates(counts, baskets.counts[items])
    log_p = log(_FALSE_BUNDLES / len(items))
    bar = Bar(_MIN_COUNT, min_customers, _MIN_EXCESS, log_p, row_of, counts, rates, strata.size)
    orders = Orders(baskets.offsets, baskets.codes, *covers.holders, owner[by_customer])
    ties = id_order(baskets).astype(np.int64)
    shares = thread_count()

    def mine(share: int) -> list[pl.DataFrame]:
        tables = []
        for batch in np.array_split(items[share::shares].copy(), len(items) // shares // _BATCH + 1):
            partners = np.full((len(batch), PARTNERS), NOBODY)
            together = np.zeros((len(batch), 1 << PARTNERS), np.int32)
            find_partners(orders, bar, ties, batch, partners, together)
            paired = partners[:, 0] != NOBODY
            tables.append(_best_subsets(batch[paired], partners[paired], together[paired]))
        return tables

    table = pl.concat(table for tables in in_parallel(mine, shares) for table in tables)
    return table.sort("item", -pl.col("together"), "mask").select("item", "companions")


def _best_subsets(
    items: NDArray[np.int64], partners: NDArray[np.int64], together: NDArray[np.int32]
) -> pl.DataFrame:
    """Every pair, and the most frequent bundles of each larger size."""
    sizes = np.bitwise_count(np.arange(1 << PARTNERS))
    chosen = [np.tile(np.flatnonzero(sizes == 1), (len(items), 1))]
    for size in range(2, MOST_COMPANIONS + 1):
        masks = np.flatnonzero(sizes == size)
        chosen.append(masks[np.argsort(-together[:, masks], axis=1, kind="stable")[:, :_ALTERNATIVES]])
    masks = np.hstack(chosen)
    counts = np.take_along_axis(together, masks, axis=1)
    common = (sizes[masks] == 1) | (counts >= _SHARE_OF_BEST * counts[:, :1])
    row, column = np.nonzero(common & (counts >= _MIN_COUNT))
    masks = masks[row, column]
    members = partners[row][(masks[:, None] >> np.arange(PARTNERS) & 1).astype(bool)]
    companions = list_series("companions", starts(sizes[masks]), members.astype(np.int32))
    columns = {"item": items[row].astype(np.int32), "together": counts[row, column], "mask": masks}
    return pl.DataFrame(columns).with_columns(companions)
