"""The stored tables of the four-count scores. One pass over the pairs fills them all."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from basket.baskets import Baskets
from basket.measures import scores
from basket.mining.outsize import outsize_orders
from basket.recommenders.tables import pack
from basket.training.pair_lists import Counted, Ranking
from basket.training.whole_shop import WholeShop

# These grow with the size of the shop. They are stored per group counted, so that no score tells its sales.
_ABSOLUTE = (scores.terms, scores.chi_square, scores.llr)


def counted_unit(shop: WholeShop, per: str | None) -> str:
    """By default customers, unless there are none, or most of what they bought is in enormous histories."""
    if per or not shop.n_customers:
        return per or "basket"
    histories = Counted(shop, "customer")
    return "customer" if 2 * histories.counts.sum() >= histories.whole_counts.sum() else "basket"


def largest_counted(shop: WholeShop, max_order_size: int | None) -> int | None:
    """The size above which orders are outsize, if any is. Someone who rates a great deal is not."""
    if isinstance(shop.baskets, Baskets) and shop.baskets.ratings is not None:
        return None
    outsize = outsize_orders(shop.baskets, max_order_size)
    return outsize.largest if outsize else None


def neighbour_tables(
    shop: WholeShop,
    formulas: Mapping[str, scores.Formula],
    per: str,
    depth: int,
    total: int | None = None,
    max_order_size: int | None = None,
) -> dict[str, pl.DataFrame]:
    """A table under each name of `formulas`, of the pairs that enough different customers bought.

    `total` stands in for the number of orders or customers. A row's `total` is over all of those, and its
    `counted` over the ones that its weights come from.
    """
    counted = Counted(shop, per, max_order_size)
    counts, size = counted.counts.astype(np.float64), total or counted.total

    def ranking(formula: scores.Formula) -> Ranking:
        return Ranking(lambda pairs, _: pairs.score(formula, counts, counts, size), depth)

    tables: dict[str, pl.DataFrame] = {}
    for name, lists in zip(formulas, counted.best(list(map(ranking, formulas.values()))), strict=True):
        entries = {
            "neighbour": lists.neighbours.view(np.int32),
            "weight": lists.values / size if formulas[name] in _ABSOLUTE else lists.values,
            "count": lists.whole_counts,
        }
        tables |= pack(
            name, lists.sizes(shop.n_items), entries, total=counted.whole_counts, counted=counted.counts
        )
    return tables
