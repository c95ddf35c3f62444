"""`sequential_rules`, and `bought_later`, their case of one item and then another."""

from typing import Any

import numpy as np
import polars as pl

from basket.analysis.differences import q_values
from basket.analysis.later_lift import Lifts
from basket.analysis.ranking import leverage
from basket.data import Baskets
from basket.data.csr import row_numbers
from basket.errors import SettingError
from basket.mining.constraints import codes_of
from basket.mining.search.worker import UNBOUNDED, Found, SearchQuery
from basket.mining.sequences.histories import Histories
from basket.mining.sequences.search import ADVISED_ROWS, SequenceSearch
from basket.mining.sequences.state import FOLLOWS, LEADS
from basket.mining.thresholds import answer
from basket.settings.sequences import LaterSettings, SequelSettings, SequentialRuleSettings


def sequential_rules(baskets: Baskets, min_support: float | None = None, **options: Any) -> pl.DataFrame:
    """What customers buy after a pattern of orders; clear rules first, by leverage.

    The `antecedent` is a list of steps, as in `frequent_sequences`, and the `consequent` one item of a later
    order. The other columns are those of `bought_later`, which gives the rules of two items. A longer rule
    is clear only if its lift is clearly above those of the rules within it.

    max_len: the most items, with the consequent.
    max_gap: the most days from one step to the next, and to the consequent.
    consecutive: no order may lie between two steps.
    repeats: also list rules that hold an item twice.
    alpha: the false-discovery rate at which a rule is clear.
    antecedent, consequent: allow only these items on that side.
    min_support, min_count, min_confidence, top_k, max_rows: as in `association_rules`, of customers.
    """
    settings = SequentialRuleSettings.of({"min_support": min_support, **options})
    histories = Histories.of(baskets, settings.max_gap, settings.consecutive)
    return _Sequels(baskets, histories, settings, settings.max_len or UNBOUNDED).ranked()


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
    histories = Histories.of(baskets, settings.within, settings.next_order)
    return _Sequels(baskets, histories, settings, 2).ranked()


class _Sequels:
    """The question, for `thresholds.answer`."""

    only_grows = True

    def __init__(
        self, baskets: Baskets, histories: Histories, settings: SequelSettings, max_len: int
    ) -> None:
        self.ids, self.settings, self.max_len = baskets.ids, settings, max_len
        self.are_pairs = isinstance(settings, LaterSettings)
        self.noun, self.narrowed_by = (
            ("pairs", "within") if self.are_pairs else ("rules", "max_len or max_gap")
        )
        self.sides = ("item", "later") if self.are_pairs else ("antecedent", "consequent")
        self.total = int(np.count_nonzero(np.diff(histories.bounds) > 1))
        if not self.total:
            raise SettingError("No customer has orders at two different times; read a longer period.")
        roles = np.zeros(baskets.n_items, np.int32)
        for role, items in ((LEADS, settings.antecedent), (FOLLOWS, settings.consequent)):
            roles[list(codes_of(baskets, items)) or slice(None)] |= role

        events, is_followed = histories.events, histories.is_followed
        event, role_of = row_numbers(events.sizes), roles[events.codes]
        leads, follows = is_followed[event] & (role_of & LEADS > 0), role_of & FOLLOWS > 0
        first_time = isinstance(settings, LaterSettings) and settings.first_time
        if isinstance(settings, LaterSettings) and (settings.from_first or first_time):
            purchase = pl.Series(histories.owner[event].astype(np.int64) << 32 | events.codes)
            is_new = purchase.is_first_distinct().to_numpy()
            leads &= is_new | (not settings.from_first)
            follows &= is_new | (not first_time)

        # The search goes on in the events after a pattern's first, and in that one for more of its step.
        later = follows & np.roll(is_followed, 1)[event]
        options = {"rules": True, "repeats": settings.repeats, "min_confidence": settings.min_confidence}
        options |= {"several": False} if max_len == 2 else {}
        searched = events.keeping(later if max_len == 2 else later | leads)
        self.search = SequenceSearch(histories, searched, events.keeping(leads).inverted(), roles, options)
        self.right = histories.customers(events.keeping(later).inverted())
        self.most = self.right if max_len == 2 else np.maximum(self.right, self.search.counts)
        self.lifts = Lifts(histories, self.search.index, events.keeping(follows).inverted(), first_time)

    def ranked(self) -> pl.DataFrame:
        table = answer(self, self.settings.mining, ADVISED_ROWS if self.max_len > 2 else None)
        if self.settings.top_k:
            return table
        return table.sort(pl.col("q_value").is_null(), -leverage(), -pl.col("count"), *self.sides)

    def size(self, min_count: int, limit: int) -> int | None:
        found = self._find(min_count, limit, record=False)
        return None if found is None else found.rows

    def table(self, min_count: int) -> pl.DataFrame | None:
        found = self._find(min_count, self.settings.max_rows, record=True)
        if found is None:
            return None
        rules, count = self.search.written(found)
        antecedents, later = rules.split_last()
        left, days, lift, log_p = self.lifts.of(antecedents, later)
        first = self.ids[antecedents.entries >> 1] if self.are_pairs else antecedents.as_steps("", self.ids)
        log_tests = self._log_tests(min_count, np.diff(antecedents.offsets))
        return pl.DataFrame(dict(zip(self.sides, (first, self.ids[later]), strict=True))).with_columns(
            count=count,
            support=count / self.total,
            confidence=count / left,
            lift=lift,
            days=days / count,
            q_value=pl.Series(q_values(log_p + log_tests, self.settings.alpha), nan_to_null=True),
        )

    def excess(self, min_count: int) -> str:
        return self.search.excess(f"more than {self.settings.max_rows:,} {self.noun}")

    def most_frequent(self, table: pl.DataFrame, k: int) -> pl.DataFrame:
        return table.sort(-pl.col("count"), -pl.col("confidence"), *self.sides)[:k]

    def _find(self, min_count: int, limit: int, record: bool) -> Found | None:
        return self.search.run(
            SearchQuery(min_count, limit, min_len=2, max_len=self.max_len), self.most, record
        )

    def _log_tests(self, min_count: int, lengths: Any) -> Any:
        """Every rule of items that reach the threshold counts as a test. Each further item of an antecedent
        may start a step or not, and halves the share of the error rate that such rules get (Webb, 2008)."""
        left, right = (max(int((side >= min_count).sum()), 1) for side in (self.search.counts, self.right))
        return np.log(left * right * (1 + (self.max_len > 2))) + (lengths - 1) * np.log(4 * left)
