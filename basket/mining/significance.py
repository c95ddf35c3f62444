"""False-discovery control over every rule that the search could have found.

Benjamini and Hochberg's procedure (1995), with each p-value weighted by the number of possible rules of
its size, in the manner of Webb's layered critical values (2008). A rule that the search did not find
counts as a test with p = 1.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import comb, log
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import map_chunks
from basket.measures.fisher import log_tails
from basket.mining.columns import looked_up
from basket.mining.constraints import Constraints
from basket.mining.covers import Covers
from basket.mining.null_model import Strata, log_p_values, meetings
from basket.mining.record_null import KnownRows, log_weights
from basket.mining.repeats import Repeats
from basket.mining.rest import most_meetings

Floats = NDArray[np.float64]

_BATCH, _LINES_A_RULE = 50_000, 300
"""Rules that are counted in one pass over the baskets; more in a large shop, where a pass takes seconds."""
_CHUNK = 1000
"""Rules whose figures, one a stratum, fit the processor's cache."""
_FOUND = "count", "customers", "design_effect"
_PARTS = "among", "left", "right"
"""A test asks whether `left` goes with `right` in the baskets that hold `among`."""


def significant(
    rules: pl.DataFrame, covers: Covers, constraints: Constraints, min_count: int, fdr: float, each_item: bool
) -> NDArray[np.bool_]:
    """Which of the rules, in item codes and with the counts of their sides, are discoveries.

    With `each_item`, every item on the left must also raise the confidence significantly.
    """
    baskets = covers.baskets
    if rules.is_empty() or fdr == 0:
        return np.zeros(rules.height, bool)
    tests: list[Callable[[pl.DataFrame], Floats]] = [partial(_against_habits, len(baskets))]
    if baskets.are_records:
        weights, known = log_weights(rules, baskets, constraints, min_count), KnownRows(covers)
        tests += [lambda rules: _among_known_rows(known, _whole(rules))] * known.has_gaps
        against_simpler = partial(_among_known_rows, known)
    else:
        weights, strata = (
            _log_possible_rules(rules, int((baskets.counts >= min_count).sum())),
            Strata(baskets),
        )
        tests.append(partial(_against_null_model, covers, strata))
        against_simpler = partial(_against_simpler_rules, covers, strata)
    tests += [partial(_weakest_item, against_simpler)] * each_item
    counts = rules.select("count", "antecedent_count", "consequent_count").to_numpy().T
    log_p = log_tails(counts[0], counts[1], counts[2], len(baskets))
    rules = _with_repeats(rules, _discoveries(log_p + weights, fdr), covers)
    batch = max(_BATCH, int(baskets.counts.sum()) // _LINES_A_RULE)
    # Each test can only raise p, so it is spent on the rules that have passed so far.
    for test in tests:
        passing = np.flatnonzero(_discoveries(log_p + weights, fdr))
        for start in range(0, len(passing), batch):
            rows = passing[start : start + batch]
            log_p[rows] = np.maximum(log_p[rows], test(rules[rows]))
    return _discoveries(log_p + weights, fdr)


def _log_possible_rules(rules: pl.DataFrame, items: int) -> Floats:
    """Rules of 2, 3, 4, ... items get a half, a quarter, an eighth, ... of the error rate."""
    sizes = (
        rules.select(pl.col("antecedent").list.len() + pl.col("consequent").list.len()).to_series().to_numpy()
    )
    possible = [
        max(comb(items, size) * (2**size - 2), 1) * 2 ** (size - 1) for size in range(1, sizes.max() + 1)
    ]
    return np.array([log(number) for number in possible])[sizes - 1]


def _discoveries(log_weighted: Floats, fdr: float) -> NDArray[np.bool_]:
    ordered = np.sort(log_weighted)
    within = ordered[ordered <= np.log(fdr * np.arange(1, len(ordered) + 1))]
    return log_weighted <= within.max(initial=-np.inf)


def _with_repeats(rules: pl.DataFrame, wanted: NDArray[np.bool_], covers: Covers) -> pl.DataFrame:
    """Adds the `customers` and the `design_effect` of the wanted rules."""
    count, found = rules["count"].to_numpy()[wanted], np.ones((2, rules.height))
    sets = rules.filter(wanted).select(pl.col("antecedent").list.concat("consequent")).to_series()
    found[:, wanted] = Repeats(covers).of_sets(sets, count)
    return rules.with_columns(customers=found[0], design_effect=found[1])


def _against_habits(baskets: int, rules: pl.DataFrame) -> Floats:
    """The plain test, but for repeat customers. It needs no pass over the baskets."""
    left, right = rules.select("antecedent_count", "consequent_count").cast(pl.Float64).to_numpy().T
    total = np.full(rules.height, baskets)
    return _by_chunk(_log_p, rules.select(_FOUND).to_numpy(), left, right, total, left * right / total)


def _against_null_model(covers: Covers, strata: Strata, rules: pl.DataFrame) -> Floats:
    def test(found: Floats, most: Floats, places: NDArray[np.int64], rarest: NDArray[np.int64]) -> Floats:
        left, right = histograms[places.T]
        rates = strata.rates(left, rarest[:, 0]), strata.rates(right, rarest[:, 1])
        expected = np.minimum(meetings(left, right, *rates, strata.size).sum(1), most)
        return _log_p(found, left.sum(1), right.sum(1), np.full(len(found), strata.total), expected)

    sides = rules.columns[:2]
    most = most_meetings(_whole(rules).select(_PARTS), covers)
    histograms, places = _histograms([rules[side] for side in sides], covers, strata)
    rarest = rules.select(
        looked_up(side, covers.baskets.untyped_catalogue["count"]).list.min() for side in sides
    )
    return _by_chunk(test, rules.select(_FOUND).to_numpy(), most, places, rarest.to_numpy())


def _against_simpler_rules(covers: Covers, strata: Strata, tests: pl.DataFrame) -> Floats:
    def test(found: Floats, most: Floats, places: NDArray[np.int64]) -> Floats:
        left, among, right = totals[places.T]
        return _log_p(found, left, right, among, np.minimum(strata.meetings_among(histograms, places), most))

    most = most_meetings(tests.select(_PARTS), covers)
    sets = tests["antecedent"], tests["among"], tests["among"].list.concat(tests["consequent"])
    histograms, places = _histograms(sets, covers, strata)
    totals = histograms.sum(1)
    return _by_chunk(test, tests.select(_FOUND).to_numpy(), most, places)


def _among_known_rows(known: KnownRows, tests: pl.DataFrame) -> Floats:
    left, right, total = known.margins(tests)
    return _by_chunk(_log_p, tests.select(_FOUND).to_numpy(), left, right, total, left * right / total)


def _whole(rules: pl.DataFrame) -> pl.DataFrame:
    """The test of one side against the other, in all baskets."""
    return rules.with_columns(among=pl.col("antecedent").list.head(0), left="antecedent", right="consequent")


def _weakest_item(test: Callable[[pl.DataFrame], Floats], rules: pl.DataFrame) -> Floats:
    """Each item on the left is tested among the baskets that hold the others."""
    numbered, antecedent = rules.with_row_index(), pl.col("antecedent").list
    tests = pl.concat(
        numbered.filter(antecedent.len() > max(position, 1)).with_columns(
            among=antecedent.head(position).list.concat(antecedent.slice(position + 1)),
            left=antecedent.slice(position, 1),
            right="consequent",
        )
        for position in range(rules.select(antecedent.len().max()).item())
    )
    log_p = np.full(rules.height, -np.inf)
    if tests.height:
        np.maximum.at(log_p, tests["index"].to_numpy(), test(tests))
    return log_p


def _histograms(
    columns: Sequence[pl.Series], covers: Covers, strata: Strata
) -> tuple[Floats, NDArray[np.int64]]:
    """By different set and stratum, from one pass over the baskets; and by row and column, the set."""
    sets = pl.concat([column.rename("set") for column in columns])
    histograms, places = covers.distinct_histograms(sets, strata.of, len(strata))
    return histograms, places.reshape(len(columns), -1).T


def _by_chunk(test: Callable[..., Floats], *columns: NDArray[Any]) -> Floats:
    work = map_chunks(lambda rows: test(*(column[rows] for column in columns)), len(columns[0]), _CHUNK)
    return np.concatenate(work)


def _log_p(found: Floats, *margins: Floats) -> Floats:
    """Evidence from orders is divided by the design effect. Where a few customers make that large, the others
    may still suffice with one order each."""
    count, customers, effect = found.T
    by_order, by_customer = np.zeros((2, len(count)))
    log_p_values(np.array([count, *margins], np.float64), by_order)
    if (effect > 1).any():
        log_p_values(np.array([customers, *margins], np.float64), by_customer)
    return np.minimum(by_order / effect, by_customer)
