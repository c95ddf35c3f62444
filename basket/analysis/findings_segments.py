"""For the report: how the largest segments shop, and the leading rules that differ in one."""

from math import log

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.differences import Floats, Panels, Rows, Shares, discoveries
from basket.analysis.findings_change import ALPHA
from basket.analysis.inputs import MANY_GUESTS, is_place, segment_columns
from basket.analysis.subgroups import Coded
from basket.data import Baskets
from basket.data.chunking import row_chunks
from basket.data.csr import row_numbers
from basket.ingest.headers import meaning

KINDS, LEADING_RULES, DIFFERENCES = 10, 150, 3
_VALUES = 8
_FEWEST_ORDERS, _FEWEST_CUSTOMERS = 30, 10
"""A smaller segment would say little, and might stand for one person."""
_GUESTS_BESIDE_CUSTOMERS = 1000
"""The guest orders that stand in for those customers. Far more are needed, as one guest may order often."""
_FEWEST_TRIES, _NOTABLE = 20, 1.25


def segment_tables(baskets: Baskets, rules: Coded) -> dict[str, pl.DataFrame]:
    kinds = [name for name in segment_columns(baskets) if not _is_personal(name)][:KINDS]
    if not kinds:
        return {}
    orders, panels = _order_facts(baskets), Panels(rules.covers)
    leading = Coded(
        rules.both[:LEADING_RULES], rules.left[:LEADING_RULES], rules.right[:LEADING_RULES], rules.covers
    )
    profiles, differences = [], []
    for kind in kinds:
        values = baskets.orders[kind]
        profile = _profile(orders.with_columns(value=values), _fewest_guests(baskets, kind))
        if profile.is_empty() or profile["orders"][0] == len(baskets):
            continue
        part = values.replace_strict(profile["value"], range(profile.height), default=profile.height)
        found = _differences(leading, panels, part.cast(pl.Int64).to_numpy(writable=True), profile.height)
        names = profile.select(segment=pl.lit(kind), value=pl.col("value").cast(pl.String))
        profiles.append(
            names.hstack(profile.drop("value")).with_columns(values=values.drop_nulls().n_unique())
        )
        differences.append(names[found["part"]].hstack(found.drop("part")))
    if not profiles:
        return {}
    ranked = pl.concat(differences).sort("q", maintain_order=True).drop("q")
    return {"segments": pl.concat(profiles), "segment_rules": ranked}


def _is_personal(column: str) -> bool:
    """Whether it is headed like a name or an address."""
    concepts, whole = meaning(column)
    names_one = bool(concepts & {"personal", "email", "name"}) or (whole and "customer" in concepts)
    return names_one and not is_place(column)


def _fewest_guests(baskets: Baskets, column: str) -> int:
    """A shop that knows no customer, such as a till, can still compare its stores."""
    if baskets.orders["customer"].count():
        return _GUESTS_BESIDE_CUSTOMERS
    return _FEWEST_ORDERS if is_place(column) else MANY_GUESTS


def _order_facts(baskets: Baskets) -> pl.DataFrame:
    spend = None
    if baskets.amounts is not None:
        spend, sizes = np.zeros(len(baskets)), baskets.sizes
        for rows, entries in row_chunks(baskets.offsets):
            spend[rows] = np.bincount(row_numbers(sizes[rows]), baskets.amounts[entries], len(sizes[rows]))
    return pl.DataFrame({"customer": baskets.orders["customer"], "size": baskets.sizes}).with_columns(
        spend=pl.lit(spend, pl.Float64)
    )


def _profile(orders: pl.DataFrame, fewest_guests: int) -> pl.DataFrame:
    """The largest segments of the column `value`."""
    segments = (
        orders.drop_nulls("value")
        .group_by("value")
        .agg(
            orders=pl.len().cast(pl.Int64),
            is_anonymous=(pl.col("customer").drop_nulls().n_unique() >= _FEWEST_CUSTOMERS)
            | (pl.col("customer").null_count() >= fewest_guests),
            mean_size=pl.col("size").mean().round(2),
            mean_spend=pl.col("spend").mean().round(2),
        )
        .filter(pl.col("orders") >= _FEWEST_ORDERS, "is_anonymous")
    )
    return segments.sort("orders", "value", descending=[True, False]).drop("is_anonymous").head(_VALUES)


def _differences(rules: Coded, panels: Panels, part: NDArray[np.int64], parts: int) -> pl.DataFrame:
    """The clearest few of each part. Orders in none of them have the number `parts`."""
    counts = rules.by_part(part, parts + 1)[:2]
    inside, outside = counts[:, :, :-1], counts.sum(axis=2, keepdims=True) - counts[:, :, :-1]
    shares = Shares(*inside.reshape(2, -1), *outside.reshape(2, -1))
    rule, where = np.divmod(np.arange(len(shares.hits)), parts)
    low, high = np.sort([shares.hits * shares.other_tries, shares.other_hits * shares.tries], axis=0)
    notable = (np.minimum(shares.tries, shares.other_tries) >= _FEWEST_TRIES) & (high >= _NOTABLE * low)

    def design_effects(rows: Rows) -> Floats:
        chosen = rule[rows]
        return panels.design_effects_by_part(part, where[rows], rules.both[chosen], rules.left[chosen])

    q = discoveries(shares, np.where(notable, log(max(len(rule), 1)), np.inf), ALPHA, design_effects)
    columns = dict(zip(("count", "total", "other_count", "other_total"), shares, strict=True))
    table = pl.DataFrame({"part": where, "rule": rule, **columns}).cast(pl.Int64).with_columns(q=q)
    table = table.filter(pl.col("q").is_not_nan()).sort("q", maintain_order=True)
    return table.filter(pl.int_range(pl.len()).over("part") < DIFFERENCES)
