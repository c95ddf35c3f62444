"""The stored tables of the four-count scores. One pass over the pairs fills them all."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.measures import scores
from basket.recommenders.tables import pack
from basket.similarity.pairs import Pairs
from basket.training.purchases import Purchases

# These grow with the size of the shop. They are stored per group counted, so that no score tells its sales.
_ABSOLUTE = (scores.terms, scores.chi_square, scores.llr)

WORDING = {
    "basket": {"lead": "in", "what": "orders with"},
    "customer": {"lead": "bought by", "what": "customers who bought"},
    "fan": {"lead": "liked by", "what": "customers who liked"},
    "rater": {"lead": "rated by", "what": "customers who rated"},
    "visit": {"lead": "viewed in", "what": "visits that viewed"},
}

Block = dict[str, tuple[NDArray[Any], ...]]


def counted_unit(purchases: Purchases, per: str | None) -> str:
    return per or ("basket" if purchases.customers.is_empty() else "customer")


def neighbour_tables(
    purchases: Purchases,
    formulas: Mapping[str, scores.Formula],
    per: str,
    depth: int,
    total: int | None = None,
) -> dict[str, pl.DataFrame]:
    """A table under each name of `formulas`, of the pairs that enough different customers bought.

    `total` stands in for the number of orders or customers.
    """
    source = purchases.by_order if per == "basket" else purchases.by_history
    counts = source.groups.counts.astype(np.float64)
    total = total or len(source.groups) - len(source.set_aside)

    def best(pairs: Pairs, *_: Any) -> Block:
        block: Block = {}
        other_products = purchases.other_products(pairs)
        for name, formula in formulas.items():
            values = pairs.score(formula, counts, counts, total)
            values *= other_products
            sizes, places = pairs.best(values, depth, purchases.id_order)
            weights = values[places] / (total if formula in _ABSOLUTE else 1)
            block[name] = (sizes, pairs.neighbours[places], weights, pairs.counts[places])
        return block

    if per == "basket":
        blocks = purchases.map_order_pairs(np.zeros(len(purchases.baskets)), best)
    else:
        blocks = source.counter.map(best)
    tables: dict[str, pl.DataFrame] = {}
    for name in formulas:
        sizes, neighbours, weights, both = map(np.concatenate, zip(*(b[name] for b in blocks), strict=True))
        both = source.true_counts(sizes, neighbours, both)
        entries = {"neighbour": neighbours.view(np.int32), "weight": weights, "count": both}
        tables |= pack(name, sizes, entries, total=source.whole.counts)
    return tables
