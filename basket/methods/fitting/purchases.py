"""Orders as a build reads them: by customer, oldest first, and with their ages."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.inputs import LOT
from basket.data import Baskets
from basket.data.calendar import Calendar
from basket.data.chunking import row_chunks
from basket.data.csr import CSR, spans, starts
from basket.data.ids import owners
from basket.jit.threads import parallel_map, side_by_side, thread_count

T = TypeVar("T")
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_CHUNKS_AT_ONCE = 4  # each takes up to half a gigabyte


def by_customer(baskets: Baskets, calendar: Calendar) -> Baskets:
    """In the order of `Purchases`, with `places` that restore their own. If they are so, no copy."""
    owner, age = side_by_side(
        lambda: owners(baskets, by_text=True), lambda: calendar.ages(baskets.orders["time"])
    )
    if ((owner[1:] > owner[:-1]) | ((owner[1:] == owner[:-1]) & (age[1:] <= age[:-1]))).all():
        return baskets
    rows = np.argsort(-age, kind="stable")
    rows = rows[np.sort(owner[rows] << 32 | np.arange(len(rows))) & 0xFFFFFFFF]
    del owner, age
    taken = baskets.take(rows)
    return replace(taken, places=rows) if baskets.places is None else taken


class Weighting(NamedTuple):
    """An order counts for less when it is old or large."""

    half_life: float
    mean: float = 1.0
    """Weights are divided by this."""


@dataclass(frozen=True, eq=False)
class Purchases:
    """Owner `o` placed the orders `firsts[o]:firsts[o + 1]`.

    The owners are the customers, in the order of their ids' text, and then one for each guest's order.
    """

    baskets: Baskets
    firsts: Ints
    age: Floats
    """Order -> its days before the whole shop's last."""
    calendar: Calendar

    @classmethod
    def of(cls, baskets: Baskets, calendar: Calendar) -> "Purchases":
        return cls.of_sorted(by_customer(baskets, calendar), calendar)

    @classmethod
    def of_sorted(cls, baskets: Baskets, calendar: Calendar) -> "Purchases":
        """From the result of `by_customer`."""
        customer = baskets.orders["customer"]
        firsts = (customer != customer.shift()).fill_null(True).arg_true().to_numpy().astype(np.int64)
        needed = replace(
            baskets, values={}, orders=baskets.orders.drop("order", LOT, strict=False), places=None
        )
        return cls(needed, np.append(firsts, len(baskets)), calendar.ages(baskets.orders["time"]), calendar)

    def __len__(self) -> int:
        return len(self.firsts) - 1

    @cached_property
    def customers(self) -> pl.Series:
        return self.baskets.orders["customer"].gather(self.firsts[:-1]).drop_nulls()

    @property
    def owners(self) -> NDArray[np.uint32]:
        """Order -> its owner."""
        return np.arange(len(self), dtype=np.uint32).repeat(np.diff(self.firsts))

    @property
    def line_offsets(self) -> Ints:
        """Owner -> their first line."""
        return self.baskets.offsets[self.firsts]

    @property
    def by_order(self) -> CSR:
        return CSR.of(self.baskets)

    @cached_property
    def by_customer(self) -> CSR:
        return self.by_order.merged(self.firsts)

    @property
    def interest(self) -> Floats:
        """What each order still says about its customer's interests: 1 for the latest, less with age.

        It falls slowly, so that a shop with many years of orders still learns from the early ones.
        """
        return 1 / (1 + self.age / (0.25 * self.calendar.horizon))

    def weights(self, weighting: Weighting) -> Floats:
        weights, sizes = self.age / -weighting.half_life, self.baskets.sizes
        np.exp2(weights.clip(-60, out=weights), out=weights)
        by_size = np.arange(sizes.max(initial=0) + 1).clip(1) ** -0.5 / weighting.mean
        return np.multiply(weights, by_size[sizes], out=weights)

    def numbers_of(self, customers: pl.Series) -> Ints:
        """Each customer's number as an owner, or -1."""
        if self.customers.is_empty():
            return np.full(len(customers), -1)
        numbers = np.arange(len(self.customers))
        return customers.replace_strict(self.customers, numbers, default=-1).fill_null(-1).to_numpy()

    def take(self, chosen: Ints) -> "Purchases":
        """The orders of these owners, whose numbers ascend."""
        if len(chosen) == len(self):
            return self
        firsts, ends = self.firsts[chosen], self.firsts[chosen + 1]
        rows = spans(firsts, ends)
        return Purchases(self.baskets.take(rows), starts(ends - firsts), self.age[rows], self.calendar)

    def by_chunk(
        self, work: Callable[["Purchases"], T], guests: bool = True, lines: int | None = None
    ) -> Iterator[T]:
        """`work` on a few owners at a time, in their order. The chunks are the same on any machine."""
        count = len(self) if guests else len(self.customers)
        waiting = [rows for rows, _ in row_chunks(self.line_offsets[: count + 1], lines)]
        at_once = min(thread_count(), _CHUNKS_AT_ONCE)
        for first in range(0, len(waiting), at_once):
            yield from parallel_map(lambda some: work(self._view(some)), waiting[first : first + at_once])

    def _view(self, some: slice) -> "Purchases":
        """As `take`, for adjacent owners and with no copy."""
        if some.stop - some.start == len(self):
            return self
        firsts = self.firsts[some.start : some.stop + 1]
        rows = slice(firsts[0], firsts[-1])
        lines, whole = self.by_order.view(rows), self.baskets
        catalogue = whole.catalogue.with_columns(count=lines.counts)
        baskets = Baskets(lines.offsets, lines.codes, catalogue, whole.orders[rows])
        part = Purchases(baskets, firsts - firsts[0], self.age[rows], self.calendar)
        if "by_customer" in vars(self):
            vars(part)["by_customer"] = self.by_customer.view(some)
        return part
