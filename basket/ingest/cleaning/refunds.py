"""Which sale a return takes its money from.

A return matches the sales of its item in the order that it names, or else its customer's earlier ones:
first those of the very same money, then the latest. It never takes more than they earned.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import map_chunks
from basket.ingest.cleaning.reasons import COPIES, RETURNS, Verdict
from basket.ingest.cleaning.sales import Sales
from basket.ingest.lines import BASKET, POSITION
from basket.ingest.numbering import Rows, numbered, row_hash, run_starts
from basket.ingest.passes import Mask, in_batches, look_up, rows_where

NO_REFUNDS = pl.DataFrame(schema={"line": pl.Int64, "taken": pl.Float64})
"""The form of all refunds: a sold line, and the money taken from it."""

_HOLES_A_KEY = 32
_MOST_HOLES = 1 << 27


class Returns:
    """The returns among the lines. `money` is by figure."""

    def __init__(self, sales: Sales, verdict: Verdict, money: NDArray[np.float64]) -> None:
        self._lines, self._item = sales.lines, sales.items.of_product
        self._money, self._verdict = money, verdict
        self._item_keys = sales.items.table["item"].cast(pl.String).hash(1).to_numpy()
        rows = verdict.rows(RETURNS)
        rows = rows[money[self._lines.figure[rows]] != 0]
        in_order = self._name_a_sale(rows)
        self._by_customer = rows[~in_order]
        self._in_orders = NO_REFUNDS  # `_claims` deducts these
        self._in_orders = self._match(rows[in_order], BASKET)

    def refunds(self, with_guests: bool = True) -> pl.DataFrame:
        rows = self._by_customer if with_guests else np.setdiff1d(self._by_customer, self.of_guests())
        return pl.concat([self._in_orders, self._match(rows, "customer")])

    def of_guests(self) -> Rows:
        return self._by_customer[self._is_guest()[self._lines.head[self._by_customer]]]

    def claims_of_guests(self) -> pl.DataFrame:
        """What `allot` needs of these lines, where other guests' lines are in other partitions."""
        chosen = look_up(self._is_guest(), self._lines.head) & self._sold(slice(None))
        chosen[self.of_guests()] = True
        return self._claims(np.flatnonzero(chosen), "customer")

    def _match(self, returns: Rows, owner: str) -> pl.DataFrame:
        return pl.concat(
            [NO_REFUNDS, *(allot(self._claims(rows, owner)) for rows in self._suspects(returns, owner))]
        )

    def _suspects(self, returns: Rows, owner: str) -> Iterator[Rows]:
        """The returns, and the sold lines of their owner and item, with the few others that pass a sieve."""
        if not len(returns):
            return
        lines = self._lines
        of_owner = lines.heads[owner].hash().to_numpy().astype(np.uint32)
        of_item = pl.Series(self._item).hash(1).to_numpy().astype(np.uint32)
        sieve = np.zeros(min(1 << (_HOLES_A_KEY * len(returns)).bit_length(), _MOST_HOLES), bool)
        chosen = np.empty(len(lines), bool)

        def holes(rows: Rows | slice) -> NDArray[np.integer]:
            return (of_owner.take(lines.head[rows]) + of_item.take(lines.product[rows])) & (len(sieve) - 1)

        sieve[holes(returns)] = True
        map_chunks(lambda p: np.logical_and(sieve.take(holes(p)), self._sold(p), out=chosen[p]), len(lines))
        chosen[returns] = True
        yield from in_batches(chosen, self._item, lines.product)

    def _claims(self, rows: Rows, owner: str) -> pl.DataFrame:
        """Sales and returns, with one `key` for each owner and item."""
        lines, heads = self._lines, self._lines.heads
        head, returned = lines.head[rows], ~self._sold(rows)
        time = heads["time"].gather(head).to_physical().fill_null(0).to_numpy()
        if owner == BASKET:  # within an order, the dates do not matter
            time = np.where(returned, np.iinfo(np.int64).max, time)
        money = np.abs(self._money[lines.figure[rows]])
        if self._in_orders.height:
            money -= pl.Series(rows).replace_strict(*self._in_orders, default=0.0).to_numpy()
        key = heads[owner].gather(head).hash().to_numpy() + self._item_keys[self._item[lines.product[rows]]]
        place = heads[POSITION if POSITION in heads.columns else BASKET].to_numpy()[head]
        columns = {
            "line": rows,
            "key": key,
            "returned": returned,
            "time": time,
            "place": place,
            "money": money,
        }
        return pl.DataFrame(columns)

    def _name_a_sale(self, returns: Rows) -> Mask:
        """For each return, whether its order also sold that product. A credit note or an exchange did not."""
        lines, basket = self._lines, self._lines.basket
        suspects = np.zeros(lines.baskets, bool)
        suspects[basket[lines.head[returns]]] = True
        rows = rows_where(suspects[basket], lines.head)

        def pairs(rows: Rows) -> pl.Series:
            item = self._item[lines.product[rows]].astype(np.uint32)
            return pl.Series(basket[lines.head[rows]].astype(np.int64) << 32 | item)

        others = np.delete(rows, np.searchsorted(rows, returns))
        copies = self._verdict.rows(COPIES)  # such as the return again
        others = others[~np.isin(others, copies, kind="table")]
        return pairs(returns).is_in(pairs(others).implode()).to_numpy()

    def _sold(self, rows: Rows | slice) -> Mask:
        return self._verdict.fates[rows] >= self._verdict.first_choice

    def _is_guest(self) -> Mask:
        return self._lines.heads["customer"].is_null().to_numpy()


def allot(claims: pl.DataFrame) -> pl.DataFrame:
    """The refunds that the returns among the claims take from the sales among them."""
    returns, sales = claims.filter("returned"), claims.filter(~pl.col("returned"), pl.col("money") > 0)
    numbering, key, _ = numbered(returns["key"].to_numpy())
    sales = sales.with_columns(key=numbering.find(sales["key"].to_numpy())).filter(pl.col("key") >= 0)

    first_sale = np.full(numbering.size, np.iinfo(np.int64).max)
    np.minimum.at(first_sale, sales["key"].to_numpy(), sales["time"].to_numpy())
    returns = returns.with_columns(key=key).filter(returns["time"].to_numpy() >= first_sale[key])
    owed = np.bincount(returns["key"], returns["money"], numbering.size)
    last_return = np.full(numbering.size, np.iinfo(np.int64).min)
    np.maximum.at(last_return, returns["key"].to_numpy(), returns["time"].to_numpy())

    amount = row_hash(["key", "money"])
    queue = sales.filter(sales["time"].to_numpy() <= last_return[sales["key"].to_numpy()])
    is_exact = amount.is_in(returns.select(amount).to_series().implode())
    queue = queue.with_columns(exact=is_exact).sort("key", "exact", "time", "place", "line", descending=True)
    # What the sales ahead in a key's queue have taken: a running sum, less its value where the key starts.
    key, money = queue["key"].to_numpy(), queue["money"].to_numpy()
    ahead, starts = np.cumsum(money) - money, run_starts(key)
    ahead -= ahead[starts].repeat(np.diff(starts, append=len(key)))
    taken = np.clip((owed[key] - ahead).round(6), 0, money)
    return queue.select("line", taken=taken).filter(pl.col("taken") > 0)
