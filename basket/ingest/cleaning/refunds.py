"""Which sale a return takes its money from.

A return matches the sales of its item in the order that it names, or else its customer's earlier ones:
first those of the very same money, then the latest. It never takes more than they earned.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.ingest.cleaning.grouping import Grouping
from basket.ingest.lines import Lines
from basket.ingest.numbering import Numbers, Rows
from basket.ingest.pieces import Mask, by_piece, rows_where

_SIEVE = 1 << 22


def match_refunds(
    lines: Lines, grouping: Grouping, item: Numbers, money: NDArray[np.float64], sold: Mask, returns: Rows
) -> tuple[Rows, NDArray[np.float64]]:
    """The sold lines that lose money, and how much. `item` is by product, and `money` by figure."""
    time = lines.heads["time"].to_physical().fill_null(0).to_numpy()
    of_item = pl.Series(item).hash(1).to_numpy()

    def table(rows: Rows, of_owner: NDArray[np.uint64]) -> pl.DataFrame:
        head = lines.head[rows]
        key = of_owner[head] + of_item[lines.product[rows]]
        return pl.DataFrame(
            {"line": rows, "key": key, "time": time[head], "money": np.abs(money[lines.figure[rows]])}
        )

    returns = returns[money[lines.figure[returns]] != 0]
    in_order = _names_a_sale(lines, grouping, item, returns)
    taken = pl.DataFrame(schema={"line": pl.Int64, "taken": pl.Float64})
    for by_order, rows in ((True, returns[in_order]), (False, returns[~in_order])):
        if not len(rows):
            continue
        of_owner = (pl.Series(grouping.basket) if by_order else lines.heads["customer"]).hash().to_numpy()
        back = table(rows, of_owner)
        sales = table(_sift(lines, of_owner, of_item, back["key"].to_numpy(), sold), of_owner)
        if by_order:
            back = back.with_columns(time=pl.lit(time.max()))
        elif taken.height:
            left = pl.col("money") - pl.col("taken").fill_null(0)
            sales = sales.join(taken, on="line", how="left").with_columns(left).drop("taken")
        taken = pl.concat([taken, _allot(sales, back)])
    return taken["line"].to_numpy(), taken["taken"].to_numpy()


def _names_a_sale(lines: Lines, grouping: Grouping, item: Numbers, returns: Rows) -> Mask:
    """For each return, whether its order also sold that product. A credit note or an exchange did not."""
    suspects = np.zeros(grouping.baskets, bool)
    suspects[grouping.basket[lines.head[returns]]] = True
    rows = np.setdiff1d(rows_where(suspects[grouping.basket], lines.head), returns, assume_unique=True)

    def pairs(rows: Rows) -> pl.Series:
        return pl.Series(
            grouping.basket[lines.head[rows]].astype(np.int64) << 32
            | item[lines.product[rows]].astype(np.uint32)
        )

    return pairs(returns).is_in(pairs(rows).implode()).to_numpy()


def _sift(
    lines: Lines, of_owner: NDArray[Any], of_item: NDArray[Any], keys: NDArray[Any], sold: Mask
) -> Rows:
    """The sold lines that may have one of the keys; the sieve lets few others through."""
    sieve = np.zeros(_SIEVE, bool)
    sieve[keys % _SIEVE] = True
    of_owner, of_item = of_owner.astype(np.uint32), of_item.astype(np.uint32)

    def passing(piece: slice) -> Rows:
        holes = (of_owner.take(lines.head[piece]) + of_item.take(lines.product[piece])) & (_SIEVE - 1)
        return np.flatnonzero(sieve.take(holes) & sold[piece]) + piece.start

    return np.concatenate(by_piece(passing, len(lines)))


def _allot(sales: pl.DataFrame, returns: pl.DataFrame) -> pl.DataFrame:
    money, time = pl.col("money"), pl.col("time")
    sales = sales.join(returns, on="key", how="semi").filter(money > 0)
    first_sale = sales.group_by("key").agg(first=time.min())
    matched = returns.join(first_sale, on="key").filter(time >= pl.col("first"))
    owed = matched.group_by("key").agg(owed=money.sum(), last=time.max())
    exact = matched.select("key", "money", exact=True).unique(["key", "money"])
    queue = (
        sales.join(owed, on="key").filter(time <= pl.col("last")).join(exact, on=["key", "money"], how="left")
    )
    queue = queue.sort("key", "exact", "time", "line", descending=True, nulls_last=True)
    # What the sales ahead in a key's queue have taken: a running sum, less its value where the key starts.
    ahead = money.cum_sum() - money
    ahead -= pl.when(pl.col("key").ne_missing(pl.col("key").shift())).then(ahead).forward_fill()
    taken = (pl.col("owed") - ahead).round(6).clip(0, money)
    return queue.select("line", taken=taken).filter(pl.col("taken") > 0)
