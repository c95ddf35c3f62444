"""The stored tables of the four-count scores. One pass over the pairs fills them all."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from basket.measures import scores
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


def neighbour_tables(
    shop: WholeShop, formulas: Mapping[str, scores.Formula], per: str, depth: int, total: int | None = None
) -> dict[str, pl.DataFrame]:
    """A table under each name of `formulas`, of the pairs that enough different customers bought.

    `total` stands in for the number of orders or customers.
    """
    counted = Counted(shop, per)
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
        tables |= pack(name, lists.sizes(shop.n_items), entries, total=counted.whole_counts)
    return tables
