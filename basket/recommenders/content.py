"""Recommendations from what the catalogue says of products, which serve those that nobody has bought."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from basket.baskets.indexes import row_numbers, spans
from basket.measures.scores import jlh
from basket.recommenders.items import Items
from basket.recommenders.query import Query
from basket.recommenders.ranking import Ranking, best_places
from basket.recommenders.recommendation import Reason
from basket.recommenders.sources import Sources
from basket.recommenders.tables import NeighbourTable, Rows, Tables, joined
from basket.recommenders.tally import Tally, add_up

Floats = NDArray[np.float64]

LENDERS = 10  # lookalikes whose co-purchases stand in for a product's own
BORROWED = 8.0  # what those weigh together, against the cosine
SIGNIFICANT_WORDS = 20
_AT_ONCE = 200  # products whose vectors are laid out in full at a time


class Content:
    """`words` has each item's TF-IDF vector, of length 1, and `words.holders` the same by word."""

    def __init__(self, tables: Tables, items: Items, lead: str, what: str) -> None:
        """`lead` and `what` are the wording of commonality's reasons."""
        bought_with = NeighbourTable(tables, "neighbours.commonality", lead, f"{what} the similar")
        self._items, self._bought_with = items, bought_with
        self._by_item, self._by_word = Rows(tables, "words"), Rows(tables, "words.holders")
        self._words, self._weights = (self._by_item.entries[name].to_numpy() for name in ("word", "weight"))
        self._holders, self._held = (self._by_word.entries[name].to_numpy() for name in ("item", "weight"))
        self._can_lend, self._holder_counts = bought_with.sizes > 0, self._by_word.sizes

    def description(self, code: int) -> bytes:
        """The same for two products exactly if their vectors are."""
        span = self._by_item.span(code)
        return self._words[span].tobytes() + self._weights[span].tobytes()

    def offer(self, ranking: Ranking, query: Query) -> None:
        """What is described like the sources, and what is bought with the closest such products."""
        codes, cosines = self._alike(query.sources)
        can_lend = self._can_lend.copy()
        can_lend[list(query.sources)] = False
        lenders = best_places(codes, cosines * can_lend[codes], LENDERS, self._items.id_order)
        shares = cosines[lenders] ** 2
        borrowed = zip(codes[lenders].tolist(), (BORROWED * shares / shares.sum()).tolist(), strict=True)
        tally = Tally(self._items, self._bought_with, dict(borrowed))
        tally.offer_beside(ranking, codes, cosines, "content", partial(self._reasons, query.sources))

    def cosines(self, codes: Sequence[int], others: Sequence[int]) -> Floats:
        """Each of `codes` with each of `others`."""
        words = np.unique(self._words[self._entries(codes)[0]])
        return (self._vectors(codes, words) @ self._vectors(others, words).T).round(12)

    def offer_alike(self, ranking: Ranking, query: Query, only_unsold: bool = False) -> None:
        codes, cosines = self._alike(query.sources)
        if only_unsold:
            cosines *= self._items.is_unsold[codes]
        ranking.add_best(codes, cosines, "content", partial(self._reasons, query.sources))

    def offer_by_significant_words(self, ranking: Ranking, query: Query) -> None:
        """The sources are the foreground, the catalogue the background. A product sums its words' jlh."""
        size = len(query.sources)
        words, both = np.unique(self._words[self._entries(list(query.sources))[0]], return_counts=True)
        holders = self._holder_counts[words]
        scores = jlh(both, size, holders, len(self._items)) * ((both >= min(size, 2)) & (holders > both))
        best = np.argsort(-scores, kind="stable")[: min(SIGNIFICANT_WORDS, (scores > 0).sum())]
        entries = self._by_word.entries_of(words[best])[1]
        totals = np.bincount(self._holders[entries], scores[best].repeat(holders[best]), len(self._items))

        def explain(codes: list[int]) -> list[Reason]:
            ranked, texts = words[best].tolist(), self._by_word.rows["text"]
            own = (set(self._words[self._by_item.span(code)].tolist()) for code in codes)
            return [
                Reason(f'also described as "{texts[next(w for w in ranked if w in has)]}"') for has in own
            ]

        ranking.add_totals(totals.astype(np.float64).round(12), "content", explain)

    def _alike(self, sources: Sources) -> tuple[NDArray[np.intp], Floats]:
        """The items that share a word with the sources, and their cosines with the sources' mean vector."""
        entries, sizes = self._entries(list(sources))
        words, place = np.unique(self._words[entries], return_inverse=True)
        profile = np.bincount(place, self._weights[entries] * np.repeat(list(sources.values()), sizes))
        holding = self._by_word.spans_of(words.tolist())
        products = joined(self._held, holding) * profile.repeat(self._holder_counts[words])
        _, holders, totals = add_up(joined(self._holders, holding).astype(np.intp), products, self._items)
        found = (totals > 0).nonzero()[0]
        cosines = totals[found] / np.linalg.norm(profile)
        return holders[found], cosines.round(12)  # so that equal cosines tie

    def _vectors(self, codes: Sequence[int], words: NDArray[np.integer]) -> Floats:
        """A row for each product, with a column for each of these sorted words alone."""
        entries, sizes = self._entries(codes)
        held = np.isin(self._words[entries], words, kind="table")
        entries, vectors = entries[held], np.zeros((len(codes), len(words)))
        vectors[row_numbers(sizes)[held], words.searchsorted(self._words[entries])] = self._weights[entries]
        return vectors

    def _entries(self, codes: Sequence[int]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        starts, ends = self._by_item.starts[codes], self._by_item.ends[codes]
        return spans(starts, ends), ends - starts

    def _reasons(self, sources: Sources, codes: list[int]) -> list[Reason]:
        seeds, items = list(sources), self._items
        closest = []
        for first in range(0, len(codes), _AT_ONCE):
            cosines = self.cosines(codes[first : first + _AT_ONCE], seeds)
            closest += (cosines * list(sources.values())).argmax(axis=1).tolist()
        return [
            Reason(f"described like {items.labels[seeds[n]]}", because=items.ids[seeds[n]]) for n in closest
        ]
