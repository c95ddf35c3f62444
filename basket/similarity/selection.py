"""Which orders a filter picks."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import datetime, timedelta
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets, check_baskets
from basket.data.calendar import Calendar
from basket.errors import SettingError, unknown
from basket.settings.ids import id_text
from basket.settings.periods import period, recent
from basket.settings.similarity import OrderFilter, ScoreSettings
from basket.similarity.variants import merge_variants

B = TypeVar("B", bound=AnyBaskets)
S = TypeVar("S", bound=ScoreSettings)


def prepare(baskets: B, kind: type[S], options: Mapping[str, Any]) -> tuple[B, S]:
    """Check a caller's arguments, and merge variants if they ask for it."""
    check_baskets(baskets, split=True)
    if isinstance(background := options.get("background"), Mapping):
        OrderFilter.of(background)  # nested keys are not checked on conversion
    settings = kind.of(options)
    if settings.per == "customer" and not baskets.partitions.total(
        lambda part: part.orders["customer"].count()
    ):
        raise SettingError("These orders name no customers; use per='basket', or read them with customer=.")
    return merge_variants(baskets) if settings.merge_variants else baskets, settings


def narrows(wanted: OrderFilter) -> bool:
    return any(getattr(wanted, field.name) not in (None, {}) for field in fields(OrderFilter))


def select(baskets: Baskets, wanted: OrderFilter) -> NDArray[np.bool_]:
    """Basket -> whether it passes."""
    return _passing(_conditions(baskets, wanted), baskets)


def narrowed(baskets: B, *filters: OrderFilter) -> B:
    """The baskets that pass every filter."""
    conditions = [each for wanted in filters for each in _conditions(baskets, wanted)]
    return baskets.where(lambda part: np.flatnonzero(_passing(conditions, part))) if conditions else baskets


def subset(baskets: Baskets, passes: NDArray[np.bool_]) -> Baskets:
    return baskets if passes.all() else baskets.take(np.flatnonzero(passes))


def background_size(settings: ScoreSettings, counted: int) -> int:
    if settings.background_total is not None and settings.background_total < counted:
        raise SettingError(f"background_total is below the {counted:,} counted; give that many or more.")
    return settings.background_total or counted


def _passing(conditions: list[pl.Expr], baskets: Baskets) -> NDArray[np.bool_]:
    if not conditions:
        return np.ones(len(baskets), bool)
    passes = baskets.orders.select(pl.all_horizontal(conditions).fill_null(False))
    return passes.to_series().to_numpy(writable=True)


def _conditions(baskets: AnyBaskets, wanted: OrderFilter) -> list[pl.Expr]:
    columns: dict[str, Any] = dict(wanted.segment)
    if wanted.customers is not None:
        columns["customer"] = wanted.customers
    conditions = []
    for name, values in columns.items():
        known = baskets.partitions.gather(lambda part: part.orders.columns)[0]
        if name not in known:
            raise unknown("segment column", name, known)
        texts = [_text(value) for value in (values if isinstance(values, list) else [values])]
        conditions.append(pl.col(name).cast(pl.String).is_in(texts))
    if (wanted.since, wanted.until, wanted.days) != (None, None, None):
        conditions += _in_period(Calendar.of(baskets).last_order, wanted)
    return conditions


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else id_text(value)


def _in_period(newest: datetime | None, wanted: OrderFilter) -> list[pl.Expr]:
    if newest is None:
        raise SettingError("These orders have no dates; leave out the period, or read them with time=.")
    time = pl.col("time").cast(pl.Datetime("us"))
    last = newest
    if wanted.until is not None:
        end = recent(wanted.until, newest) or period(wanted.until, "until")[1]
        last = end - timedelta(microseconds=1)
    conditions = [time <= last]
    if wanted.since is not None:
        conditions.append(
            time >= (recent(wanted.since, min(last, newest)) or period(wanted.since, "since")[0])
        )
    if wanted.days is not None:
        conditions.append((last - time).dt.total_microseconds() < wanted.days * 86_400e6)
    return conditions
