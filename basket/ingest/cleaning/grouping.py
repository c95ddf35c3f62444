"""Which lines make one basket."""

from functools import partial

import numpy as np
import polars as pl

from basket.ingest.context import Context
from basket.ingest.lines import BASKET, HAS_ORDER, HOMELESS, LABEL, POSITION, SOURCE, of_role, role_of
from basket.ingest.numbering import Numbers, changes, number_rows
from basket.ingest.pieces import Mask, shared
from basket.ingest.table import ROW


def group_orders(heads: pl.DataFrame, is_sale: Mask | None, context: Context) -> list[pl.Series]:
    """The columns `BASKET`, `HOMELESS` and, where there are order ids, `LABEL`.

    `is_sale` marks the heads that can show that order numbers restart; None takes them as they are.
    """
    keys, labels, placed = [], [], pl.lit(False)
    if parts := of_role(heads, "order"):
        order = heads[parts]
        number = number_rows(order)[0]
        if is_sale is not None:
            order, number = _with_scope(heads, order, number, is_sale, context)
        label = order.to_series() if order.width == 1 else _joined(order, heads[parts[-1]])
        if not label.null_count():
            return _grouping(number, label.is_null(), label.alias(LABEL))
        keys, labels, placed = [pl.lit(label)], [label.alias(LABEL)], pl.lit(label).is_not_null()
    if ROW in heads.columns:
        alone = ~placed & pl.col(ROW).is_not_null()
        keys += [pl.when(alone).then(name) for name in (SOURCE, ROW)]
        placed |= alone
    unnamed = ~placed & ~pl.col(HAS_ORDER)
    if heads.select(unnamed.any()).item():
        visit, known = _visits(heads, context)
        keys += [pl.when(unnamed).then(part) for part in visit]
        placed |= unnamed & known
    found = heads.select(HAS_ORDER, *(key.alias(str(n)) for n, key in enumerate(keys)), placed=placed)
    return _grouping(number_rows(found.drop(HAS_ORDER))[0], ~found["placed"], *labels)


def group_by_customer(heads: pl.DataFrame) -> list[pl.Series]:
    return _grouping(number_rows(heads[["customer"]])[0], heads["customer"].is_null())


def _grouping(basket: Numbers, homeless: pl.Series, *label: pl.Series) -> list[pl.Series]:
    return [pl.Series(BASKET, basket), homeless.alias(HOMELESS), *label]


def _with_scope(
    heads: pl.DataFrame, order: pl.DataFrame, number: Numbers, is_sale: Mask, context: Context
) -> tuple[pl.DataFrame, Numbers]:
    """Adds the store, till or day to order numbers that restart with it."""
    scopes = {name: pl.col(name) for name in of_role(heads, "store", "till")} | {
        "day": pl.col("time").dt.date()
    }
    opens = changes(number)
    if POSITION in heads.columns:  # the heads between are in other parts
        opens |= changes(heads[POSITION].to_numpy() - np.arange(heads.height))
    is_sale = is_sale & order[:, -1].is_not_null().to_numpy()
    for name, scope in scopes.items():
        splits = _splits(heads, scope, number, opens, is_sale & shared(number))
        if context.decide(f"restart by {name}", splits, partial(_restarts, name == "day")):
            values = _filled_down(heads.select(scope).to_series(), opens)
            order = order.insert_column(order.width - 1, values.alias(name))
            number = number_rows(order)[0]
            what = role_of(name)
            context.note(
                f"Order numbers restart with each {what}, so that is part of the order; --order overrides."
            )
    return order, number


def _splits(heads: pl.DataFrame, scope: pl.Expr, number: Numbers, opens: Mask, chosen: Mask) -> list[int]:
    """How many orders there are; how many have several values of the scope; how many of those are not one
    known customer's; and how many of those are not on neighbouring lines."""
    orders = int(number.max(initial=-1)) + 1
    if not chosen.any():
        return [orders, 0, 0, 0]
    rows = heads.filter(chosen).select(
        "customer", scope=scope, number=number[chosen], stretch=np.cumsum(opens, dtype=np.int32)[chosen]
    )
    hashes = pl.col("scope", "stretch", "customer").hash()
    varying = (
        rows.drop_nulls("scope")
        .group_by("number")
        .agg(hashes.min() != hashes.max(), guest=pl.col("customer").is_null().all())
    )
    split = varying.filter("scope")
    return [
        orders,
        split.height,
        int((split["customer"] | split["guest"]).sum()),
        int(split["stretch"].sum()),
    ]


def _restarts(by_day: bool, parts: list[list[int]]) -> bool:
    """An order may be served by two stores, or over two days; but then its customer stays the same."""
    orders, split, of_several, apart = map(sum, zip(*parts, strict=True))
    if not split or 2 * of_several < split:
        return False
    # A few orders run past midnight, on neighbouring lines.
    return not by_day or split > 0.3 * orders or apart > 0.01 * orders


def _filled_down(values: pl.Series, starts: Mask) -> pl.Series:
    if not values.has_nulls():
        return values
    given = values.is_not_null().to_numpy() | starts
    return values.gather(np.maximum.accumulate(np.where(given, np.arange(len(values)), 0)))


def _joined(parts: pl.DataFrame, number: pl.Series) -> pl.Series:
    text = pl.concat_str(pl.all().cast(pl.String).fill_null(""), separator="/")
    return parts.lazy().select(pl.when(pl.col(number.name).is_not_null()).then(text)).collect().to_series()


def _visits(heads: pl.DataFrame, context: Context) -> tuple[list[pl.Expr], pl.Expr]:
    """With no order id: the parts of the key, and whether a head has them."""
    customer, time = pl.col("customer"), pl.col("time")
    found = heads.select(customer.count(), time.count(), clock=(time != time.dt.truncate("1d")).any()).row(0)
    has_customers, has_times, has_clock = context.decide("visits", found, _any_of_each)
    stamped = customer.is_null() & time.is_not_null() & (has_clock or not has_customers)
    if not has_customers:
        basket = "all lines of one time" if has_clock else "all lines of one day"
    else:
        basket = "what one customer bought" + (" on one day" if has_times else "")
    context.note(f"There is no order column, so a basket is {basket}; --order names one.")
    place = [pl.when(stamped).then(name) for name in of_role(heads, "time", "store", "till")]
    return [customer, time.dt.date(), *place], customer.is_not_null() | stamped


def _any_of_each(parts: list[tuple[int, ...]]) -> tuple[bool, ...]:
    return tuple(map(any, zip(*parts, strict=True)))
