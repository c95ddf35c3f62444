"""`bought_later`: what the buyers of an item buy in a later order."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.inputs import filled
from basket.analysis.ranking import leverage
from basket.baskets import Baskets, check_baskets
from basket.baskets.holders import holders
from basket.baskets.indexes import owners, starts
from basket.errors import SettingError
from basket.mining.constraints import codes_of
from basket.mining.thresholds import answer
from basket.native.jit import kernel
from basket.native.threads import in_parallel, thread_count
from basket.settings.analysis import LaterSettings
from basket.settings.mining import MiningSettings

Numbers = NDArray[np.int64]

_SECOND, _DAY = 1_000_000, 86_400_000_000  # in microseconds
_LATEST, _CUSTOMERS, _WAIT, _EVER = range(4)


def bought_later(baskets: Baskets, **options: Any) -> pl.DataFrame:
    """Pairs of an `item` and one that its buyers go on to buy, `later`; highest leverage first.

    `count` is the number of such customers. `support` is their share of the returning customers, `confidence`
    that of the item's buyers who ordered again, and `days` their mean wait. `lift` compares the confidence
    with that of `later` after any item.

    within: the most days between the two orders.
    next_order: look only at the customer's next order.
    first_time: count the later item only if it is new to the customer.
    repeats: also list an item followed by itself.
    antecedent, consequent: allow only these items first, or later.
    min_support, min_count, min_confidence, top_k, max_rows: as in `association_rules`, of customers.
    """
    settings = LaterSettings.of(options)
    shared = ("min_support", "min_count", "top_k", "max_rows")
    thresholds = MiningSettings(**{name: getattr(settings, name) for name in shared})
    check_baskets(baskets)
    table = answer(_Sequels(baskets, settings), thresholds)
    return table if settings.top_k else table.sort(-leverage(), -pl.col("count"), "item", "later")


class _Histories(NamedTuple):
    """Orders sorted by customer and time. Those that follow order `o` are `first[o]` up to `stop[o]`."""

    owner: Numbers
    time: Numbers
    first: Numbers
    stop: Numbers


class _Sequels:
    """The question, for `thresholds.answer`."""

    noun, narrowed_by, only_grows = "pairs", "within", True

    def __init__(self, baskets: Baskets, settings: LaterSettings) -> None:
        self.ids, self.settings = baskets.ids, settings
        antecedent, consequent = (
            codes_of(baskets, items) for items in (settings.antecedent, settings.consequent)
        )
        baskets = _in_sequence(baskets)
        self.histories = histories = _histories(baskets, settings)
        row = np.repeat(np.arange(len(baskets)), baskets.sizes)
        purchase = pl.Series(histories.owner[row] << 32 | baskets.codes)
        is_followed = histories.first < np.searchsorted(histories.owner, histories.owner, side="right")
        follows = histories.time > histories.time[np.searchsorted(histories.owner, histories.owner)]
        self.total = len(np.unique(histories.owner[follows]))
        if not self.total:
            raise SettingError("No customer has orders at two different times; read a longer period.")

        earlier, later = is_followed[row], follows[row]
        if settings.first_time:
            later &= purchase.is_first_distinct().to_numpy()
        if consequent:
            later &= np.isin(baskets.codes, consequent)
        self.left, self.right = (
            np.bincount(purchase.filter(entries).unique().to_numpy() & 0xFFFFFFFF, minlength=baskets.n_items)
            for entries in (earlier, later)
        )
        self.items = np.array(antecedent) if antecedent else np.arange(baskets.n_items)
        offsets, codes = starts(earlier)[baskets.offsets], baskets.codes[earlier]
        self.holders = holders(offsets, codes, np.bincount(codes, minlength=baskets.n_items))
        self.later = starts(later)[baskets.offsets], baskets.codes[later]

    def size(self, min_count: int, limit: int) -> int | None:
        pairs = self._pairs(min_count, limit)
        return None if pairs is None else pairs.shape[1]

    def table(self, min_count: int) -> pl.DataFrame | None:
        pairs = self._pairs(min_count, self.settings.max_rows)
        if pairs is None:
            return None
        item, later, count = pairs[:3].astype(np.int64)
        confidence = count / self.left[item]
        return pl.DataFrame({"item": self.ids[item], "later": self.ids[later]}).with_columns(
            count=count,
            support=count / self.total,
            confidence=confidence,
            lift=confidence / self._usual_confidence(later),
            days=pairs[3] / count * (_SECOND / _DAY),
        )

    def excess(self, min_count: int) -> str:
        return f"more than {self.settings.max_rows:,} {self.noun}"

    def most_frequent(self, table: pl.DataFrame, k: int) -> pl.DataFrame:
        return table.sort(-pl.col("count"), -pl.col("confidence"), "item", "later")[:k]

    def _pairs(self, min_count: int, limit: int) -> NDArray[np.float64] | None:
        """Four rows: item, later item, customers and their summed wait. None once they pass the limit."""
        items, settings = self.items[self.left[self.items] >= min_count], self.settings
        later, shares = self._later_among(self.right >= min_count), thread_count()
        rows = [0] * shares

        def work(share: int) -> list[NDArray[np.float64]]:
            (tally, room), found = self._workspace(), []
            for item in items[share::shares]:
                pairs = room[:, : _follow(self._orders(item), self.histories, *later, min_count, tally, room)]
                pairs[0] = item
                confident = pairs[2] / self.left[item] >= settings.min_confidence
                found.append(pairs[:, confident & ((pairs[1] != item) | settings.repeats)])
                rows[share] += found[-1].shape[1]
                if sum(rows) > limit:
                    break
            return found

        found = [pairs for share in in_parallel(work, shares) for pairs in share]
        return None if sum(rows) > limit else np.concatenate([np.zeros((4, 0)), *found], axis=1)

    def _usual_confidence(self, items: Numbers) -> NDArray[np.float64]:
        """How often each follows any item. Frequent buyers and `within` weigh on this as on a pair."""
        later, shares = self._later_among(np.isin(np.arange(len(self.left)), items)), thread_count()

        def work(share: int) -> Numbers:
            tally, room = self._workspace()
            for item in np.flatnonzero(self.left)[share::shares]:
                _follow(self._orders(item), self.histories, *later, self.total + 1, tally, room)
            return tally[items, _EVER]

        return np.sum(in_parallel(work, shares), axis=0) / self.left.sum()

    def _orders(self, item: int) -> NDArray[np.uint32]:
        firsts, holding = self.holders
        return holding[firsts[item] : firsts[item + 1]]

    def _later_among(self, wanted: NDArray[np.bool_]) -> tuple[Numbers, NDArray[np.int32]]:
        offsets, codes = self.later
        return starts(wanted[codes])[offsets], codes[wanted[codes]]

    def _workspace(self) -> tuple[Numbers, NDArray[np.float64]]:
        return np.zeros((len(self.left), 4), np.int64), np.empty((4, len(self.left) + 1))


def _in_sequence(baskets: Baskets) -> Baskets:
    """The dated orders of known customers, by customer and time."""
    keys = pl.DataFrame([filled(baskets, name, "later orders need") for name in ("customer", "time")])
    rows = keys.with_row_index().drop_nulls().sort("customer", "time", "index")["index"]
    return baskets.take(rows.to_numpy())


def _histories(baskets: Baskets, settings: LaterSettings) -> _Histories:
    """Orders placed at the same time count as one visit: neither follows the other."""
    owner = owners(baskets)
    time = baskets.orders["time"].dt.epoch("us").to_numpy(writable=True)
    moments = np.unique(time)

    def first_after(times: Numbers) -> Numbers:
        """The customer's first order after each of these times, or where their orders end."""
        return np.searchsorted(keys, owner << 32 | np.searchsorted(moments, times, side="right"))

    keys = owner << 32 | np.searchsorted(moments, time)
    first = first_after(time)
    stop = first_after(time + round(min(settings.within or np.inf, 1e6) * _DAY))
    if settings.next_order:
        stop = np.minimum(stop, np.append(first, len(first))[first])
    return _Histories(owner, time, first, stop)


@kernel
def _follow(
    orders: NDArray[np.uint32],
    histories: _Histories,
    offsets: Numbers,
    codes: NDArray[np.int32],
    min_count: int,
    tally: Numbers,
    pairs: NDArray[np.float64],
) -> int:
    """Write the items that follow these orders for `min_count` customers to `pairs`, and say how many.

    An item's row of `tally`, zero before and after, holds its latest customer plus 1, its customers, and
    their wait in seconds. Its last cell sums its customers over all calls.
    """
    met = seen = 0  # orders before `seen` have been looked at
    for order in orders:
        customer = histories.owner[order] + 1
        for later in range(max(histories.first[order], seen), histories.stop[order]):
            wait = (histories.time[later] - histories.time[order]) // _SECOND
            for cell in range(offsets[later], offsets[later + 1]):
                item = np.uint32(codes[cell])
                is_new = tally[item, _LATEST] != customer
                pairs[1, met] = item
                met += tally[item, _LATEST] == 0
                tally[item, _LATEST] = customer
                tally[item, _CUSTOMERS] += is_new
                tally[item, _WAIT] += is_new * wait
        seen = max(seen, histories.stop[order])
    kept = 0
    for place in range(met):
        item = np.uint32(pairs[1, place])
        pairs[1, kept], pairs[2, kept], pairs[3, kept] = item, tally[item, _CUSTOMERS], tally[item, _WAIT]
        tally[item, _EVER] += tally[item, _CUSTOMERS]
        kept += tally[item, _CUSTOMERS] >= min_count
        tally[item, _LATEST] = tally[item, _CUSTOMERS] = tally[item, _WAIT] = 0
    return kept
