"""What each customer has bought, and what a build learned that it means."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.csr import row_numbers, spans
from basket.ranking.customer_key import CustomerKey
from basket.ranking.recommendation import Reason
from basket.ranking.sources import StoredSources
from basket.ranking.tables import StoredRows, Tables
from basket.settings.ids import id_text

Numbers = NDArray[np.integer]
Floats = NDArray[np.float64]

_SOURCES = 300  # of a long history, only the items of most interest are sources
CART_MEMORY = 2000  # and only this many are weighed in a cart
_SIGNPOSTS = 16384
_PAST_WEIGHT = 3.0  # all of the past weighs as much as this many items bought today


class History(msgspec.Struct):
    """One customer's items, each once, those of most interest first."""

    orders: int
    items: NDArray[np.int32]
    count: NDArray[np.uint32]
    """The customer's orders that held the item."""
    interest: NDArray[np.float32]
    """Its weight as a source: recent purchases weigh more."""
    boost: NDArray[np.float32]
    habit: NDArray[np.float32]
    again: NDArray[np.float32]
    """The chance that it is in the customer's next order."""

    def without(self, codes: Collection[int]) -> "History":
        if not codes:
            return self
        kept = ~np.isin(self.items, list(codes))
        columns: tuple[Any, ...] = (self.items, self.count, self.interest, self.boost, self.habit, self.again)
        return History(self.orders, *(column[kept] for column in columns))

    def sources(self, limit: int) -> StoredSources:
        weights = self.interest[:limit].astype(np.float64)
        if len(weights):  # added up in the order in which a table of all customers does
            weights *= _PAST_WEIGHT / max(np.add.accumulate(weights).item(-1), _PAST_WEIGHT)
        return StoredSources(self.items[:limit], weights)

    def lift(self, totals: NDArray[np.float64], cart_size: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """The two parts of an item's score in a cart: the cart's evidence, boosted, and the habit."""
        return totals + np.maximum(totals, 0) * self.boost, self.habit * max(cart_size, 1) ** 0.5

    def reasons(self, codes: list[int]) -> list[Reason]:
        places = np.isin(self.items, codes).nonzero()[0]
        counts = dict(zip(self.items[places].tolist(), self.count[places].tolist(), strict=True))
        return [
            Reason("in", counts[code], self.orders, "orders of this customer") if code in counts else _NEW
            for code in codes
        ]


_NEW = Reason("just bought")
_GUEST = History(0, np.zeros(0, np.int32), np.zeros(0, np.uint32), *[np.zeros(0, np.float32)] * 4)


class CustomerHistories:
    """Rows are in the order of the ids' text, so a customer is found by bisection.

    These are a large shop's largest tables, and a lookup for a guest reads none of them. The methods named
    `all_` serve many customers: their first array has each entry's place in `rows`.
    """

    def __init__(self, tables: Tables, key_fingerprint: str | None = None) -> None:
        """A fingerprint says that the ids are hashed, and with which key."""
        self._tables, self._key, self._key_fingerprint = tables, CustomerKey(), key_fingerprint
        self.source_limit = 1 << 31 if "ratings" in tables else _SOURCES

    @property
    def customers(self) -> pl.Series:
        return self._tables["histories.rows"]["customer"]

    @cached_property
    def purchases(self) -> StoredRows:
        return StoredRows(self._tables, "histories")

    def warm(self) -> None:
        _ = self._index, self._orders, self._columns, self._disliked_items

    def find(self, customer: Any) -> int | None:
        if customer is None:
            return None
        text = id_text(customer)
        if self._key_fingerprint is not None:
            self._key.check_fits(self._key_fingerprint)
            text = self._key.hash(text)
        texts, step, signposts = self._index
        after = bisect_right(signposts, text)
        if not after or signposts[after - 1] == text:
            return (after - 1) * step if after else None
        end = min(after * step, len(texts))
        row = bisect_left(texts, text, (after - 1) * step + 1, end)
        return row if row < end and texts[row] == text else None

    def of(self, row: int | None, limit: int | None = None) -> History:
        if row is None:
            return _GUEST
        span = self.purchases.span(row)
        if limit is not None and span.stop - span.start > limit:
            span = slice(span.start, span.start + limit)
        items, count, interest, boost, habit, again = self._columns.values()
        return History(
            self._orders[row], items[span], count[span], interest[span], boost[span], habit[span], again[span]
        )

    def disliked(self, row: int | None) -> list[int]:
        if row is None or not len(items := self._disliked_items):
            return []
        return items[self._disliked.span(row)].tolist()

    def tells_of(self, row: int) -> bool:
        """Whether the customer has bought or rated anything."""
        bought = self.purchases.span(row)
        return bought.stop > bought.start or bool(self.disliked(row))

    def source_items(self, row: int) -> list[int]:
        return self._columns["item"][self.purchases.span(row)][: self.source_limit].tolist()

    def all_bought(self, rows: Numbers) -> tuple[Numbers, Numbers]:
        places, entries = self.purchases.entries_of(rows)
        return places, self._columns["item"][entries]

    def all_disliked(self, rows: Numbers) -> tuple[Numbers, Numbers]:
        places, entries = self._disliked.entries_of(rows)
        return places, self._disliked_items[entries]

    def all_sources(self, rows: Numbers) -> tuple[Numbers, Numbers, Floats]:
        starts = self.purchases.starts[rows]
        ends = np.minimum(self.purchases.ends[rows], starts + self.source_limit)
        places, entries = row_numbers(ends - starts), spans(starts, ends)
        interest = self._columns["interest"][entries]
        shares = _PAST_WEIGHT / np.maximum(np.bincount(places, interest), _PAST_WEIGHT)
        return places, self._columns["item"][entries], interest * shares[places]

    def all_chances(self, rows: Numbers) -> tuple[Numbers, Numbers, Floats]:
        places, entries = self.purchases.entries_of(rows)
        return places, self._columns["item"][entries], self._columns["again"][entries].astype(np.float64)

    @cached_property
    def _index(self) -> tuple[pl.Series, int, list[str]]:
        """The ids, and every so many of them as Python's own texts, which are quicker to search."""
        texts = self._tables["histories.rows"]["text"]
        step = len(texts) // _SIGNPOSTS + 1
        return texts, step, texts.gather_every(step).to_list()

    @cached_property
    def _orders(self) -> memoryview:
        return self._tables["histories.rows"]["orders"].to_numpy().data

    @cached_property
    def _columns(self) -> dict[str, NDArray[Any]]:
        names = ("item", "count", "interest", "boost", "habit", "again")
        return {name: self.purchases.entries[name].to_numpy() for name in names}

    @cached_property
    def _disliked(self) -> StoredRows:
        return StoredRows(self._tables, "disliked")

    @cached_property
    def _disliked_items(self) -> Numbers:
        return self._disliked.entries["item"].to_numpy()
