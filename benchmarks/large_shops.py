"""Synthetic order files of any size, written a slice of the year at a time, in bounded memory.

Each order has an aisle, which leans towards its customer's own. A line is from that aisle, from the
customer's staples, or a whim. Aisles, the items within one, and customers are all skewed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

_SLICE = 2_000_000  # lines
_AISLE, _STAPLES = 100, 60  # items
_YEAR = 365 * 86_400


@dataclass(frozen=True)
class Shape:
    order_lines: int
    """Of an average order."""
    customer_lines: int | None
    """Of an average customer; None for a file with no customers, dates or prices."""
    guests: float = 0.0
    text_ids: bool = False


SHAPES = {
    "web": Shape(5, 25, guests=0.3, text_ids=True),
    "grocery": Shape(20, 600, guests=0.1),
    "wholesale": Shape(60, 10_000, text_ids=True),
    "anonymous": Shape(10, None),
}


def write_shop(path: Path, shape: Shape, lines: int, items: int, outsize: str | None = None) -> None:
    """As CSV or Parquet, by the suffix. `outsize` adds an "order" of every item, or such a "customer"."""
    frames = (_export(each, shape) for each in chain(_slices(shape, lines, items), _outlier(outsize, items)))
    unfinished = path.with_suffix(".unfinished")
    with unfinished.open("wb") as file:
        if path.suffix == ".csv":
            for number, frame in enumerate(frames):
                frame.write_csv(file, include_header=not number, datetime_format="%Y-%m-%d %H:%M:%S")
        else:
            first = next(frames)
            with pq.ParquetWriter(file, first.to_arrow().schema, compression="zstd") as writer:
                for frame in chain([first], frames):
                    writer.write_table(frame.to_arrow())
    unfinished.rename(path)


def _slices(shape: Shape, lines: int, items: int) -> Iterator[pl.DataFrame]:
    random, orders = np.random.default_rng(0), 0
    customers, aisles = max(lines // (shape.customer_lines or lines), 1), -(-items // _AISLE)
    for first in range(0, lines, _SLICE):
        size = min(_SLICE, lines - first)
        order = np.cumsum(random.random(size) < 1 / shape.order_lines)
        count = int(order[-1]) + 1
        customer = (customers * random.random(count) ** 1.5).astype(np.int64)
        loyal = random.random(count) < 0.5
        aisle = _skewed(aisles, np.where(loyal, _fixed_lot(customer), random.random(count)))
        staple = _fixed_lot(customer[order] * _STAPLES + _skewed(_STAPLES, random.random(size)) + customers)
        in_aisle = aisle[order] * _AISLE + _skewed(_AISLE, random.random(size))
        kind = random.random(size)
        item = np.where(
            kind < 0.5, in_aisle, _skewed(items, np.where(kind < 0.7, staple, random.random(size)))
        )
        is_guest = random.random(count) < shape.guests
        second = (first + np.arange(count) * size / count) / lines * _YEAR
        yield pl.DataFrame(
            {
                "order": orders + order,
                "second": second.astype(np.int64)[order],
                "customer": np.where(is_guest, -1, customer)[order],
                "item": item % items,
            }
        )
        orders += count


def _outlier(kind: str | None, items: int) -> Iterator[pl.DataFrame]:
    """A stock transfer, or an account that has bought everything, ten items at a time."""
    if kind is not None:
        item = np.random.default_rng(0).permutation(items)
        order = np.arange(items) // (items if kind == "order" else 10)
        second = order * _YEAR // (order[-1] + 1)
        frame = pl.DataFrame({"order": 10**9 + order, "second": second, "item": item})
        yield frame.select("order", "second", pl.lit(10**9, pl.Int64).alias("customer"), "item")


def _skewed(choices: int, lot: NDArray[np.float64]) -> Numbers:
    """Lots between 0 and 1 as numbers below `choices`, by Zipf's law with the exponent 0.8."""
    return ((1 + lot * ((choices + 1) ** 0.2 - 1)) ** 5).astype(np.int64) - 1


def _fixed_lot(keys: Numbers) -> NDArray[np.float64]:
    """A lot that is always the same for one key."""
    return (pl.Series(keys).hash().to_numpy() >> 11) / 2**53


def _export(lines: pl.DataFrame, shape: Shape) -> pl.DataFrame:
    def ids(column: str, form: str) -> pl.Expr:
        number = pl.when(pl.col(column) >= 0).then(pl.col(column) + 100_000)
        return pl.format(form, number) if shape.text_ids else number

    columns = {"order_id": ids("order", "ORD-2025-{}"), "sku": ids("item", "SKU-{}")}
    if shape.customer_lines is not None:
        columns |= {
            "order_date": pl.lit(datetime(2025, 1, 1)) + pl.duration(seconds="second"),
            "customer_id": ids("customer", "buyer{}@example.com"),
            "quantity": 1 + (pl.col("order") + pl.col("item")) % 7 // 5,
            "unit_price": pl.col("item") % 40 + 0.95,
        }
    return lines.select(**columns)
