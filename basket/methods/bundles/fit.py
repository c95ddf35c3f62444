"""Bundles: for each item, the itemsets around it that occur most often and are clearly above chance."""

from functools import partial
from math import log
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets
from basket.data.csr import starts, take_rows
from basket.data.ids import id_order
from basket.data.product_types import groups_at
from basket.data.shards import ItemRows, Shard, by_item
from basket.jit.threads import parallel_map, thread_count
from basket.measures.rules import measure
from basket.methods.base import Fitted
from basket.methods.bundles.partners import (
    NOBODY,
    PARTNERS,
    Criteria,
    OrderIndex,
    PartnerScratch,
    find_partners,
)
from basket.methods.fitting.training_set import TrainingSet
from basket.mining.columns import list_series
from basket.mining.covers import Covers
from basket.mining.null_model import Strata
from basket.ranking.tables import pack
from basket.settings.rule_table import RuleTableSettings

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


def fit(training: TrainingSet, settings: RuleTableSettings, earlier: Fitted) -> Fitted:
    ordinary = training.up_to(earlier.info["thresholds"]["max_order_size"])
    bundles = mine_bundles(ordinary, training.covers, settings.min_customers)
    bundled, sold = bundles["item"].n_unique(), int((training.baskets.counts > 0).sum())
    share = bundled / max(sold, 1)
    choice = f"{share:.0%} of the products sold ({bundled:,} of {sold:,}) have a bundle."
    return Fitted(_index(bundles, training.n_items), {"bundle_share": share}, [choice])


def _index(bundles: pl.DataFrame, n_items: int) -> dict[str, pl.DataFrame]:
    bundles = bundles.with_columns(size=pl.col("companions").list.len().cast(pl.Int64))
    bundles = bundles.sort("item", "across", "size", descending=[False, False, True], maintain_order=True)
    per_item = np.bincount(bundles["item"].to_numpy(), minlength=n_items)
    companions = {"item": bundles["companions"].explode().drop_nulls()}
    return pack("bundles", per_item, {"count": bundles["count"], "total": bundles["item_count"]}) | pack(
        "bundles.companions", bundles["size"].to_numpy(), companions
    )


def mine_bundles(ordinary: AnyBaskets, everything: Covers, min_customers: int) -> pl.DataFrame:
    """Find and rank bundles in the `ordinary` orders, and count them in all orders.

    Columns: `item` and `companions` (codes), `count`, `item_count`, `lift`, `customers`. Those that are
    `across` are spares without the item's own type, for an item whose first partners are mostly of that.
    """
    found = _candidates(ordinary, min_customers)
    sets = found["companions"].list.concat(found["item"])
    both, left = everything.count(sets), everything.baskets.counts[found["item"].to_numpy()]
    lift = measure("lift", both, left, everything.count(found["companions"]), len(everything.baskets))
    table = found.with_columns(count=both, item_count=left, lift=lift, customers=everything.customers(sets))
    return table.filter(pl.col("customers") >= min_customers, pl.col("lift") > 1)


def _candidates(baskets: AnyBaskets, min_customers: int) -> pl.DataFrame:
    sold = baskets.counts
    items = np.flatnonzero(sold >= _MIN_COUNT)
    if not len(items):
        return pl.DataFrame(schema={"item": pl.Int32, "companions": pl.List(pl.Int32), "across": pl.Boolean})
    strata, singles = Strata(baskets), list_series("items", np.arange(len(items) + 1), items)
    counts = Covers(baskets).histogram(singles, strata.of, len(strata))
    criteria = Criteria(
        min_count=_MIN_COUNT,
        min_customers=min_customers,
        min_excess=_MIN_EXCESS,
        log_p=log(_FALSE_BUNDLES / len(items)),
        sold=sold,
        total=len(baskets),
        row_of=np.cumsum(sold >= _MIN_COUNT) - 1,
        counts=counts,
        rates=strata.rates(counts, sold[items]),
        sizes=strata.size,
    )
    shards = by_item(baskets.partitions.map(_by_customer), sold)
    ties, types = id_order(baskets).astype(np.int64), groups_at(baskets.catalogue)
    table = pl.concat(shards.gather(partial(_of_shard, criteria, ties, types)))
    table = table.sort("item", "across", -pl.col("together"), "mask").select("item", "companions", "across")
    return table.unique(["item", "companions"], keep="first", maintain_order=True)


def _by_customer(part: Baskets) -> ItemRows:
    owner = part.owners.astype(np.uint32)
    rows = np.argsort(owner)
    offsets, codes = take_rows(part.offsets, rows, part.codes)
    return ItemRows(offsets, codes, part.n_items, owner[rows])


def _of_shard(
    criteria: Criteria, ties: NDArray[np.int64], types: NDArray[np.int64], shard: Shard
) -> pl.DataFrame:
    assert shard.rows.owners is not None
    orders = OrderIndex(*shard.rows.arrays, *shard.rows.inverted(), shard.rows.owners)
    items = shard.items.start + np.flatnonzero(
        criteria.sold[shard.items.start : shard.items.stop] >= _MIN_COUNT
    )

    def partners_of(batch: NDArray[np.int64], groups: NDArray[np.int64]) -> tuple[NDArray[Any], ...]:
        partners = np.full((len(batch), PARTNERS), NOBODY)
        together = np.zeros((len(batch), 1 << PARTNERS), np.int32)
        find_partners(orders, criteria, ties, groups, batch, PartnerScratch.of(len(ties)), partners, together)
        paired = partners[:, 0] != NOBODY
        return batch[paired], partners[paired], together[paired]

    def mine(batch: NDArray[np.int64]) -> pl.DataFrame:
        found = paired, partners, _ = partners_of(batch, np.arange(len(ties)))
        own_type = (types[partners] == types[paired, None]).sum(axis=1)
        spares = partners_of(paired[(partners[:, -1] != NOBODY) & (own_type >= PARTNERS // 2)], types)
        return pl.concat(_best_subsets(*each).with_columns(across=each is spares) for each in (found, spares))

    # Every n-th item goes to one batch, so that each batch has its share of the best sellers.
    batches = thread_count() * (len(items) // _BATCH + 1)
    return pl.concat(parallel_map(mine, [items[first::batches].copy() for first in range(batches)]))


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
