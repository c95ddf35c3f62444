"""Recommendations from what the catalogue says of products, which serve those that few have bought."""

from collections.abc import Callable, Sequence
from functools import partial
from math import sqrt
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.csr import row_numbers, spans
from basket.measures.scores import jlh
from basket.methods import needs
from basket.methods.artifacts import Artifacts
from basket.methods.base import Method, fit_in
from basket.methods.needs import Need
from basket.ranking.query import Query, ScoreFunction
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Reason
from basket.ranking.scorer import Scored, Scorer, add_up
from basket.ranking.sources import Sources
from basket.ranking.tables import NeighbourTable, StoredRows, Tables, joined, pack
from basket.ranking.top_k import best_places, highest
from basket.settings.methods import DEFAULT_SCORE

Floats = NDArray[np.float64]

ENOUGH = 10  # buyers, from which on a product's co-purchases speak for themselves
LENDERS = 10  # lookalikes with that many, whose co-purchases stand in for a product's own
BORROWED = 3.0  # the most that those weigh together, against the cosine
_SHARPNESS = 4  # a lender's share grows with this power of its cosine
_LEADERS = 100  # by content, that compete with a product's own co-purchases
SIGNIFICANT_WORDS = 20
_AT_ONCE = 200  # products whose vectors are laid out in full at a time
_UNSOLD = Need("products that never sold; build with a catalogue that lists and names them")


class ContentBased(Method):
    """`words` has each item's TF-IDF vector, of length 1, and `words.holders` is the inverted index."""

    name = "content"
    using = (name, "tfidf", "significant_words", "new_products")
    needs = (needs.PRODUCT_TEXT,)
    tables = ("words", "words.holders")
    fit = fit_in("basket.methods.content.fit:fit")

    def __init__(self, artifacts: Artifacts) -> None:
        tables, items, wording = (
            artifacts.tables,
            artifacts.items,
            artifacts.info["neighbours"][DEFAULT_SCORE],
        )
        bought_with = NeighbourTable(
            tables, f"neighbours.{DEFAULT_SCORE}", wording["lead"], f"{wording['what']} the similar"
        )
        self._items, self._bought_with = items, bought_with
        self._by_item, self._by_word = StoredRows(tables, "words"), StoredRows(tables, "words.holders")
        self._words, self._weights = (self._by_item.entries[name].to_numpy() for name in ("word", "weight"))
        self._postings, weights = (self._by_word.entries[name].to_numpy() for name in ("item", "weight"))
        self._postings_by_word = self._postings.data, weights.data
        self._can_lend, self._frequencies = np.asarray(bought_with.evidence) >= ENOUGH, self._by_word.sizes

    @classmethod
    def score_functions(cls, artifacts: Artifacts) -> dict[str, ScoreFunction]:
        functions: list[Any] = [cls.score, cls.score_alike, cls.score_by_significant_words]
        if artifacts.items.is_unsold.any():
            functions.append(partial(cls.score_alike, only_unsold=True))
        named = zip(cls.using, functions, strict=False) if artifacts.has(cls) else ()
        return {name: artifacts.bind(cls, function) for name, function in named}

    @classmethod
    def needs_of(cls, using: str) -> tuple[Need, ...]:
        return (_UNSOLD,) if using == "new_products" else cls.needs

    @staticmethod
    def withhold(tables: Tables, codes: pl.Series, new_ids: pl.Series) -> dict[str, pl.DataFrame]:
        """These items hold no word, and a word that no other item holds has no text."""
        by_item, by_word = StoredRows(tables, "words"), StoredRows(tables, "words.holders")
        is_public = np.ones(len(by_item.sizes), bool)
        is_public[codes] = False
        words = by_item.entries.filter(is_public.repeat(by_item.sizes))
        stays = is_public[by_word.entries["item"]]
        sizes = np.bincount(row_numbers(by_word.sizes)[stays], minlength=len(by_word.sizes))
        text = by_word.rows["text"].set(pl.Series(sizes == 0), "")
        return pack("words", by_item.sizes * is_public, words.to_dict()) | pack(
            "words.holders", sizes, by_word.entries.filter(stays).to_dict(), text=text
        )

    def description(self, code: int) -> bytes:
        """The same for two products exactly if their vectors are."""
        span = self._by_item.span(code)
        return self._words[span].tobytes() + self._weights[span].tobytes()

    def score(self, ranking: Ranking, query: Query) -> None:
        codes, scores, explain = self._scored(query.sources)
        ranking.add_best(codes, scores, "content", explain)

    def score_beside(
        self,
        ranking: Ranking,
        sources: Sources,
        table: NeighbourTable,
        evidence: int,
        leaders: Callable[[Sources], Scored] | None = None,
    ) -> None:
        """Add content's `leaders` to the sources' own rows, with less say the more buyers those rest on.

        The best content score is scaled to (ENOUGH - evidence) / evidence times the best of the rows.
        """
        own = Scorer(self._items, table, sources).scored()
        if not (best_own := self._best(own, sources)):
            self.score(ranking, Query(sources))
            return
        text = (leaders or self.leaders)(sources)
        scale = (ENOUGH - evidence) / max(evidence, 1) * best_own / (self._best(text, sources) or 1)
        both, led_by_own = own.plus(Scored(text.codes, text.scores * scale, text.explain), self._items)
        if len(ranking.add_best(both.codes, both.scores, "content", both.explain)):
            bought = led_by_own((run := ranking.runs[-1]).codes)
            run.kinds = ["similar" if code in bought else "content" for code in run.codes]

    def leaders(self, sources: Sources) -> Scored:
        """The best by content, whatever the filters."""
        codes, scores, explain = self._scored(sources)
        best = best_places(codes, scores, _LEADERS, self._items.id_order)
        return Scored(codes[best], scores[best], explain)

    def cosines(self, codes: Sequence[int], others: Sequence[int]) -> Floats:
        """Each of `codes` with each of `others`."""
        words = np.unique(self._words[self._entries(codes)[0]])
        return (self._vectors(codes, words) @ self._vectors(others, words).T).round(12)

    def score_alike(self, ranking: Ranking, query: Query, only_unsold: bool = False) -> None:
        codes, cosines = self._alike(query.sources)
        if only_unsold:
            cosines *= self._items.is_unsold[codes]
        ranking.add_best(codes, cosines, "content", partial(self._reasons, query.sources))

    def score_by_significant_words(self, ranking: Ranking, query: Query) -> None:
        """The sources are the foreground, the catalogue the background. A product sums its words' jlh."""
        size = len(query.sources)
        words, both = np.unique(self._words[self._entries(list(query.sources))[0]], return_counts=True)
        frequency = self._frequencies[words]
        scores = jlh(both, size, frequency, len(self._items)) * ((both >= min(size, 2)) & (frequency > both))
        best = best_places(np.arange(len(words)), scores, SIGNIFICANT_WORDS, words)
        entries = self._by_word.entries_of(words[best])[1]
        totals = np.bincount(self._postings[entries], scores[best].repeat(frequency[best]), len(self._items))

        def explain(codes: list[int]) -> list[Reason]:
            ranked, texts = words[best].tolist(), self._by_word.rows["text"]
            own = (set(self._words[self._by_item.span(code)].tolist()) for code in codes)
            return [
                Reason(f'also described as "{texts[next(w for w in ranked if w in has)]}"') for has in own
            ]

        ranking.add_totals(totals.astype(np.float64).round(12), "content", explain)

    def _scored(self, sources: Sources) -> Scored:
        """What is described like the sources, and what is bought with the closest such products."""
        codes, cosines = self._alike(sources)
        others = self._without(list(sources), codes, cosines)
        lenders = best_places(codes, others * self._can_lend[codes], LENDERS, self._items.id_order)
        # Where the closest products cannot lend, those further off do not take over their shares.
        shares = (
            BORROWED * cosines[lenders] ** _SHARPNESS / np.add.reduce(highest(others, LENDERS) ** _SHARPNESS)
        )
        borrowed = zip(codes[lenders].tolist(), shares.tolist(), strict=True)
        alike = Scored(codes, cosines, partial(self._reasons, sources))
        return Scorer(self._items, self._bought_with, dict(borrowed)).scored().plus(alike, self._items)[0]

    def _best(self, scored: Scored, sources: Sources) -> float:
        """The highest score of another product, whatever the filters; 0 if none is above that."""
        own = [each for code in sources for each in self._items.variants.get(code, (code,))]
        others = self._without(own, scored.codes, scored.scores)
        return max(others.item(others.argmax()), 0.0) if len(others) else 0.0

    def _without(self, some: list[int], codes: NDArray[np.intp], scores: Floats) -> Floats:
        """The scores, with 0 for some items."""
        if len(some) == 1:
            return scores * (codes != some[0])
        others = np.ones(len(self._items), bool)
        others.put(some, False)
        return scores * others[codes]

    def _alike(self, sources: Sources) -> tuple[NDArray[np.intp], Floats]:
        """The items that share a word with the sources, and their cosines with the sources' mean vector."""
        words, profile = self._profile(sources)
        holding, (postings, weights) = self._by_word.spans_of(words.tolist()), self._postings_by_word
        products = joined(weights, holding) * profile.repeat(self._frequencies.take(words))
        _, codes, totals = add_up(joined(postings, holding).astype(np.intp), products, self._items)
        found = (totals > 0.0).nonzero()[0]
        cosines = totals[found] / sqrt(profile.dot(profile))
        return codes[found], cosines.round(12)  # so that equal cosines tie

    def _profile(self, sources: Sources) -> tuple[NDArray[np.integer], NDArray[Any]]:
        """The sources' words, ascending, and the sum of their weighted vectors."""
        if len(sources) == 1:
            ((code, interest),) = sources.items()
            span = self._by_item.span(code)
            return self._words[span], self._weights[span] * interest
        entries, sizes = self._entries(list(sources))
        words, place = np.unique(self._words[entries], return_inverse=True)
        return words, np.bincount(place, self._weights[entries] * np.repeat(list(sources.values()), sizes))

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
        like = [Reason(f"described like {items.labels[seed]}", because=items.ids[seed]) for seed in seeds]
        if len(seeds) == 1:
            return like * len(codes)
        closest = []
        for first in range(0, len(codes), _AT_ONCE):
            cosines = self.cosines(codes[first : first + _AT_ONCE], seeds)
            closest += (cosines * list(sources.values())).argmax(axis=1).tolist()
        return [like[number] for number in closest]
