"""mlxtend's `association_rules`, from any frame of itemsets and their supports."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from basket.compat.mlxtend.frozensets import by_length
from basket.compat.mlxtend.metrics import METRICS, NO_GAPS, Gaps, Supports, reaches, score
from basket.compat.mlxtend.one_hot import OneHot
from basket.compat.mlxtend.subsets import ABSENT, SubsetIndex
from basket.data.csr import starts
from basket.errors import BasketError, SettingError, TooManyRowsError, unknown
from basket.ingest.list_numbering import NumberedLists, number_lists, one_by_one
from basket.jit.collector import collector_paused
from basket.jit.forks import needs_polars
from basket.mining.columns import list_series
from basket.settings.mining import MAX_ROWS

Rows = NDArray[np.intp]

_SIDES = ["antecedents", "consequents"]
_CELLS = 1 << 16
"""Candidate rules that are scored at a time."""


class MissingSubsetError(BasketError, KeyError):
    """The frame lacks the support of a rule's side."""

    __str__ = BasketError.__str__


class MissingArgumentError(BasketError, TypeError):
    """`null_values` is set without what it needs."""


class _RuleRows(NamedTuple):
    """Rows of the itemsets. The arrays may be of any shapes that broadcast."""

    both: Rows
    left: Rows
    right: Rows


@needs_polars
def association_rules(
    df: pd.DataFrame,
    num_itemsets: int | None = 1,
    df_orig: pd.DataFrame | None = None,
    null_values: bool = False,
    metric: str = "confidence",
    min_threshold: float = 0.8,
    support_only: bool = False,
    return_metrics: Sequence[str] = tuple(METRICS),
    *,
    max_rows: int = MAX_ROWS,
) -> pd.DataFrame:
    """Each split of an itemset into `antecedents` and `consequents` whose `metric` reaches `min_threshold`.

    df: a frame with the columns `itemsets` and `support`.
    support_only: filter by support and fill no other metric, for a frame that lacks subsets, as fpmax's does.
    null_values: allow for the gaps in the one-hot frame `df_orig`, which has `num_itemsets` rows.
    """
    if null_values and (df_orig is None or num_itemsets in (1, None)):
        raise MissingArgumentError("null_values needs the one-hot frame; pass df_orig and its num_itemsets.")
    one_hot = None if df_orig is None else OneHot(df_orig, null_values)
    for name in () if support_only else (metric, *return_metrics):
        if name not in METRICS:
            raise unknown("metric", name, METRICS)
    itemsets = _DistinctItemsets(df, num_itemsets or 1)
    if support_only:
        sides, columns = _by_support(itemsets, min_threshold, max_rows)
        columns = dict.fromkeys(return_metrics, np.nan) | columns
    else:
        if null_values and one_hot is not None:
            itemsets.allow_for_gaps(one_hot, df_orig.columns)  # type: ignore[union-attr]
        rules = _by_metric(itemsets, metric, min_threshold, max_rows)
        sides, supports = list(map(itemsets.sets.take, rules[1:])), itemsets.supports(rules)
        columns = {name: score(name, supports) for name in return_metrics}
    if not len(sides[0]):
        return pd.DataFrame(columns=[*_SIDES, *return_metrics])
    named = {
        name: pd.Series(side, dtype=object, copy=False) for name, side in zip(_SIDES, sides, strict=True)
    }
    return pd.DataFrame(named | columns, copy=False)


class _DistinctItemsets:
    """The frame's distinct itemsets. Of two rows with the same set, the first has the place and the last the
    support. An itemset's items are numbered in the order in which Python walks a fresh copy of it.
    """

    def __init__(self, frame: pd.DataFrame, rows: int) -> None:
        if not isinstance(frame, pd.DataFrame) or not {"support", "itemsets"} <= set(frame.columns):
            raise SettingError(
                "Expected a DataFrame with the columns support and itemsets, as apriori gives."
            )
        if frame.empty:
            raise SettingError("The frame of itemsets is empty; mine it with a lower min_support.")
        itemsets = frame["itemsets"].tolist()
        if str in set(map(type, itemsets)):
            raise SettingError(
                "The itemsets are text, as after reading them from a CSV file; mine them again, or keep them "
                "with to_pickle and read_pickle."
            )
        with collector_paused():
            support_of = dict(zip(map(frozenset, itemsets), frame["support"].tolist(), strict=True))
            if len(support_of) < len(itemsets):
                first_of = dict(zip(map(frozenset, itemsets[::-1]), itemsets[::-1], strict=True))
                itemsets = list(map(first_of.__getitem__, support_of))
            self.sizes, places, items = _walked(itemsets)
        self.sets, self.support = np.fromiter(support_of, object), np.fromiter(support_of.values(), float)
        numbers, self._labels = pd.factorize(np.fromiter(items, object), use_na_sentinel=False)
        self.numbers = numbers.take(places)
        self._rows, self._offsets = rows, starts(self.sizes)
        self._one_hot: Any = None

    def allow_for_gaps(self, one_hot: OneHot, names: pd.Index) -> None:
        """Items are the names of the columns, or their numbers."""
        columns = names.get_indexer(self._labels)
        if all(isinstance(label, int | np.integer) and 0 <= label < len(names) for label in self._labels):
            columns = self._labels.astype(np.int64)
        if (columns < 0).any():
            raise MissingSubsetError(
                f"df_orig has no column {self._labels[columns.argmin()]!r}; pass the frame that was mined."
            )
        self._one_hot, self._columns = one_hot, list_series("items", self._offsets, columns[self.numbers])
        self._ones = one_hot.count(ones=self._columns)
        self._gaps = one_hot.total - one_hot.count(known=self._columns)

    def walk(self, row: int) -> list[Any]:
        return self._labels[self.numbers[self._offsets[row] : self._offsets[row + 1]]].tolist()

    def supports(self, rules: _RuleRows) -> Supports:
        gaps = NO_GAPS
        if self._one_hot is not None:
            after = self._gaps_after(rules.left, rules.right), self._gaps_after(rules.right, rules.left)
            gaps = Gaps._make([*(self._gaps[rows] for rows in rules), *after])
        both, left, right = map(self.support.take, rules)
        return Supports(both, left, right, self._rows, gaps)

    def _gaps_after(self, held: Rows, other: Rows) -> NDArray[Any]:
        whole = self._one_hot.count(ones=self._columns[held.ravel()], known=self._columns[other.ravel()])
        return self._ones[held] - whole.reshape(held.shape)


def _walked(itemsets: list[Any]) -> NumberedLists:
    walks = list(map(tuple, map(frozenset, map(iter, itemsets))))
    return number_lists(walks) or one_by_one(walks)


def _by_metric(itemsets: _DistinctItemsets, metric: str, threshold: float, max_rows: int) -> _RuleRows:
    found, total = [np.zeros((3, 0), np.intp)], 0
    for rules in _candidates(itemsets):
        kept = reaches(metric, itemsets.supports(rules), threshold)
        cells, width = np.flatnonzero(np.broadcast_to(kept, rules.left.shape)), rules.left.shape[1]
        found.append(
            np.array([rules.both.take(cells // width), rules.left.take(cells), rules.right.take(cells)])
        )
        _check_size(total := total + len(cells), max_rows)
    both, left, right = np.concatenate(found, axis=1)
    order = np.argsort(both, kind="stable")
    return _RuleRows(both.take(order), left.take(order), right.take(order))


def _candidates(itemsets: _DistinctItemsets) -> Iterator[_RuleRows]:
    """Blocks of itemsets of one size, with a column for each way to split them."""
    levels = by_length(itemsets.sizes, itemsets.numbers)
    index = SubsetIndex(levels, len(itemsets.sets))
    for rows, members in levels:
        size = members.shape[1]
        # Where every set has its subsets of one item less, it has them all.
        if size > 1 and (lacking := (index.without_each(members) == ABSENT).any(1)).any():
            raise MissingSubsetError(
                f"The frame lacks a subset of {set(itemsets.sets[rows[lacking][0]])}; "
                "pass all frequent itemsets, or support_only=True."
            )
        step = max(_CELLS >> size, 1)
        for start in range(0, len(rows) if size > 1 else 0, step):
            left = index.all_subsets(members[start : start + step]).take(_masks(size), 1)
            yield _RuleRows(rows[start : start + step, None], left, left[:, ::-1].copy())


@cache
def _masks(size: int) -> Rows:
    """The antecedents of an itemset, longest first. Read backwards, these are their consequents."""
    masks = np.arange((1 << size) - 2, 0, -1)
    return masks[np.argsort(size - np.bitwise_count(masks), kind="stable")]


def _by_support(
    itemsets: _DistinctItemsets, threshold: float, max_rows: int
) -> tuple[list[NDArray[np.object_]], dict[str, Any]]:
    """The sides need not be in the frame, so each is made anew."""
    kept = (itemsets.support >= threshold) & (itemsets.sizes > 1)
    _check_size(sum(2**size - 2 for size in itemsets.sizes[kept].tolist()), max_rows)
    lefts: list[frozenset[Any]] = []
    rights: list[frozenset[Any]] = []
    with collector_paused():
        for itemset in map(itemsets.walk, np.flatnonzero(kept).tolist()):
            sides = [
                frozenset(side)
                for size in range(len(itemset) - 1, 0, -1)
                for side in combinations(itemset, size)
            ]
            lefts += sides
            rights += reversed(sides)
    support = np.repeat(itemsets.support[kept], 2 ** itemsets.sizes[kept] - 2)
    return [np.fromiter(side, object) for side in (lefts, rights)], {"support": support}


def _check_size(rules: int, max_rows: int) -> None:
    if rules > max_rows:
        raise TooManyRowsError(
            f"These itemsets give more than {max_rows:,} rules; raise min_threshold, min_support or max_rows."
        )
