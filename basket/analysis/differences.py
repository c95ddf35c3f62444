"""Whether a share, such as a rule's confidence, differs between two groups of orders.

The test is Fisher's, two-sided, with two guards. The false-discovery rate counts every rule that the search
could have brought up. And orders count for less where few customers placed them, so that one buyer's
standing order is not taken for a trend.
"""

from collections.abc import Callable
from math import comb, log
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.measures.fisher import log_tails
from basket.mining.covers import Covers
from basket.mining.itemsets import Itemsets
from basket.settings.mining import ItemsetSettings

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

_MOST_COUNTED = 3_000_000
_PANELS = 256
"""Customers are dealt into this many panels, which then stand in for them."""
_BATCH = 4096


class Shares(NamedTuple):
    """Row by row, `hits` of `tries` orders inside a group, and the same outside it."""

    hits: Floats
    tries: Floats
    other_hits: Floats
    other_tries: Floats

    @property
    def higher(self) -> NDArray[np.bool_]:
        return self.hits * self.other_tries > self.other_hits * self.tries

    def take(self, rows: Rows) -> "Shares":
        return Shares(*(column[rows] for column in self))

    def log_p(self, design_effect: Floats | float = 1.0) -> Floats:
        cells = self.hits, self.tries - self.hits, self.other_hits, self.other_tries - self.other_hits
        hits, misses, other_hits, other_misses = (np.round(cell / design_effect) for cell in cells)
        excess = np.where(self.higher, hits, misses)
        column = excess + np.where(self.higher, other_hits, other_misses)
        total = hits + misses + other_hits + other_misses
        return np.minimum(log_tails(excess, hits + misses, column, total) + log(2), 0.0)


def discoveries(
    shares: Shares, log_tests: Floats, alpha: float, design_effects: Callable[[Rows], Floats]
) -> Floats:
    """The q-value of each row that differs at the false-discovery rate `alpha`, and NaN for the others."""
    log_p = np.full(len(log_tests), np.inf)
    suspects = np.flatnonzero(~np.isnan(q_values(shares.log_p() + log_tests, alpha)))
    log_p[suspects] = shares.take(suspects).log_p(design_effects(suspects))  # this can only raise p
    return q_values(log_p + log_tests, alpha)


def q_values(log_weighted: Floats, alpha: float) -> Floats:
    """Benjamini and Hochberg's, from each ln(p times the number of tests); NaN where above `alpha`."""
    order = np.argsort(log_weighted)
    ratios = np.exp(np.minimum(log_weighted[order], 100)) / np.arange(1, len(order) + 1)
    q = np.empty(len(order))
    q[order] = np.minimum.accumulate(ratios[::-1])[::-1]
    return np.where((q <= alpha) & (alpha > 0), q, np.nan)


def log_searched(rules: pl.DataFrame, pooled: Baskets, min_count: int) -> Floats:
    """For each rule, ln of the tests that it stands for, if rules were mined in subgroups of `pooled`.

    A rule that reaches `min_count` in one subgroup reaches it in the whole, and that count says nothing on
    how the subgroups differ. So all rules that reach it there are counted as tests (Tarone, 1990). Those of
    2, 3, 4, ... items get a half, a quarter, an eighth, ... of the error rate.
    """
    sizes = (rules["antecedent"].list.len() + rules["consequent"].list.len()).to_numpy()
    items, tests = int((pooled.counts >= min_count).sum()), np.zeros(sizes.max(initial=0) + 1)
    counted: int | None = 0
    for size in range(2, len(tests)):
        if counted is not None:
            question = Itemsets(pooled, ItemsetSettings(min_len=size, max_len=size))
            counted = question.size(min_count, _MOST_COUNTED)
        tests[size] = log((counted or comb(items, size)) * (2**size - 2) * 2 ** (size - 1))
    return tests[sizes]


class Panels:
    """Works out by how much repeat customers widen the variance of a difference: its design effect."""

    def __init__(self, covers: Covers) -> None:
        assert isinstance(covers.baskets, Baskets)  # in one partition
        self._covers, owner = covers, covers.baskets.owners
        self._any_repeat = owner.max(initial=-1) + 1 < len(owner)
        self._panel = owner % _PANELS

    def design_effects(self, inside: NDArray[np.bool_], hit: pl.Series, tried: pl.Series | None) -> Floats:
        """For the share of the orders with the itemset `tried` (None: of all orders) that hold `hit`."""
        effects, labels = np.ones(len(hit)), self._panel + _PANELS * inside
        for start in range(0, len(hit) if self._any_repeat else 0, _BATCH):
            rows = slice(start, start + _BATCH)
            hits = self._covers.histogram(hit[rows], labels, 2 * _PANELS)
            if tried is None:
                tries = np.bincount(labels, minlength=2 * _PANELS).astype(np.float64)
            else:
                tries = self._covers.histogram(tried[rows], labels, 2 * _PANELS)
            effects[rows] = _design_effects(hits.reshape(-1, 2, _PANELS), tries.reshape(-1, 2, _PANELS))
        return effects

    def design_effects_by_part(
        self, part: NDArray[np.int64], compared: Rows, hit: pl.Series, tried: pl.Series | None
    ) -> Floats:
        """The same, where each row sets the orders whose `part` is its `compared` against all others."""
        effects = np.ones(len(hit))
        for number in np.unique(compared):
            rows = np.flatnonzero(compared == number)
            sets = hit[rows], None if tried is None else tried[rows]
            effects[rows] = self.design_effects(part == number, *sets)
        return effects


def _design_effects(hits: Floats, tries: Floats) -> Floats:
    """By row, group and panel. Squared residuals summed over panels, against the same over single orders."""
    group_hits, group_tries = hits.sum(2), tries.sum(2)
    share = group_hits.sum(1, keepdims=True) / group_tries.sum(1, keepdims=True)
    residuals = (hits - share[:, :, None] * tries) / group_tries[:, :, None]
    by_panel = np.square(residuals[:, 1] - residuals[:, 0]).sum(1)
    by_order = (group_hits * (1 - share) ** 2 + (group_tries - group_hits) * share**2) / group_tries**2
    return np.maximum(by_panel / by_order.sum(1), 1.0)
