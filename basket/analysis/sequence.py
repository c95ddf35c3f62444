"""Each customer's orders in sequence, and which of them count as following which."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.inputs import filled
from basket.data import Baskets
from basket.data.csr import CSR
from basket.data.ids import owners
from basket.settings.analysis import LaterSettings

Numbers = NDArray[np.int64]

SECOND, DAY = 1_000_000, 86_400_000_000  # in microseconds


class Histories(NamedTuple):
    """Orders sorted by customer and time. Those that follow order `o` are `first[o]` up to `stop[o]`.

    Neither `first` nor `stop` ever falls from one order to the next.
    """

    owner: Numbers
    time: Numbers
    first: Numbers
    stop: Numbers


def in_sequence(baskets: Baskets, settings: LaterSettings) -> tuple[CSR, Histories]:
    """The items of the dated orders of known customers, and how those orders follow each other."""
    customer, time = (filled(baskets, name, "later orders need") for name in ("customer", "time"))
    orders = pl.DataFrame({"owner": owners(baskets), "time": time.dt.epoch("us")}).with_row_index("row")
    orders = orders.filter(customer.is_not_null() & time.is_not_null()).sort("owner", "time", "row")
    baskets = baskets.only().take(orders["row"].to_numpy())
    histories = _histories(orders["owner"].to_numpy(), orders["time"].to_numpy(), settings)
    return CSR.of(baskets), histories


def _histories(owner: Numbers, time: Numbers, settings: LaterSettings) -> Histories:
    """Orders placed at the same time count as one visit: neither follows the other."""
    stop = ends_of_runs(owner)
    first = np.minimum(ends_of_runs(time), stop)
    if settings.within is not None:
        moments, moment = np.unique(time, return_inverse=True)
        too_late = np.searchsorted(moments, moments + round(min(settings.within, 1e6) * DAY), side="right")
        stop = np.searchsorted(owner << 32 | moment, owner << 32 | too_late[moment])
    if settings.next_order:
        stop = np.minimum(stop, np.append(first, len(first))[first])
    return Histories(owner, time, first, stop)


def ends_of_runs(values: Numbers) -> Numbers:
    """For each value, the place of the next one that differs from it."""
    ends = np.append(np.flatnonzero(np.diff(values)) + 1, len(values))
    return ends.repeat(np.diff(ends, prepend=0))
