"""Sequences that are given as lists of steps. Each step becomes a basket, and each sequence a customer."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.csr import starts
from basket.errors import InputError
from basket.ingest.table import ROW, SourceTable, Steps

DAY = 86_400_000_000  # in microseconds
MOST_DAYS = 100_000_000


def step_orders(lengths: NDArray[Any], days: NDArray[Any] | None = None) -> pl.DataFrame:
    """The `customer` and `time` of each step, for sequences of these lengths, none of them 0.

    Without `days`, steps are a day apart.
    """
    firsts = starts(lengths)[:-1]
    if days is None:
        span, time = lengths.max(initial=0), np.full(lengths.sum(), DAY)
        time[firsts] = np.append(0, (1 - lengths[:-1]) * DAY)[: len(firsts)]
        np.cumsum(time, out=time)
    else:
        days = days - days[firsts].repeat(lengths)
        span, time = np.abs(days).max(initial=0), days * DAY
    if span > MOST_DAYS:
        raise InputError(f"A sequence spans over {MOST_DAYS:,} units of time; give them in a larger unit.")
    customer = np.arange(1, len(lengths) + 1, dtype=np.int32).repeat(lengths)
    return pl.DataFrame([pl.Series("customer", customer), pl.Series("time", time).cast(pl.Datetime("us"))])


def steps_table(
    name: str,
    lengths: NDArray[Any],
    sizes: NDArray[Any],
    items: pl.Series,
    days: NDArray[Any] | None = None,
    names: dict[str, str] | None = None,
) -> SourceTable:
    """From the steps of each sequence, the number of items in each step, and all items."""
    row = np.arange(len(sizes), dtype=np.uint32).repeat(np.maximum(sizes, 1))
    if len(row) > len(items):  # an empty step stands as one blank line, so that it counts
        is_blank = sizes[row] == 0
        items = items.extend_constant(None, 1).gather(np.where(is_blank, -1, np.cumsum(~is_blank) - 1))
    lines = pl.DataFrame({ROW: row, "item": items})
    if names:
        lines = lines.with_columns(name=pl.col("item").replace_strict(names, default=None))
    roles = {column: [column] for column in lines.columns[1:]}
    steps = Steps(step_orders(lengths, days), row.view(np.int32))
    table = SourceTable.of(name, lines, in_memory=True, inner=frozenset(roles), roles=roles, steps=steps)
    return table.noting(shape="baskets")
