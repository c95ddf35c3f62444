"""What stands out among the purchases of a segment, or of any list of customers."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import count_codes
from basket.data.csr import spans
from basket.errors import SettingError, unknown
from basket.measures.scores import jlh
from basket.methods import needs
from basket.methods.artifacts import Artifacts
from basket.methods.base import Method, fit_in
from basket.ranking.info import WORDING
from basket.ranking.query import Query, ScoreFunction
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Reason
from basket.ranking.scorer import Scorer
from basket.ranking.tables import NeighbourTable, StoredRows
from basket.settings.lookup import several


class Segments(Method):
    """`segments` is a neighbour table with a row for each value of each segment column."""

    name = "segment"
    needs = (
        needs.Need("segments; build with a file of customers, or name columns of the orders with segments"),
    )
    tables = ("segments", "segments.members")
    customer_tables = ("segments.members",)
    starts_from_customer = True
    fit = fit_in("basket.methods.segments.fit:fit")

    def __init__(self, artifacts: Artifacts) -> None:
        tables, items, lead = artifacts.tables, artifacts.items, _lead(artifacts)
        self._items, self._members = items, StoredRows(tables, "segments.members")
        self._memberships = self._members.entries["segment"].to_numpy()
        self._table = NeighbourTable(tables, "segments", lead, "customers with")
        self._columns: list[str] = self._table.rows["column"].to_list()
        rows = self._table.rows  # in a model from before 0.3, every segment counts as standing out
        self._stands_out = rows.get_column("stands_out", default=rows["total"] > 0).to_list()
        self._rows: dict[str, dict[str, int]] = {}
        labels = []
        for row, (column, value) in enumerate(self._table.rows.select("column", "value").iter_rows()):
            self._rows.setdefault(column.casefold(), {})[value.casefold()] = row
            labels.append(f"{column} {value}")
        self._table.names = labels, [None] * len(labels)

    def of(self, customer: int | None) -> list[int]:
        return [] if customer is None else self._memberships[self._members.span(customer)].tolist()

    def named(self, given: Any, customer: int | None, passed: list[Any]) -> list[int]:
        """The rows of the given segments, and of the customer's stored ones in the other columns.

        Values that the model does not know are added to `passed`.
        """
        rows, columns = [], set()
        for column, value in _pairs(given):
            name = column.strip().casefold()
            if name not in self._rows:
                raise unknown("segment column", column[:100], dict.fromkeys(self._columns))
            columns.add(name)
            if (row := self._rows[name].get(value.strip().casefold())) is None:
                passed.append(f"{column}={value}")
            else:
                rows.append(row)
        return rows + [row for row in self.of(customer) if self._columns[row].casefold() not in columns]

    def score(self, ranking: Ranking, query: Query) -> None:
        Scorer(self._items, self._table, dict.fromkeys(query.segments, 1.0)).score(ranking, kind="segment")

    def score_distinctive(self, ranking: Ranking, segments: Iterable[int]) -> None:
        """Only from those that buy differently by more than chance: the others' lists are noise."""
        self.score(ranking, Query({}, segments=[row for row in segments if self._stands_out[row]]))


class Community(Method):
    """A segment that the lookup gives, as a list of customers."""

    name = "community"
    needs = (needs.CUSTOMERS,)
    starts_from_customer = True
    listed = False

    def __init__(self, artifacts: Artifacts) -> None:
        self._histories, self._lead = artifacts.histories.purchases, _lead(artifacts)
        self._n_items, self._min_customers = len(artifacts.items), artifacts.min_customers
        self._bought = self._histories.entries["item"].to_numpy()

    @classmethod
    def score_functions(cls, artifacts: Artifacts) -> dict[str, ScoreFunction]:
        return super().score_functions(artifacts) if artifacts.info.get("customers") else {}

    def score(self, ranking: Ranking, query: Query) -> None:
        """jlh, with the community as the foreground and all known customers as the background."""
        members = sorted(set(query.community))
        starts, ends = self._histories.starts[members], self._histories.ends[members]
        size, (buyers, total) = int((ends > starts).sum()), self._background
        both = np.bincount(self._bought[spans(starts, ends)], minlength=self._n_items)
        codes = np.flatnonzero(both >= self._min_customers)

        def explain(codes: list[int]) -> list[Reason]:
            return [Reason(self._lead, int(both[code]), size, "customers of the community") for code in codes]

        ranking.add_best(codes, jlh(both[codes], size, buyers[codes], total), "segment", explain)

    @cached_property
    def _background(self) -> tuple[NDArray[np.int64], int]:
        buying = self._histories.ends > self._histories.starts
        return count_codes(self._bought, self._n_items), int(buying.sum())


def _lead(artifacts: Artifacts) -> str:
    return WORDING["fan" if artifacts.has_ratings else "customer"]["lead"]


def _pairs(given: Any) -> Iterable[tuple[str, str]]:
    if isinstance(given, Mapping):
        return [(str(name), str(value)) for name, values in given.items() for value in several(values)]
    pairs = [str(text).partition("=") for text in several(given)]
    for text, sign, _ in pairs:
        if not sign:
            raise SettingError(f"The segment {text[:100]!r} names no column; write it like country=France.")
    return [(name, value) for name, _, value in pairs]
