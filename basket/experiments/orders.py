"""The shop's own order export, as the source of money."""

from typing import NamedTuple

import numpy as np
import polars as pl

from basket.data import Baskets
from basket.errors import InputError
from basket.experiments.events import EventRows, order_hash
from basket.experiments.state import DAY, Experiment, ExperimentState
from basket.experiments.store import EventStore


class Joined(NamedTuple):
    reported: int
    matched: int


def order_values(baskets: Baskets) -> pl.DataFrame:
    """The orders with their net `money`."""
    if baskets.amounts is None:
        raise InputError("These orders have no money; name its column with --price or --total.")
    rows = np.repeat(np.arange(len(baskets)), baskets.sizes)
    return baskets.orders.with_columns(money=np.bincount(rows, baskets.amounts, len(baskets)).round(4))


def join_export(
    store: EventStore, state: ExperimentState, experiment: Experiment, baskets: Baskets
) -> Joined:
    """Store the export's money with the purchases of the same order id.

    A purchase that a page reported well within the export's period, and that the export lacks, was cancelled
    or made up. It gets no money. The margin of a day allows for the export's time zone.
    """
    orders = order_values(baskets)
    if "order" not in orders.columns:
        raise InputError("These orders have no ids to join by; name their column with --order.")
    ids = pl.Series([order_hash(state, each) for each in orders["order"].cast(pl.String)], dtype=pl.Int64)
    money = orders.group_by(order_id=ids).agg(pl.col("money").sum().clip(0))
    purchases = store.purchases(experiment.started).join(money, on="order_id", how="left")
    reported, matched = (rows["order_id"].n_unique() for rows in (purchases, purchases.drop_nulls("money")))
    if reported and not matched:
        raise InputError(
            f"None of the {reported:,} reported orders is in this export; give one that covers the "
            "experiment, and name the column of the ids that purchase events send with --order."
        )
    times = orders["time"].dt.epoch("us")
    is_covered = pl.col("time").is_between(pl.lit(times).min() + DAY, pl.lit(times).max() - DAY)
    exported = pl.coalesce("money", pl.when(is_covered & pl.col("revenue").is_null()).then(0.0))
    changed = purchases.filter(exported.is_not_null() & exported.ne_missing(pl.col("exported")))
    rows = changed.with_columns(exported=exported, revenue=None).drop("money").rows()
    for start in range(0, len(rows), 20_000):  # the service's writers get in between
        store.write(EventRows(purchases=rows[start : start + 20_000]))
    return Joined(reported, matched)
