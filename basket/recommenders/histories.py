"""What each customer has bought, and what a build learned that it means."""

from bisect import bisect_left
from collections.abc import Collection
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from basket.recommenders.customer_key import CustomerKey
from basket.recommenders.recommendation import Reason
from basket.recommenders.tables import Rows, Tables
from basket.settings.ids import id_text

_SOURCES = 300  # of a long history, only the items of most interest are sources
CART_MEMORY = 2000  # and only this many are weighed in a cart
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

    def sources(self, every: bool) -> dict[int, float]:
        limit = None if every else _SOURCES
        weights = self.interest[:limit].astype(np.float64)
        weights *= _PAST_WEIGHT / max(weights.sum(), _PAST_WEIGHT)
        return dict(zip(self.items[:limit].tolist(), weights.tolist(), strict=True))

    def lift(self, totals: NDArray[np.float64], cart_size: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """The two parts of an item's score in a cart: the cart's evidence, boosted, and the habit."""
        return totals + np.maximum(totals, 0) * self.boost, self.habit * max(cart_size, 1) ** 0.5

    def reasons(self, codes: list[int]) -> list[Reason]:
        reasons = []
        for code in codes:
            place = (self.items == code).nonzero()[0]
            if len(place):
                reasons.append(
                    Reason("in", int(self.count[place[0]]), self.orders, "orders of this customer")
                )
            else:
                reasons.append(Reason("just bought"))
        return reasons


class Histories(Rows):
    """Rows are in the order of the ids' text, so a customer is found without an index in memory."""

    def __init__(self, tables: Tables, key_fingerprint: str | None = None) -> None:
        """A fingerprint says that the ids are hashed, and with which key."""
        super().__init__(tables, "histories")
        self._key, self._key_fingerprint = CustomerKey(), key_fingerprint
        self.customers = self.rows["customer"]
        self._texts, self._orders = self.rows["text"], self.rows["orders"].to_numpy().data
        names = ("item", "count", "interest", "boost", "habit", "again")
        self._columns = [self.entries[name].to_numpy() for name in names]
        self._disliked = Rows(tables, "disliked")
        self._disliked_items = self._disliked.entries["item"].to_numpy()

    def find(self, customer: Any) -> int | None:
        if customer is None:
            return None
        text = id_text(customer)
        if self._key_fingerprint is not None:
            self._key.check_fits(self._key_fingerprint)
            text = self._key.hash(text)
        row = bisect_left(self._texts, text)
        return row if row < len(self._texts) and self._texts[row] == text else None

    def of(self, row: int | None, limit: int | None = None) -> History:
        """A guest's history is empty."""
        span, orders = (slice(0), 0) if row is None else (self.span(row), self._orders[row])
        return History(orders, *[column[span][:limit] for column in self._columns])

    def disliked(self, row: int | None) -> list[int]:
        return [] if row is None else self._disliked_items[self._disliked.span(row)].tolist()
