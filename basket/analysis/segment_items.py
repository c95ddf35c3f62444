"""`segment_items`: what a store, month, weekday or kind of customer buys more of.

The unit of evidence is the customer. One who bought an item n times counts as the root of n, so that a few
regulars neither make a difference nor hide one, and is compared with those who order about as often.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import betainc

from basket.analysis.categories import roll_up
from basket.analysis.differences import Floats, Rows, q_values
from basket.analysis.matrices import incidence, one_hot
from basket.analysis.segmentation import segmented
from basket.data import Baskets, check_baskets
from basket.errors import SettingError
from basket.settings.decisions import SegmentItemSettings

_FEWEST = 5
"""A segment's item is listed if it is in this many orders there, or would be at its overall rate."""
_FEWEST_FOR_TYPICAL = 10


def segment_items(baskets: Baskets, by: str, level: str = "item", **options: Any) -> pl.DataFrame:
    """How much more or less of each item each segment buys; first what it clearly buys more of.

    `index` is the share of the segment's orders that hold the item, over that share elsewhere: 2 is twice as
    often. A segment with larger baskets buys more of everything, so `differs` ("higher" or "lower") also
    takes a clear distance from `typical_index`, that of the segment's median item.

    by: a column of `baskets.orders`, or "hour", "weekday", "week", "month", "quarter" or "year".
    level: "item", or a level of the catalogue such as "category".
    alpha: the false-discovery rate at which a difference is called.
    min_orders: list only segments with at least this many orders.
    """
    settings = SegmentItemSettings.of(options)
    check_baskets(baskets)
    segments = segmented(roll_up(replace(baskets, values={}), level), by, settings.min_orders)
    baskets = segments.baskets
    if len(segments.sizes) < 2:
        raise SettingError(f"All orders have the same {by}, so there is nothing to compare; choose another.")
    items = np.flatnonzero(baskets.counts >= _FEWEST)
    holds, everywhere = incidence(baskets)[:, items], baskets.counts[items]
    customers, tables = _Customers(holds, baskets.owners), []
    members = one_hot(segments.of_basket, len(segments.sizes)).T.tocsr()
    for segment in segments.listed:
        rows = members.indices[members.indptr[segment] : members.indptr[segment + 1]]
        hits, share = holds[rows].sum(0), len(rows) / len(baskets)
        listed = np.flatnonzero(np.maximum(hits, everywhere * share) >= _FEWEST)
        hits, total = hits[listed], everywhere[listed]
        index, typical = _odds_ratios(hits, total, share)
        is_higher, p = customers.test(rows, listed)
        columns = {
            "segment": np.full(len(hits), segment),
            "item": items[listed],
            "index": index,
            "typical_index": np.full(len(hits), typical),
            "count": hits.astype(np.int64),
            "orders": np.full(len(hits), len(rows)),
            "support": hits / len(rows),
            "support_elsewhere": (total - hits) / (len(baskets) - len(rows)),
            "q_value": np.where(is_higher == (index > 1), p, 1.0),
        }
        tables.append(pl.DataFrame(columns))
    table, tests = pl.concat(tables), len(items) * len(segments.listed)
    q = q_values(np.log(np.maximum(table["q_value"].to_numpy(), 1e-300) * tests), 1)
    direction = pl.when(pl.col("index") > 1).then(pl.lit("higher")).otherwise(pl.lit("lower"))
    table = table.drop("q_value").with_columns(
        segment=segments.names[table["segment"]],
        item=baskets.ids[table["item"]],
        differs=pl.when(pl.Series(q <= settings.alpha)).then(direction),
        q_value=np.nan_to_num(q, nan=1),
    )
    return table.sort("differs", "q_value", -pl.col("count"), "segment", "item", nulls_last=True)


def _odds_ratios(inside: Floats, total: NDArray[Any], share: Floats | float) -> tuple[Floats, float]:
    """What a segment bought against the rest, given its `share` by chance; and that of its median item."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = inside * (1 - share) / (np.maximum(total - inside, 0) * share)
    common = ratios[total * np.minimum(share, 1 - share) >= _FEWEST]
    typical = float(np.median(common)) if len(common) >= _FEWEST_FOR_TYPICAL else 1.0
    return ratios, typical if 0 < typical < np.inf else 1.0


class _Customers:
    """Their purchases by item. A band holds the customers with about as many orders."""

    def __init__(self, holds: csr_array, owner: NDArray[np.int64]) -> None:
        self._holds, self._owner, self._orders = holds, owner, np.bincount(owner)
        self._bought = (one_hot(owner, len(self._orders)).T @ holds).tocsr()
        _, self._band, self._in_band = np.unique(
            (2 * np.log2(np.maximum(self._orders, 1))).astype(int), return_inverse=True, return_counts=True
        )
        bands = one_hot(self._band, len(self._in_band)).T
        self._roots = (bands @ self._bought.sqrt()).toarray()
        squares = (bands @ self._bought).toarray() - self._roots**2 / self._in_band[:, None]
        self._variances = squares / np.maximum(self._in_band - 1, 1)[:, None]

    def test(self, rows: Rows, items: Rows) -> tuple[NDArray[np.bool_], Floats]:
        """For each item, whether these orders hold more than expected, and the two-sided p-value.

        The test is binomial, on counts divided by the design effect (Rao and Scott, 1992).
        """
        who, number, orders = np.unique(self._owner[rows], return_inverse=True, return_counts=True)
        part, bought = orders / self._orders[who], self._bought[who][:, items]
        hits = one_hot(number, len(who)).T.tocsr() @ self._holds[rows][:, items]
        roots = self._roots[:, items]
        damped = hits.multiply(bought.power(-0.5))
        inside, squares, total = damped.sum(0), damped.power(2).sum(0), roots.sum(0)
        parts, part_squares = (np.bincount(self._band[who], part**n, len(self._in_band)) for n in (1, 2))
        share = ((parts / self._in_band) @ roots / total).clip(1e-12, 1 - 1e-12)

        # Chance decides who is in the segment, and which of a customer's purchases fall into it.
        between = (part_squares - parts**2 / self._in_band) @ self._variances[:, items]
        shown = squares - 2 * part @ hits + part**2 @ bought
        shown *= np.minimum(share * total / np.maximum(inside, 1e-9), 1)  # at the expected level
        within = np.maximum(part * (1 - part) @ bought.sign(), shown)
        clump = squares / np.maximum(inside, 1e-9) * (1 - hits.sign().sum(0) / len(who))
        effect = np.maximum((between + within) / (total * share * (1 - share)), clump).clip(1e-3)

        ratios, typical = _odds_ratios(inside, total, share)
        odds = share / (1 - share) * ratios.clip(min(typical, 1), max(typical, 1))
        chance, here, elsewhere = odds / (1 + odds), inside / effect, np.maximum(total - inside, 0) / effect
        tails = betainc(here, elsewhere + 1, chance), betainc(elsewhere, here + 1, 1 - chance)
        return ratios > 1, np.minimum(2 * np.fmin(*tails), 1)
