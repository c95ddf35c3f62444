"""What the report needs of the orders, which a model does not keep. No table here names a customer.

    findings.sizes           size, orders
    findings.rules           row for row with the rules: at_stake if there are prices, and with dates
                             earlier_count, earlier_total, later_count, later_total and trend
    findings.periods         first, last, orders: the earlier half, then the later
    findings.categories      category, other, count, design_effect: a square, row by row, with own counts on
                             its diagonal
    findings.segments        segment, value, orders, mean_size, mean_spend, values (of its kind)
    findings.segment_rules   segment, value, rule (its row), count, total, other_count, other_total
    findings.offers, .promotions, .delisting, .segment_items, .seasons, .scopes: from `decision_tables`

A table that cannot be filled is left out. Halves, segments and decisions need all orders on one machine.
"""

from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.findings_change import change_tables
from basket.analysis.findings_decisions import decision_tables
from basket.analysis.findings_segments import segment_tables
from basket.analysis.inputs import flat_codes
from basket.analysis.subgroups import Coded
from basket.data import AnyBaskets, Baskets
from basket.data.csr import CSR, starts
from basket.mining.columns import list_series
from basket.mining.covers import Covers
from basket.mining.remeasure import with_measures
from basket.mining.repeats import Repeats

_CATEGORIES = 100


def findings_tables(covers: Covers, rules: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """`rules` is the model's table, best first."""
    baskets = covers.baskets
    left, right = (_in_codes(rules[side], baskets) for side in ("antecedent", "consequent"))
    in_codes = Coded(left.list.concat(right), left, right, covers)
    tables: dict[str, pl.DataFrame] = {}
    if isinstance(baskets, Baskets):
        tables = change_tables(baskets, in_codes) | segment_tables(baskets, in_codes)
    if baskets.has_amounts:
        tables["rules"] = pl.DataFrame([_at_stake(rules, in_codes), *tables.get("rules", [])])
    sizes = np.flatnonzero(baskets.size_counts)
    tables["sizes"] = pl.DataFrame({"size": sizes, "orders": baskets.size_counts[sizes]})
    tables |= _category_pairs(baskets) | decision_tables(baskets, tables.get("segments"))
    return {f"findings.{name}": table for name, table in tables.items()}


def _in_codes(lists: pl.Series, baskets: AnyBaskets) -> pl.Series:
    sizes, codes = flat_codes(lists, baskets.catalogue["item"])
    return list_series(lists.name, starts(sizes), codes)


def _at_stake(rules: pl.DataFrame, coded: Coded) -> pl.Series:
    """The counts of the sides follow from a rule's measures."""
    confidence = pl.col("confidence")
    counts = rules.select(
        "count",
        antecedent_count=(pl.col("count") / confidence).round(),
        consequent_count=(confidence / pl.col("lift") * len(coded.covers.baskets)).round(),
    )
    return with_measures(counts.with_columns(consequent=coded.right), ["at_stake"], coded.covers)["at_stake"]


def _category_pairs(baskets: AnyBaskets) -> dict[str, pl.DataFrame]:
    catalogue = baskets.catalogue
    if "category" not in catalogue.columns:
        return {}
    category = catalogue["category"].cast(pl.String)
    names = category.filter((catalogue["count"] > 0) & (category != "")).unique().sort()
    if len(names) < 2:
        return {}
    orders = baskets.partitions.total(partial(_orders_with, _codes_among(names, category), len(names)))
    names = names.gather(np.argsort(-orders, kind="stable")[:_CATEGORIES])
    catalogue = names.to_frame("item")
    rolled = baskets.recoded(catalogue, partial(_in_categories, _codes_among(names, category), catalogue))
    square = rolled.partitions.total(_orders_with_both)
    first, second = cells = np.indices(square.shape).reshape(2, -1)
    pairs = {
        "category": names.gather(first),
        "other": names.gather(second),
        "count": square.ravel(),
        "design_effect": Repeats(Covers(rolled)).of_pairs(cells.T),
    }
    return {"categories": pl.DataFrame(pairs)}


def _codes_among(names: pl.Series, category: pl.Series) -> NDArray[np.int64]:
    return category.replace_strict(names, np.arange(len(names)), default=-1).fill_null(-1).to_numpy()


def _orders_with(codes: NDArray[np.int64], width: int, part: Baskets) -> NDArray[np.int64]:
    return np.sum([piece.recoded(codes, width).counts for piece in CSR.of(part).chunks()], axis=0)


def _in_categories(codes: NDArray[np.int64], catalogue: pl.DataFrame, part: Baskets) -> Baskets:
    groups = CSR.of(part).recoded(codes, catalogue.height)
    return Baskets(groups.offsets, groups.codes, catalogue.with_columns(count=groups.counts), part.orders)


def _orders_with_both(part: Baskets) -> NDArray[np.int64]:
    matrices = (piece.matrix(np.int64(1)) for piece in CSR.of(part).chunks())
    return np.sum([(holds.T @ holds).toarray() for holds in matrices], axis=0)
