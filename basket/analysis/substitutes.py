"""`substitutes`: pairs that meet far less often than chance would have them, or that buyers switch between.

Two items also fail to meet if baskets are small, or if they are sold in different weeks, at different hours
or in different stores. So chance is worked out within *strata* of orders that are alike in size and in one
of those respects. Each way to form strata gives an expected count, and the lowest must still be too high.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import gammainc, gammaincc

from basket.analysis.differences import Floats, q_values
from basket.analysis.inputs import segment_columns
from basket.data import Baskets, check_baskets
from basket.data.calendar import Calendar
from basket.data.product_types import has_types
from basket.jit.decorators import kernel
from basket.mining.columns import list_series
from basket.mining.constraints import codes_of
from basket.mining.covers import Covers
from basket.mining.repeats import Repeats
from basket.settings.analysis import SubstituteSettings
from basket.similarity.substitution import Substitution

Numbers = NDArray[np.int64]

_SIZE_GROWTH = 1.5
"""Baskets of 2, 3, 4 to 5, 6 to 7, 8 to 11, ... items are alike in size."""
_RUN = 128
"""So many orders in a row are of one time, unless a day ends among them."""
_BUSY_DAY = 20
"""With fewer orders a day than this, runs end with the week instead."""
_LEAST_OVERLAP = 0.25
"""If times or places leave a pair less than this share of its expected count, what is left is mostly the
runs in which one item gave way to the other."""
_FEWEST_SWITCHERS = 3
_CELLS = 1 << 22


def substitutes(baskets: Baskets, **options: Any) -> pl.DataFrame:
    """Pairs that are bought instead of each other, clearest first.

    The columns are `item`, `substitute`, `count` (orders with both), `expected`, `ratio` and `q_value`.
    Where items have categories, pairs with `same_category` come first. Where they have types, pairs of one
    type that customers switch between are listed too, with `shared_buyers` and `switchers`.

    containing: only the substitutes of these items.
    max_ratio: the most meetings, as a share of those expected.
    min_expected: test only pairs that would meet this often by chance.
    alpha: the false-discovery rate.
    """
    settings = SubstituteSettings.of(options)
    check_baskets(baskets)
    wanted = np.array(codes_of(baskets, settings.containing), np.int64)
    several = baskets.take(np.flatnonzero(baskets.sizes > 1))
    matrix = csr_array(
        (np.ones(len(several.codes)), several.codes, several.offsets), shape=(len(several), several.n_items)
    )
    size = np.ceil(np.log(several.sizes / 2.25) / np.log(_SIZE_GROWTH)).astype(np.int64)
    by_size = _NullModel(matrix, size)
    pairs, counts, expected, tests = _rare_pairs(matrix, by_size, wanted, settings)
    least = _LEAST_OVERLAP * expected
    for occasion in _occasions(several) if len(pairs) else ():
        expected = np.minimum(expected, _NullModel(matrix, occasion << 8 | size).of_pairs(pairs))
        kept = _is_rare(counts, expected, settings) & (expected >= least)
        pairs, counts, expected, least = pairs[kept], counts[kept], expected[kept], least[kept]

    effects = Repeats(Covers(several)).of_pairs(pairs)
    chances = gammaincc(counts / effects + 1, expected / effects)  # Poisson's lower tail
    with np.errstate(divide="ignore"):
        q = q_values(np.log(chances * tests), settings.alpha)
    found = ~np.isnan(q)
    figures = {"count": counts[found].astype(np.int64), "expected": expected[found], "q_value": q[found]}
    rows = _oriented(baskets, pairs[found], wanted).with_columns(**figures)
    if has_types(baskets.catalogue) and baskets.orders["customer"].count():
        switched = _switched(baskets, by_size, wanted, settings)
        rows = switched.update(rows, on=["item", "substitute"], how="full")
    return _table(baskets, rows)


def _switched(
    baskets: Baskets, by_size: "_NullModel", wanted: Numbers, settings: SubstituteSettings
) -> pl.DataFrame:
    """Pairs of one type that share clearly more buyers than chance gives, and whose buyers take them in turn
    and not together. Most products sell too seldom for a lack of meetings to tell anything."""
    evidence = Substitution.of(baskets, Calendar.of(baskets), _FEWEST_SWITCHERS)
    _, others, shared, switchers, _ = evidence.pairs
    pairs: Numbers = np.column_stack((evidence.items, others))
    sold = np.bincount(evidence.types, baskets.counts >= _FEWEST_SWITCHERS)
    # Either item may list the pair, or both.
    once = np.unique(pairs.min(axis=1) << 32 | pairs.max(axis=1), return_index=True)[1]
    chances = gammainc(shared[once], evidence.expected[once])  # Poisson's upper tail
    with np.errstate(divide="ignore"):
        q = q_values(np.log(chances * (sold * (sold - 1) / 2).sum()), settings.alpha)
    is_asked = np.isin(pairs[once], wanted).any(axis=1) | (not len(wanted))
    kept = ~np.isnan(q) & (switchers[once] >= _FEWEST_SWITCHERS) & is_asked
    at, pairs = once[kept], np.sort(pairs[once[kept]], axis=1)
    counts = Covers(baskets).count(
        list_series("pair", np.arange(len(at) + 1) * 2, pairs.ravel().astype(np.int32))
    )
    rows = _oriented(baskets, pairs, wanted).with_columns(
        count=counts.astype(np.int64),
        expected=by_size.of_pairs(pairs),
        q_value=q[kept],
        shared_buyers=shared[at].astype(np.int64),
        switchers=switchers[at].astype(np.int64),
    )
    return rows.filter(pl.col("count") <= settings.max_ratio * pl.col("switchers"))


class _NullModel:
    """How often items would meet if shuffled within strata, keeping basket sizes and item counts.

    In a stratum of n baskets, two items with rates p and q meet n p q (1 - (1 - p)(1 - q) / d) times, where d
    sums p (1 - p) over all items (Hájek, 1964). That is `plain . plain - crowding . crowding` over strata.
    """

    def __init__(self, matrix: csr_array, labels: Numbers) -> None:
        _, stratum, baskets = np.unique(labels, return_inverse=True, return_counts=True)
        rows = np.arange(len(stratum) + 1)
        members = csr_array((np.ones(len(stratum)), stratum, rows), shape=(len(stratum), len(baskets)))
        counts = (members.T.tocsr() @ matrix).T.tocsr()
        n = baskets[counts.indices]
        rate = counts.data / n
        spread = np.bincount(counts.indices, rate * (1 - rate), len(baskets))[counts.indices]
        layout = counts.indices, counts.indptr
        self.plain = csr_array((rate * np.sqrt(n), *layout), shape=counts.shape)
        crowding = rate * (1 - rate) * np.sqrt(n / np.maximum(spread, 1e-9))
        self.crowding = csr_array((crowding, *layout), shape=counts.shape)

    def of_pairs(self, pairs: Numbers) -> Floats:
        """Quickest if pairs with the same first item are adjacent, and that item is the commoner."""
        bounds, strata = (index.astype(np.int64) for index in (self.plain.indptr, self.plain.indices))
        expected, spread_out = np.zeros(len(pairs)), np.zeros((self.plain.shape[1], 2))
        _expect(pairs, bounds, strata, self.plain.data, self.crowding.data, spread_out, expected)
        return expected


@kernel
def _expect(
    pairs: Numbers,
    bounds: Numbers,
    strata: Numbers,
    plain: Floats,
    crowding: Floats,
    spread_out: Floats,
    expected: Floats,
) -> None:
    """The first item's figures are spread out by stratum while its partners pass by."""
    for row in range(len(pairs)):
        one, other = pairs[row, 0], pairs[row, 1]
        if row == 0 or pairs[row - 1, 0] != one:
            for cell in range(bounds[one], bounds[one + 1]):
                spread_out[strata[cell], 0], spread_out[strata[cell], 1] = plain[cell], crowding[cell]
        for cell in range(bounds[other], bounds[other + 1]):
            stratum = strata[cell]
            expected[row] += spread_out[stratum, 0] * plain[cell] - spread_out[stratum, 1] * crowding[cell]
        if row + 1 == len(pairs) or pairs[row + 1, 0] != one:
            for cell in range(bounds[one], bounds[one + 1]):
                spread_out[strata[cell], 0] = spread_out[strata[cell], 1] = 0.0


def _rare_pairs(
    matrix: csr_array, null: _NullModel, wanted: Numbers, settings: SubstituteSettings
) -> tuple[Numbers, Floats, Floats, int]:
    """The pairs that meet too seldom for the basket sizes, their counts and expected counts, and how many
    pairs were tested. No pair is expected more often than the product of its items' `reach`.
    """
    reach = np.sqrt(null.plain.power(2).sum(1))
    items = np.argsort(-reach, kind="stable")
    items = items[reach[items] * reach.max(initial=0) >= settings.min_expected]
    plain, crowding = null.plain[items].toarray(), null.crowding[items].toarray()
    holds, asked = matrix[:, items], np.isin(items, wanted) | (not len(wanted))
    by_item = holds.T.tocsr()
    found, tests, start = [(np.zeros((0, 2), np.int64), np.zeros(0), np.zeros(0))], 0, 0
    while start < len(items):
        partners = int((reach[items] * reach[items[start]] >= settings.min_expected).sum())
        if partners <= start:
            break
        block = np.arange(start, min(start + max(_CELLS // partners // 4, 1), partners))
        rest = slice(start, partners)
        expected = plain[block] @ plain[rest].T - crowding[block] @ crowding[rest].T
        counts = (by_item[block] @ holds)[:, rest].toarray()
        tested = np.triu(expected >= settings.min_expected, 1) & (asked[block, None] | asked[rest])
        cells = np.nonzero(tested & _is_rare(counts, expected, settings))
        found.append((items[start + np.column_stack(cells)], counts[cells], expected[cells]))
        tests, start = tests + int(tested.sum()), int(block[-1]) + 1
    pairs, counts, expected = map(np.concatenate, zip(*found, strict=True))
    return np.ascontiguousarray(pairs), counts, expected, tests


def _is_rare(counts: Floats, expected: Floats, settings: SubstituteSettings) -> NDArray[np.bool_]:
    return (expected >= settings.min_expected) & (counts <= settings.max_ratio * expected)


def _occasions(baskets: Baskets) -> Iterator[Numbers]:
    """Ways to number the orders so that those of one number had the same items on offer."""
    times, places = baskets.orders["time"], [baskets.orders[name] for name in segment_columns(baskets)]
    if times.count():
        day, week = times.dt.truncate("1d"), times.dt.truncate("1w")
        dates = day if times.count() >= _BUSY_DAY * day.n_unique() else week
        yield _numbered(dates, times.rank("min") // _RUN)
        yield _numbered(times.dt.weekday(), (times - week).rank("min") // _RUN)
        yield _numbered((times - day).rank("min") // _RUN)
    yield from map(_numbered, places)


def _numbered(*columns: pl.Series) -> Numbers:
    keys = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    return keys.select(pl.struct(pl.all()).rank("dense").cast(pl.Int64)).to_series().to_numpy()


def _oriented(baskets: Baskets, pairs: Numbers, wanted: Numbers) -> pl.DataFrame:
    """As codes. `item` is the one that was asked for, or else the one that sells more."""
    standing = np.argsort(np.argsort(-baskets.counts, kind="stable"))
    standing[wanted] -= baskets.n_items
    item, other = np.take_along_axis(pairs, np.argsort(standing[pairs], axis=1), axis=1).T
    return pl.DataFrame({"item": item, "substitute": other})


def _table(baskets: Baskets, rows: pl.DataFrame) -> pl.DataFrame:
    item, other = rows["item"], rows["substitute"]
    table = rows.select(
        baskets.ids.gather(item).alias("item"),
        baskets.ids.gather(other).alias("substitute"),
        "count",
        "expected",
        pl.when(pl.col("expected") > 0).then(pl.col("count") / pl.col("expected")).alias("ratio"),
        pl.col("^(q_value|shared_buyers|switchers)$"),
    )
    keys = "q_value", -pl.col("expected"), "item", "substitute"
    if "category" not in baskets.catalogue.columns:
        return table.sort(keys)
    category = baskets.catalogue["category"]
    table = table.with_columns(same_category=(category[item] == category[other]).fill_null(False))
    return table.sort(~pl.col("same_category"), *keys)
