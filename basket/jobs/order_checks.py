"""What the gates need to know of the orders beyond their totals, which hide a hole or one bad file."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets
from basket.data.chunking import count_codes

LEEWAY = timedelta(days=1)
"""For time zones, and for the last orders being cancelled."""

ENOUGH_ORDERS = 50
_FAR = 10
"""New orders that differ from the earlier by this factor are no longer the same kind of thing."""


class Timeline(NamedTuple):
    newest: datetime | None
    months: dict[str, int]
    """2025-03 -> its orders, oldest first."""


def timeline(baskets: AnyBaskets) -> Timeline:
    """A date in the future is a mistake, and must not make an old export look fresh."""
    by_part = pl.concat(baskets.partitions.gather(partial(_by_month, datetime.now() + LEEWAY)))
    months = by_part.group_by("month").agg(pl.sum("orders"), pl.max("newest")).sort("month")
    counts = {f"{month:%Y-%m}": orders for month, orders, _ in months.iter_rows()}
    return Timeline(months["newest"].last(), counts)  # type: ignore[arg-type]


def _by_month(until: datetime, baskets: Baskets) -> pl.DataFrame:
    time = pl.col("time").cast(pl.Datetime("us"))
    months = baskets.orders.lazy().filter(time <= until).group_by(month=time.dt.truncate("1mo"))
    return months.agg(orders=pl.len().cast(pl.Int64), newest=time.max()).collect()


def breaks_with_the_past(baskets: AnyBaskets, since: datetime) -> Iterator[str]:
    """How the orders after `since` differ from the others, if by far more than a shop changes overnight."""
    earlier, later = zip(*baskets.partitions.gather(partial(_split_at, since)), strict=True)
    old, new = _OrderSums.total(earlier), _OrderSums.total(later)
    if min(old.orders, new.orders) < ENOUGH_ORDERS:
        return
    before, now = old.named / old.orders, new.named / new.orders
    if before > 2 / _FAR and now < before / _FAR:
        yield f"{now:.0%} of them name a customer, against {before:.0%} before"
    if old.paid and new.paid:
        before, now = np.exp(old.log_money / old.paid), np.exp(new.log_money / new.paid)
        if not before / _FAR < now < before * _FAR:
            yield f"a typical line is worth {now:,.2f}, against {before:,.2f} before"
    # In a shop of one-off products, every line is of a new one.
    repeated = old.counts[old.counts > 1].sum() / max(old.counts.sum(), 1)
    known = new.counts[old.counts > 0].sum() / max(new.counts.sum(), 1)
    if repeated > 0.5 and known < 0.5 / _FAR:
        yield f"{1 - known:.0%} of their lines are of products that never sold before"


class _OrderSums(NamedTuple):
    """Sums over some orders."""

    orders: int
    named: int
    paid: int
    """Lines with money."""
    log_money: float
    counts: NDArray[np.int64]

    @classmethod
    def total(cls, some: Iterable["_OrderSums"]) -> "_OrderSums":
        return cls._make(map(sum, zip(*some, strict=True)))


def _split_at(since: datetime, baskets: Baskets) -> tuple[_OrderSums, _OrderSums]:
    is_new = (baskets.orders["time"] > since).fill_null(False).to_numpy()
    return _habits(baskets, ~is_new), _habits(baskets, is_new)


def _habits(baskets: Baskets, chosen: NDArray[np.bool_]) -> _OrderSums:
    lines = chosen.repeat(baskets.sizes)
    money = np.zeros(0) if baskets.amounts is None else baskets.amounts[lines & (baskets.amounts > 0)]
    named = baskets.orders["customer"].is_not_null().to_numpy() & chosen
    counts = count_codes(baskets.codes[lines], baskets.n_items)
    return _OrderSums(int(chosen.sum()), int(named.sum()), len(money), np.log(money).sum(dtype=float), counts)
