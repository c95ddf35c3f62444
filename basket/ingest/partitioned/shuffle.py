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
from basket.ingest.partitioned.decisions import Minutes
from basket.ingest.table import ROW


class LinePartition(NamedTuple):
    number: int
    lines: Lines
    minutes: Minutes


def by_order(count: int, part: LinePartition) -> Iterator[tuple[int, LinePartition]]:
    """Without an order id, a basket is a row of the source, or else lies within a customer or a time."""
    heads = part.lines.heads
    keys = [pl.col(name).cast(pl.String) for name in ("order", ROW) if name in heads.columns]
    if not keys or not heads[HAS_ORDER].all():
        keys += [pl.when(~pl.col(HAS_ORDER)).then(name).cast(pl.String) for name in ("customer", "time")]
    key = heads.select(pl.coalesce(keys)).to_series()
    return _split(part, homes(key, count, part.number % count), count)


def by_customer(count: int, part: LinePartition) -> Iterator[tuple[int, LinePartition]]:
    """Guests' orders stay where they are."""
    lines = part.lines
    customer = first_of_group(lines.heads["customer"], lines.basket, lines.baskets)
    home = homes(customer, count, part.number % count)[lines.basket]
    return _split(part, home, count)


def homes(ids: pl.Series, count: int, of_blanks: int) -> NDArray[np.integer]:
    """The partition of each id."""
    found = np.where(ids.is_null().to_numpy(), of_blanks, ids.cast(pl.String).hash().to_numpy() % count)
    return found.astype(np.min_scalar_type(count))


def join(number: int, blocks: list[LinePartition]) -> LinePartition:
    """The heads come in the order of the input."""
    partitions = [block.lines for block in blocks]
    heads, head = _stacked([(lines.heads, lines.head) for lines in partitions])
    products, product = _stacked([(lines.products, lines.product) for lines in partitions])
    figures, figure = _stacked([(lines.figures, lines.figure) for lines in partitions])
    if not heads[POSITION].is_sorted():
        order = np.argsort(heads[POSITION].to_numpy(), kind="stable")
        heads, head = heads[order], _inverse(order)[head]
    if BASKET in heads.columns:
        heads = heads.with_columns(pl.Series(BASKET, number_rows(heads[[POSITION]])[0]))
    lines = Lines(heads, products, figures, head, product, figure)
    return LinePartition(number, lines, Minutes.merged(block.minutes for block in blocks))


def _split(part: LinePartition, home: NDArray[Any], count: int) -> Iterator[tuple[int, LinePartition]]:
    """A block for every partition, even an empty one, so that all have the same columns and reports."""
    lines = part.lines
    heads, head_bounds = _sorted(home, count)
    place = _inverse(heads)
    rows, bounds = _sorted(home[lines.head], count)
    for number, ((first, stop), (start, end)) in enumerate(zip(head_bounds, bounds, strict=True)):
        chosen = rows[start:end]
        products, product = _used(lines.products, lines.product[chosen])
        figures, figure = _used(lines.figures, lines.figure[chosen])
        block = Lines(
            lines.heads[heads[first:stop]],
            products,
            figures,
            place[lines.head[chosen]] - first,
            product,
            figure,
        )
        yield (
            number,
            LinePartition(part.number, block, part.minutes.without_ballots() if number else part.minutes),
        )


def _sorted(home: NDArray[Any], count: int) -> tuple[NDArray[np.intp], list[tuple[int, int]]]:
    """The rows in the order of their partitions, and where each partition's start and end."""
    return np.argsort(home, kind="stable"), list(
        pairwise(starts(np.bincount(home, minlength=count)).tolist())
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
