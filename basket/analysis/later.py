"""`bought_later`: what the buyers of an item buy in a later order."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.inputs import filled
from basket.analysis.ranking import leverage
from basket.baskets import Baskets, check_baskets
from basket.baskets.holders import holders
from basket.baskets.indexes import count_codes, owners, row_numbers, starts
from basket.errors import SettingError
from basket.mining.constraints import codes_of
from basket.mining.thresholds import answer
from basket.native.jit import inline, kernel
from basket.native.threads import parallel_map_with, thread_count
from basket.settings.analysis import LaterSettings
from basket.settings.mining import MiningSettings

Numbers = NDArray[np.int64]

_SECOND, _DAY = 1_000_000, 86_400_000_000  # in microseconds
_LATEST, _CUSTOMERS, _WAIT, _EVER = range(4)
_MOST_PAIRS = 1 << 20  # that one call of the kernel may find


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


class _Rows(NamedTuple):
    """Row `r` is `entries[offsets[r]:offsets[r + 1]]`."""

    offsets: Numbers
    entries: NDArray[np.uint32]


class _Room(NamedTuple):
    """A thread's scratch arrays."""

    tally: Numbers
    """Later item -> its latest customer plus 1, its customers, and their wait in seconds, which are all
    zero between two items; and its customers summed over all items."""
    met: Numbers
    pairs: Numbers
    """A row for each pair found: item, later item, customers and their summed wait."""


class _Sequels:
    """The question, for `thresholds.answer`."""

    noun, narrowed_by, only_grows = "pairs", "within", True

    def __init__(self, baskets: Baskets, settings: LaterSettings) -> None:
        self.ids, self.settings = baskets.ids, settings
        antecedent, consequent = (
            codes_of(baskets, items) for items in (settings.antecedent, settings.consequent)
        )
        orders = _in_sequence(baskets)
        baskets = baskets.only().take(orders["row"].to_numpy())
        self.histories = histories = _histories(
            orders["owner"].to_numpy(), orders["time"].to_numpy(), settings
        )
        row = row_numbers(baskets.sizes)
        purchase = pl.Series(histories.owner[row] << 32 | baskets.codes)
        is_followed = histories.first < _ends_of_runs(histories.owner)
        follows = histories.time > histories.time[np.searchsorted(histories.owner, histories.owner)]
        self.total = int(np.count_nonzero(np.bincount(histories.owner[follows])))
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
        self.items = np.unique(antecedent) if antecedent else np.arange(baskets.n_items)
        offsets, codes = starts(earlier)[baskets.offsets], baskets.codes[earlier]
        self.holders = _Rows(*holders(offsets, codes, count_codes(codes, baskets.n_items)))
        self.later = _Rows(starts(later)[baskets.offsets], baskets.codes[later].view(np.uint32))

    def size(self, min_count: int, limit: int) -> int | None:
        pairs, _ = self._pairs(self._frequent(min_count), self.right >= min_count, min_count, limit)
        return None if pairs is None else len(pairs)

    def table(self, min_count: int) -> pl.DataFrame | None:
        frequent = self._frequent(min_count)
        pairs, ever = self._pairs(frequent, self.right >= min_count, min_count, self.settings.max_rows)
        if pairs is None:
            return None
        item, later, count, wait = pairs.T

        # How often each later item follows any item. Frequent buyers and `within` weigh on that as on a pair.
        others = np.setdiff1d(np.flatnonzero(self.left), frequent)
        _, after_others = self._pairs(others, count_codes(later, len(self.left)) > 0, self.total + 1, 0)
        usual = (ever + after_others)[later] / self.left.sum()
        confidence = count / self.left[item]
        return pl.DataFrame({"item": self.ids[item], "later": self.ids[later]}).with_columns(
            count=count,
            support=count / self.total,
            confidence=confidence,
            lift=confidence / usual,
            days=wait / count * (_SECOND / _DAY),
        )

    def excess(self, min_count: int) -> str:
        return f"more than {self.settings.max_rows:,} {self.noun}"

    def most_frequent(self, table: pl.DataFrame, k: int) -> pl.DataFrame:
        return table.sort(-pl.col("count"), -pl.col("confidence"), "item", "later")[:k]

    def _frequent(self, min_count: int) -> Numbers:
        return self.items[self.left[self.items] >= min_count]

    def _pairs(
        self, items: Numbers, wanted: NDArray[np.bool_], min_count: int, limit: int
    ) -> tuple[Numbers | None, Numbers]:
        """The pairs of these items and the `wanted` later ones, or None once they pass the limit. Also each
        later item's customers, summed over the items."""
        is_wanted, width = wanted[self.later.entries], int(wanted.sum()) + 1
        later = _Rows(starts(is_wanted)[self.later.offsets], self.later.entries[is_wanted])
        batches = max(8 * thread_count(), len(items) * width // _MOST_PAIRS + 1)
        rooms: list[_Room] = []
        found, sizes = [np.zeros((0, 4), np.int64)], np.zeros(batches, np.int64)

        def make_room() -> _Room:
            pairs = np.empty(((len(items) // batches + 1) * width, 4), np.int64)
            room = _Room(np.zeros((len(wanted), 4), np.int64), np.empty(width, np.int64), pairs)
            rooms.append(room)
            return room

        def follow(batch: int, room: _Room) -> None:
            if sizes.sum() <= limit:
                rows = _follow(
                    items[batch::batches].copy(), self.holders, self.histories, later, min_count, room
                )
                found.append(listed := self._listed(room.pairs[:rows]))
                sizes[batch] = len(listed)

        parallel_map_with(make_room, follow, range(batches))
        ever = np.sum([room.tally[:, _EVER] for room in rooms], axis=0)
        return (None if sizes.sum() > limit else np.concatenate(found)), ever

    def _listed(self, pairs: Numbers) -> Numbers:
        item, later, count, _ = pairs.T
        confident = count / self.left[item] >= self.settings.min_confidence
        return pairs[confident & ((later != item) | self.settings.repeats)]


def _in_sequence(baskets: Baskets) -> pl.DataFrame:
    """The dated orders of known customers, by customer and time: `row`, `owner` and `time`."""
    customer, time = (filled(baskets, name, "later orders need") for name in ("customer", "time"))
    orders = pl.DataFrame({"owner": owners(baskets), "time": time.dt.epoch("us")}).with_row_index("row")
    return orders.filter(customer.is_not_null() & time.is_not_null()).sort("owner", "time", "row")


def _histories(owner: Numbers, time: Numbers, settings: LaterSettings) -> _Histories:
    """Orders placed at the same time count as one visit: neither follows the other."""
    stop = _ends_of_runs(owner)
    first = np.minimum(_ends_of_runs(time), stop)
    if settings.within is not None:
        moments, moment = np.unique(time, return_inverse=True)
        too_late = np.searchsorted(moments, moments + round(min(settings.within, 1e6) * _DAY), side="right")
        stop = np.searchsorted(owner << 32 | moment, owner << 32 | too_late[moment])
    if settings.next_order:
        stop = np.minimum(stop, np.append(first, len(first))[first])
    return _Histories(owner, time, first, stop)


def _ends_of_runs(values: Numbers) -> Numbers:
    """For each value, the place of the next one that differs from it."""
    ends = np.append(np.flatnonzero(np.diff(values)) + 1, len(values))
    return ends.repeat(np.diff(ends, prepend=0))


@kernel
def _follow(
    items: Numbers, holders: _Rows, histories: _Histories, later: _Rows, min_count: int, room: _Room
) -> int:
    """Write what follows each item for `min_count` customers to `room.pairs`, and say how many rows."""
    tally, pairs, kept = room.tally, room.pairs, 0
    for item in items:
        orders = holders.entries[holders.offsets[item] : holders.offsets[item + 1]]
        for place in range(_tally(orders, histories, later, tally, room.met)):
            other = room.met[place]
            customers, wait = tally[other, _CUSTOMERS], tally[other, _WAIT]
            if customers >= min_count:
                pairs[kept, 0], pairs[kept, 1], pairs[kept, 2], pairs[kept, 3] = item, other, customers, wait
                kept += 1
            tally[other, _EVER] += customers
            tally[other, _LATEST] = tally[other, _CUSTOMERS] = tally[other, _WAIT] = 0
    return kept


@inline
def _tally(
    orders: NDArray[np.uint32], histories: _Histories, later: _Rows, tally: Numbers, met: Numbers
) -> int:
    """Tally the items that follow these orders, list them in `met`, and say how many they are."""
    offsets, codes = later
    count = seen = 0  # orders before `seen` have been looked at
    for order in orders:
        customer = histories.owner[order] + 1
        for following in range(max(histories.first[order], seen), histories.stop[order]):
            wait = (histories.time[following] - histories.time[order]) // _SECOND
            for cell in range(offsets[following], offsets[following + 1]):
                item = codes[cell]
                is_new = tally[item, _LATEST] != customer
                met[count] = item
                count += tally[item, _LATEST] == 0
                tally[item, _LATEST] = customer
                tally[item, _CUSTOMERS] += is_new
                tally[item, _WAIT] += is_new * wait
        seen = max(seen, histories.stop[order])
    return count
