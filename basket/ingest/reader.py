"""`basket.read`."""

import logging
from typing import Any

import polars as pl

from basket.data import AnyBaskets, Baskets, Report
from basket.errors import SettingError
from basket.ingest.assembly import assemble, find_returns, gather_ratings, gather_views
from basket.ingest.cleaning.reasons import find_drops
from basket.ingest.cleaning.sales import find_items, group, parse, product_votes, understand
from basket.ingest.context import Context
from basket.ingest.records import hold_records, read_records, with_plain_types
from basket.ingest.sources import open_tables
from basket.ingest.sources.memory import memory_table
from basket.ingest.statistics import finish_report, make_catalogue
from basket.ingest.streaming import stream
from basket.settings.reading import ReadSettings


def read(source: Any, **options: Any) -> Baskets:
    """Turn orders into baskets, and log what was chosen and dropped on the way.

    `source` is a path, several paths, a folder, a polars, pandas or Arrow frame, a sparse matrix, or a
    list of lists. `options` are the fields of `ReadSettings`, such as `order=`, `item=` or `since=`.
    With `shape="records"`, each row of a table is a basket of items such as `plan=basic`.
    """
    settings = ReadSettings.of(options)
    if isinstance(source, AnyBaskets):
        _refuse_settings(settings)
        return source  # type: ignore[return-value]
    baskets = _read(source, Context(settings=settings))
    log_report(baskets.report)
    return baskets


def log_report(report: Report) -> None:
    for line in report.summary():
        logging.getLogger("basket").info("%s", line)


def _read(source: Any, context: Context) -> Baskets:
    settings = context.settings
    with open_tables(with_plain_types(source) if settings.asks_for_records else source, settings) as tables:
        if hold_records(tables, settings):
            if not settings.asks_for_records and (plain := with_plain_types(source)) is not source:
                tables = [memory_table(plain, settings)]
            return read_records(tables, context)
        lines = stream(tables, context)
    del tables  # they may hold a copy of the source
    parse(lines, context)
    items = find_items(lines.products, product_votes(lines), context)
    group(lines, context)
    sales = understand(lines, items, context)
    drops = find_drops(sales)
    views, ratings = gather_views(sales, drops), gather_ratings(sales, drops)
    returns = find_returns(sales, drops)
    packed, orders, stats = assemble(sales, drops, returns.refunds() if returns else None)
    finish_report(items, stats, context)
    catalogue, code_of = make_catalogue(items, stats, context)
    if ratings is not None:
        ratings = ratings.with_columns(code=pl.Series(code_of).gather(ratings["code"])).sort(
            "customer", "code"
        )
    return Baskets(
        packed.offsets,
        packed.codes,
        catalogue,
        orders,
        packed.values,
        views,
        context.report,
        ratings,
        sales.newcomers,
    )


def _refuse_settings(settings: ReadSettings) -> None:
    for name in settings.given:
        raise SettingError(f"These baskets are read already; pass {name}= to the call that reads them.")
