"""The entries of the blend's table, and the evidence for each: damped counts and EASE."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import CHUNK, chunks
from basket.data.csr import CSR
from basket.methods.blend.adjustment import Adjustment, Signals
from basket.methods.ease.solver import Ease, Gram
from basket.methods.fitting.pair_lists import Cooccurrences, PairLists, PairRanking
from basket.methods.fitting.purchases import Floats, Purchases
from basket.methods.fitting.training_set import TrainingSet
from basket.ranking.tables import pack
from basket.similarity.pairs import Pairs

_FOR, _AGAINST = 80, 40  # entries an item keeps
_DAMPING = 5.0  # added to an item's count, so that a few chance meetings of rare items weigh little


@dataclass(frozen=True)
class Recipe:
    half_life: float = np.inf
    ridge: float = 20.0
    ease_items: int = 6000


class PairSignals:
    """Item -> its neighbours. Only pairs that enough different customers bought have a positive signal."""

    def __init__(self, training: TrainingSet, recipe: Recipe) -> None:
        orders, (weighting,) = Cooccurrences(training, "basket"), training.weightings(recipe.half_life)
        largest = orders.largest

        def valued(purchases: Purchases) -> tuple[CSR, Floats]:
            sizes = purchases.baskets.sizes
            per_order = np.sqrt(purchases.weights(weighting)) * (sizes <= largest)
            return purchases.by_order, per_order.repeat(sizes)

        # A ridge that grows with an item's count keeps its meaning from the smallest shop to the largest.
        ease = Ease(Gram.of_training_set(training, valued, recipe.ease_items), recipe.ridge, growth=0.01)
        sold = training.weighted_sales(weighting)[0] + _DAMPING
        as_source, as_neighbour = sold**-0.65, sold**-0.35

        def damped(weighted: NDArray[Any], of_sources: Floats, neighbours: NDArray[np.uint32]) -> Floats:
            return (weighted * of_sources * as_neighbour.take(neighbours)) ** 2 / 2

        def strength(pairs: Pairs, weighted: NDArray[Any]) -> Floats:
            values = damped(weighted, pairs.per_pair(as_source[pairs.seeds]), pairs.neighbours)
            places, regressed = ease.within(pairs)
            values[places] += regressed.clip(0)
            return values

        (lists,) = orders.best([PairRanking(strength, _FOR)], weighting)
        self.lists: PairLists = lists.followed_by(*ease.most_negative(_AGAINST))
        items, neighbours = self.lists.items, self.lists.neighbours
        self.sizes, self._training, self._log_sold = (
            self.lists.sizes(training.n_items),
            training,
            np.log(sold),
        )
        self._regressed = ease.of(items, neighbours)
        self._within = ease.covers(items) & ease.covers(neighbours)
        regressed, favours = self._regressed, self.lists.counts > 0
        counted = damped(self.lists.weighted, as_source[items], neighbours)
        self._values = np.array([counted, regressed.clip(0) * favours, regressed * ~favours], np.float32)
        """The damped count, EASE's weight if above 0, and EASE's weight if below."""

    def signals(self, entries: slice | NDArray[np.int64]) -> Signals:
        """Those of some entries. A large shop's features would take gigabytes all at once."""
        lists, facts = self.lists, self._training.item_facts
        items, neighbours = lists.items[entries], lists.neighbours[entries]
        counts, buyers, weighted = lists.counts[entries], lists.buyers[entries], lists.weighted[entries]
        features: dict[str, Callable[[], Any]] = {
            "weighted count": lambda: np.log(np.where(counts > 0, weighted, 1) + 0.01),
            "count": lambda: np.log(np.maximum(counts, 1)),
            "buyers": lambda: np.log(np.maximum(buyers, 1)),
            "few buyers": lambda: 1 / np.maximum(buyers, 3),
            "EASE weight": lambda: np.arcsinh(self._regressed[entries] * 100),
            "within EASE": lambda: self._within[entries],
            "same type": lambda: facts.types[items] == facts.types[neighbours],
            "same category": lambda: facts.categories[items] == facts.categories[neighbours],
            "like price": lambda: np.abs(facts.price[items] - facts.price[neighbours]) < 0.1,
            "source's sales": lambda: self._log_sold[items],
            "neighbour's sales": lambda: self._log_sold[neighbours],
            "source's repeat rate": lambda: facts.repeat_rate[items],
            "neighbour's repeat rate": lambda: facts.repeat_rate[neighbours],
            "source's order size": lambda: facts.order_size[items],
            "neighbour's order size": lambda: facts.order_size[neighbours],
            "neighbour's short trend": lambda: facts.short_trend[neighbours],
            "neighbour's long trend": lambda: facts.long_trend[neighbours],
        }
        return Signals.of(list(self._values[:, entries]), features)

    def weights(self, adjustment: Adjustment) -> Floats:
        weights = self._values.sum(axis=0, dtype=np.float64)
        if adjustment.fitted:
            for chunk in chunks(len(weights), CHUNK):
                weights[chunk] = adjustment(self.signals(chunk)).sum(axis=0, dtype=np.float64)
        return weights

    def table(self, adjustment: Adjustment) -> dict[str, pl.DataFrame]:
        entries = {
            "neighbour": self.lists.neighbours.view(np.int32),
            "weight": self.weights(adjustment),
            "count": self.lists.whole_counts,
        }
        return pack("neighbours.blend", self.sizes, entries, total=self._training.baskets.counts)
