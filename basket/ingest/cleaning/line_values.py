"""The value columns of the kept lines: revenue, and where known quantity, cost and discount."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import count_codes
from basket.ingest.cleaning.sales import Sales
from basket.ingest.numbering import Numbers
from basket.ingest.passes import Mask, look_up


def line_values(sales: Sales, item: Numbers, kept: Mask) -> dict[str, NDArray[Any]]:
    """`item` is that of each kept line."""
    lines, context = sales.lines, sales.context

    def column(name: str, blank: float = 0, kind: type = np.float32) -> NDArray[Any]:
        return look_up(lines.values[name].fill_null(blank).to_numpy().astype(kind), lines.value_row, kept)

    def is_given(name: str, values: pl.Series) -> bool:
        return context.decide(f"lines give {name}", bool(values.any()), any)

    values = {"revenue": column("money", kind=np.float64)}
    if is_given("quantity", lines.values["quantity"] != 1):
        values["quantity"] = column("quantity")
    if is_given("discount", lines.values["discount"] > 0):
        values["discount"] = column("discount")
    listed = sales.items.table.get_column("cost", default=None)
    has_own = is_given("cost", lines.values["cost"] > 0)
    if has_own or listed is not None or context.settings.margin is not None:
        own = column("cost", np.nan, np.float64) if has_own else np.full(len(item), np.nan)
        values["cost"] = _completed(own, values, item, sales)
    return values


def _completed(
    cost: NDArray[np.float64], values: dict[str, NDArray[Any]], item: Numbers, sales: Sales
) -> NDArray[np.float64]:
    """A line without a cost takes the catalogue's, or that of its item's other lines, or the overall rate."""
    if not (lacking := np.isnan(cost)).any():
        return cost
    table, rate = sales.items.table, sales.context.settings.margin
    units = values.get("quantity", np.ones(len(item), np.float32))
    sums = (count_codes(item[~lacking], table.height, each[~lacking]) for each in (cost, units))
    each = (pl.Series(next(sums)) / pl.Series(next(sums))).fill_nan(None)
    each = table["cost"].fill_null(each) if "cost" in table.columns else each
    cost[lacking] = each.fill_null(np.nan).to_numpy()[item[lacking]] * units[lacking]
    return cost if rate is None else np.where(np.isnan(cost), values["revenue"] * (1 - rate), cost)


def deduct(refunds: pl.DataFrame, values: dict[str, NDArray[Any]], kept: Mask) -> float:
    """Takes the refunds off the revenue, and as large a share off the other values. Returns their sum."""
    is_refunded = np.zeros(len(kept), bool)
    is_refunded[refunds["line"].to_numpy()] = True
    totals = refunds.group_by("line", maintain_order=True).sum().sort("line")
    taken, rows = (
        totals["taken"].to_numpy()[kept[totals["line"].to_numpy()]],
        np.flatnonzero(is_refunded[kept]),
    )
    left = 1 - taken / values["revenue"][rows]
    for name, column in values.items():
        column[rows] = column[rows] - taken if name == "revenue" else column[rows] * left
    return float(taken.sum())
