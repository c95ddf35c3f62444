"""Orders that a source holds more than once: exports that overlap, or an event that fired twice."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.ingest.cleaning.sales import Sales
from basket.ingest.lines import BASKET, SOURCE
from basket.ingest.numbering import Rows
from basket.ingest.pieces import Mask, in_shares, look_up, shared
from basket.ingest.table import ROW


class _Overlap(NamedTuple):
    """How many orders two files share, and how many of them have an item, or all items, in both."""

    orders: int
    again: int
    same: int


def older_copies(sales: Sales, counted: Mask) -> Mask:
    """For each line, whether a newer copy of its order replaces it. `counted` is by line.

    Two files hold copies if most orders that they share have an item in both. Otherwise they hold parts
    of those orders, as when one export is cut into files, and all their lines count.
    """
    lines, context = sales.lines, sales.context
    tables, lone = context.decide("newest table", _dates(lines.heads, context.modified), _by_age)
    age = _ages(lines.heads, tables)
    pair_of_line = np.zeros(len(lines), np.int32)
    pairs: dict[tuple[int, int], int] = {}
    votes: dict[tuple[int, int], list[_Overlap]] = defaultdict(list)
    chosen = look_up(shared(lines.basket), lines.head) & counted
    for rows in in_shares(chosen, lines.basket, lines.head):
        for files, found in (
            _compared(sales, rows, age, len(tables)).partition_by("files", as_dict=True).items()
        ):
            pair = divmod(files[0], len(tables))
            pair_of_line[found["line"].to_numpy()] = pairs.setdefault(pair, len(pairs) + 1)
            orders = found.unique("order")
            votes[pair].append(_Overlap(orders.height, int(orders["again"].sum()), int(orders["same"].sum())))
    overlaps = np.zeros(len(pairs) + 1, bool)
    for pair, number in pairs.items():
        older, newer = (tables[rank] for rank in pair)
        rule = _overlap if older == newer or {older, newer} & lone else _overlap_unless_cut
        overlaps[number] = context.decide(f"copies of {older} in {newer}", _added(votes[pair]), rule)
    return look_up(overlaps, pair_of_line) if overlaps.any() else np.zeros(len(lines), bool)


def _dates(heads: pl.DataFrame, modified: dict[int, float]) -> dict[int, tuple[int, float, int]]:
    """Table -> its latest date, when its file was written, and its orders, counted up to two."""
    latest = pl.max_horizontal(pl.selectors.by_name("time", "updated", require_all=False).max())
    several = pl.col(BASKET).min() < pl.col(BASKET).max()
    found = heads.lazy().group_by(SOURCE).agg(latest=latest.to_physical().fill_null(0), orders=several + 1)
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


def _ages(heads: pl.DataFrame, tables: list[int]) -> pl.DataFrame:
    """For each head, the rank of its `file`, and its `row` where a row is a whole order."""
    rank = pl.col(SOURCE).replace_strict(tables, range(len(tables)), return_dtype=pl.Int32)
    return heads.select(file=rank, row=pl.col(ROW).fill_null(0) if ROW in heads.columns else 0)


def _compared(sales: Sales, rows: Rows, ages: pl.DataFrame, tables: int) -> pl.DataFrame:
    """The lines whose order has a newer copy or part: with the two `files`, and what `_Overlap` counts."""
    lines = sales.lines
    head = lines.head[rows]
    returned: NDArray[Any] = (
        lines.figures["negative"].to_numpy()[lines.figure[rows]] | sales.events.returns[head]
    )
    file, row = ages["file"].to_numpy()[head].astype(np.int64), ages["row"].to_numpy()[head].astype(np.int64)
    span = int(row.max(initial=0)) + 1
    found = pl.DataFrame(
        {
            "line": rows,
            # A later refund line adds to an order, and is no new copy of its sales.
            "order": lines.basket[head].astype(np.int64) << 1 | returned,
            "age": file * span + row,
            "item": sales.items.of_product[lines.product[rows]],
        }
    )
    age = pl.col("age")
    found = found.with_columns(newest=age.max().over("order"))
    found = found.filter((age < pl.col("newest")).any().over("order"))
    in_both = (age.max() == pl.col("newest").max()) & (age.min() < age.max())
    found = found.with_columns(in_both=in_both.over("order", "item"))
    found = found.with_columns(
        same=pl.col("in_both").all().over("order"), files=age // span * tables + pl.col("newest") // span
    )
    return found.filter(age < pl.col("newest")).with_columns(
        again=pl.col("in_both").any().over("files", "order")
    )


def _added(votes: list[_Overlap]) -> _Overlap:
    return _Overlap(*map(sum, zip(*votes, strict=True)))


def _overlap(votes: list[_Overlap]) -> bool:
    total = _added(votes)
    return 2 * total.again >= total.orders


def _overlap_unless_cut(votes: list[_Overlap]) -> bool:
    """A cut through a long export leaves one order in both files, which may have an item on both sides."""
    total = _added(votes)
    return _overlap(votes) if total.orders > 1 else total.same == 1
