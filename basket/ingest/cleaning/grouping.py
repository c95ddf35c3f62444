"""Which lines make one basket."""

import numpy as np
import polars as pl

from basket.ingest.cleaning.restarts import Orders, stretch_starts, tell_apart
from basket.ingest.context import Context
from basket.ingest.lines import BASKET, HAS_ORDER, HOMELESS, LABEL, POSITION, SOURCE, STRETCH, of_role
from basket.ingest.numbering import Numbers, number_rows
from basket.ingest.passes import Mask
from basket.ingest.table import ROW


def group_orders(heads: pl.DataFrame, is_sale: Mask | None, context: Context) -> list[pl.Series]:
    """The columns `BASKET`, `HOMELESS` and, where there are order ids, `LABEL`.

    `is_sale` marks the heads that can show that order numbers restart; None takes them as they are.
    """
    keys, labels, placed = [], [], pl.lit(False)
    if parts := of_role(heads, "order"):
        orders = Orders(heads[parts], number_rows(heads[parts])[0])
        order, number = orders if is_sale is None else tell_apart(heads, orders, is_sale, context)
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


def number_stretches(heads: pl.DataFrame, basket: Numbers, context: Context) -> list[pl.Series]:
    """The column `STRETCH`, if an order's lines stand in several places of one file."""
    opens = stretch_starts(heads, basket)
    orders = basket.max(initial=-1) + 1
    if len(context.modified) > 1 and np.count_nonzero(opens) > orders:  # one in two files is in two places
        orders = len(number_rows(pl.DataFrame({"basket": basket, "file": heads[SOURCE]}))[1])
    if not context.decide("scattered orders", bool(np.count_nonzero(opens) > orders), any):
        return []
    place = heads[POSITION].to_numpy() if POSITION in heads.columns else np.arange(heads.height)
    return [pl.Series(STRETCH, np.maximum.accumulate(np.where(opens, place, 0)))]


def _grouping(basket: Numbers, homeless: pl.Series, *label: pl.Series) -> list[pl.Series]:
    return [pl.Series(BASKET, basket), homeless.alias(HOMELESS), *label]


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
