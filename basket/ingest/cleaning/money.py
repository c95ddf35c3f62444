"""Revenue and prices, in one currency."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.errors import unknown
from basket.ingest.cleaning.reasons import RETURNS, Verdict
from basket.ingest.cleaning.refunds import match_refunds
from basket.ingest.cleaning.sales import Sales
from basket.ingest.numbering import Numbers
from basket.ingest.pieces import Mask, by_piece, count, look_up, rows_where
from basket.native.threads import side_by_side


class Money(NamedTuple):
    of_line: NDArray[np.float64]
    """Net, for each kept line."""
    revenue: NDArray[np.float64]
    """For each item."""
    price: NDArray[np.float64]


def count_money(sales: Sales, verdict: Verdict, kept: Mask, item: Numbers) -> Money:
    """`item` is that of each kept line."""
    lines, items = sales.lines, sales.items.table.height
    # Lines in other currencies point at one more figure, which has no money.
    money, unit = (np.append(lines.figures[name].fill_null(0).to_numpy(), 0.0) for name in ("money", "unit"))
    if len(foreign := _foreign_lines(sales)):
        lines = replace(lines, figure=lines.figure.copy())
        lines.figure[foreign] = lines.figures.height
    of_line = look_up(money, lines.figure, kept)

    def net_revenue() -> NDArray[np.float64]:
        if len(returns := verdict.rows(RETURNS)):
            sold = verdict.fates >= verdict.first_choice
            rows, taken = match_refunds(lines, sales.grouping, sales.items.of_product, money, sold, returns)
            rows, taken = rows[kept[rows]], taken[kept[rows]]
            np.subtract.at(of_line, rows - np.searchsorted(np.flatnonzero(~kept), rows), taken)
            sales.report.returned = round(float(taken.sum()), 6)
        return count(item, items, of_line).round(6) + 0.0

    revenue, price = side_by_side(net_revenue, lambda: _typical_prices(item, lines.figure, kept, unit, items))
    sales.report.revenue = round(float(revenue.sum()), 6)
    return Money(of_line, revenue, price)


def _foreign_lines(sales: Sales) -> NDArray[np.intp]:
    """The currency is a column, or a sign beside the money."""
    lines, wanted, report = sales.lines, sales.settings.currency, sales.report
    if "currency" in lines.heads.columns and lines.heads["currency"].count():
        names, number = lines.heads["currency"].cast(pl.String).str.to_uppercase(), lines.head
    else:
        names, number = lines.figures["sign"].str.to_uppercase(), lines.figure
    found = names.drop_nulls().unique().sort().to_list()
    if wanted is not None and found and wanted.upper() not in found:
        raise unknown("currency", wanted, found)
    if len(found) < 2:
        report.currency = found[0] if found else wanted
        return np.zeros(0, np.intp)
    totals = (
        pl.DataFrame({"name": names, "lines": count(number, len(names))}).drop_nulls().group_by("name").sum()
    )
    report.currency = wanted.upper() if wanted else totals.sort(-pl.col("lines"), "name")["name"][0]
    others = ", ".join(name for name in found[:8] if name != report.currency)
    report.notes.append(
        f"Money is counted in {report.currency}; lines in {others} add none, and --currency chooses."
    )
    return rows_where((names != report.currency).fill_null(False).to_numpy(), number)


def _typical_prices(
    item: Numbers, figure: Numbers, kept: Mask, unit: NDArray[np.float64], items: int
) -> NDArray[np.float64]:
    """Each item's median unit price above 0, the lower of two middle ones; NaN if it has none."""
    prices, rank = np.unique(np.where(unit > 0, unit, np.inf), return_inverse=True)
    bits = len(prices).bit_length()
    kind: Any = np.int32 if items.bit_length() + bits < 32 else np.int64
    keys = look_up(rank.astype(kind), figure, kept)
    by_piece(
        lambda p: np.bitwise_or(keys[p], np.left_shift(item[p], bits, dtype=kind), out=keys[p]), len(keys)
    )
    keys.sort()
    floors = np.arange(items, dtype=kind) << bits
    starts, ends = (
        np.searchsorted(keys, floors),
        np.searchsorted(keys, floors + kind(np.isfinite(prices).sum())),
    )
    middle = keys.take((starts + ends - 1) // 2, mode="clip") & (1 << bits) - 1
    return np.where(ends > starts, prices[middle].round(6), np.nan)
