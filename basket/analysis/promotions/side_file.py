"""Promotions from a table with a row for each product, period and perhaps store."""

import logging
from typing import Any

import numpy as np
import polars as pl

from basket.analysis.promotions.exposure import EVERYWHERE, Spells, Trading
from basket.data import Baskets
from basket.errors import InputError
from basket.ingest import headers
from basket.ingest.dates import to_times
from basket.ingest.lexicon import words
from basket.ingest.side_files.matching import rows_of
from basket.ingest.sources import blaming, open_tables, with_second_try
from basket.ingest.table import SourceTable
from basket.settings.reading import ReadSettings

_STARTS = ("start", "begin", "from", "first", "von", "debut")
_ENDS = ("end", "until", "to", "last", "stop", "bis", "ende", "fin")
_WEEKS = ("week", "wk", "woche", "kw", "semaine")
_log = logging.getLogger("basket")


def listed(source: Any, baskets: Baskets, trading: Trading) -> Spells:
    """The spells of a file or frame that lie within the orders' items, stores and days."""
    found = []
    with open_tables(source, ReadSettings(header=True, shape="lines")) as tables:
        for table in tables:
            with blaming(table.name):
                found.append(with_second_try(table, lambda each: _spells(each, baskets, trading)))
    spells = pl.concat(found, rechunk=False)
    if spells.is_empty():
        raise InputError(
            "No promotion falls on the orders' products, stores and dates; check that both use the same."
        )
    return Spells(*(spells.drop_in_place(name).to_numpy(writable=True) for name in Spells._fields))


def week_column(source: Any) -> str | None:
    """The column of week numbers that the orders must have too, if the promotions have no dates."""
    with open_tables(source, ReadSettings(header=True, shape="lines")) as tables:
        first = _period_columns(tables[0].sample.columns)[0]
        return first if _is_week_number(tables[0].sample[first]) else None


def _spells(table: SourceTable, baskets: Baskets, trading: Trading) -> pl.DataFrame:
    """Only each column's different values are interpreted, so the table is never in memory whole."""
    names = table.sample.columns

    def distinct(name: str) -> pl.Series:
        return table.rows.select(pl.col(name).drop_nulls().unique()).collect(engine="streaming").to_series()

    def looked_up(values: pl.Series, numbers: pl.Series) -> pl.Expr:
        return pl.col(values.name).replace_strict(values, numbers, default=None, return_dtype=pl.Int32)

    items = [distinct(name) for role in ("item", "name") for name in headers.fitting(names, role)]
    matches = [(ids, rows_of(ids, baskets.catalogue[key])) for ids in items for key in ("item", "name")]
    if not any(codes.count() for _, codes in matches):
        raise InputError(
            "No column of the promotions holds the orders' products; call it item, and use the same ids."
        )
    item, store = max(matches, key=lambda match: match[1].count()), pl.lit(EVERYWHERE, pl.Int32)
    if stores := headers.fitting(names, "store"):
        if trading.stores is None:
            raise InputError(
                f"The promotions have {stores[0]}, but the orders name no store; give both one, or neither."
            )
        ids = distinct(stores[0])
        store = pl.when(pl.col(ids.name).is_null()).then(store)
        store = store.otherwise(looked_up(ids, rows_of(ids, trading.stores)))

    first, last = _period_columns(names)
    starts = distinct(first)
    ends = starts if last == first else distinct(last)
    if _is_week_number(starts):
        first_days, last_days = _days_of_weeks(starts, baskets, trading)
    else:
        first_days, last_days = _days(starts, trading), _days(ends, trading)
        last_days += 6 if last == first and _has_word(first, _WEEKS) else 0
    _log.info(f"Promotion columns: {', '.join(dict.fromkeys([item[0].name, *stores[:1], first, last]))}.")
    final = trading.orders.shape[1] - 1
    rows = table.rows.select(
        item=looked_up(*item),
        store=store,
        first=looked_up(starts, first_days).clip(0),
        last=looked_up(ends, last_days).fill_null(final).clip(None, final),
    )
    return rows.drop_nulls().filter(pl.col("first") <= pl.col("last")).collect(engine="streaming")


def _period_columns(names: list[str]) -> tuple[str, str]:
    """Those of a promotion's first and last day. They are the same where a row is one day or week."""
    starts, ends, weeks = ([n for n in names if _has_word(n, each)] for each in (_STARTS, _ENDS, _WEEKS))
    if starts and ends:
        return starts[0], ends[0]
    if single := weeks or [name for name in headers.fitting(names, "time") if name not in starts + ends]:
        return single[0], single[0]
    raise InputError("The promotions do not say when they ran; give them the columns start and end, or week.")


def _has_word(header: str, wanted: tuple[str, ...]) -> bool:
    return any(word.removesuffix("date").removeprefix("valid") in wanted for word in words(header))


def _is_week_number(values: pl.Series) -> bool:
    numbered = values.cast(pl.String).str.contains(r"^(\d{4}-?)?W?\d{1,3}(\.0)?$")
    return _has_word(values.name, _WEEKS) and numbered.any()


def _days(values: pl.Series, trading: Trading) -> pl.Series:
    dates = to_times(values)
    if dates.doubt or dates.times.has_nulls():
        example = values.filter(dates.times.is_null()) if dates.times.has_nulls() else values
        raise InputError(
            f"The promotions' {values.name} {example[0]!r} is not clear as a date; write it as 2025-03-01."
        )
    return dates.times.dt.date().to_physical() - trading.origin


def _days_of_weeks(weeks: pl.Series, baskets: Baskets, trading: Trading) -> tuple[pl.Series, pl.Series]:
    """Shops number their weeks in many ways, so the orders must show which days a number stands for."""
    if weeks.name not in baskets.orders.columns:
        raise InputError(
            f"The promotions number their weeks; read the orders with segments={weeks.name!r}, "
            "or give each week's first day instead."
        )
    orders = pl.DataFrame({"day": trading.day, "week": baskets.orders[weeks.name]}).drop_nulls()
    days = orders.group_by("day").agg(pl.col("week").mode().min())
    spans = days.group_by("week").agg(first=pl.min("day"), last=pl.max("day"))
    if np.any((spans["last"] - spans["first"]).to_numpy() > 14):
        raise InputError("The orders use a week's number twice; give the promotions dates, or read one year.")
    found = spans.select(pl.all().gather(rows_of(weeks, spans["week"])))
    return found["first"], found["last"]
