"""Choose the blend's decay, ridge and factors by how well earlier orders predict later ones."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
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
from basket.methods.blend.pair_signals import PairSignals, Recipe
from basket.methods.blend.shortlists import Shortlists, as_matrix
from basket.methods.ease.on_histories import USUAL_RIDGE, history_gram
from basket.methods.ease.solver import Ease
from basket.methods.fitting.purchases import Ints
from basket.methods.fitting.splits import Carts, first_orders
from basket.methods.fitting.training_set import TrainingSet
from basket.ranking.histories import CART_MEMORY

T = TypeVar("T")

_MAX_CARTS, _MAX_CART_ITEMS, _MAX_CART_SIZE = 20_000, 200_000, 1000
_MAX_HISTORY_ENTRIES, _MAX_HISTORY_LINES = 600_000, 2_000_000
_MAX_TRIAL_LINES, _TRIAL_CARTS, _TRIAL_CUSTOMERS, _TRIAL_EASE_ITEMS = 2_000_000, 5000, 2000, 1280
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
        self._history_sizes = self._purchases.by_customer.sizes

    def choose_recipe(self, half_life: float | None) -> Recipe:
        """Try other half-lives, then other ridges, on a smaller model."""
        best = usual_recipe(self._past.calendar, half_life)
        if len(self.carts) < 10 * _ENOUGH:
            return best
        past = _for_trials(self._purchases.baskets, self._past.pairing.min_customers)
        half_lives = [np.inf, past.calendar.horizon / 8] if past.calendar.dated and half_life is None else []
        gains = cache(partial(self._gains, past))
        best = winner(best, [replace(best, half_life=days) for days in half_lives], gains)
        return winner(best, [replace(best, ridge=best.ridge * times) for times in (1 / 3, 5)], gains)

    def choose_history_ridge(self) -> float:
        """By how many of ten suggestions are in each returning customer's next order."""
        orders = self._later.take(self._returns[:_TRIAL_CUSTOMERS])
        cases, rows, histories = self._histories(orders.orders["customer"])
        if len(cases) < _ENOUGH:
            return USUAL_RIDGE
        owned = histories.items.matrix(histories.interest.astype(np.float32))[rows]
        bought = CSR.of(orders).matrix(np.float32(1))[cases]
        gram = history_gram(self._past, _TRIAL_EASE_ITEMS)
        gains = cache(lambda ridge: Ease(gram, ridge).hits(owned, bought, 10))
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

    def fit_in_cart(self, pairs: PairSignals, adjusted: Adjustment) -> Adjustment:
        """The customer joins the cart as one more source, whose row is their history."""
        known, rows, histories = self._histories(self.carts.customers, longest=CART_MEMORY)
        if len(known) < _ENOUGH:
            return Adjustment()
        signals = histories.signals.only(IN_CART)
        table, scale = self._table(pairs, adjusted), np.sqrt(self.carts.shown.sizes[known], dtype=np.float32)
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
        customers = self._later.orders["customer"].gather(self._returns)
        cases, rows, histories = self._histories(customers, longest=_MAX_HISTORY_ENTRIES // 50)
        items = histories.items
        fits = np.cumsum(items.sizes[rows]) <= _MAX_HISTORY_ENTRIES
        orders, rows = self._later.take(self._returns[cases[fits]]), rows[fits]
        if len(rows) < _ENOUGH:
            return Adjustment()
        entries, case = spans(items.offsets[rows], items.offsets[rows + 1]), np.arange(len(rows)) << 32
        offered = case.repeat(items.sizes[rows]) | items.codes[entries]
        bought = np.isin(offered, case.repeat(orders.sizes) | orders.codes, assume_unique=True)

        def loss(odds: Matrix) -> tuple[float, NDArray[Any]]:
            value = np.log1p(odds).sum(dtype=np.float64) - np.log(odds[0, bought]).sum(dtype=np.float64)
            return float(value), 1 / (1 + odds) - bought / odds

        return Adjustment.fit(histories.signals.only(AGAIN).take(entries), loss, steps=40)

    def _histories(self, customers: pl.Series, longest: float = np.inf) -> tuple[Ints, Ints, HistorySignals]:
        """The signals of the first of these customers who have a past of at most `longest` items.

        Before the signals come the positions of those customers, and each one's group in the signals.
        """
        numbers, lines = self._purchases.numbers_of(customers), np.diff(self._purchases.line_offsets)
        modest = (self._history_sizes[numbers] <= longest) & (lines[numbers] <= _MAX_HISTORY_LINES // _ENOUGH)
        cases = np.flatnonzero((numbers >= 0) & modest)
        costs = lines[numbers[cases]] * pl.Series(numbers[cases]).is_first_distinct().to_numpy()
        cases = cases[np.cumsum(costs) <= _MAX_HISTORY_LINES]
        chosen, rows = np.unique(numbers[cases], return_inverse=True)
        return cases, rows, history_signals(self._purchases.take(chosen), self._past.item_facts)

    def _gains(self, past: TrainingSet, recipe: Recipe) -> NDArray[np.float64]:
        """Each cart's discounted gain under an unadjusted blend."""
        table = self._table(PairSignals(past, replace(recipe, ease_items=_TRIAL_EASE_ITEMS)), Adjustment())
        carts = np.arange(min(len(self.carts), _TRIAL_CARTS))
        lists = self._shortlists(self._sources[carts], table, 20, carts)
        return np.bincount(lists.carts, 1 / np.log2(lists.ranks() + 1), len(carts)).astype(np.float64)

    def _table(self, pairs: PairSignals, adjustment: Adjustment) -> Any:
        return as_matrix(
            starts(pairs.sizes), pairs.lists.neighbours, pairs.weights(adjustment), self._past.n_items
        )

    def _shortlists(self, sources: Any, table: Any, length: int, carts: Any = slice(None)) -> Shortlists:
        return Shortlists.of(
            sources, table, self.carts.hidden[carts], self._active, self._past.pairing.id_order, length
        )


def _for_trials(past: Baskets, min_customers: int) -> TrainingSet:
    """Orders for quick trials: without the largest few, which make most of the pairs, and not too many."""
    sizes = past.sizes
    rows = np.flatnonzero(sizes <= max(np.percentile(sizes, 98), 50))
    stride = sizes[rows].sum() // _MAX_TRIAL_LINES + 1
    return TrainingSet(past.take(rows[::stride]), min_customers)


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
