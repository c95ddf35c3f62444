"""Which lines make one basket."""

from typing import NamedTuple

import numpy as np
import polars as pl

from basket.baskets import Report
from basket.ingest.cleaning.values import first_of_group
from basket.ingest.lines import HAS_ORDER, SOURCE, of_role
from basket.ingest.numbering import Numbers, number_rows, run_starts
from basket.ingest.pieces import Mask
from basket.ingest.table import ROW


class Grouping(NamedTuple):
    basket: Numbers
    """For each head."""
    baskets: int
    label: pl.Series | None
    """For each head, its order's id, made whole with the store, till or day where numbers restart."""
    homeless: pl.Series
    """The heads that name no order."""


def group_orders(heads: pl.DataFrame, is_sale: Mask | None, report: Report) -> Grouping:
    """`is_sale` marks the heads that can show that order numbers restart; None takes them as they are."""
    keys, label = [], None
    placed = pl.lit(False)
    if parts := of_role(heads, "order"):
        order = heads.select(parts)
        grouping = number_rows(order)
        if is_sale is not None and len(grouping[1]) < heads.height:
            order = _with_scope(heads, order, grouping[0], is_sale, report)
        label = order.to_series() if order.width == 1 else _joined(order, heads[parts[-1]])
        if order.width == len(parts) and not label.null_count():
            return Grouping(grouping[0], len(grouping[1]), label, label.is_null())
        keys, placed = [pl.lit(label)], pl.lit(label).is_not_null()
    if ROW in heads.columns:
        alone = ~placed & pl.col(ROW).is_not_null()
        keys += [pl.when(alone).then(name) for name in (SOURCE, ROW)]
        placed |= alone
    unnamed = ~placed & ~pl.col(HAS_ORDER)
    if heads.select(unnamed.any()).item():
        visit, known = _visits(heads, report)
        keys += [pl.when(unnamed).then(part) for part in visit]
        placed |= unnamed & known
    found = heads.select(*(key.alias(str(n)) for n, key in enumerate(keys)), placed=placed)
    basket, firsts = number_rows(found)
    return Grouping(basket, len(firsts), label, ~found["placed"])


def group_by_customer(heads: pl.DataFrame) -> Grouping:
    basket, firsts = number_rows(heads.select("customer"))
    return Grouping(basket, len(firsts), None, heads["customer"].is_null())


def fill_from_first_rows(heads: pl.DataFrame, grouping: Grouping) -> pl.DataFrame:
    """An order's fields that stand on its first row alone hold for all its rows."""
    gaps = [c for c in heads if 0 < c.null_count() < len(c) and not c.name.startswith(("order", "event"))]
    if grouping.baskets == heads.height or not gaps:
        return heads
    split = np.bincount(grouping.basket)[grouping.basket] > 1
    if not (gaps := [column for column in gaps if column.filter(split).has_nulls()]):
        return heads
    # Each copy of an order speaks for itself.
    copies = heads.select(pl.selectors.by_name(SOURCE, ROW, require_all=False), basket=grouping.basket)
    copy, firsts = number_rows(copies)
    is_later = np.ones(heads.height, bool)
    is_later[firsts] = False
    usual = {column.name: column[firsts].count() > 0.9 * len(firsts) for column in gaps}
    once = {column.name: not column.filter(is_later).count() for column in gaps}
    has_first_rows = any(usual[name] and once[name] for name in usual)

    def is_of_order(name: str) -> bool:
        """A mark that most orders lack belongs to the line that bears it."""
        return not name.startswith(("status", "voided")) or usual[name] or (has_first_rows and once[name])

    return heads.with_columns(
        column.fill_null(first_of_group(column, copy, len(firsts)).gather(copy))
        for column in gaps
        if is_of_order(column.name)
    )


def _with_scope(
    heads: pl.DataFrame, order: pl.DataFrame, number: Numbers, is_sale: Mask, report: Report
) -> pl.DataFrame:
    """Adds the store, till or day to order numbers that restart with it."""
    scopes = {name: heads[name] for role in ("store", "till") for name in of_role(heads, role)}
    scopes["day"] = heads["time"].dt.date()
    opens = np.zeros(heads.height, bool)
    opens[run_starts(number)] = True
    facts = pl.DataFrame({"stretch": np.cumsum(opens), "customer": heads["customer"]})
    is_sale = is_sale & order[:, -1].is_not_null().to_numpy()
    for name, scope in scopes.items():
        several = is_sale & (np.bincount(number)[number] > 1)
        rows = facts.with_columns(number=number, scope=scope).filter(several).drop_nulls("scope")
        if _restarts(rows, orders=int(number.max()) + 1, by_day=name == "day"):
            order = order.insert_column(order.width - 1, _filled_down(scope, opens).alias(name))
            number = number_rows(order)[0]
            what = name.partition(":")[0]
            note = f"Order numbers restart with each {what}, so that is part of the order; --order overrides."
            report.notes += [] if note in report.notes else [note]
    return order


def _restarts(rows: pl.DataFrame, orders: int, by_day: bool) -> bool:
    """An order may be served by two stores, or over two days; but then its customer stays the same."""
    hashes = pl.col("scope", "stretch", "customer").hash()
    varying = rows.group_by("number").agg(
        hashes.min() != hashes.max(), guest=pl.col("customer").is_null().all()
    )
    split = varying.filter("scope")
    if not split.height or 2 * split.filter(pl.col("customer") | pl.col("guest")).height < split.height:
        return False
    # A few orders run past midnight, on neighbouring lines.
    return not by_day or split.height > 0.3 * orders or split.filter("stretch").height > 0.01 * orders


def _filled_down(values: pl.Series, starts: Mask) -> pl.Series:
    given = values.is_not_null().to_numpy() | starts
    return values.gather(np.maximum.accumulate(np.where(given, np.arange(len(values)), 0)))


def _joined(parts: pl.DataFrame, number: pl.Series) -> pl.Series:
    text = pl.concat_str(pl.all().cast(pl.String).fill_null(""), separator="/")
    return parts.select(pl.when(number.is_not_null()).then(text)).to_series()


def _visits(heads: pl.DataFrame, report: Report) -> tuple[list[pl.Expr], pl.Expr]:
    """With no order id: the parts of the key, and whether a head has them."""
    customer, time = pl.col("customer"), pl.col("time")
    has_clock = heads.select((time != time.dt.truncate("1d")).any()).item()
    stamped = customer.is_null() & time.is_not_null() & (has_clock or not heads["customer"].count())
    if not heads["customer"].count():
        basket = "all lines of one time" if has_clock else "all lines of one day"
    else:
        basket = "what one customer bought" + (" on one day" if heads["time"].count() else "")
    report.notes.append(f"There is no order column, so a basket is {basket}; --order names one.")
    place = [
        pl.when(stamped).then(name) for role in ("time", "store", "till") for name in of_role(heads, role)
    ]
    return [customer, time.dt.date(), *place], customer.is_not_null() | stamped
