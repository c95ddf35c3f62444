"""Recommendations for every item or customer, as one table that equals the single lookups."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.errors import SettingError, unknown
from basket.recommenders.ranking import Ranking
from basket.recommenders.recommendation import Run
from basket.recommenders.recommender import Knowledge, Recommender
from basket.recommenders.shelf import Shelf
from basket.recommenders.tables import NeighbourTable
from basket.settings.ids import id_text
from basket.settings.lookup import Filters

_SCHEMA = {"key": pl.Int64, "code": pl.Int64, "score": pl.Float64, "kind": pl.String, "reason": pl.String}
_CHUNK = 2000  # lists that are held as Python objects at a time

Lookup = Callable[[int], Ranking]


def item_table(
    recommender: Recommender, lookup: str, k: int, using: str | None, reasons: bool, filters: Filters
) -> pl.DataFrame:
    method = using or "commonality"
    lookups: dict[str, Lookup] = {
        "also_bought": lambda code: recommender.also_bought({code: 1.0}, k, filters, method),
        "bought_together": lambda code: recommender.bought_together(code, k, filters),
        "alternatives": lambda code: recommender.alternatives({code: 1.0}, k, filters),
    }
    _check(lookup, lookups, using, takes_using="also_bought")
    known = recommender.known
    pending = np.ones(len(known.items), bool)
    parts = []
    if lookup == "bought_together":
        pending = known.bundles.by_item.ends > known.bundles.by_item.starts
        pending[list(recommender.shelf.pins)] = True
    elif method in known.methods.tables.keys() - {"blend"} and not (
        reasons or filters.diversity or recommender.shelf.pinned_everywhere
    ):
        table = recommender.view_table() if lookup == "alternatives" else recommender.table(method)
        parts = _plain_lists(recommender, table, k, filters, pending)
    runs = ((code, lookups[lookup](code).runs) for code in np.flatnonzero(pending).tolist())
    return _finish([*parts, *_frames(runs, reasons)], recommender, known.items.catalogue["item"], reasons)


def customer_table(
    recommender: Recommender, lookup: str, k: int, using: str | None, reasons: bool, filters: Filters
) -> pl.DataFrame:
    segments = recommender.known.methods.segments
    if using == "community":
        raise SettingError("A community is given with each lookup; use another method for a table.")
    lookups: dict[str, Lookup] = {
        "for_customer": lambda row: recommender.for_customer(
            row, k, filters, using or "blend", {}, (), segments.of(row) if segments else ()
        ),
        "buy_again": lambda row: recommender.buy_again(row, k, filters, {}, ()),
    }
    _check(lookup, lookups, using, takes_using="for_customer")
    customers = recommender.known.histories.customers
    if customers.is_empty():
        raise SettingError("This model knows no customers; build it from orders that name them.")
    runs = ((row, lookups[lookup](row).runs) for row in range(len(customers)))
    return _finish(list(_frames(runs, reasons)), recommender, customers, reasons)


def rating_table(known: Knowledge, customers: list[Any], items: list[Any], using: str) -> pl.DataFrame:
    methods = known.methods
    if not methods.has_ratings:
        raise SettingError("This model has no ratings; build it from a file of customer, item and rating.")
    if using not in methods.predictors:
        raise methods.refusal(using) if using == "als" else unknown("predictor", using, methods.predictors)
    if len(customers) not in (1, len(items)):
        raise SettingError(
            f"There are {len(customers):,} customers for {len(items):,} items; give one, or one each."
        )
    customers = customers * len(items) if len(customers) == 1 else customers
    row_of = {customer: known.histories.find(customer) for customer in set(customers)}
    rows = np.array([-1 if row_of[each] is None else row_of[each] for each in customers], np.intp)
    codes = np.array([known.items.code_of.get(id_text(item), -1) for item in items], np.intp)
    ratings = methods.neighbourhoods.predict(using, rows, codes, methods.factors)
    return pl.DataFrame({"customer": customers, "item": items, "rating": ratings}, strict=False)


def _check(lookup: str, lookups: Iterable[str], using: str | None, takes_using: str) -> None:
    if lookup not in lookups:
        raise unknown("lookup", lookup, lookups)
    if using is not None and lookup != takes_using:
        raise SettingError(f"{lookup} has one method; leave out using.")


def _plain_lists(
    recommender: Recommender, table: NeighbourTable, k: int, filters: Filters, pending: NDArray[np.bool_]
) -> list[pl.DataFrame]:
    """The lists of the items that need no lookup of their own, which are struck from `pending`."""
    shelf = recommender.shelf
    plain = pending.copy()
    content = recommender.known.methods.content
    plain[[*shelf.pins, *shelf.rivals, *shelf.items.variants, *(content.unsold if content else ())]] = False
    passes = shelf.open_to(filters)[table.neighbours]
    passed = np.concatenate(([0], np.cumsum(passes)))
    found = passed[table.ends] - passed[table.starts]
    full = plain & ((found >= k) | (not filters.backfill))
    key = np.repeat(np.arange(len(pending)), table.ends - table.starts)
    kept = passes & full[key] & (passed[:-1] - passed[table.starts][key] < k)  # rows are stored best first
    cut = pl.DataFrame({"key": key[kept], "code": table.neighbours[kept], "score": table.weights[kept]})
    cut = cut.with_columns(
        pl.col("code").cast(pl.Int64), kind=pl.lit("similar"), reason=pl.lit(None, pl.String)
    )
    filled = _fallback_lists(recommender.shelf, np.flatnonzero(plain & ~full & (found == 0)), k, filters)
    pending &= ~full
    pending[filled["key"].to_numpy()] = False
    return [cut, filled]


def _fallback_lists(shelf: Shelf, codes: NDArray[np.intp], k: int, filters: Filters) -> pl.DataFrame:
    """Items with no neighbours share the fallback of their category, unless they are on it themselves."""
    categories = pl.Series(shelf.items.categories, dtype=pl.String).gather(codes)
    keys = pl.DataFrame({"key": codes, "category": categories})
    keys = keys.select("key", example=pl.col("key").first().over("category"))
    runs = ((code, Ranking(shelf, k, filters, []).backfill([code]).runs) for code in keys["example"].unique())
    lists = pl.concat(_frames(runs, reasons=False)).rename({"key": "example"})
    shared = keys.join(lists, on="example", maintain_order="left_right").drop("example")
    return shared.filter(
        ~pl.col("key").is_in(shared.filter(pl.col("key") == pl.col("code"))["key"].implode())
    )


def _frames(lists: Iterator[tuple[int, list[Run]]], reasons: bool) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame(schema=_SCHEMA)
    while True:
        columns: dict[str, list[object]] = {name: [] for name in _SCHEMA}
        taken = 0
        for key, runs in islice(lists, _CHUNK):
            taken += 1
            for run in runs:
                size = len(run.codes)
                columns["key"] += [key] * size
                columns["code"] += run.codes
                columns["score"] += run.scores
                columns["kind"] += run.kinds
                columns["reason"] += (
                    [run.reason(p).with_counts() for p in range(size)] if reasons else [None] * size
                )
        if not taken:
            return
        yield pl.DataFrame(columns, schema=_SCHEMA)


def _finish(
    parts: list[pl.DataFrame], recommender: Recommender, keys: pl.Series, reasons: bool
) -> pl.DataFrame:
    rows = pl.concat(parts)
    rows = rows[np.argsort(keys.rank("ordinal").to_numpy()[rows["key"].to_numpy()], kind="stable")]
    table = rows.select(
        keys.gather(rows["key"]),
        rank=pl.int_range(1, pl.len() + 1).over("key"),
        recommendation=recommender.known.items.catalogue["item"].gather(rows["code"]),
        score="score",
        kind="kind",
        price=pl.Series(recommender.shelf.prices, dtype=pl.Float64).gather(rows["code"]),
        reason="reason",
    )
    return table if reasons else table.drop("reason")
