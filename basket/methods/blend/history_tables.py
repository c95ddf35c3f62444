"""The stored tables of what each customer bought, and what they disliked."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.data.csr import CSR, row_numbers, starts, take_rows
from basket.methods.blend.adjustment import Adjustment
from basket.methods.blend.history_signals import AGAIN, IN_CART, history_signals
from basket.methods.fitting.purchases import Purchases
from basket.methods.fitting.training_set import ItemFacts
from basket.ranking.tables import pack

Tables = dict[str, pl.DataFrame]

_LINES = 1 << 17  # at a time


def history_tables(purchases: Purchases, facts: ItemFacts, in_cart: Adjustment, again: Adjustment) -> Tables:
    """Each customer's rows depend on their own orders and the `facts` alone."""
    people = len(purchases.customers)
    sizes = purchases.by_customer.sizes[:people]
    entries: dict[str, NDArray[Any]] = {}
    filled = 0
    for chunk in purchases.by_chunk(partial(_entries, facts, in_cart, again), guests=False, lines=_LINES):
        entries = entries or {name: np.empty(sizes.sum(), column.dtype) for name, column in chunk.items()}
        for name, column in chunk.items():
            entries[name][filled : filled + len(column)] = column
        filled += len(chunk["item"])
    orders = np.diff(purchases.firsts[: people + 1])
    rows = pl.DataFrame({"customer": purchases.customers, "size": sizes, "orders": orders})
    rows, unwanted = _with_dislikes(rows, purchases.baskets)
    about = rows.select("customer", "orders", text=pl.col("customer").cast(pl.String)).to_dict()
    tables = pack("histories", rows["size"].to_numpy(), entries, **about)
    return tables | pack("disliked", unwanted.sizes, {"item": unwanted.codes})


def joined(parts: list[Tables]) -> Tables:
    """The `history_tables` of several partitions as one, in the order of the ids' text."""
    if len(parts) == 1:
        return parts[0]
    order = pl.concat(part["histories.rows"]["text"] for part in parts).arg_sort().to_numpy()
    tables: Tables = {}
    for name in ("histories", "disliked"):
        rows, entries = (pl.concat(part[each] for part in parts) for each in (f"{name}.rows", name))
        sizes = (rows["end"] - rows["start"]).to_numpy()
        columns = {each.name: take_rows(starts(sizes), order, each.to_numpy())[1] for each in entries}
        tables |= pack(name, sizes[order], columns, **rows[order].drop("start", "end").to_dict())
    return tables


def _entries(
    facts: ItemFacts, in_cart: Adjustment, again: Adjustment, purchases: Purchases
) -> dict[str, NDArray[Any]]:
    """Customer by customer, the items of most interest first."""
    known = history_signals(purchases, facts)
    habit, boost = in_cart(known.signals.only(IN_CART))
    (odds,) = again(known.signals.only(AGAIN))
    interest = known.interest.astype(np.float32)
    # Positive floats order as their bits do.
    order = np.argsort((row_numbers(known.items.sizes) << 32) - interest.view(np.int32), kind="stable")
    columns = {"item": known.items.codes, "count": known.counts, "interest": interest}
    columns |= {"boost": boost, "habit": habit, "again": odds / (1 + odds)}
    return {name: column[order] for name, column in columns.items()}


def _with_dislikes(rows: pl.DataFrame, baskets: Baskets) -> tuple[pl.DataFrame, CSR]:
    """Add the customers who bought or liked nothing, and give each customer's disliked items."""
    disliked, ids = baskets.disliked, pl.col("customer").cast(rows.schema["customer"])
    for others in (baskets.newcomers, baskets.ratings):
        if others is not None:
            rows = rows.join(others.select(ids).unique(), on="customer", how="full", coalesce=True)
            rows = rows.with_columns(pl.col("size", "orders").fill_null(0)).sort(ids.cast(pl.String))
    if disliked is None:
        return rows, CSR(np.zeros(rows.height + 1, np.int64), np.zeros(0, np.int32), 0)
    critics = disliked.orders.select(ids)
    row = critics["customer"].replace_strict(rows["customer"], np.arange(rows.height), default=rows.height)
    entries = np.repeat(row.to_numpy(), disliked.sizes)
    unwanted = CSR.from_entries(entries, disliked.codes, rows.height, disliked.n_items)
    return rows, CSR(unwanted.offsets, unwanted.codes[: unwanted.offsets[-1]], unwanted.n_items)
