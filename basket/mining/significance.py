"""False-discovery control over every rule that the search could have found.

Benjamini and Hochberg's procedure (1995), with each p-value weighted by the number of possible rules of
its size, in the manner of Webb's layered critical values (2008). A rule that the search did not find
counts as a test with p = 1.
"""

from collections.abc import Sequence
from math import comb, log

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.measures.fisher import log_tails
from basket.mining.chance import Strata, log_chances, meetings
from basket.mining.columns import looked_up
from basket.mining.covers import Covers

_BATCH = 50_000


def significant(
    rules: pl.DataFrame, covers: Covers, min_count: int, fdr: float, each_item: bool
) -> NDArray[np.bool_]:
    """Which of the rules, in item codes and with the counts of their sides, are discoveries.

    With `each_item`, every item on the left must also raise the confidence significantly.
    """
    baskets = covers.baskets
    if rules.is_empty() or fdr == 0:
        return np.zeros(rules.height, bool)
    weights = _log_possible_rules(rules, int((baskets.counts >= min_count).sum()))
    counts = rules.select("count", "antecedent_count", "consequent_count").to_numpy().T
    log_p = log_tails(counts[0], counts[1], counts[2], len(baskets))
    strata = Strata(baskets)
    # Each test can only raise p, so it is spent on the rules that have passed so far.
    for test in (_against_chance, _against_simpler_rules)[: 1 + each_item]:
        passing = np.flatnonzero(_discoveries(log_p + weights, fdr))
        for start in range(0, len(passing), _BATCH):
            rows = passing[start : start + _BATCH]
            log_p[rows] = np.maximum(log_p[rows], test(rules[rows], covers, strata))
    return _discoveries(log_p + weights, fdr)


def _log_possible_rules(rules: pl.DataFrame, items: int) -> NDArray[np.float64]:
    """Rules of 2, 3, 4, ... items get a half, a quarter, an eighth, ... of the error rate."""
    sizes = (
        rules.select(pl.col("antecedent").list.len() + pl.col("consequent").list.len()).to_series().to_numpy()
    )
    possible = [
        max(comb(items, size) * (2**size - 2), 1) * 2 ** (size - 1) for size in range(1, sizes.max() + 1)
    ]
    return np.array([log(number) for number in possible])[sizes - 1]


def _discoveries(log_weighted: NDArray[np.float64], fdr: float) -> NDArray[np.bool_]:
    ordered = np.sort(log_weighted)
    within = ordered[ordered <= np.log(fdr * np.arange(1, len(ordered) + 1))]
    return log_weighted <= within.max(initial=-np.inf)


def _against_chance(rules: pl.DataFrame, covers: Covers, strata: Strata) -> NDArray[np.float64]:
    sides = rules.columns[:2]
    left, right = _histograms([rules[side] for side in sides], covers, strata)
    rarest = rules.select(looked_up(side, covers.baskets.catalogue["count"]).list.min() for side in sides)
    rates = strata.rates(left, rarest[:, 0].to_numpy()), strata.rates(right, rarest[:, 1].to_numpy())
    expected = meetings(left, right, *rates, strata.size).sum(1)
    return _log_p(rules["count"], left.sum(1), right.sum(1), np.full(rules.height, strata.total), expected)


def _against_simpler_rules(rules: pl.DataFrame, covers: Covers, strata: Strata) -> NDArray[np.float64]:
    """The weakest item on the left, each tested among the baskets that hold the others."""
    numbered, antecedent = rules.with_row_index(), pl.col("antecedent").list
    tests = pl.concat(
        numbered.filter(antecedent.len() > max(position, 1)).with_columns(
            others=antecedent.head(position).list.concat(antecedent.slice(position + 1))
        )
        for position in range(rules.select(antecedent.len().max()).item())
    )
    sets = tests["antecedent"], tests["others"], tests["others"].list.concat(tests["consequent"])
    left, among, right = _histograms(sets, covers, strata)
    expected = meetings(
        left, right, strata.rates_among(left, among), strata.rates_among(right, among), np.inf
    )
    tested = _log_p(tests["count"], left.sum(1), right.sum(1), among.sum(1), expected.sum(1))
    log_p = np.full(rules.height, -np.inf)
    np.maximum.at(log_p, tests["index"].to_numpy(), tested)
    return log_p


def _histograms(columns: Sequence[pl.Series], covers: Covers, strata: Strata) -> NDArray[np.float64]:
    """By column, row and stratum, from one pass over the baskets."""
    sets = pl.concat([column.rename("set") for column in columns])
    return covers.histogram(sets, strata.of, len(strata)).reshape(len(columns), -1, len(strata))


def _log_p(*counts: pl.Series | NDArray[np.number]) -> NDArray[np.float64]:
    result = np.empty(len(counts[0]))
    log_chances(np.array([np.asarray(column) for column in counts], np.float64), result)
    return result
