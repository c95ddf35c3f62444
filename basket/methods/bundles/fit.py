"""Bundles: for each item, the itemsets around it that occur most often and are clearly above chance."""

from functools import partial
from math import log

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets
from basket.data.csr import CSR, starts
from basket.data.ids import id_order, owners
from basket.data.product_types import groups_at
from basket.data.shards import ItemRows, Shard, by_item
from basket.methods.base import Fitted
from basket.methods.bundles.partners import NOBODY, PARTNERS, Chance, best_partners, subset_counts
from basket.methods.fitting.training_set import TrainingSet
from basket.mining.columns import list_series, looked_up
from basket.mining.covers import Covers
from basket.mining.null_model import Strata
from basket.ranking.tables import pack
from basket.settings.rule_table import RuleTableSettings
from basket.similarity.pairs import PairCounter, Pairs

MOST_COMPANIONS = 4
_MASKS = 1 << PARTNERS
"""A byte's bits say which of an item's partners are in a bundle."""
_MIN_COUNT = 3
_FALSE_BUNDLES = 0.05
"""At most this share of the items gets a partner by luck."""
_ALTERNATIVES = 4
"""Bundles kept of each size above a pair, for when a filter or the stock rules out the best."""
_SHARE_OF_BEST = 0.1
"""A larger bundle must occur this often, relative to the item's best pair."""


def fit(training: TrainingSet, settings: RuleTableSettings, earlier: Fitted) -> Fitted:
    ordinary = training.up_to(earlier.info["thresholds"]["max_order_size"])
    bundles = mine_bundles(ordinary, training.covers, settings.min_customers)
    bundled, sold = bundles["item"].n_unique(), int((training.baskets.counts > 0).sum())
    share = bundled / max(sold, 1)
    choice = f"{share:.0%} of the products sold ({bundled:,} of {sold:,}) have a bundle."
    return Fitted(_index(bundles, training.n_items), {"bundle_share": share}, [choice])


def _index(bundles: pl.DataFrame, n_items: int) -> dict[str, pl.DataFrame]:
    per_item = np.bincount(bundles["item"].to_numpy(), minlength=n_items)
    companions = {"item": bundles["companions"].explode().drop_nulls()}
    return pack("bundles", per_item, {"count": bundles["count"], "total": bundles["item_count"]}) | pack(
        "bundles.companions", bundles["companions"].list.len().to_numpy().astype(np.int64), companions
    )


def mine_bundles(ordinary: AnyBaskets, everything: Covers, min_customers: int) -> pl.DataFrame:
    """Find and rank bundles in the `ordinary` orders, and count them in all orders.

    Columns: `item` and `companions` (codes), `count` and `item_count`. An item's largest bundles come first.
    Those that are `across` follow: spares without its own type, where its first partners are mostly of that.
    """
    found, sold = _candidates(ordinary, min_customers), everything.baskets.counts
    both, left = found["count"].to_numpy(), sold[found["item"].to_numpy()]
    if ordinary is not everything.baskets:
        both = everything.count(found["companions"].list.concat(found["item"]))
    # The lift must pass 1. The rarest companion's count bounds that of all, and that settles most bundles.
    right = (
        found.select(looked_up("companions", pl.Series(sold)).list.min()).to_series().to_numpy(writable=True)
    )
    observed = both * np.int64(len(everything.baskets))
    unsure = np.flatnonzero(observed <= left * right)
    right[unsure] = everything.count(found["companions"][unsure])
    return found.with_columns(count=both.astype(np.int64), item_count=left).filter(observed > left * right)


def _candidates(baskets: AnyBaskets, min_customers: int) -> pl.DataFrame:
    sold = baskets.counts
    items = np.flatnonzero(sold >= _MIN_COUNT)
    if not len(items):
        return pl.DataFrame(
            schema={
                "item": pl.Int32,
                "companions": pl.List(pl.Int32),
                "count": pl.Int32,
                "across": pl.Boolean,
            }
        )
    strata = Strata(baskets)
    counts = baskets.partitions.total(
        lambda part: CSR.of(part).per_item_and_label(strata.of(part), len(strata))[items].astype(np.float64)
    )
    chance = Chance(
        log_p=log(_FALSE_BUNDLES / len(items)),
        total=float(len(baskets)),
        sold=sold.astype(np.float64),
        row_of=np.cumsum(sold >= _MIN_COUNT) - 1,
        counts=counts,
        rates=strata.rates(counts, sold[items]),
        sizes=strata.size,
    )
    shards = by_item(baskets.partitions.map(_by_customer), sold)
    of_shard = partial(_of_shard, chance, min_customers, id_order(baskets), groups_at(baskets.catalogue))
    table = pl.concat(shards.gather(of_shard))
    if table["across"].any():
        table = table.sort("item", maintain_order=True)
        table = table.unique(["item", "companions"], keep="first", maintain_order=True)
    return table


def _by_customer(part: Baskets) -> ItemRows:
    orders, owner = CSR.of(part), owners(part, by_text=True).astype(np.uint32)
    if (owner[1:] < owner[:-1]).any():
        rows = np.argsort(owner)
        orders, owner = orders.take(rows), owner[rows]
    return ItemRows(orders.offsets, orders.codes, part.n_items, owner)


def _of_shard(
    chance: Chance, min_customers: int, ties: NDArray[np.uint32], types: NDArray[np.int64], shard: Shard
) -> pl.DataFrame:
    owner = shard.rows.owners
    assert owner is not None
    counter, any_repeat = PairCounter(shard.rows, _MIN_COUNT), (owner[1:] == owner[:-1]).any()
    weights = np.zeros(len(owner))

    def bundles(items: NDArray[np.uint32], partners: NDArray[np.int64], across: bool) -> pl.DataFrame:
        paired = partners[:, 0] != NOBODY
        together = subset_counts(counter, owner, items[paired], partners[paired], min_customers)
        return _best_subsets(items[paired], partners[paired], together).with_columns(across=across)

    def mine(pairs: Pairs) -> pl.DataFrame:
        items, buyers = pairs.seeds, counter.weigh(pairs, owner, weights)[0] if any_repeat else pairs.counts
        allowed = buyers >= min_customers
        partners = best_partners(pairs, allowed, chance, ties)
        found = [bundles(items, partners, across=False)]
        own_type = (types[partners] == types[items, None]).sum(axis=1)
        if (lacking := (partners[:, -1] != NOBODY) & (own_type >= PARTNERS // 2)).any():
            allowed &= pairs.per_pair(lacking) & (types[pairs.neighbours] != pairs.per_pair(types[items]))
            found.append(bundles(items, best_partners(pairs, allowed, chance, ties), across=True))
        return pl.concat(found)

    return pl.concat(counter.map(mine, shard.items))


def _best_subsets(
    items: NDArray[np.uint32], partners: NDArray[np.int64], together: NDArray[np.int32]
) -> pl.DataFrame:
    """Item by item, the most frequent bundles of each size from the largest down, and then every pair."""
    sizes, chosen = np.bitwise_count(np.arange(_MASKS)), []
    for size in range(MOST_COMPANIONS, 0, -1):
        masks = np.flatnonzero(sizes == size)
        keys = np.sort(masks - together.take(masks, axis=1) * np.int64(_MASKS))  # by count, then by mask
        chosen.append(keys[:, : _ALTERNATIVES if size > 1 else PARTNERS])
    keys = np.hstack(chosen)
    counts, masks = -(keys >> PARTNERS), keys.astype(np.uint8)
    common = (sizes[masks] == 1) | (counts >= _SHARE_OF_BEST * together[:, 1:2])
    kept = common & (counts >= _MIN_COUNT)
    masks, per_item = masks[kept], kept.sum(axis=1)
    is_member = np.unpackbits(masks, bitorder="little").view(bool)
    members = partners.astype(np.int32).repeat(per_item, axis=0).ravel()[is_member]
    columns = {
        "item": items.astype(np.int32).repeat(per_item),
        "companions": list_series("companions", starts(sizes[masks]), members),
        "count": counts[kept].astype(np.int32),
    }
    return pl.DataFrame(columns)
