"""The entries of the blend's table, and the evidence for each: damped counts and EASE."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import map_chunks
from basket.data.csr import CSR
from basket.methods.blend.adjustment import Adjustment, Signals
from basket.methods.ease.solver import Ease, Gram
from basket.methods.fitting.pair_lists import Cooccurrences, PairRanking
from basket.methods.fitting.purchases import Floats, Purchases, Weighting
from basket.methods.fitting.training_set import TrainingSet
from basket.similarity.pairs import Pairs

GROWTH = 0.01
"""Of an item's ridge with each sale, so that it keeps its meaning from the smallest shop to the largest."""
_FOR, _AGAINST = 80, 40  # entries an item keeps
_BEYOND_EASE = 0.5  # outside the best sellers, a pair weighs this share of its regression on one item alone
_DAMPING = 5.0  # added to an item's count, so that a few chance meetings of rare items weigh little


@dataclass(frozen=True)
class Recipe:
    half_life: float = np.inf
    ridge: float = 40.0
    ease_items: int = 2304


def order_gram(training: TrainingSet, weighting: Weighting, size: int) -> Gram:
    largest = Cooccurrences(training, "basket").largest

    def valued(purchases: Purchases) -> tuple[CSR, Floats]:
        sizes = purchases.baskets.sizes
        return purchases.by_order, (np.sqrt(purchases.weights(weighting)) * (sizes <= largest)).repeat(sizes)

    return Gram.of_training_set(training, valued, training.weighted_sales(weighting)[0], size)


class PairSignals:
    """Item -> its neighbours. Only pairs that enough different customers bought have a positive signal."""

    def __init__(self, training: TrainingSet, recipe: Recipe) -> None:
        orders, (weighting,) = Cooccurrences(training, "basket"), training.weightings(recipe.half_life)
        ease = Ease(order_gram(training, weighting, recipe.ease_items), recipe.ridge, growth=GROWTH)
        sold = training.weighted_sales(weighting)[0] + _DAMPING
        as_source, as_neighbour = sold**-0.65, sold**-0.35
        alone = _BEYOND_EASE / (sold + recipe.ridge * (1 + GROWTH * sold))

        def damped(weighted: NDArray[Any], of_sources: Floats, neighbours: NDArray[np.uint32]) -> Floats:
            return (weighted * of_sources * as_neighbour.take(neighbours)) ** 2 / 3

        def strength(pairs: Pairs, weighted: NDArray[Any]) -> Floats:
            values, (places, regressed) = weighted * pairs.per_pair(alone[pairs.seeds]), ease.within(pairs)
            values[places] = regressed.clip(0)
            return values + damped(weighted, pairs.per_pair(as_source[pairs.seeds]), pairs.neighbours)

        (lists,) = orders.best([PairRanking(strength, _FOR, ease.most_negative(_AGAINST))], weighting)
        self.lists, self.sizes = lists, lists.sizes(training.n_items)
        self._training, self._log_sold = training, np.log(sold)
        self._within = np.empty(len(lists.items), bool)
        self._counted, self._regressed = np.empty((2, len(lists.items)), np.float32)

        def fill(some: slice) -> None:
            items, neighbours, weighted = lists.items[some], lists.neighbours[some], lists.weighted[some]
            self._counted[some] = damped(weighted, as_source.take(items), neighbours)
            self._regressed[some] = weighted * alone.take(items)
            self._within[some] = within = ease.covers(items) & ease.covers(neighbours)
            self._regressed[some][within] = ease.of(items[within], neighbours[within])

        map_chunks(fill, len(lists.items))

    def _values(self, entries: slice | NDArray[np.int64]) -> list[NDArray[np.float32]]:
        """The damped count, EASE's weight if above 0, and EASE's weight if below."""
        regressed, favours = self._regressed[entries], self.lists.counts[entries] > 0
        return [self._counted[entries], regressed.clip(0) * favours, regressed * ~favours]

    def signals(self, entries: slice | NDArray[np.int64]) -> Signals:
        """Those of some entries. A large shop's features would take gigabytes all at once."""
        lists, facts = self.lists, self._training.item_facts
        items, neighbours = (codes[entries].astype(np.intp) for codes in (lists.items, lists.neighbours))
        counts, buyers, weighted = (
            each[entries].astype(np.float32) for each in (lists.counts, lists.buyers, lists.weighted)
        )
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
        return Signals.of(self._values(entries), features)

    def weights(self, adjustment: Adjustment) -> Floats:
        weights = np.empty(len(self._counted))

        def fill(some: slice) -> None:
            parts = adjustment(self.signals(some)) if adjustment.fitted else self._values(some)
            weights[some] = np.sum(parts, axis=0, dtype=np.float64)

        map_chunks(fill, len(weights))
        return weights

    def table(self, weights: Floats) -> dict[str, pl.DataFrame]:
        return self.lists.packed("neighbours.blend", weights, self._training.baskets.counts)
