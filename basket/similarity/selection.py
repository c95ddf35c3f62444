"""Which orders a filter picks."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import date, datetime, timedelta
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Baskets, check_baskets
from basket.errors import SettingError, unknown
from basket.settings.ids import id_text
from basket.settings.similarity import OrderFilter, ScoreSettings
from basket.similarity.variants import merge_variants

S = TypeVar("S", bound=ScoreSettings)


def prepare(baskets: Baskets, kind: type[S], options: Mapping[str, Any]) -> tuple[Baskets, S]:
    """Check a caller's arguments, and merge variants if they ask for it."""
    check_baskets(baskets)
    if isinstance(background := options.get("background"), Mapping):
        OrderFilter.of(background)  # nested keys are not checked on conversion
    settings = kind.of(options)
    if settings.per == "customer" and baskets.orders["customer"].is_null().all():
        raise SettingError("These orders name no customers; use per='basket', or read them with customer=.")
    return merge_variants(baskets) if settings.merge_variants else baskets, settings


def narrows(wanted: OrderFilter) -> bool:
    return any(getattr(wanted, field.name) not in (None, {}) for field in fields(OrderFilter))


def select(baskets: Baskets, wanted: OrderFilter) -> NDArray[np.bool_]:
    """Basket -> whether it passes."""
    orders = baskets.orders
    passes = np.ones(len(baskets), bool)
    columns: dict[str, Any] = dict(wanted.segment)
    if wanted.customers is not None:
        columns["customer"] = wanted.customers
    for name, values in columns.items():
        if name not in orders.columns:
            raise unknown("segment column", name, orders.columns)
        texts = [_text(value) for value in (values if isinstance(values, list) else [values])]
        passes &= orders[name].cast(pl.String).is_in(texts).fill_null(False).to_numpy()
    if (wanted.since, wanted.until, wanted.days) != (None, None, None):
        passes &= _in_period(orders["time"], wanted)
    return passes


def subset(baskets: Baskets, passes: NDArray[np.bool_]) -> Baskets:
    return baskets if passes.all() else baskets.take(np.flatnonzero(passes))


def background_size(settings: ScoreSettings, counted: int) -> int:
    if settings.background_total is not None and settings.background_total < counted:
        raise SettingError(f"background_total is below the {counted:,} counted; give that many or more.")
    return settings.background_total or counted


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else id_text(value)


def _in_period(time: pl.Series, wanted: OrderFilter) -> NDArray[np.bool_]:
    if time.is_null().all():
        raise SettingError("These orders have no dates; leave out the period, or read them with time=.")
    moments = time.cast(pl.Datetime("us")).to_numpy()
    last = np.nanmax(moments) if wanted.until is None else _moment("until", wanted.until, end_of_day=True)
    passes = moments <= last
    if wanted.since is not None:
        passes &= moments >= _moment("since", wanted.since)
    if wanted.days is not None:
        passes &= (last - moments) / np.timedelta64(1, "D") < wanted.days
    return passes


def _moment(name: str, text: str, end_of_day: bool = False) -> np.datetime64:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise SettingError(f"{name} is {text!r}; write it as 2026-03-01 or 2026-03-01T14:30.") from None
    if end_of_day and len(text) <= len(date.max.isoformat()):
        moment = datetime.combine(moment, datetime.max.time())
    return np.datetime64(moment.replace(tzinfo=None) - (moment.utcoffset() or timedelta()))
