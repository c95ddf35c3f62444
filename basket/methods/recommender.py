"""Every lookup, in terms of item codes: which sources it reads, and what it leaves out."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.errors import SettingError, unknown
from basket.methods.alternatives.serve import Alternatives
from basket.methods.artifacts import Artifacts
from basket.methods.bundles.serve import Bundles
from basket.methods.complements.serve import Complements
from basket.methods.content.serve import ENOUGH, ContentBased
from basket.methods.popularity.serve import Popularity
from basket.methods.registry import METHODS
from basket.methods.repurchase import Repurchase
from basket.methods.segments.serve import Segments
from basket.methods.using import ScoringTable
from basket.methods.views import Views
from basket.ranking.candidates import CandidateFilter, Codes
from basket.ranking.histories import CART_MEMORY
from basket.ranking.merchandising import Merchandising
from basket.ranking.query import Query
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import RankedRun
from basket.ranking.reranking import Reranking
from basket.ranking.scorer import Scorer, SideBySide
from basket.ranking.sources import Sources
from basket.ranking.tables import NeighbourTable
from basket.settings.lookup import Filters
from basket.settings.methods import DEFAULT_METHOD, DEFAULT_SCORE

_DEFAULTS = (DEFAULT_SCORE, DEFAULT_METHOD)
_NO_FILTERS = Filters()


@dataclass(frozen=True)
class Recommender:
    artifacts: Artifacts
    methods: ScoringTable
    candidates: CandidateFilter

    @classmethod
    def of(cls, artifacts: Artifacts, merchandising: Merchandising) -> "Recommender":
        return cls(artifacts, ScoringTable(artifacts), CandidateFilter(artifacts.items, merchandising))

    def warm(self) -> None:
        """Read now all that a lookup may need."""
        artifacts, _ = self.artifacts, self._evidence
        artifacts.histories.warm()
        artifacts.items.warm()
        for method in filter(artifacts.has, METHODS):
            artifacts.load(method)

    def bought_together(self, code: int, k: int, filters: Filters) -> Ranking:
        if filters.reranks:
            raise SettingError("A bundle is offered as it was bought; leave out diversity and prefer_margin.")
        ranking = self._start(k, filters, [code])
        ranking.pin([code], everywhere=False)
        self.artifacts.load(Bundles).add_first_fitting(ranking, self.candidates, code)
        return ranking

    def also_bought(self, seeds: Sources, k: int, filters: Filters, using: str) -> Ranking:
        ranking = self._start(k, filters, seeds)
        ranking.pin(seeds)
        self._score(ranking, using, Query(seeds))
        return ranking.backfill(seeds)

    def complements(self, seeds: Sources, k: int, filters: Filters) -> Ranking:
        if len(seeds) > 1:
            raise SettingError("Complements are for one item; for several, complete a cart with across=type.")
        method, seed = self.artifacts.load(Complements), next(iter(seeds), None)
        if (
            self.candidates.pins or self.candidates.pinned_everywhere
        ):  # a pin of its own type is no complement
            ranking = self._start(k, filters, seeds, self.sharing("type", seeds))
            ranking.pin(seeds)
        else:
            ranking = self._start(k, filters, seeds)
        method.fill(ranking, seed, filters.backfill)
        return ranking

    def alternatives(self, viewed: Sources, k: int, filters: Filters, price: str | None = None) -> Ranking:
        """With `price`, only the "cheaper" or the "dearer" ones, and no fallback."""
        artifacts = self.artifacts
        is_older = artifacts.has(Views) and not artifacts.has(Alternatives)
        method = artifacts.load(Views) if is_older else artifacts.load(Alternatives)
        ranking = self._start(k, filters, viewed, () if price is None else self._not_priced(price, viewed))
        ranking.pin(viewed)
        method.score(ranking, Query(viewed))
        ranking.settle()
        if price is not None:
            return ranking
        if ranking.room and viewed and filters.backfill and artifacts.has(ContentBased):
            found = len(ranking.runs)
            artifacts.load(ContentBased).score_alike(ranking, Query(viewed))
            for run in ranking.runs[found:]:  # lookalikes of other types only fill the list
                run.kinds, run.scores = ["fallback"] * len(run.codes), [0.0] * len(run.codes)
        return ranking.backfill(viewed)

    def complete_cart(
        self,
        cart: Sources,
        k: int,
        filters: Filters,
        using: str,
        customer: int | None,
        today: Sources,
        ignore: Collection[int],
        intersect: bool,
    ) -> Ranking:
        sources = {**cart, **today, **cart} if today else cart
        ranking = self._start(k, filters, sources, self.artifacts.histories.disliked(customer))
        ranking.pin(cart)
        if intersect and cart:
            scorer = Scorer(self.artifacts.items, self.table(using), sources)
            scorer.keep_common(len(cart))
            scorer.score(ranking)
        elif customer is not None:
            history = self.artifacts.histories.of(customer, CART_MEMORY).without(ignore)
            self._score(ranking, using, Query(sources, history, len(cart)))
        else:
            self._score(ranking, using, Query(sources))
        return ranking.backfill(sources)

    def complete_carts(self, carts: Sequence[Sources], k: list[int]) -> list[RankedRun | None]:
        """`complete_cart` under no option, for two or more guests at once.

        None for a list that takes more than the blend's sums: pins, text or a fallback.
        """
        artifacts, candidates, evidence = self.artifacts, self.candidates, self._evidence
        if candidates.pinned_everywhere:
            return [None] * len(carts)
        scorer = SideBySide(artifacts.items, artifacts.neighbours(DEFAULT_METHOD), carts)
        runs = scorer.runs(candidates.open_to(_NO_FILTERS), list(map(candidates.ruled_out_by, carts)), k)
        return [
            run
            if len(run.codes) == wanted
            and candidates.pins.keys().isdisjoint(cart)
            and (evidence is None or sum(map(evidence.__getitem__, cart)) >= ENOUGH)
            else None
            for run, cart, wanted in zip(runs, carts, k, strict=True)
        ]

    def for_customer(
        self,
        customer: int | None,
        k: int,
        filters: Filters,
        using: str,
        today: Sources,
        ignore: Collection[int],
        segments: Sequence[int] | None = None,
        community: Sequence[int] = (),
    ) -> Ranking:
        """By default the `segments` are the customer's own."""
        histories, has_segments = self.artifacts.histories, self.artifacts.has(Segments)
        if segments is None:
            segments = self.artifacts.load(Segments).of(customer) if has_segments else ()
        history, disliked = histories.of(customer), histories.disliked(customer)
        owned: Any = [*history.items.tolist(), *today, *ignore] if today or ignore else history.items
        ranking = self._start(k, filters, owned, disliked)
        ranking.pin(())
        past = history.without(ignore).sources(histories.source_limit)
        unwanted = {}
        if disliked:
            strongest = past.weights.item(past.weights.argmax()) if past else 1.0
            unwanted = dict.fromkeys(
                [c for c in disliked if c not in ignore] if ignore else disliked, strongest
            )
        row = customer if customer is not None and histories.tells_of(customer) else None
        sources: Sources = past
        if today:
            sources = dict(past.items()) | {code: past.get(code, 0) + today[code] for code in today}
        query = Query(sources, customer=row, disliked=unwanted, segments=segments, community=community)
        self._score(ranking, using, query, for_customer=True)
        if using == DEFAULT_METHOD and row is None and has_segments and ranking.room:
            self.artifacts.load(Segments).score_distinctive(ranking, segments)
        return ranking.backfill(sources)

    def buy_again(
        self, customer: int | None, k: int, filters: Filters, bought: Sources, ignore: Collection[int]
    ) -> Ranking:
        ranking = self._start(k, filters, (), [*ignore, *self.artifacts.histories.disliked(customer)])
        ranking.pin(())
        self.artifacts.load(Repurchase).score(ranking, Query(bought, customer=customer))
        return ranking.backfill()

    def best_sellers(self, k: int, filters: Filters) -> Ranking:
        ranking = self._start(k, filters)
        ranking.pin(())
        self.artifacts.load(Popularity).score(ranking)
        return ranking.backfill()

    def trending(self, k: int, filters: Filters) -> Ranking:
        ranking = self._start(k, filters)
        ranking.pin(())
        self.artifacts.load(Popularity).score_trends(ranking)
        return ranking.backfill()

    def table(self, using: str) -> NeighbourTable:
        self.methods.named(using)
        if using not in self.artifacts.scores:
            raise SettingError(f"{using} has no lists to intersect; leave out merge, or use another method.")
        return self.artifacts.neighbours(using)

    def evidence(self, using: str) -> memoryview | None:
        """Only the default methods go by text where buyers are few."""
        return self._evidence if using in _DEFAULTS else None

    def fill_by_content(self, ranking: Ranking, using: str, sources: Sources) -> None:
        """From those of the sources that few have bought."""
        if (evidence := self.evidence(using)) is None:
            return
        if rare := {code: weight for code, weight in sources.items() if evidence[code] < ENOUGH}:
            self.artifacts.load(ContentBased).score(ranking, Query(rare))

    def sharing(self, level: str, codes: Iterable[int]) -> NDArray[np.intp]:
        """The products that have the type, category or brand of one of these."""
        artifacts = self.artifacts
        if level == "type" and not artifacts.has(Complements):
            raise SettingError("This model is from a release without product types; build it again.")
        return np.concatenate([np.zeros(0, np.intp), *artifacts.items.groups(level).around(codes)])

    def _not_priced(self, side: str, codes: Collection[int]) -> NDArray[np.intp]:
        """The products that are not cheaper, or not dearer, than all of these at today's prices."""
        if side not in ("cheaper", "dearer"):
            raise unknown("price", str(side)[:100], ("cheaper", "dearer"))
        prices = self.candidates.stock.prices
        own = prices[list(codes)]
        fits = prices < own.min(initial=np.inf) if side == "cheaper" else prices > own.max(initial=-np.inf)
        if not fits.any() and np.isnan(prices).all():
            raise SettingError("This model has no prices; build it from orders or a catalogue that has them.")
        return (~fits).nonzero()[0]

    @cached_property
    def _evidence(self) -> memoryview | None:
        """Code -> the buyers behind its neighbours; None without text to go by where they are few."""
        return self.artifacts.neighbours(DEFAULT_SCORE).evidence if self.artifacts.has(ContentBased) else None

    def _start(self, k: int, filters: Filters, sources: Collection[int] = (), unwanted: Any = ()) -> Ranking:
        closed: Codes = self.candidates.ruled_out_by(sources)
        if filters.across is not None:
            closed = np.concatenate((np.array(closed, np.intp), self.sharing(filters.across, sources)))
        if len(unwanted):
            closed = np.concatenate((np.asarray(closed, np.intp), unwanted))
        if filters.reranks:
            cosines = self.artifacts.load(ContentBased).cosines if self.artifacts.has(ContentBased) else None
            return Reranking(self.candidates, k, filters, closed, cosines)
        return Ranking(self.candidates, k, filters, closed)

    def _score(self, ranking: Ranking, using: str, query: Query, for_customer: bool = False) -> None:
        method, sources = self.methods.named(using, for_customer), query.sources
        # A customer's past is evidence too.
        evidence = None if for_customer or query.history is not None else self.evidence(using)
        if sources and evidence is not None and (buyers := sum(map(evidence.__getitem__, sources))) < ENOUGH:
            self.artifacts.load(ContentBased).score_beside(
                ranking, sources, self.artifacts.neighbours(using), buyers
            )
        else:
            method(ranking, query)
            if ranking.room:
                self.fill_by_content(ranking, using, sources)
