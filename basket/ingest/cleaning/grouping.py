"""Which lines make one basket."""

import numpy as np
import polars as pl

from basket.data.series import repeated
from basket.ingest.cleaning.restarts import OrderKeys, run_starts, tell_apart
from basket.ingest.context import Context
from basket.ingest.lines import BASKET, HAS_ORDER, LABEL, NO_ORDER, POSITION, RUN, SOURCE, of_role
from basket.ingest.numbering import Numbers, number_rows
from basket.ingest.passes import Mask
from basket.ingest.table import ROW


def group_orders(headers: pl.DataFrame, is_sale: Mask | None, context: Context) -> list[pl.Series]:
    """The columns `BASKET`, `NO_ORDER` and, where there are order ids, `LABEL`.

    `is_sale` marks the order headers that can show that order numbers restart; None takes them as they are.
    """
    keys, labels, placed = [], [], pl.lit(False)
    if parts := of_role(headers, "order"):
        ids = pl.DataFrame([headers[name] for name in parts])
        orders = OrderKeys(ids, number_rows(ids)[0])
        order, number = orders if is_sale is None else tell_apart(headers, orders, is_sale, context)
        label = order.to_series() if order.width == 1 else _joined(order, headers[parts[-1]])
        if not label.null_count():
            return _grouping(number, repeated(False, pl.Boolean, headers.height), label.alias(LABEL))
        keys, labels, placed = [pl.lit(label)], [label.alias(LABEL)], pl.lit(label).is_not_null()
    if ROW in headers.columns:
        if not keys and len(context.modified) == 1 and not headers[ROW].has_nulls():
            number = number_rows(headers[ROW].to_frame())[0]
            return _grouping(number, repeated(False, pl.Boolean, headers.height))
        alone = ~placed & pl.col(ROW).is_not_null()
        keys += [pl.when(alone).then(name) for name in (SOURCE, ROW)]
        placed |= alone
    unnamed = ~placed & ~pl.col(HAS_ORDER)
    if headers.select(unnamed.any()).item():
        visit, known = _visits(headers, context)
        keys += [pl.when(unnamed).then(part) for part in visit]
        placed |= unnamed & known
    found = headers.select(HAS_ORDER, *(key.alias(str(n)) for n, key in enumerate(keys)), placed=placed)
    return _grouping(number_rows(found.drop(HAS_ORDER))[0], ~found["placed"], *labels)


def group_by_customer(headers: pl.DataFrame) -> list[pl.Series]:
    return _grouping(number_rows(headers[["customer"]])[0], headers["customer"].is_null())


def number_runs(headers: pl.DataFrame, basket: Numbers, context: Context) -> list[pl.Series]:
    """The column `RUN`, if an order's lines stand in several places of one file."""
    opens = run_starts(headers, basket)
    orders = basket.max(initial=-1) + 1
    if len(context.modified) > 1 and np.count_nonzero(opens) > orders:  # one in two files is in two places
        orders = len(number_rows(pl.DataFrame({"basket": basket, "file": headers[SOURCE]}))[1])
    if not context.decide("scattered orders", bool(np.count_nonzero(opens) > orders), any):
        return []
    place = headers[POSITION].to_numpy() if POSITION in headers.columns else np.arange(headers.height)
    return [pl.Series(RUN, np.maximum.accumulate(np.where(opens, place, 0)))]


def _grouping(basket: Numbers, homeless: pl.Series, *label: pl.Series) -> list[pl.Series]:
    return [pl.Series(BASKET, basket), homeless.alias(NO_ORDER), *label]


def _joined(parts: pl.DataFrame, number: pl.Series) -> pl.Series:
    text = pl.concat_str(pl.all().cast(pl.String).fill_null(""), separator="/")
    return parts.lazy().select(pl.when(pl.col(number.name).is_not_null()).then(text)).collect().to_series()


def _visits(headers: pl.DataFrame, context: Context) -> tuple[list[pl.Expr], pl.Expr]:
    """With no order id: the parts of the key, and whether an order header has them."""
    customer, time = pl.col("customer"), pl.col("time")
    found = headers.select(customer.count(), time.count(), clock=(time != time.dt.truncate("1d")).any()).row(
        0
    )
    has_customers, has_times, has_clock = context.decide("visits", found, _any_of_each)
    stamped = customer.is_null() & time.is_not_null() & (has_clock or not has_customers)
    if not has_customers:
        basket = "all lines of one time" if has_clock else "all lines of one day"
    else:
        basket = "what one customer bought" + (" on one day" if has_times else "")
    context.note(f"There is no order column, so a basket is {basket}; --order names one.")
    place = [pl.when(stamped).then(name) for name in of_role(headers, "time", "store", "till")]
    return [customer, time.dt.date(), *place], customer.is_not_null() | stamped


def _any_of_each(parts: list[tuple[int, ...]]) -> tuple[bool, ...]:
    return tuple(map(any, zip(*parts, strict=True)))
