"""Lists that lean towards margin, or are not ten colours of one product."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from basket.errors import SettingError
from basket.ranking.candidates import CandidateFilter, Codes
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Entry, RankedRun
from basket.settings.lookup import Filters

POOL = 100

Cosines = Callable[[list[int], list[int]], NDArray[np.float64]]
"""How alike each of some items is to each of some others."""


class Reranking(Ranking):
    """Gathers `POOL` items more than asked for. Before the backfill, each method's first `POOL` are picked
    anew, one by one, by score * margin ** prefer_margin * (1 - diversity * likeness to the closest item that
    is picked already)."""

    def __init__(
        self,
        candidates: CandidateFilter,
        k: int,
        filters: Filters,
        closed: Codes,
        cosines: Cosines | None,
    ) -> None:
        if filters.diversity and cosines is None and not candidates.items.variants:
            raise SettingError(
                "diversity needs products' names, categories, tags or parents; build with a catalogue."
            )
        if filters.prefer_margin and "cost" not in candidates.items.catalogue.columns:
            raise SettingError("prefer_margin needs costs; build with a column of costs, or with --margin.")
        super().__init__(candidates, k + POOL, filters, closed)
        self._k, self._cosines, self._is_settled = k, cosines, False

    def settle(self) -> None:
        if self._is_settled:
            return
        self._is_settled = True
        runs, self.runs, self.room = self.runs, [], self._k
        for run in runs:
            entries = list(run.entries())
            entries = entries if run.kinds[0] == "pinned" else self._picked(entries)
            self.add_run(RankedRun.of(entries[: self.room]))

    def _picked(self, entries: list[Entry]) -> list[Entry]:
        pool, diversity = entries[:POOL], self._filters.diversity
        scores = np.array([entry.score for entry in pool])
        codes = [entry.code for entry in pool]
        if lean := self._filters.prefer_margin:
            scores = scores * self._candidates.relative_margins[codes] ** lean
        discounted = scores * (1 - diversity * self._likeness(codes)) if diversity else None
        picked = []
        for _ in range(min(len(pool), self.room)):
            best = int(scores.argmax())
            picked.append(pool[best].scored(float(scores[best])))
            scores = scores if discounted is None else np.minimum(scores, discounted[best])
            scores[best] = -1
        least = min((entry.score for entry in picked), default=0.0)
        return picked + [entry.scored(min(entry.score * (1 - diversity), least)) for entry in entries[POOL:]]

    def _likeness(self, codes: list[int]) -> NDArray[np.float64]:
        """The cosine of two products' words, and 1 for variants of one product."""
        variants = self._candidates.items.variants
        product = np.array([variants.get(code, (code,))[0] for code in codes])
        cosines = 0.0 if self._cosines is None else self._cosines(codes, codes).clip(0, 1)
        return np.where(product[:, None] == product, 1.0, cosines)
