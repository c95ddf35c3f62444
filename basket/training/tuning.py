"""Choose the blend's decay, ridge and factors by how well earlier orders predict later ones."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from basket.baskets import Baskets
from basket.baskets.indexes import starts
from basket.evaluation.splits import Carts, first_orders
from basket.recommenders.histories import CART_MEMORY
from basket.recommenders.tables import spans
from basket.training.adjustment import Adjustment, Matrix
from basket.training.discovery import USUAL_RIDGE, discovery_gains
from basket.training.history_signals import AGAIN, IN_CART, HistorySignals
from basket.training.pair_signals import PairSignals, Recipe, pair_signals
from basket.training.purchases import Purchases
from basket.training.shortlists import Shortlists, as_matrix

T = TypeVar("T")

_MAX_CARTS, _MAX_CART_ITEMS, _MAX_CART_SIZE = 20_000, 200_000, 1000
_MAX_HISTORY_ENTRIES = 600_000
_MAX_TRIAL_LINES, _TRIAL_CARTS, _TRIAL_EASE_ITEMS = 2_000_000, 5000, 1280
_ENOUGH = 50  # hits; with fewer, a factor stays at 1


@dataclass(frozen=True)
class Blend:
    recipe: Recipe
    pairs: Adjustment = field(default_factory=Adjustment)
    in_cart: Adjustment = field(default_factory=Adjustment)
    again: Adjustment = field(default_factory=Adjustment)
    discovery_ridge: float = USUAL_RIDGE


def usual_recipe(purchases: Purchases, half_life: float | None) -> Recipe:
    return Recipe(half_life or (purchases.horizon / 2 if purchases.dated else np.inf))


class Tuner:
    """Learns from `past` what predicts the `later` orders."""

    def __init__(self, past: Purchases, later: Baskets, on_offer: NDArray[np.bool_]) -> None:
        self._past, self._later, self._on_offer = past, later, on_offer
        self.carts = _draw_carts(later)
        self._sources = as_matrix(self.carts.shown.offsets, self.carts.shown.codes, 1, past.n_items)

    def choose_recipe(self, half_life: float | None) -> Recipe:
        """Try other half-lives, then other ridges, on a smaller model."""
        past, best = self._past, usual_recipe(self._past, half_life)
        if len(self.carts) < 10 * _ENOUGH:
            return best
        past = _sample(past)
        half_lives = [np.inf, past.horizon / 8] if past.dated and half_life is None else []
        gains = cache(partial(self._gains, past))
        best = winner(best, [replace(best, half_life=days) for days in half_lives], gains)
        return winner(best, [replace(best, ridge=best.ridge * times) for times in (1 / 3, 5)], gains)

    def choose_discovery_ridge(self, histories: HistorySignals) -> float:
        if len(first_orders(self._later, histories.customers)) < _ENOUGH:
            return USUAL_RIDGE
        gains = cache(partial(discovery_gains, self._past, histories, self._later))
        return winner(USUAL_RIDGE, [USUAL_RIDGE / 5, USUAL_RIDGE * 5], gains)

    def fit_pairs(self, pairs: PairSignals) -> Adjustment:
        """Twice, since the first fit changes which candidates compete."""
        adjustment = Adjustment()
        for steps in (12, 30) if len(self.carts) >= _ENOUGH else ():
            table = self._table(pairs, adjustment)
            lists = self._shortlists(self._sources, table, 40)
            if len(lists) < _ENOUGH:
                break
            adjustment = _fit_pairs(pairs, lists, *lists.contributions(self._sources, table), steps)
        return adjustment

    def fit_in_cart(self, pairs: PairSignals, adjusted: Adjustment, histories: HistorySignals) -> Adjustment:
        """The customer joins the cart as one more source, whose row is their history."""
        rows = histories.rows_of(self.carts.customers)
        known = np.flatnonzero(rows >= 0)
        known = known[histories.items.sizes[rows[known]] <= CART_MEMORY]
        if len(known) < _ENOUGH:
            return Adjustment()
        n_items, signals = self._past.n_items, histories.signals.only(IN_CART)
        table, scale = self._table(pairs, adjusted), np.sqrt(self.carts.shown.sizes[known], dtype=np.float32)
        customers = as_matrix(np.arange(len(known) + 1), rows[known], scale, len(histories.items))
        sources = sparse.hstack((self._sources[known], customers), format="csr")
        habits = as_matrix(histories.items.offsets, histories.items.codes, signals.values[0], n_items)
        both = sparse.vstack((table, habits), format="csr")
        lists = self._shortlists(sources, both, 60, known)
        places, entries = lists.contributions(sources, both)
        own = entries >= table.nnz
        if len(lists) < _ENOUGH or not own.any():
            return Adjustment()
        context = np.bincount(places[~own], table.data[entries[~own]], len(lists.candidates)).astype(
            np.float32
        )
        places = places[own]
        levers = np.array([scale[lists.carts].repeat(np.diff(lists.bounds))[places], context[places].clip(0)])

        def loss(adjusted: Matrix) -> tuple[float, Matrix]:
            scores = context.copy()
            scores[places] += (adjusted * levers).sum(axis=0)
            value, slope = lists.loss(scores)
            return value, slope[places] * levers

        return Adjustment.fit(signals.take(entries[own] - table.nnz), loss, steps=40)

    def fit_again(self, histories: HistorySignals) -> Adjustment:
        """Logistic regression: which of a customer's items are in their next order."""
        rows = np.random.default_rng(0).permutation(first_orders(self._later, histories.customers))
        customers = histories.rows_of(self._later.orders["customer"].gather(rows))
        fits = np.flatnonzero(histories.items.sizes[customers] <= _MAX_HISTORY_ENTRIES // 50)
        fits = fits[np.cumsum(histories.items.sizes[customers[fits]]) <= _MAX_HISTORY_ENTRIES]
        orders, customers, offsets = self._later.take(rows[fits]), customers[fits], histories.items.offsets
        entries, case = spans(offsets[customers], offsets[customers + 1]), np.arange(len(customers)) << 32
        offered = case.repeat(histories.items.sizes[customers]) | histories.items.codes[entries]
        bought = np.isin(offered, case.repeat(orders.sizes) | orders.codes, assume_unique=True)
        if len(customers) < _ENOUGH:
            return Adjustment()

        def loss(odds: Matrix) -> tuple[float, NDArray[Any]]:
            value = np.log1p(odds).sum(dtype=np.float64) - np.log(odds[0, bought]).sum(dtype=np.float64)
            return float(value), 1 / (1 + odds) - bought / odds

        return Adjustment.fit(histories.signals.only(AGAIN).take(entries), loss, steps=40)

    def _gains(self, past: Purchases, recipe: Recipe) -> NDArray[np.float64]:
        """Each cart's discounted gain under an unadjusted blend."""
        table = self._table(pair_signals(past, replace(recipe, ease_items=_TRIAL_EASE_ITEMS)), Adjustment())
        carts = np.arange(min(len(self.carts), _TRIAL_CARTS))
        lists = self._shortlists(self._sources[carts], table, 20, carts)
        return np.bincount(lists.carts, 1 / np.log2(lists.ranks() + 1), len(carts)).astype(np.float64)

    def _table(self, pairs: PairSignals, adjustment: Adjustment) -> Any:
        return as_matrix(starts(pairs.sizes), pairs.neighbours, pairs.weights(adjustment), self._past.n_items)

    def _shortlists(self, sources: Any, table: Any, length: int, carts: Any = slice(None)) -> Shortlists:
        return Shortlists.of(
            sources, table, self.carts.hidden[carts], self._on_offer, self._past.id_order, length
        )


def _sample(past: Purchases) -> Purchases:
    """Orders for quick trials: without the largest few, which make most of the pairs, and not too many."""
    sizes = past.baskets.sizes
    rows = np.flatnonzero(sizes <= max(np.percentile(sizes, 98), 50))
    stride = sizes[rows].sum() // _MAX_TRIAL_LINES + 1
    return Purchases(past.baskets.take(rows[::stride]), past.min_customers)


def winner(usual: T, others: list[T], gains: Callable[[T], NDArray[np.float64]]) -> T:
    """A change must win by more than the standard error of its gain, case by case."""
    best = usual
    for other in others:
        lead = gains(other) - gains(best)
        if lead.mean() > lead.std() / np.sqrt(len(lead)):
            best = other
    return best


def _fit_pairs(
    pairs: PairSignals, lists: Shortlists, places: NDArray[np.int64], entries: NDArray[np.int64], steps: int
) -> Adjustment:
    used = np.bincount(entries, minlength=len(pairs.neighbours)) > 0
    shape = (len(lists.candidates), used.sum())
    adds_to = sparse.csr_array(
        (np.ones(len(places), np.float32), (places, starts(used)[entries])), shape=shape
    )

    def loss(adjusted: Matrix) -> tuple[float, Matrix]:
        value, slope = lists.loss(adds_to @ adjusted.sum(axis=0))
        return value, adds_to.T @ slope

    return Adjustment.fit(pairs.signals.take(np.flatnonzero(used)), loss, steps)


def _draw_carts(later: Baskets) -> Carts:
    """Where orders are few, each is used up to four times, with a hidden item drawn anew."""
    random, sizes = np.random.default_rng(0), later.sizes
    rows = np.flatnonzero((sizes > 1) & (sizes <= _MAX_CART_SIZE))
    rows = np.tile(random.permutation(rows), 4)[:_MAX_CARTS]
    return Carts.of(later, rows[np.cumsum(sizes[rows]) <= _MAX_CART_ITEMS], random)
