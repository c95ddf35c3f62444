"""Recommendations for every item or customer, as one table that equals the single lookups."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from basket.data.chunking import row_chunks
from basket.data.csr import spans, starts
from basket.errors import SettingError, unknown
from basket.jit.threads import parallel_map
from basket.methods.als import Als
from basket.methods.bulk import BatchPlan, Bulk
from basket.methods.bundles.serve import Bundles
from basket.methods.knn.serve import UserKnn, predictors
from basket.methods.recommender import Recommender
from basket.ranking.batches import Numbers
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import with_counts
from basket.settings.ids import id_text
from basket.settings.lookup import LOOKUPS, Filters, Lookup
from basket.settings.methods import DEFAULT_METHOD, DEFAULT_SCORE

_SCHEMA = {"key": pl.Int64, "code": pl.Int64, "score": pl.Float64, "kind": pl.String, "reason": pl.String}
_CHUNK = 2000  # lists that are held as Python objects at a time

RankingOf = Callable[[int], Ranking]


def item_table(
    recommender: Recommender, lookup: str, k: int, using: str | None, reasons: bool, filters: Filters
) -> pl.DataFrame:
    method, bulk = using or DEFAULT_SCORE, Bulk(recommender, k, filters)
    declared = _declared(lookup, using, "item", "items")
    rank = partial(getattr(recommender, lookup), **({"using": method} if declared.takes_using else {}))

    def ranking(code: int) -> Ranking:
        return rank(code if declared.is_bundle else {code: 1.0}, k, filters)

    table = _ListRows(recommender, recommender.artifacts.items.catalogue["item"], reasons)
    table.keys = table.keys[~np.isin(table.keys, recommender.artifacts.items.withheld)]
    if lookup == "bought_together":
        offering = recommender.artifacts.load(Bundles).by_item.sizes > 0
        offering[list(recommender.candidates.pins)] = True
        return table.one_by_one(ranking, table.keys[offering[table.keys]])
    plan = None
    if lookup == "also_bought" and not (reasons or filters.reranks or filters.across):
        plan = bulk.also_bought(method)
    return table.in_bulk(plan) if plan else table.one_by_one(ranking, table.keys)


def customer_table(
    recommender: Recommender, lookup: str, k: int, using: str | None, reasons: bool, filters: Filters
) -> pl.DataFrame:
    artifacts, method, bulk = recommender.artifacts, using or DEFAULT_METHOD, Bulk(recommender, k, filters)
    if using == "community":
        raise SettingError("A community is given with each lookup; use another method for a table.")
    lookups: dict[str, RankingOf] = {
        "for_customer": lambda row: recommender.for_customer(row, k, filters, method, {}, ()),
        "buy_again": lambda row: recommender.buy_again(row, k, filters, {}, ()),
    }
    _declared(lookup, using, "customer")
    if artifacts.histories.customers.is_empty():
        raise SettingError("This model knows no customers; build it from orders that name them.")
    table = _ListRows(recommender, artifacts.histories.customers, reasons)
    plan = None
    if not (reasons or filters.reranks or filters.across):
        plan = bulk.for_customer(method) if lookup == "for_customer" else bulk.buy_again()
    return table.in_bulk(plan) if plan else table.one_by_one(lookups[lookup], table.keys)


def rating_table(
    recommender: Recommender, customers: list[Any], items: list[Any], using: str
) -> pl.DataFrame:
    artifacts, methods = recommender.artifacts, recommender.methods
    if not artifacts.has_ratings:
        raise SettingError("This model has no ratings; build it from a file of customer, item and rating.")
    if using not in predictors(artifacts):
        raise (
            methods.refusal(using)
            if using == Als.name
            else unknown("predictor", using, predictors(artifacts))
        )
    if len(customers) not in (1, len(items)):
        raise SettingError(
            f"There are {len(customers):,} customers for {len(items):,} items; give one, or one each."
        )
    customers = customers * len(items) if len(customers) == 1 else customers
    row_of = {customer: artifacts.histories.find(customer) for customer in set(customers)}
    rows = np.array([-1 if row_of[each] is None else row_of[each] for each in customers], np.intp)
    codes = np.array([artifacts.items.code_of.get(id_text(item), -1) for item in items], np.intp)
    ratings = artifacts.load(UserKnn).predict(
        using, rows, codes, artifacts.load(Als) if using == Als.name else None
    )
    return pl.DataFrame({"customer": customers, "item": items, "rating": ratings}, strict=False)


def _declared(lookup: str, using: str | None, *subjects: str) -> Lookup:
    known = {each.method: each for each in LOOKUPS.values() if each.subject in subjects}
    if lookup not in known:
        raise unknown("lookup", lookup, known)
    if using is not None and not known[lookup].takes_using:
        raise SettingError(f"{lookup} has one method; leave out using.")
    return known[lookup]


class _ListRows:
    """A list for each of the ids, in their sorted order. A key is a position in `ids`."""

    def __init__(self, recommender: Recommender, ids: pl.Series, reasons: bool) -> None:
        self._ids, self._reasons = ids, reasons
        self._items = recommender.artifacts.items.catalogue["item"]
        self._prices = pl.Series(recommender.candidates.prices, dtype=pl.Float64)
        self._variants = recommender.candidates.stock.catalogue.select(pl.col("^variant$"))
        self.keys: Numbers = ids.arg_sort().to_numpy().astype(np.int64)

    def in_bulk(self, plan: BatchPlan) -> pl.DataFrame:
        blocks = [self.keys[some] for some, _ in row_chunks(starts(plan.entries[self.keys]))]
        return pl.concat(parallel_map(lambda keys: self._finished(plan.lists(keys).frame()), blocks))

    def one_by_one(self, lookup: RankingOf, keys: Numbers) -> pl.DataFrame:
        chunks = np.array_split(keys, len(keys) // _CHUNK + 1)
        return pl.concat(self._finished(self._frame(lookup, chunk)) for chunk in chunks)

    def _frame(self, lookup: RankingOf, keys: Numbers) -> pl.DataFrame:
        columns: dict[str, list[Any]] = {name: [] for name in _SCHEMA if self._reasons or name != "reason"}
        for key in keys.tolist():
            for run in lookup(key).runs:
                columns["key"] += [key] * len(run.codes)
                columns["code"] += run.codes
                columns["score"] += run.scores
                columns["kind"] += run.kinds
                if self._reasons:
                    columns["reason"] += with_counts(run.explained())
        return pl.DataFrame(columns, schema={name: _SCHEMA[name] for name in columns})

    def _finished(self, rows: pl.DataFrame) -> pl.DataFrame:
        """In the shop's ids, from rows that come list after list."""
        sizes = rows["key"].rle().struct.field("len").to_numpy().astype(np.int64)
        columns = [
            self._ids.gather(rows["key"]),
            pl.Series("rank", spans(np.ones_like(sizes), sizes + 1)),
            self._items.gather(rows["code"]).alias("recommendation"),
            rows["score"],
            rows["kind"],
            self._prices.gather(rows["code"]).alias("price"),
            *(variants.gather(rows["code"]) for variants in self._variants),
        ]
        return pl.DataFrame([*columns, rows["reason"]] if self._reasons else columns)
