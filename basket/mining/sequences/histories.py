"""Each customer's orders in sequence, and which of them count as following which."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets, check_baskets
from basket.data.csr import CSR, CSRArrays
from basket.errors import InputError, SettingError
from basket.jit.decorators import kernel

Numbers = NDArray[np.int64]
Places = NDArray[np.int32]

DAY = 86_400_000_000  # in microseconds
_MOST_LINES = 1_000_000_000  # the search holds their places in 31 bits
_LONGEST_GAP = 1e6  # days


@dataclass(frozen=True, eq=False)
class Histories:
    """Events sorted by customer and time. Orders that a customer placed at one time are one event."""

    events: CSR
    bounds: Places
    """Customer `c` has the events from `bounds[c]` up to `bounds[c + 1]`."""
    owner: Places
    time: Numbers
    stop: Places
    """The events that may follow `e` in a pattern are those from `e + 1` up to `stop[e]`. It never falls."""
    has_gaps: bool
    """Whether that is fewer than all the customer's later ones, for some event."""

    @classmethod
    def of(cls, baskets: Baskets, max_gap: float | None = None, consecutive: bool = False) -> Self:
        """From the dated orders of known customers."""
        check_baskets(baskets)
        if max(len(baskets), len(baskets.codes)) > _MOST_LINES:
            raise InputError(f"The miner takes at most {_MOST_LINES:,} order lines; read fewer, with since.")
        events, customer, time = _in_sequence(baskets)
        is_first = np.append(True, customer[1:] != customer[:-1])
        if not (is_new := is_first | np.append(True, time[1:] != time[:-1])).all():
            events = events.merged(np.flatnonzero(np.append(is_new, True)))
            is_first, time = is_first[is_new], time[is_new]
        bounds = np.flatnonzero(np.append(is_first, True)).astype(np.int32)
        sizes = np.diff(bounds)
        owner, end = np.arange(len(sizes), dtype=np.int32).repeat(sizes), bounds[1:].repeat(sizes)
        stop = np.minimum(end, np.arange(2, len(end) + 2, dtype=np.int32)) if consecutive else end
        if max_gap is not None:
            stop = stop.copy()
            _limit_gaps(time, round(min(max_gap, _LONGEST_GAP) * DAY), stop)
        return cls(events, bounds, owner, time, stop, stop is not end and bool((stop < end).any()))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def is_followed(self) -> NDArray[np.bool_]:
        """Event -> whether its customer has a later one, however late."""
        return np.append(self.owner[1:] == self.owner[:-1], False)

    def customers(self, index: CSRArrays) -> Numbers:
        """For each list of events, such as an item's, the number of customers that they belong to."""
        counts = np.zeros(len(index.offsets) - 1, np.int64)
        _count_customers(index, self.owner, counts)
        return counts


def _in_sequence(baskets: Baskets) -> tuple[CSR, NDArray[np.integer], Numbers]:
    """The orders by customer and time, with a number for each customer, and the time in microseconds."""
    for column, noun in (("customer", "customers"), ("time", "dates")):
        if not baskets.orders[column].count():
            raise SettingError(
                f"The orders have no {noun}, which sequences need; name their column with --{column}, "
                "or read a log of clicks or lists of steps with --shape sequences."
            )
    customer, time = baskets.orders["customer"], baskets.orders["time"].dt.epoch("us")
    if customer.dtype.is_integer() and not customer.has_nulls() and not time.has_nulls():
        ids, times = customer.to_numpy(), time.to_numpy()
        if ((ids[1:] > ids[:-1]) | ((ids[1:] == ids[:-1]) & (times[1:] >= times[:-1]))).all():
            return CSR.of(baskets), ids, times
    orders = pl.DataFrame({"owner": baskets.owners, "time": time}).with_row_index("row")
    orders = orders.filter(customer.is_not_null() & time.is_not_null()).sort("owner", "time")
    if orders.is_empty():
        raise SettingError("No order has both a customer and a date; check --customer and --time.")
    rows, owners, times = (column.to_numpy() for column in orders)
    return CSR.of(baskets).take(rows), owners, times


@kernel
def _limit_gaps(time: Numbers, longest: int, stop: Places) -> None:
    late = 0
    for event in range(len(stop)):
        late = max(late, event + 1)
        while late < stop[event] and time[late] - time[event] <= longest:
            late += 1
        stop[event] = late


@kernel
def _count_customers(index: CSRArrays, owner: Places, counts: Numbers) -> None:
    for row in range(len(counts)):
        count, latest = 0, -1
        for event in index.codes[index.offsets[row] : index.offsets[row + 1]]:
            count, latest = count + (owner[event] != latest), int(owner[event])
        counts[row] = count
