"""The blend's table for products that are new to a customer: EASE over whole histories.

What goes into one cart says little about what a customer tries next, so `for_customer` has its own table.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.csr import CSR
from basket.methods.ease.solver import Ease, Gram
from basket.methods.fitting.history_sums import history_sums
from basket.methods.fitting.pair_lists import Cooccurrences, PairLists, PairRanking, PairTable
from basket.methods.fitting.purchases import Floats, Purchases
from basket.methods.fitting.training_set import TrainingSet
from basket.similarity.pairs import Pairs

USUAL_RIDGE = 500.0

_EASE_ITEMS = 3072
_FOR, _AGAINST = 80, 30  # entries an item keeps
_BEYOND_EASE = 0.1  # outside the best sellers, a pair weighs this share of its regression on one item alone


def history_ease(training: TrainingSet, ridge: float) -> PairTable:
    histories, ease = Cooccurrences(training, "customer"), Ease(history_gram(training, _EASE_ITEMS), ridge)
    alone = _BEYOND_EASE / (histories.counts + ridge)

    def weight(pairs: Pairs, counts: NDArray[Any]) -> Floats:
        weights = counts * pairs.per_pair(alone[pairs.seeds])
        places, regressed = ease.within(pairs)
        weights[places] = regressed
        return weights

    def frames(lists: PairLists) -> dict[str, pl.DataFrame]:
        return lists.packed("discovery", lists.values, total=histories.whole_counts)

    return PairTable(PairRanking(weight, _FOR, ease.most_negative(_AGAINST)), frames)


def history_gram(training: TrainingSet, size: int) -> Gram:
    """Recent purchases count more, and long histories less. A guest's order is a history of its own."""
    largest = Cooccurrences(training, "customer").largest

    def valued(purchases: Purchases) -> tuple[CSR, Floats]:
        items, sizes = purchases.by_customer, purchases.by_customer.sizes
        scale = (sizes <= largest) / np.maximum(sizes, 1) ** 0.25
        return items, purchases.interest[history_sums(purchases).last_orders] * scale.repeat(sizes)

    buyers = training.buyers
    gram = Gram.of_training_set(training, valued, buyers * np.exp(training.item_facts.long_trend), size)
    if squares := gram.matrix.trace(dtype=np.float64):
        gram.matrix[:] *= np.float32(buyers[gram.head].sum() / squares)  # the average buyer counts 1
    return gram
