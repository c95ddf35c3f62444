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
from basket.ingest.numbering import Numbering, Numbers, Rows, row_hash, run_starts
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
    """The `line` and the money `taken` of each sale that a return reaches."""
    numbering = Numbering()
    key, _ = numbering.number(returns["key"].to_numpy())
    sales = sales.with_columns(key=numbering.find(sales["key"].to_numpy()))
    sales = sales.filter(pl.col("key") >= 0, pl.col("money") > 0)

    first_sale = np.full(numbering.size, np.iinfo(np.int64).max)
    np.minimum.at(first_sale, sales["key"].to_numpy(), sales["time"].to_numpy())
    returns = returns.with_columns(key=key).filter(returns["time"].to_numpy() >= first_sale[key])
    owed = np.bincount(returns["key"], returns["money"], numbering.size)
    last_return = np.full(numbering.size, np.iinfo(np.int64).min)
    np.maximum.at(last_return, returns["key"].to_numpy(), returns["time"].to_numpy())

    amount = row_hash(["key", "money"])
    queue = sales.filter(sales["time"].to_numpy() <= last_return[sales["key"].to_numpy()])
    is_exact = amount.is_in(returns.select(amount).to_series().implode())
    queue = queue.with_columns(exact=is_exact).sort("key", "exact", "time", "line", descending=True)
    # What the sales ahead in a key's queue have taken: a running sum, less its value where the key starts.
    key, money = queue["key"].to_numpy(), queue["money"].to_numpy()
    ahead, starts = np.cumsum(money) - money, run_starts(key)
    ahead -= ahead[starts].repeat(np.diff(starts, append=len(key)))
    taken = np.clip((owed[key] - ahead).round(6), 0, money)
    return queue.select("line", taken=taken).filter(pl.col("taken") > 0)
