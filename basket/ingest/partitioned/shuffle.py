"""Lines move between partitions: first so that each order is in one, and then each customer."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.csr import starts
from basket.ingest.cleaning.values import first_of_group
from basket.ingest.lines import BASKET, HAS_ORDER, POSITION, Lines, stack
from basket.ingest.numbering import Numbers, number_rows
from basket.ingest.partitioned.decisions import ReadState
from basket.ingest.table import ROW


class LinePartition(NamedTuple):
    number: int
    lines: Lines
    state: ReadState


def by_order(count: int, part: LinePartition) -> Iterator[tuple[int, LinePartition]]:
    """Without an order id, a basket is a row of the source, or else lies within a customer or a time."""
    headers = part.lines.order_headers
    keys = [pl.col(name).cast(pl.String) for name in ("order", ROW) if name in headers.columns]
    if not keys or not headers[HAS_ORDER].all():
        keys += [pl.when(~pl.col(HAS_ORDER)).then(name).cast(pl.String) for name in ("customer", "time")]
    key = headers.select(pl.coalesce(keys)).to_series()
    return _split(part, partition_of(key, count, part.number % count), count)


def by_customer(count: int, part: LinePartition) -> Iterator[tuple[int, LinePartition]]:
    """Guests' orders stay where they are."""
    lines = part.lines
    customer = first_of_group(lines.order_headers["customer"], lines.basket, lines.baskets)
    target = partition_of(customer, count, part.number % count)[lines.basket]
    return _split(part, target, count)


def partition_of(ids: pl.Series, count: int, of_blanks: int) -> NDArray[np.integer]:
    """The partition of each id."""
    found = np.where(ids.is_null().to_numpy(), of_blanks, ids.cast(pl.String).hash().to_numpy() % count)
    return found.astype(np.min_scalar_type(count))


def join(number: int, blocks: list[LinePartition]) -> LinePartition:
    """The order headers come in the order of the input."""
    partitions = [block.lines for block in blocks]
    headers, header = _stacked([(lines.order_headers, lines.order_header) for lines in partitions])
    products, product = _stacked([(lines.products, lines.product) for lines in partitions])
    values, value_row = _stacked([(lines.values, lines.value_row) for lines in partitions])
    if not headers[POSITION].is_sorted():
        order = np.argsort(headers[POSITION].to_numpy(), kind="stable")
        headers, header = headers[order], _inverse(order)[header]
    if BASKET in headers.columns:
        headers = headers.with_columns(pl.Series(BASKET, number_rows(headers[[POSITION]])[0]))
    lines = Lines(headers, products, values, header, product, value_row)
    return LinePartition(number, lines, ReadState.merged(block.state for block in blocks))


def _split(part: LinePartition, target: NDArray[Any], count: int) -> Iterator[tuple[int, LinePartition]]:
    """A block for every partition, even an empty one, so that all have the same columns and reports."""
    lines = part.lines
    headers, header_bounds = _sorted(target, count)
    place = _inverse(headers)
    rows, bounds = _sorted(target[lines.order_header], count)
    for number, ((first, stop), (start, end)) in enumerate(zip(header_bounds, bounds, strict=True)):
        chosen = rows[start:end]
        products, product = _used(lines.products, lines.product[chosen])
        values, value_row = _used(lines.values, lines.value_row[chosen])
        block = Lines(
            lines.order_headers[headers[first:stop]],
            products,
            values,
            place[lines.order_header[chosen]] - first,
            product,
            value_row,
        )
        yield (
            number,
            LinePartition(part.number, block, part.state.without_decisions() if number else part.state),
        )


def _sorted(target: NDArray[Any], count: int) -> tuple[NDArray[np.intp], list[tuple[int, int]]]:
    """The rows in the order of their partitions, and where each partition's start and end."""
    return np.argsort(target, kind="stable"), list(
        pairwise(starts(np.bincount(target, minlength=count)).tolist())
    )


def _inverse(order: NDArray[np.intp]) -> Numbers:
    place = np.empty(len(order), np.int32)
    place[order] = np.arange(len(order))
    return place


def _used(table: pl.DataFrame, numbers: Numbers) -> tuple[pl.DataFrame, Numbers]:
    used = np.zeros(table.height, bool)
    used[numbers] = True
    return table[np.flatnonzero(used)], (np.cumsum(used, dtype=np.int32) - 1)[numbers]


def _stacked(blocks: list[tuple[pl.DataFrame, Numbers]]) -> tuple[pl.DataFrame, Numbers]:
    firsts = starts(np.array([table.height for table, _ in blocks])).tolist()
    shifted = [numbers + first for (_, numbers), first in zip(blocks, firsts, strict=False)]
    return stack([table for table, _ in blocks]).rechunk(), np.concatenate(shifted)
