"""Orders in: files, frames and lists become `Baskets`."""

import gzip
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from basket.baskets import Baskets, Report
from basket.settings.reading import ReadSettings

_WORDS = {
    "order": ("invoiceno", "basket_id", "order_id", "order"),
    "item": ("stockcode", "product_id", "sku", "item"),
    "name": ("description", "name", "product_name"),
    "customer": ("customerid", "household_id", "customer_id", "customer"),
    "time": ("invoicedate", "transaction_timestamp", "time", "date", "ordered_at", "created_at"),
    "quantity": ("quantity",),
    "price": ("unitprice", "price", "unit_price"),
    "country": ("country",),
}
_FEES = "(?i)^((dotcom )?postage|(next day )?carriage|manual|samples|amazon fee|bank charges|adjust bad debt)$"


def read(source: Any, **options: Any) -> Baskets:
    """Turn a path, a frame or a list of lists into baskets."""
    settings = ReadSettings.of(options)
    if isinstance(source, Baskets):
        return source
    if isinstance(source, list | tuple) and source and isinstance(source[0], str | Path):
        source = source[0]
    if isinstance(source, str | Path):
        path = Path(source)
        if path.suffix == ".parquet":
            source = pl.read_parquet(path)
        else:
            data = path.read_bytes()
            lines = (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()
            if set(lines[0].lower().split(",")) & set(_WORDS["order"]):
                source = pl.read_csv(path, infer_schema=False)
            else:
                source = [line.split(None if ".dat" in path.name else ",") for line in lines if line]
    if isinstance(source, list | tuple):
        items = pl.Series([item for row in source for item in row])
        rows = np.repeat(np.arange(len(source)), [len(row) for row in source])
        baskets = Baskets.from_lines(rows, items, len(source))
        report = Report(lines_read=len(items), lines_kept=len(items))
    else:
        baskets, report = _from_frame(pl.DataFrame(source), settings)
    report.baskets, report.items = len(baskets), baskets.n_items
    for line in report.summary():
        logging.getLogger("basket").info(line)
    return replace(baskets, report=report)


def _from_frame(frame: pl.DataFrame, settings: ReadSettings) -> tuple[Baskets, Report]:
    named = {role: getattr(settings, role, None) for role in _WORDS}
    found = {role: named[role] or next((c for c in frame.columns if c.lower() in _WORDS[role]), "") for role in _WORDS}
    columns = {role: column for role, column in found.items() if column}
    blank = {"name": pl.String, "customer": pl.String, "time": pl.Datetime, "price": pl.Float64}
    lines = frame.select(**columns).with_columns(
        **{role: pl.lit(None, kind) for role, kind in blank.items() if role not in columns}
    )
    if lines["time"].dtype == pl.String:
        lines = lines.with_columns(pl.col("time").str.to_datetime())
    quantity = pl.col("quantity").cast(pl.Float64) if "quantity" in columns else pl.lit(1.0)
    lines = lines.with_columns(pl.col("price").cast(pl.Float64), pl.col("time").cast(pl.Datetime("us")), quantity=quantity)
    lines = lines.filter(pl.col("quantity") > 0, ~pl.col("name").str.contains(_FEES).fill_null(False))
    lines = lines.drop_nulls(["order", "item"])
    kept = [role for role in ("order", "customer", "time", "country") if role in lines.columns]
    orders = lines.select(kept).unique("order", keep="first", maintain_order=True)
    number = lines.join(orders.select("order").with_row_index(), on="order", maintain_order="left")["index"]
    baskets = Baskets.from_lines(number.to_numpy(), lines["item"], orders.height)
    facts = lines.group_by("item").agg(
        pl.col("name").drop_nulls().first(), pl.col("price").median(), revenue=(pl.col("price") * pl.col("quantity")).sum()
    )
    catalogue = baskets.catalogue.select("item", "count").join(facts, on="item", maintain_order="left")
    report = Report(lines_read=frame.height, lines_kept=lines.height, columns=columns)
    report.dropped = {"returns, fees and blanks": frame.height - lines.height}
    return replace(baskets, catalogue=catalogue, orders=orders), report
