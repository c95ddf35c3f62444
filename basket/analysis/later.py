"""`bought_later`: what the buyers of an item buy in a later order."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.differences import q_values
from basket.analysis.later_lift import Lifts
from basket.analysis.ranking import leverage
from basket.analysis.sequence import DAY, SECOND, Histories, Numbers, ends_of_runs, in_sequence
from basket.data import Baskets, check_baskets
from basket.data.csr import CSRArrays, row_numbers
from basket.errors import SettingError
from basket.jit.decorators import inline, kernel
from basket.jit.threads import parallel_map, per_thread, thread_count
from basket.mining.constraints import codes_of
from basket.mining.thresholds import answer
from basket.settings.analysis import LaterSettings
from basket.settings.mining import MiningSettings

_LATEST, _CUSTOMERS, _WAIT = range(3)
_MOST_PAIRS = 1 << 20  # that one call of the kernel may find


def bought_later(baskets: Baskets, **options: Any) -> pl.DataFrame:
    """Pairs of an `item` and one that its buyers go on to buy, `later`; clear ones first, by leverage.

    `count` is the number of such customers. `support` is their share of the returning customers, `confidence`
    that of the item's buyers who ordered again, and `days` their mean wait. `lift` is how many times as often
    `later` follows an order with the item as it follows like orders. `q_value` is null for a pair that may
    be chance.

    within: the most days between the two orders.
    next_order: look only at the customer's next order.
    from_first: start only at the customer's first order with the item.
    first_time: count the later item only if it is new to the customer.
    repeats: also list an item followed by itself.
    alpha: the false-discovery rate at which a pair is clear.
    antecedent, consequent: allow only these items first, or later.
    min_support, min_count, min_confidence, top_k, max_rows: as in `association_rules`, of customers.
    """
    settings = LaterSettings.of(options)
    shared = ("min_support", "min_count", "top_k", "max_rows")
    thresholds = MiningSettings(**{name: getattr(settings, name) for name in shared})
    check_baskets(baskets)
    table = answer(_Sequels(baskets, settings), thresholds)
    unclear = pl.col("q_value").is_null()
    return table if settings.top_k else table.sort(unclear, -leverage(), -pl.col("count"), "item", "later")


class _FollowScratch(NamedTuple):
    """A thread's scratch arrays."""

    counters: Numbers
    """Later item -> its latest customer plus 1, its customers, and their wait in seconds. Zero when idle."""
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
        lines, histories = in_sequence(baskets, settings)
        self.histories, sizes = histories, lines.sizes
        row = row_numbers(sizes)
        purchase = pl.Series(histories.owner[row] << 32 | lines.codes)
        is_followed = histories.first < ends_of_runs(histories.owner)
        follows = histories.time > histories.time[np.searchsorted(histories.owner, histories.owner)]
        self.total = int(np.count_nonzero(np.bincount(histories.owner[follows])))
        if not self.total:
            raise SettingError("No customer has orders at two different times; read a longer period.")

        counts = np.isin(lines.codes, consequent) if consequent else np.ones(len(row), bool)
        if settings.first_time:
            counts &= purchase.is_first_distinct().to_numpy()
        earlier, later = is_followed[row], follows[row] & counts
        if settings.from_first:
            earlier &= purchase.is_first_distinct().to_numpy()
        self.left, self.right = (
            np.bincount(purchase.filter(entries).unique().to_numpy() & 0xFFFFFFFF, minlength=baskets.n_items)
            for entries in (earlier, later)
        )
        self.items = np.unique(antecedent) if antecedent else np.arange(baskets.n_items)
        self.index, self.later = lines.keeping(earlier).inverted(), lines.keeping(later)
        later_index = lines.keeping(counts).inverted()
        self.lifts = Lifts(histories, sizes, self.index, later_index, settings.first_time)

    def size(self, min_count: int, limit: int) -> int | None:
        pairs = self._pairs(min_count, limit)
        return None if pairs is None else len(pairs)

    def table(self, min_count: int) -> pl.DataFrame | None:
        pairs = self._pairs(min_count, self.settings.max_rows)
        if pairs is None:
            return None
        item, later, count, wait = pairs.T
        lift, log_p = self.lifts.of(item, later)
        # Every pair that could have reached the threshold counts as a test.
        tests = max(len(self._frequent(min_count)) * int((self.right >= min_count).sum()), 1)
        return pl.DataFrame({"item": self.ids[item], "later": self.ids[later]}).with_columns(
            count=count,
            support=count / self.total,
            confidence=count / self.left[item],
            lift=lift,
            days=wait / count * (SECOND / DAY),
            q_value=pl.Series(q_values(log_p + np.log(tests), self.settings.alpha), nan_to_null=True),
        )

    def excess(self, min_count: int) -> str:
        return f"more than {self.settings.max_rows:,} {self.noun}"

    def most_frequent(self, table: pl.DataFrame, k: int) -> pl.DataFrame:
        return table.sort(-pl.col("count"), -pl.col("confidence"), "item", "later")[:k]

    def _frequent(self, min_count: int) -> Numbers:
        return self.items[self.left[self.items] >= min_count]

    def _pairs(self, min_count: int, limit: int) -> Numbers | None:
        """The pairs of this many customers, as in `_FollowScratch.pairs`; None once they pass the limit."""
        items, wanted = self._frequent(min_count), self.right >= min_count
        later, width = self.later.keeping(wanted[self.later.codes]).arrays, int(wanted.sum()) + 1
        batches = max(8 * thread_count(), len(items) * width // _MOST_PAIRS + 1)
        found, sizes = [np.zeros((0, 4), np.int64)], np.zeros(batches, np.int64)

        @per_thread
        def scratch() -> _FollowScratch:
            pairs = np.empty(((len(items) // batches + 1) * width, 4), np.int64)
            return _FollowScratch(np.zeros((len(wanted), 3), np.int64), np.empty(width, np.int64), pairs)

        def follow(batch: int) -> None:
            if sizes.sum() <= limit:
                rows = _follow(
                    items[batch::batches].copy(), self.index, self.histories, later, min_count, scratch()
                )
                found.append(listed := self._listed(scratch().pairs[:rows]))
                sizes[batch] = len(listed)

        parallel_map(follow, range(batches))
        return None if sizes.sum() > limit else np.concatenate(found)

    def _listed(self, pairs: Numbers) -> Numbers:
        item, later, count, _ = pairs.T
        confident = count / self.left[item] >= self.settings.min_confidence
        return pairs[confident & ((later != item) | self.settings.repeats)]


@kernel
def _follow(
    items: Numbers,
    index: CSRArrays,
    histories: Histories,
    later: CSRArrays,
    min_count: int,
    scratch: _FollowScratch,
) -> int:
    """Write what follows each item for `min_count` customers to `scratch.pairs`, and say how many rows."""
    counters, pairs, kept = scratch.counters, scratch.pairs, 0
    for item in items:
        orders = index.codes[index.offsets[item] : index.offsets[item + 1]]
        for place in range(_count_followers(orders, histories, later, counters, scratch.met)):
            other = scratch.met[place]
            customers, wait = counters[other, _CUSTOMERS], counters[other, _WAIT]
            if customers >= min_count:
                pairs[kept, 0], pairs[kept, 1], pairs[kept, 2], pairs[kept, 3] = item, other, customers, wait
                kept += 1
            counters[other, _LATEST] = counters[other, _CUSTOMERS] = counters[other, _WAIT] = 0
    return kept


@inline
def _count_followers(
    orders: NDArray[np.uint32], histories: Histories, later: CSRArrays, counters: Numbers, met: Numbers
) -> int:
    """Count the items that follow these orders, list them in `met`, and say how many they are."""
    offsets, codes = later
    count = seen = 0  # orders before `seen` have been looked at
    for order in orders:
        customer = histories.owner[order] + 1
        for following in range(max(histories.first[order], seen), histories.stop[order]):
            wait = (histories.time[following] - histories.time[order]) // SECOND
            for cell in range(offsets[following], offsets[following + 1]):
                item = codes[cell]
                is_new = counters[item, _LATEST] != customer
                met[count] = item
                count += counters[item, _LATEST] == 0
                counters[item, _LATEST] = customer
                counters[item, _CUSTOMERS] += is_new
                counters[item, _WAIT] += is_new * wait
        seen = max(seen, histories.stop[order])
    return count
