"""`frequent_sequences`."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basket.data import Baskets
from basket.data.csr import row_numbers
from basket.errors import SettingError
from basket.mining.constraints import Constraints
from basket.mining.ranking import rank_sequences
from basket.mining.search import trail
from basket.mining.search.worker import UNBOUNDED, SearchQuery
from basket.mining.sequences.histories import Histories, Numbers
from basket.mining.sequences.search import ADVISED_ROWS, Paths, SequenceSearch
from basket.mining.sequences.state import LEADS, REQUIRED
from basket.mining.sequences.subsumption import not_subsumed
from basket.mining.thresholds import answer
from basket.settings.mining import MAX_ROWS
from basket.settings.sequences import SequenceSettings


def frequent_sequences(baskets: Baskets, min_support: float | None = None, **options: Any) -> pl.DataFrame:
    """Every pattern that enough customers follow, in search order: `sequence`, `count`, `support`.

    A `sequence` is a list of steps, each a list of items. A customer counts once if successive orders of
    theirs hold those steps in turn. `support` is their share of the customers.

    min_support, min_count: the threshold, inclusive. With neither, one is chosen and reported.
    top_k: just the k most frequent, ranked.
    kind: "all" or "closed".
    min_len, max_len: bounds on the number of items in all steps.
    min_steps: the fewest steps; 1, or 2 where the threshold is chosen.
    repeats: whether an item may be in several steps.
    max_gap: the most days from one step to the next.
    consecutive: no order may lie between two steps.
    containing, without: items that must all be there, and that are left out of the orders.
    max_rows: a larger result is refused with a threshold that fits.
    """
    settings = SequenceSettings.of({"min_support": min_support, **options})
    given = {settings.min_support, settings.min_count, settings.top_k, settings.min_steps} - {None}
    if not given and settings.max_len != 1:
        settings = replace(settings, min_steps=2)
        logging.getLogger("basket").info("Patterns of one step are left out; min_steps 1 lists them.")
    return answer(Sequences(baskets, settings), settings.mining, ADVISED_ROWS)


class Sequences:
    """The question, for `thresholds.answer`."""

    noun, narrowed_by, only_grows = "sequences", "max_len or max_gap", True

    def __init__(self, baskets: Baskets, settings: SequenceSettings) -> None:
        histories = Histories.of(baskets, settings.max_gap, settings.consecutive)
        if (settings.min_steps or 1) > 1 and len(histories.events) == len(histories):
            raise SettingError(
                "No customer has orders at two different times; read a longer period, or read a log of "
                "clicks with --shape sequences."
            )
        constraints = Constraints.of(baskets, settings.mining)
        orders = baskets.orders
        if unknown := (orders["customer"].is_null() | orders["time"].is_null()).sum():
            logging.getLogger("basket").info(
                f"{unknown:,} of {len(baskets):,} orders have no customer or no date, and are in no sequence."
            )
        self.ids, self.settings, self.total = baskets.ids, settings, len(histories)
        events = histories.events
        if constraints.without:
            events = events.keeping(constraints.allowed(baskets.n_items)[events.codes])
        for item in constraints.containing:  # only its buyers can have a pattern that holds it
            owner = histories.owner[row_numbers(events.sizes)]
            events = events.keeping(np.bincount(owner[events.codes == item], minlength=self.total)[owner] > 0)
        roles = np.full(baskets.n_items, LEADS, np.int32)
        roles[list(constraints.containing)] |= REQUIRED
        options = {"required": len(constraints.containing), "repeats": settings.repeats}
        options["min_steps"] = min(settings.min_steps or 1, UNBOUNDED)
        self.search = SequenceSearch(histories, events, events.inverted(), roles, options)
        # Under a limit on gaps, a longer pattern may have other customers, so the search cannot tell.
        limits_gaps = settings.max_gap is not None or settings.consecutive
        self.sifts = settings.kind == "closed" and limits_gaps
        self._sizes: dict[tuple[int, int], int | None] = {}
        self.kind = trail.CLOSED if settings.kind == "closed" and not limits_gaps else trail.ALL

    def size(self, min_count: int, limit: int) -> int | None:
        if self.sifts:
            patterns = self._patterns(min_count, limit, max(4 * limit, 100_000))
            return None if patterns is None else len(patterns[1])
        if (min_count, limit) not in self._sizes:
            # Closed patterns are slow to find at a low count, and are too many if they are at a higher one.
            is_slow = self.kind == trail.CLOSED and 2 * min_count <= self.total
            may_fit = not is_slow or self.size(2 * min_count, limit) is not None
            found = self.search.run(self._query(min_count, limit), record=False) if may_fit else None
            self._sizes[min_count, limit] = None if found is None else found.rows
        return self._sizes[min_count, limit]

    def table(self, min_count: int) -> pl.DataFrame | None:
        limit = self.settings.max_rows
        patterns = self._patterns(min_count, limit, max(4 * limit, MAX_ROWS) if self.sifts else limit)
        if patterns is None:
            return None
        paths, counts = patterns
        sequences = paths.as_steps("sequence", self.ids)
        return pl.DataFrame({"sequence": sequences, "count": counts, "support": counts / self.total})

    def excess(self, min_count: int) -> str:
        many = f"more than {self.settings.max_rows:,} sequences{', closed or not' * self.sifts}"
        return self.search.excess(many)

    def most_frequent(self, table: pl.DataFrame, k: int) -> pl.DataFrame:
        return rank_sequences(table, k)

    def _patterns(self, min_count: int, limit: int, most_candidates: int) -> tuple[Paths, Numbers] | None:
        found = self.search.run(self._query(min_count, most_candidates))
        if found is None:
            return None
        paths, counts = self.search.written(found)
        if self.sifts:
            rows = np.flatnonzero(not_subsumed(paths, counts))
            paths, counts = paths.take(rows), counts[rows]
        return (paths, counts) if len(counts) <= limit else None

    def _query(self, min_count: int, limit: int) -> SearchQuery:
        settings = self.settings
        return SearchQuery(min_count, limit, self.kind, settings.min_len, settings.max_len or UNBOUNDED)
