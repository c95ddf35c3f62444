"""The entries of the blend's table, and the evidence for each: damped counts and EASE."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.recommenders.tables import pack
from basket.similarity.pairs import Pairs
from basket.training.adjustment import Adjustment, Signals
from basket.training.ease import Ease
from basket.training.purchases import Floats, Purchases

_FOR, _AGAINST = 80, 40  # entries an item keeps
_DAMPING = 5.0  # added to an item's count, so that a few chance meetings of rare items weigh little


@dataclass(frozen=True)
class Recipe:
    half_life: float = np.inf
    ridge: float = 20.0
    ease_items: int = 6000


@dataclass(frozen=True)
class PairSignals:
    """Item -> its neighbours. Only pairs that enough different customers bought have a positive signal."""

    sizes: NDArray[np.int64]
    neighbours: NDArray[np.uint32]
    counts: NDArray[np.uint32]
    signals: Signals
    """The damped count, EASE's weight if above 0, and EASE's weight if below."""

    def weights(self, adjustment: Adjustment) -> Floats:
        return adjustment(self.signals).sum(axis=0, dtype=np.float64)

    def table(self, purchases: Purchases, adjustment: Adjustment) -> dict[str, pl.DataFrame]:
        entries = {
            "neighbour": self.neighbours.view(np.int32),
            "weight": self.weights(adjustment),
            "count": purchases.by_order.true_counts(self.sizes, self.neighbours, self.counts)
            * (self.counts > 0),
        }
        return pack("neighbours.blend", self.sizes, entries, total=purchases.baskets.counts)


def pair_signals(purchases: Purchases, recipe: Recipe) -> PairSignals:
    weights = purchases.weights(recipe.half_life)
    groups = purchases.by_order.groups
    # A ridge that grows with an item's count keeps its meaning from the smallest shop to the largest.
    ease = Ease(
        purchases, groups, np.sqrt(weights).repeat(groups.sizes), recipe.ease_items, recipe.ridge, growth=0.01
    )
    sold = purchases.per_item(weights) + _DAMPING
    as_source, as_neighbour = sold**-0.65, sold**-0.35

    def strongest(pairs: Pairs, buyers: NDArray[np.uint32], weighted: Floats) -> tuple[NDArray[Any], ...]:
        items = pairs.per_pair(pairs.seeds)
        damped = (weighted * as_source[items] * as_neighbour[pairs.neighbours]) ** 2 / 2
        regressed = ease.of(items, pairs.neighbours)
        _, kept = pairs.best(damped + regressed.clip(0), _FOR, purchases.id_order)
        return tuple(each[kept] for each in (items, pairs.neighbours, pairs.counts, buyers, weighted, damped))

    blocks = purchases.map_order_pairs(weights, strongest)
    against = ease.most_negative(_AGAINST)
    nothing = np.zeros(len(against[0]), np.uint32)
    columns = [np.concatenate(each) for each in zip(*blocks, (*against, *[nothing] * 4), strict=True)]
    order = np.argsort(columns[0], kind="stable")
    items, neighbours, counts, buyers, weighted, damped = (column[order] for column in columns)
    regressed, favours = ease.of(items, neighbours), counts > 0
    order_size = np.log(purchases.usual_sales / (purchases.baskets.counts + 3))
    features: dict[str, Callable[[], Any]] = {
        "weighted count": lambda: np.log(np.where(favours, weighted, 1) + 0.01),
        "count": lambda: np.log(np.maximum(counts, 1)),
        "buyers": lambda: np.log(np.maximum(buyers, 1)),
        "few buyers": lambda: 1 / np.maximum(buyers, 3),
        "EASE weight": lambda: np.arcsinh(regressed * 100),
        "within EASE": lambda: ease.covers(items) & ease.covers(neighbours),
        "source's sales": lambda: np.log(sold)[items],
        "neighbour's sales": lambda: np.log(sold)[neighbours],
        "source's repeat rate": lambda: purchases.repeat_rate[items],
        "neighbour's repeat rate": lambda: purchases.repeat_rate[neighbours],
        "source's order size": lambda: order_size[items],
        "neighbour's order size": lambda: order_size[neighbours],
        "neighbour's short trend": lambda: purchases.trends[0][neighbours],
        "neighbour's long trend": lambda: purchases.trends[1][neighbours],
    }
    values = [damped, regressed.clip(0) * favours, regressed * ~favours]
    sizes = np.bincount(items, minlength=purchases.n_items)
    return PairSignals(sizes, neighbours, counts, Signals.of(values, features))
