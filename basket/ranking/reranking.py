"""Lists that lean towards margin, or are not ten colours of one product."""

from collections.abc import Callable, Iterator
from itertools import islice
from math import inf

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
            entries = run.entries() if run.kinds[0] == "pinned" else self._picked(run)
            self.add_run(RankedRun.of(list(islice(entries, self.room))))

    def _picked(self, run: RankedRun) -> Iterator[Entry]:
        codes, scores, diversity = run.codes[:POOL], np.array(run.scores[:POOL]), self._filters.diversity
        if lean := self._filters.prefer_margin:
            scores = scores * self._candidates.relative_margins.take(codes) ** lean
        discounted = scores * (1 - diversity * self._likeness(codes)) if diversity else None
        least = inf
        for _ in codes:
            score = scores.item(best := int(scores.argmax()))
            yield run.entry(best, score)
            least = min(least, score)
            scores = scores if discounted is None else np.minimum(scores, discounted[best])
            scores[best] = -1
        for place in range(POOL, len(run.codes)):
            yield run.entry(place, min(run.scores[place] * (1 - diversity), least))

    def _likeness(self, codes: list[int]) -> NDArray[np.float64]:
        """The cosine of two products' words, and 1 for variants of one product."""
        variants = self._candidates.items.variants
        product = np.array([variants.get(code, (code,))[0] for code in codes])
        cosines = 0.0 if self._cosines is None else self._cosines(codes, codes).clip(0, 1)
        return np.where(product[:, None] == product, 1.0, cosines)
