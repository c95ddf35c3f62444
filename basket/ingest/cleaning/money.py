"""Revenue: in one currency, and net of the returns that match a sale."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Report
from basket.errors import unknown
from basket.ingest.lines import Lines
from basket.ingest.numbering import Numbers, number_rows
from basket.ingest.pieces import by_piece, count, look_up
from basket.settings.reading import ReadSettings

_SIEVE = 1 << 23


def in_one_currency(
    lines: Lines, signs: pl.Series, settings: ReadSettings, report: Report
) -> NDArray[np.bool_] | None:
    """Whether each line's money counts; None if all does. The currency is a column, or a sign beside the money."""
    if "currency" in lines.heads.columns and lines.heads["currency"].count():
        names, number = lines.heads["currency"].cast(pl.String).str.to_uppercase(), lines.head
    else:
        names, number = signs, lines.figure
    found = names.drop_nulls().unique().sort().to_list()
    if settings.currency is not None and found and settings.currency.upper() not in map(str.upper, found):
        raise unknown("currency", settings.currency, found)
    if len(found) < 2:
        report.currency = found[0] if found else settings.currency
        return None
    totals = (
        pl.DataFrame({"name": names, "lines": count(number, len(names))}).drop_nulls().group_by("name").sum()
    )
    commonest = totals.sort("lines", "name", descending=[True, False])["name"][0]
    report.currency = next(
        (name for name in found if name.upper() == (settings.currency or "").upper()), commonest
    )
    others = ", ".join(name for name in found[:8] if name != report.currency)
    report.notes.append(
        f"Money is counted in {report.currency}; lines in {others} add none, and --currency chooses."
    )
    return look_up((names == report.currency).fill_null(True).to_numpy(), number)


def refunds(
    lines: Lines,
    basket: Numbers,
    item: Numbers,
    money: NDArray[Any],
    sold: NDArray[np.bool_],
    returns: NDArray[np.intp],
) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """The sold lines that returns take money from, and how much. `basket` is by head, `item` by product
    and `money` by figure.

    A return matches the sales of its item in the order that it names, or else its customer's earlier ones:
    first those of the very same money, then the latest. It never takes more than they earned.
    """
    heads = lines.heads
    party = number_rows(heads.select("customer"))[0].astype(np.int64)
    names_a_sale = _has_other_lines(lines, basket, returns)[basket]
    time = heads["time"].to_physical().fill_null(0).to_numpy()

    def table(rows: NDArray[Any], owner: NDArray[Any]) -> pl.DataFrame:
        head = lines.head[rows]
        key = owner[head].astype(np.int64) << 32 | item[lines.product[rows]]
        return pl.DataFrame(
            {"line": rows, "key": key, "time": time[head], "money": np.abs(money[lines.figure[rows]])}
        )

    taken = pl.DataFrame(schema={"line": pl.Int64, "taken": pl.Float64})
    in_order = names_a_sale[lines.head[returns]]
    for owner, rows in ((basket, returns[in_order]), (party, returns[~in_order])):
        back = table(rows, owner).filter(pl.col("money") > 0)
        if owner is basket:
            back = back.with_columns(time=pl.lit(np.iinfo(np.int64).max))
        if back.height:
            sales = table(_candidates(lines, owner, item, sold, rows), owner)
            if taken.height:
                sales = (
                    sales.join(taken, on="line", how="left")
                    .with_columns(pl.col("money") - pl.col("taken").fill_null(0))
                    .drop("taken")
                )
            taken = pl.concat([taken, _allot(sales, back)])
    return taken["line"].to_numpy(), taken["taken"].to_numpy()


def typical_prices(
    item: Numbers, figure: Numbers, unit: NDArray[np.float64], items: int
) -> NDArray[np.float64]:
    """Each item's median unit price over its lines, the lower of two middle ones; NaN if it has none above 0."""
    prices, rank = np.unique(np.where(unit > 0, unit, np.inf), return_inverse=True)
    bits = len(prices).bit_length()
    kind = np.int32 if items.bit_length() + bits < 32 else np.int64
    keys = look_up(rank.astype(kind), figure)
    by_piece(
        lambda piece: np.bitwise_or(keys[piece], item[piece].astype(kind) << bits, out=keys[piece]), len(keys)
    )
    keys.sort()
    floors = np.arange(items, dtype=kind) << bits
    starts, ends = (
        np.searchsorted(keys, floors),
        np.searchsorted(keys, floors + kind(np.isfinite(prices).sum())),
    )
    middle = keys.take((starts + ends - 1) // 2, mode="clip") & (1 << bits) - 1
    return np.where(ends > starts, prices[middle].round(6), np.nan)


def _has_other_lines(lines: Lines, basket: Numbers, returns: NDArray[np.intp]) -> NDArray[np.bool_]:
    """By basket. A credit note has only returns, and charges that are given back."""
    size = int(basket.max()) + 1
    positive = lines.figures["quantity"].to_numpy() > 0
    suspects = np.zeros(size, bool)
    suspects[basket[lines.head[returns]]] = True
    rows = np.setdiff1d(np.flatnonzero(look_up(suspects[basket], lines.head)), returns, assume_unique=True)
    found = np.zeros(size, bool)
    found[basket[lines.head[rows[positive[lines.figure[rows]]]]]] = True
    return found


def _candidates(
    lines: Lines, owner: NDArray[Any], item: Numbers, sold: NDArray[np.bool_], returns: NDArray[Any]
) -> NDArray[Any]:
    """The sold lines that may share owner and item with a return: a sieve lets few others through."""
    of_head = (pl.Series(owner).hash(1).to_numpy() % _SIEVE).astype(np.int32)
    of_product = (pl.Series(item).hash(2).to_numpy() % _SIEVE).astype(np.int32)
    sieve = np.zeros(_SIEVE, bool)
    sieve[of_head[lines.head[returns]] ^ of_product[lines.product[returns]]] = True

    def passing(piece: slice) -> NDArray[Any]:
        holes = of_head.take(lines.head[piece]) ^ of_product.take(lines.product[piece])
        return np.flatnonzero(sieve.take(holes) & sold[piece]) + piece.start

    return np.concatenate(by_piece(passing, len(lines)))


def _allot(sales: pl.DataFrame, returns: pl.DataFrame) -> pl.DataFrame:
    money, time = pl.col("money"), pl.col("time")
    first_sale = sales.lazy().group_by("key").agg(first=time.min())
    matched = returns.lazy().join(first_sale, on="key").filter(time >= pl.col("first"))
    owed = matched.group_by("key").agg(owed=money.sum(), last=time.max())
    exact = matched.select("key", "money").unique().with_columns(exact=True)
    queue = sales.lazy().join(owed, on="key").filter(time <= pl.col("last"), money > 0)
    queue = queue.join(exact, on=["key", "money"], how="left")
    queue = queue.sort("key", "exact", "time", "line", descending=True, nulls_last=True).collect()
    # What the sales ahead in a key's queue have taken: a running sum, less its value where the key starts.
    ahead = money.cum_sum() - money
    ahead -= pl.when(pl.col("key").ne_missing(pl.col("key").shift())).then(ahead).forward_fill()
    taken = (pl.col("owed") - ahead).round(6).clip(0, money)
    return queue.select("line", taken=taken).filter(pl.col("taken") > 0)
