"""Choose the blend's decay, ridge and factors by how well earlier orders predict later ones."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from basket.data import Baskets
from basket.data.calendar import Calendar
from basket.data.csr import CSR, spans, starts
from basket.methods.blend.adjustment import Adjustment, Matrix
from basket.methods.blend.history_signals import AGAIN, IN_CART, HistorySignals, history_signals
from basket.methods.blend.pair_signals import GROWTH, PairSignals, Recipe, order_gram
from basket.methods.blend.shortlists import Shortlists, as_matrix
from basket.methods.ease.on_histories import USUAL_RIDGE, history_gram
from basket.methods.ease.solver import Ease
from basket.methods.fitting.purchases import Floats, Ints
from basket.methods.fitting.splits import Carts, first_orders
from basket.methods.fitting.training_set import TrainingSet
from basket.ranking.histories import CART_MEMORY

T = TypeVar("T")

_MAX_CARTS, _MAX_CART_ITEMS, _MAX_CART_SIZE = 20_000, 200_000, 1000
_MAX_HISTORY_LINES, _MAX_HISTORY_ENTRIES = 1_000_000, 100_000
_TRIAL_CARTS, _TRIAL_ITEMS = 5000, 768
_TRIAL_CUSTOMERS, _TRIAL_HISTORY_ITEMS = 2000, 1024
_ENOUGH = 50  # hits; with fewer, a factor stays at 1


@dataclass(frozen=True)
class Parameters:
    recipe: Recipe
    pairs: Adjustment = field(default_factory=Adjustment)
    in_cart: Adjustment = field(default_factory=Adjustment)
    again: Adjustment = field(default_factory=Adjustment)
    history_ridge: float = USUAL_RIDGE


def usual_recipe(calendar: Calendar, half_life: float | None) -> Recipe:
    return Recipe(half_life or (calendar.horizon / 2 if calendar.dated else np.inf))


class Tuner:
    """Learns from `past`, which is in memory, what predicts the `later` orders."""

    def __init__(self, past: TrainingSet, later: Baskets, active: NDArray[np.bool_]) -> None:
        self._past, self._purchases, self._later, self._active = past, past.purchases, later, active
        self.carts = _draw_carts(later)
        self._sources = self.carts.shown.matrix(np.float32(1))
        self._returns = np.random.default_rng(0).permutation(first_orders(later, self._purchases.customers))
        """The next order of each customer who came back."""

    def choose_recipe(self, half_life: float | None) -> Recipe:
        """Other half-lives are tried on EASE alone, among the very best sellers."""
        past, usual = self._past, usual_recipe(self._past.calendar, half_life)
        if len(self.carts) < 10 * _ENOUGH or half_life or not past.calendar.dated:
            return usual
        hidden = self.carts.hidden[:_TRIAL_CARTS]
        wanted = as_matrix(np.arange(len(hidden) + 1), hidden, 1, past.n_items)

        @cache
        def gains(days: float) -> NDArray[np.float64]:
            ease = Ease(order_gram(past, past.weightings(days)[0], _TRIAL_ITEMS), usual.ridge, GROWTH)
            return ease.gains(self._sources[: len(hidden)], wanted, 20)

        # Best sellers have orders to spare, so a short memory costs them less than it costs the rest.
        days = winner(
            winner(usual.half_life, [np.inf], gains), [past.calendar.horizon / 8], gains, margin=0.05
        )
        return replace(usual, half_life=days)

    def choose_history_ridge(self) -> float:
        """By what ten suggestions find of each returning customer's next order."""
        orders = self._later.take(self._returns)
        cases, rows = (each[:_TRIAL_CUSTOMERS] for each in self._known(orders.orders["customer"]))
        if len(cases) < _ENOUGH:
            return USUAL_RIDGE
        owned = self.histories.items.matrix(self.histories.interest.astype(np.float32))[rows]
        bought = CSR.of(orders).matrix(np.float32(1))[cases]
        gram = history_gram(self._past, _TRIAL_HISTORY_ITEMS)
        gains = cache(lambda ridge: Ease(gram, ridge).gains(owned, bought, 10))
        return winner(USUAL_RIDGE, [USUAL_RIDGE / 5, USUAL_RIDGE * 5], gains)

    def fit_pairs(self, pairs: PairSignals) -> Adjustment:
        """Twice, since the first fit changes which candidates compete. A third of the carts shows how."""
        adjustment = Adjustment()
        for carts, steps in ((max(len(self.carts) // 3, 2000), 12), (len(self.carts), 25)):
            if len(self.carts) < _ENOUGH:
                break
            table, sources = self._table(pairs, pairs.weights(adjustment)), self._sources[:carts]
            lists = self._shortlists(sources, table, 40, slice(carts))
            if len(lists) >= _ENOUGH:
                adjustment = _fit_pairs(pairs, lists, *lists.contributions(sources, table), steps)
        return adjustment

    def fit_in_cart(self, pairs: PairSignals, weights: Floats) -> Adjustment:
        """The customer joins the cart as one more source, whose row is their history."""
        histories, (known, rows) = self.histories, self._known(self.carts.customers, longest=CART_MEMORY)
        if len(known) < _ENOUGH:
            return Adjustment()
        signals = histories.signals.only(IN_CART)
        table, scale = self._table(pairs, weights), np.sqrt(self.carts.shown.sizes[known], dtype=np.float32)
        customers = as_matrix(np.arange(len(known) + 1), rows, scale, len(histories.items))
        sources = sparse.hstack((self._sources[known], customers), format="csr")
        habits = histories.items.matrix(signals.values[0])
        both = sparse.vstack((table, habits), format="csr")
        lists = self._shortlists(sources, both, 60, known)
        places, entries = lists.contributions(sources, both)
        own = entries >= table.nnz
        if len(lists) < _ENOUGH or not own.any():
            return Adjustment()
        context = np.bincount(places[~own], table.data[entries[~own]], len(lists.candidates.codes)).astype(
            np.float32
        )
        places = places[own]
        own_scale = scale[lists.carts].repeat(lists.candidates.sizes)
        levers = np.array([own_scale[places], context[places].clip(0)])

        def loss(adjusted: Matrix) -> tuple[float, Matrix]:
            scores = context.copy()
            scores[places] += (adjusted * levers).sum(axis=0)
            value, slope = lists.loss(scores)
            return value, slope[places] * levers

        return Adjustment.fit(signals.take(entries[own] - table.nnz), loss, steps=40)

    def fit_again(self) -> Adjustment:
        """Logistic regression: which of a customer's items are in their next order."""
        cases, rows = self._known(self._later.orders["customer"].gather(self._returns))
        items, orders = self.histories.items, self._later.take(self._returns[cases])
        if len(rows) < _ENOUGH:
            return Adjustment()
        entries, case = spans(items.offsets[rows], items.offsets[rows + 1]), np.arange(len(rows)) << 32
        offered = case.repeat(items.sizes[rows]) | items.codes[entries]
        ordered = np.append(case.repeat(orders.sizes) | orders.codes, -1)
        bought = ordered[ordered[:-1].searchsorted(offered)] == offered
        # Most were not bought. Of those, a few stand for all.
        stride = int((~bought).sum()) // _MAX_HISTORY_ENTRIES + 1
        entries = np.append(entries[bought], entries[~bought][::stride])
        bought = np.arange(len(entries)) < bought.sum()
        stands_for = np.where(bought, 1, stride).astype(np.float32)

        def loss(odds: Matrix) -> tuple[float, NDArray[Any]]:
            value = (stands_for * np.log1p(odds)).sum(dtype=np.float64)
            value -= np.log(odds[0, bought]).sum(dtype=np.float64)
            return float(value), stands_for / (1 + odds) - bought / odds

        return Adjustment.fit(self.histories.signals.only(AGAIN).take(entries), loss, steps=30)

    @cached_property
    def histories(self) -> HistorySignals:
        return history_signals(self._purchases.take(self._chosen), self._past.item_facts)

    @cached_property
    def _chosen(self) -> Ints:
        """The customers whose histories are learned from: those of the first carts, and then others."""
        returning = self._later.orders["customer"].gather(self._returns)
        numbers = self._purchases.numbers_of(
            pl.concat([self.carts.customers, returning]).unique(maintain_order=True)
        )
        numbers, lines = numbers[numbers >= 0], np.diff(self._purchases.line_offsets)
        numbers = numbers[lines[numbers] <= _MAX_HISTORY_LINES // _ENOUGH]
        return np.sort(numbers[np.cumsum(lines[numbers]) <= _MAX_HISTORY_LINES])

    def _known(self, customers: pl.Series, longest: float = np.inf) -> tuple[Ints, Ints]:
        """The positions of those who have a row of at most `longest` items in `histories`, and their rows."""
        short, row_of = (
            np.flatnonzero(self.histories.items.sizes <= longest),
            np.full(len(self._purchases) + 1, -1),
        )
        row_of[self._chosen[short]] = short
        rows = row_of[self._purchases.numbers_of(customers)]
        return np.flatnonzero(rows >= 0), rows[rows >= 0]

    def _table(self, pairs: PairSignals, weights: Floats) -> Any:
        return as_matrix(starts(pairs.sizes), pairs.lists.neighbours, weights, self._past.n_items)

    def _shortlists(self, sources: Any, table: Any, length: int, carts: Any = slice(None)) -> Shortlists:
        return Shortlists.of(
            sources, table, self.carts.hidden[carts], self._active, self._past.pairing.id_order, length
        )


def winner(usual: T, others: list[T], gains: Callable[[T], NDArray[np.float64]], margin: float = 0) -> T:
    """A change must win by more than the standard error of its gain, case by case, plus this share."""
    best = usual
    for other in others:
        lead = gains(other) - gains(best)
        if lead.mean() > lead.std() / np.sqrt(len(lead)) + margin * gains(best).mean():
            best = other
    return best


def _fit_pairs(
    pairs: PairSignals, lists: Shortlists, places: NDArray[np.int64], entries: NDArray[np.int64], steps: int
) -> Adjustment:
    used = np.bincount(entries, minlength=len(pairs.lists.neighbours)) > 0
    shape = (len(lists.candidates.codes), used.sum())
    adds_to = sparse.csr_array(
        (np.ones(len(places), np.float32), (places, starts(used)[entries])), shape=shape
    )

    def loss(adjusted: Matrix) -> tuple[float, Matrix]:
        value, slope = lists.loss(adds_to @ adjusted.sum(axis=0))
        return value, adds_to.T @ slope

    return Adjustment.fit(pairs.signals(np.flatnonzero(used)), loss, steps)


def _draw_carts(later: Baskets) -> Carts:
    """Where orders are few, each is used up to four times, with a hidden item drawn anew."""
    random, sizes = np.random.default_rng(0), later.sizes
    rows = np.flatnonzero((sizes > 1) & (sizes <= _MAX_CART_SIZE))
    rows = np.tile(random.permutation(rows), 4)[:_MAX_CARTS]
    return Carts.of(later, rows[np.cumsum(sizes[rows]) <= _MAX_CART_ITEMS], random)
