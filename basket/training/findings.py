"""What the report needs of the orders, which a model does not keep. No table here names a customer.

    findings.sizes           size, orders
    findings.rules           row for row with the rules: at_stake if there are prices, and with dates
                             earlier_count, earlier_total, later_count, later_total and trend
    findings.periods         first, last, orders: the earlier half, then the later
    findings.categories      category, other, count: a square, row by row, with own counts on its diagonal
    findings.segments        segment, value, orders, mean_size, mean_spend
    findings.segment_rules   segment, value, rule (its row), count, total, other_count, other_total

A table that the orders cannot fill is left out.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse

from basket.analysis.categories import roll_up
from basket.analysis.parts import Coded, coded
from basket.baskets import Baskets
from basket.mining.remeasure import recounted, with_measures
from basket.training.findings_change import change_tables
from basket.training.findings_segments import segment_tables

_CATEGORIES = 100


def findings_tables(baskets: Baskets, rules: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """`rules` is the model's table, best first."""
    in_codes = coded(rules, baskets)
    tables = change_tables(baskets, in_codes) | segment_tables(baskets, in_codes)
    if baskets.amounts is not None:
        tables["rules"] = pl.DataFrame([_at_stake(in_codes), *tables.get("rules", [])])
    sizes, orders = np.unique(baskets.sizes, return_counts=True)
    tables |= {"sizes": pl.DataFrame({"size": sizes, "orders": orders})} | _category_pairs(baskets)
    return {f"findings.{name}": table for name, table in tables.items()}


def _at_stake(rules: Coded) -> pl.Series:
    sides = pl.DataFrame({"antecedent": rules.left, "consequent": rules.right})
    return with_measures(recounted(sides, rules.covers), ["at_stake"], rules.covers)["at_stake"]


def _category_pairs(baskets: Baskets) -> dict[str, pl.DataFrame]:
    catalogue = baskets.catalogue
    if "category" not in catalogue.columns:
        return {}
    category = catalogue["category"].cast(pl.String)
    if category.filter(catalogue["count"] > 0).drop_nulls().n_unique() < 2:
        return {}
    # Products with no category get a blank one, which is dropped below; `roll_up` would warn of them.
    rolled = roll_up(replace(baskets, catalogue=catalogue.with_columns(category.fill_null("")), amounts=None))
    names = rolled.catalogue["item"]
    largest = (names != "").arg_true().head(_CATEGORIES).to_numpy()
    holds = sparse.csr_array((np.ones(len(rolled.codes), np.int32), rolled.codes, rolled.offsets))[:, largest]
    pairs = {
        "category": names.gather(np.repeat(largest, len(largest))),
        "other": names.gather(np.tile(largest, len(largest))),
        "count": (holds.T @ holds).toarray().ravel().astype(np.int64),
    }
    return {"categories": pl.DataFrame(pairs)}
