"""Which sale a return takes its money from.

A return matches the sales of its item in the order that it names, or else its customer's earlier ones:
first those of the very same money, then the latest. It never takes more than they earned.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import map_chunks
from basket.ingest.cleaning.reasons import COPIES, RETURNS, Drops
from basket.ingest.cleaning.sales import Sales
from basket.ingest.lines import BASKET, POSITION
from basket.ingest.numbering import Rows, numbered, row_hash, run_starts
from basket.ingest.passes import Mask, in_batches, look_up, rows_where

NO_REFUNDS = pl.DataFrame(schema={"line": pl.Int64, "taken": pl.Float64})
"""The form of all refunds: a sold line, and the money taken from it."""

_SLOTS_A_KEY = 32
_MOST_SLOTS = 1 << 27


class Returns:
    """The returns among the lines. `money` is by row of the line values."""

    def __init__(self, sales: Sales, drops: Drops, money: NDArray[np.float64]) -> None:
        self._lines, self._item = sales.lines, sales.items.of_product
        self._money, self._drops = money, drops
        self._item_keys = sales.items.table["item"].cast(pl.String).hash(1).to_numpy()
        rows = drops.rows(RETURNS)
        rows = rows[money[self._lines.value_row[rows]] != 0]
        in_order = self._name_a_sale(rows)
        self._by_customer = rows[~in_order]
        self._in_orders = NO_REFUNDS  # `_claims` deducts these
        self._in_orders = self._match(rows[in_order], BASKET)

    def refunds(self, with_guests: bool = True) -> pl.DataFrame:
        rows = self._by_customer if with_guests else np.setdiff1d(self._by_customer, self.of_guests())
        return pl.concat([self._in_orders, self._match(rows, "customer")])

    def of_guests(self) -> Rows:
        return self._by_customer[self._is_guest()[self._lines.order_header[self._by_customer]]]

    def claims_of_guests(self) -> pl.DataFrame:
        """What `allot` needs of these lines, where other guests' lines are in other partitions."""
        chosen = look_up(self._is_guest(), self._lines.order_header) & self._sold(slice(None))
        chosen[self.of_guests()] = True
        return self._claims(np.flatnonzero(chosen), "customer")

    def _match(self, returns: Rows, owner: str) -> pl.DataFrame:
        return pl.concat(
            [NO_REFUNDS, *(allot(self._claims(rows, owner)) for rows in self._suspects(returns, owner))]
        )

    def _suspects(self, returns: Rows, owner: str) -> Iterator[Rows]:
        """The returns, and the sold lines of their owner and item, and a Bloom filter's few false hits."""
        if not len(returns):
            return
        lines = self._lines
        of_owner = lines.order_headers[owner].hash().to_numpy().astype(np.uint32)
        of_item = pl.Series(self._item).hash(1).to_numpy().astype(np.uint32)
        bloom = np.zeros(min(1 << (_SLOTS_A_KEY * len(returns)).bit_length(), _MOST_SLOTS), bool)
        chosen = np.empty(len(lines), bool)

        def slots(rows: Rows | slice) -> NDArray[np.integer]:
            return (of_owner.take(lines.order_header[rows]) + of_item.take(lines.product[rows])) & (
                len(bloom) - 1
            )

        bloom[slots(returns)] = True
        map_chunks(lambda p: np.logical_and(bloom.take(slots(p)), self._sold(p), out=chosen[p]), len(lines))
        chosen[returns] = True
        yield from in_batches(chosen, self._item, lines.product)

    def _claims(self, rows: Rows, owner: str) -> pl.DataFrame:
        """Sales and returns, with one `key` for each owner and item."""
        lines, headers = self._lines, self._lines.order_headers
        header, returned = lines.order_header[rows], ~self._sold(rows)
        time = headers["time"].gather(header).to_physical().fill_null(0).to_numpy()
        if owner == BASKET:  # within an order, the dates do not matter
            time = np.where(returned, np.iinfo(np.int64).max, time)
        money = np.abs(self._money[lines.value_row[rows]])
        if self._in_orders.height:
            money -= pl.Series(rows).replace_strict(*self._in_orders, default=0.0).to_numpy()
        key = (
            headers[owner].gather(header).hash().to_numpy() + self._item_keys[self._item[lines.product[rows]]]
        )
        place = headers[POSITION if POSITION in headers.columns else BASKET].to_numpy()[header]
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
        suspects[basket[lines.order_header[returns]]] = True
        rows = rows_where(suspects[basket], lines.order_header)

        def pairs(rows: Rows) -> pl.Series:
            item = self._item[lines.product[rows]].astype(np.uint32)
            return pl.Series(basket[lines.order_header[rows]].astype(np.int64) << 32 | item)

        others = np.delete(rows, np.searchsorted(rows, returns))
        copies = self._drops.rows(COPIES)  # such as the return again
        others = others[~np.isin(others, copies, kind="table")]
        return pairs(returns).is_in(pairs(others).implode()).to_numpy()

    def _sold(self, rows: Rows | slice) -> Mask:
        return self._drops.reason_codes[rows] >= self._drops.first_filter

    def _is_guest(self) -> Mask:
        return self._lines.order_headers["customer"].is_null().to_numpy()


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
