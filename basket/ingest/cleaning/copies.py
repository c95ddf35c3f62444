"""Orders that a source holds more than once: overlapping exports, a repeated block, a doubled event."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from basket.errors import InputError, for_shell
from basket.ingest.cleaning.sales import Sales
from basket.ingest.lines import BASKET, RUN, SOURCE
from basket.ingest.numbering import Rows
from basket.ingest.passes import Mask, in_batches, look_up, shared
from basket.ingest.table import ROW

_FEW_ORDERS = 4
_ENOUGH_ORDERS = 10
_TELLING_ITEMS = 3


class _Overlap(NamedTuple):
    """How many orders two places share, and how many of them have an item, or all items, in both."""

    orders: int = 0
    again: int = 0
    same: int = 0


def older_copies(sales: Sales, counted: Mask) -> Mask:
    """For each line, whether a newer copy of its order replaces it. `counted` is by line.

    Two places hold copies if most orders that they share have the same items in both. Otherwise they hold
    parts of those orders, as when one export is cut into files, and all their lines count.
    """
    lines, context = sales.lines, sales.context
    older = np.zeros(len(lines), bool)
    if context.clean and ROW in lines.order_headers.columns and "order" in lines.order_headers.columns:
        older |= _in_older_rows(sales, counted)
    elif RUN in lines.order_headers.columns and "order" in lines.order_headers.columns:
        older |= _in_repeated_blocks(sales, counted)
    if len(context.modified) > 1:
        older |= _in_older_files(sales, counted & ~older)
    return older


def _in_older_rows(sales: Sales, counted: Mask) -> Mask:
    """Where a row is a whole order, its last row stands."""
    older, votes = np.zeros(len(counted), bool), []
    for rows in _of_shared_orders(sales, counted):
        found = _compared(sales, rows, sales.lines.order_headers[ROW].fill_null(0), within_files=True)
        older[found["line"].to_numpy()] = True
        votes.append(_overlap_of(found))
    return older & sales.context.decide("copies in rows", _added(votes), _are_copies)


def _in_repeated_blocks(sales: Sales, counted: Mask) -> Mask:
    """An order's lines may also lie apart, so only those go whose item comes again further down."""
    again, certain, votes = np.zeros(len(counted), bool), np.zeros(len(counted), bool), []
    for rows in _of_shared_orders(sales, counted):
        found = _compared(sales, rows, sales.lines.order_headers[RUN], within_files=True)
        votes.append(_overlap_of(found))
        found = found.filter("replaced")
        again[found["line"].to_numpy()] = True
        is_telling = pl.col("same") & (pl.col("item").n_unique().over("order") >= _TELLING_ITEMS)
        certain[found.filter(is_telling)["line"].to_numpy()] = True
        if not certain.any():  # in a share of many lines: the file is merely in another order
            break
    return again if sales.context.decide("repeated blocks", _added(votes), _are_blocks) else certain


def _in_older_files(sales: Sales, counted: Mask) -> Mask:
    lines, context = sales.lines, sales.context
    tables, lone = context.decide("newest table", _dates(lines.order_headers, context.modified), _by_age)
    age = lines.order_headers[SOURCE].replace_strict(tables, range(len(tables)), return_dtype=pl.Int32)
    pair_of_line = np.zeros(len(lines), np.int32)
    pairs: dict[tuple[int, ...], int] = {}
    votes: dict[tuple[int, ...], list[_Overlap]] = defaultdict(list)
    for rows in _of_shared_orders(sales, counted):
        for pair, found in _compared(sales, rows, age).partition_by("age", "newest", as_dict=True).items():
            pair_of_line[found["line"].to_numpy()] = pairs.setdefault(pair, len(pairs) + 1)
            votes[pair].append(_overlap_of(found))
    overlaps = np.zeros(len(pairs) + 1, bool)
    for pair, number in pairs.items():
        older, newer = (tables[rank] for rank in pair)
        rule = _are_copies if {older, newer} & lone else _are_copies_unless_cut
        overlaps[number] = context.decide(f"copies of {older} in {newer}", _added(votes[pair]), rule)
    parts = [_added(votes[pair]) for pair, number in pairs.items() if not overlaps[number]]
    _refuse_unclear_parts(sales, sum(overlap.orders for overlap in parts))
    return look_up(overlaps, pair_of_line) if overlaps.any() else np.zeros(len(lines), bool)


def _refuse_unclear_parts(sales: Sales, split: int) -> None:
    """Two stores that count from 1 share nearly all numbers, and so may the parts of one export."""
    headers, context = sales.lines.order_headers, sales.context
    if context.clean and context.settings.order is None and RUN not in headers.columns:
        is_told = bool(headers["customer"].count() or headers["time"].count())
        sizes = dict(headers.group_by(SOURCE).agg(pl.col(BASKET).n_unique()).iter_rows()) if split else {}
        rule = partial(_unclear_parts, context.report.columns.get("order", "order"))
        context.remark("parts or stores", (is_told, split, sizes), rule)


def _unclear_parts(column: str, parts: list[tuple[bool, int, dict[int, int]]]) -> None:
    sizes: dict[int, int] = defaultdict(int)
    for table, orders in (entry for *_, own in parts for entry in own.items()):
        sizes[table] += orders
    split, others = sum(split for _, split, _ in parts), sum(sizes.values()) - max(sizes.values(), default=0)
    if split >= max(0.9 * others, _ENOUGH_ORDERS) and not any(is_told for is_told, *_ in parts):
        raise InputError(
            "The files have the same order numbers with other items, and no customer or time tells whether "
            "those are other orders; put each store's files in a folder such as store=north, or join them "
            f"with --order {for_shell(column)}."
        )


def _dates(headers: pl.DataFrame, modified: dict[int, float]) -> dict[int, tuple[int, float, int]]:
    """Table -> its latest date, when its file was written, and its orders, counted up to two."""
    latest = pl.max_horizontal(pl.selectors.by_name("time", "updated", require_all=False).max())
    several = pl.col(BASKET).min() < pl.col(BASKET).max()
    found = headers.lazy().group_by(SOURCE).agg(latest=latest.to_physical().fill_null(0), orders=several + 1)
    facts = {table: (date, orders) for table, date, orders in found.collect().iter_rows()}
    return {
        table: (facts.get(table, (0, 0))[0], time, facts.get(table, (0, 0))[1])
        for table, time in modified.items()
    }


def _by_age(parts: list[dict[int, tuple[int, float, int]]]) -> tuple[list[int], set[int]]:
    """The tables from the oldest on, and those that hold a single order."""
    found = defaultdict(list)
    for part in parts:
        for table, facts in part.items():
            found[table].append(facts)
    lone = {table for table, facts in found.items() if sum(orders for *_, orders in facts) < 2}
    return sorted(found, key=lambda table: (max(found[table])[:2], table)), lone


def _of_shared_orders(sales: Sales, counted: Mask) -> Iterator[Rows]:
    lines = sales.lines
    return in_batches(
        look_up(shared(lines.basket), lines.order_header) & counted, lines.basket, lines.order_header
    )


def _compared(sales: Sales, rows: Rows, age: pl.Series, within_files: bool = False) -> pl.DataFrame:
    """The lines whose order has a newer copy or part, by the `age` of each order header.

    `replaced`: the line's item is in a newer one too. `same`: all the order's items are in two.
    """
    lines = sales.lines
    header = lines.order_header[rows]
    returned = lines.values["negative"].to_numpy()[lines.value_row[rows]] | sales.events.returns[header]
    # A later refund line adds to an order, and is no new copy of its sales.
    order = pl.Series(lines.basket[header].astype(np.int64) << 1 | returned)
    if within_files:
        order = order.hash() + lines.order_headers[SOURCE].gather(header).hash(1)
    item = sales.items.of_product[lines.product[rows]]
    found = pl.DataFrame({"line": rows, "order": order, "age": age.gather(header), "item": item})
    own = pl.col("age")
    found = found.with_columns(newest=own.max().over("order"))
    found = found.filter((own < pl.col("newest")).any().over("order"))
    found = found.with_columns(first=own.min().over("order", "item"), last=own.max().over("order", "item"))
    found = found.with_columns(
        replaced=own < pl.col("last"), same=(pl.col("first") < pl.col("last")).all().over("order")
    )
    return found.filter(own < pl.col("newest"))


def _overlap_of(found: pl.DataFrame) -> _Overlap:
    orders = found.group_by("order").agg(pl.col("replaced", "same").any())
    return _Overlap(orders.height, int(orders["replaced"].sum()), int(orders["same"].sum()))


def _added(votes: list[_Overlap]) -> _Overlap:
    return _Overlap(*map(sum, zip(*votes, strict=True)))


def _are_copies(votes: list[_Overlap]) -> bool:
    """Some orders change between copies. In a small range, two orders often share an item by chance."""
    orders, again, same = _added(votes)
    return 2 * (again if orders < _FEW_ORDERS else same) >= orders


def _are_copies_unless_cut(votes: list[_Overlap]) -> bool:
    """A cut through a long export leaves one order in both files, which may have an item on both sides."""
    total = _added(votes)
    return _are_copies(votes) if total.orders > 1 else total.same == 1


def _are_blocks(votes: list[_Overlap]) -> bool:
    orders, _, same = _added(votes)
    return same > 1 and 2 * same >= orders
