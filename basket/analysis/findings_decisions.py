"""For the report: offers, promotions, delisting, what segments buy, and which products have a season.

Only firm results are kept. Products stand as item codes, in the columns `code` and `other`, so these tables
hold none of their text. `findings.scopes` has a sentence on each question: why it has no answer, or how far
the answer reaches. To stay a small part of a build, a large shop is asked about its best sellers only.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.categories import at_level
from basket.analysis.delisting import delisting
from basket.analysis.offers import offers
from basket.analysis.promotions.effects import promotion_effects
from basket.analysis.segment_items import segment_items
from basket.data import AnyBaskets, Baskets
from basket.data.csr import CSR, starts
from basket.data.product_types import groups_at, has_types
from basket.errors import SettingError

FIRM_ORDERS, FIRM_CUSTOMERS = 20, 10
"""Advice rests on at least this many orders, by this many customers."""
DISCOUNT = 0.1

_ROWS, _A_SEGMENT = 500, 5
_MOST_LINES, _DELISTING_LINES = 2_000_000, 200_000
_PROMOTED, _BEST_SELLERS = 60, 300
_MOSTLY = 0.7
_MANY_CATEGORIES, _LONGEST_SEASON = 20, 4

Answer = tuple[pl.DataFrame | None, str]
"""A table, and a sentence on its scope or on why there is none."""


def decision_tables(baskets: AnyBaskets, segments: pl.DataFrame | None) -> dict[str, pl.DataFrame]:
    """`segments` are those that are large enough to show."""
    questions: dict[str, Callable[[Baskets], Answer]] = {
        "offers": _offers,
        "promotions": _promotions,
        "delisting": _delisting,
        "segment_items": partial(_segment_items, segments),
    }
    tables, answers = {}, dict[str, Answer]()
    if isinstance(baskets, Baskets):
        latest, period = _latest(baskets)
        with _unlogged():
            for name, ask in questions.items():
                table, scope = ask(latest)
                answers[name] = table, f"{period} {scope}".strip()
        tables = {name: table for name, (table, _) in answers.items() if table is not None} | _seasons(
            baskets
        )
    else:
        answers = dict.fromkeys(questions, (None, "The orders were too many to hold on one machine."))
    scopes = [(name, scope) for name, (_, scope) in answers.items()]
    return tables | {"scopes": pl.DataFrame(scopes, ["question", "scope"], orient="row")}


def _offers(baskets: Baskets) -> Answer:
    if not baskets.has_amounts:
        return None, "The orders have no prices, so no offer can be costed."
    table = offers(baskets, DISCOUNT, min_count=max(FIRM_ORDERS, len(baskets) // 2000), companions=3)
    table = table.filter(pl.col("plausible_gain") > 0, pl.col("customers") >= FIRM_CUSTOMERS)
    return _coded(table.head(_ROWS), baskets, "companion"), ""


def _promotions(baskets: Baskets) -> Answer:
    if not baskets.has_amounts:
        return None, "The orders have no prices or discounts to find promotions by."
    if not baskets.orders["time"].count():
        return None, "The orders have no dates to find promotions by."
    # Rivals stay together, or what a promotion takes from them would be missed.
    codes = np.argsort(-baskets.counts, kind="stable")[:_BEST_SELLERS]
    codes = _by_type(baskets, codes)[:_PROMOTED]
    scope = f"This covers {len(codes)} best sellers and close rivals." if len(codes) < baskets.n_items else ""
    try:
        table = promotion_effects(_with_only(baskets, np.sort(codes)))
    except SettingError as error:
        cause = str(error).partition(";")[0]  # its fix is for the command
        return None, f"{cause}. {scope}".strip()
    return _coded(table.filter(pl.col("clear").any().over("item")), baskets, "affected"), scope


def _delisting(baskets: Baskets) -> Answer:
    if baskets.ratings is not None or not baskets.orders["customer"].count():
        return None, "The orders have no customers, so they cannot show who would switch to another product."
    if not has_types(baskets.catalogue):
        return None, "The products have no names or categories, so their rivals are not known."
    codes = _by_type(baskets, np.argsort(-baskets.counts, kind="stable"))
    types, scope = baskets.catalogue["type"], ""
    chosen = types.gather(codes[: baskets.counts[codes].cumsum().searchsorted(_DELISTING_LINES) + 1])
    if len(chosen) < len(types):
        scope = f"This covers the {chosen.n_unique():,} leading product types of {types.n_unique():,}."
        catalogue = baskets.catalogue.with_columns(pl.when(types.is_in(chosen.implode())).then("type"))
        baskets = replace(baskets, catalogue=catalogue)
    table = delisting(baskets).filter(
        pl.col("status").is_null(),
        pl.col("orders") >= FIRM_ORDERS,
        pl.col("repeat_buyers") >= FIRM_CUSTOMERS,
        pl.col("transferable") >= _MOSTLY,
        pl.col("replacement").is_not_null(),
    )
    return _coded(table.head(_ROWS), baskets, "replacement"), scope


def _segment_items(segments: pl.DataFrame | None, baskets: Baskets) -> Answer:
    """Where there are many categories, it compares those, and each goes by the code of its best seller."""
    if segments is None:
        return None, "The orders have no segments, such as stores or countries, large enough to compare."
    categories = baskets.catalogue.get_column("category", default=pl.Series())
    level = "category" if categories.n_unique() >= _MANY_CATEGORIES else "item"
    products, product_of = at_level(replace(baskets, values={}), level)
    members, firsts = np.unique(product_of, return_index=True)
    code = pl.col("item").replace_strict(products.ids.gather(members[members >= 0]), firsts[members >= 0])
    tables = []
    for (kind,), shown in segments.group_by("segment", maintain_order=True):
        sizes = baskets.orders[kind].drop_nulls().value_counts(name="_orders", sort=True)["_orders"]
        if len(sizes) < 2:
            continue
        table = segment_items(products, kind, min_orders=sizes.head(shown.height).last())
        table = table.filter(
            pl.col("segment").is_in(shown["value"].implode()),
            pl.col("differs") == "higher",
            pl.col("count") >= FIRM_ORDERS,
        )
        table = table.filter(pl.int_range(pl.len()).over("segment") < _A_SEGMENT)
        columns = {"value": pl.col("segment"), "segment": pl.lit(kind), "level": pl.lit(level)}
        tables.append(table.with_columns(code=code.cast(pl.Int64), **columns).drop("item"))
    if not tables:
        return None, "The orders that have a segment all have the same one."
    return pl.concat(tables).sort("q_value", maintain_order=True), ""


def _seasons(baskets: Baskets) -> dict[str, pl.DataFrame]:
    """The products with most of their orders in a few months (the fewest) with under half of the shop's."""
    month = baskets.orders["time"].dt.month().fill_null(0).cast(pl.Int64).to_numpy()
    if not month.any():
        return {}
    by_month = np.vstack([np.bincount(month, minlength=13), CSR.of(baskets).per_item_and_label(month, 13)])[
        :, 1:
    ]
    shares = by_month / by_month.sum(axis=1, keepdims=True).clip(1)
    code, seasons = np.flatnonzero(baskets.counts >= FIRM_ORDERS), []
    for months in range(1, _LONGEST_SEASON + 1):
        runs = np.sum([np.roll(shares[[0, *code + 1]], -step, axis=1) for step in range(months)], axis=0)
        runs = runs[1:] * (runs[0] < 0.5)
        first = runs.argmax(axis=1)
        columns = {
            "first_month": first + 1,
            "last_month": (first + months - 1) % 12 + 1,
            "share": runs.max(axis=1),
        }
        seasons.append(pl.DataFrame({"code": code, **columns}).filter(pl.col("share") >= _MOSTLY))
    return {"seasons": pl.concat(seasons).unique("code", keep="first", maintain_order=True)}


def _latest(baskets: Baskets) -> tuple[Baskets, str]:
    if len(baskets.codes) <= _MOST_LINES:
        return baskets, ""
    newest_first = baskets.orders["time"].arg_sort(descending=True, nulls_last=True).to_numpy()
    rows = newest_first[: baskets.sizes[newest_first].cumsum().searchsorted(_MOST_LINES) + 1]
    return baskets.take(np.sort(rows).astype(np.int64)), f"Only the latest {len(rows):,} orders were used."


def _by_type(baskets: Baskets, codes: NDArray[np.intp]) -> NDArray[np.intp]:
    """The same codes, with each type's moved up to its first."""
    _, firsts, kind = np.unique(groups_at(baskets.catalogue)[codes], return_index=True, return_inverse=True)
    return codes[np.argsort(firsts[kind], kind="stable")]


def _with_only(baskets: Baskets, codes: NDArray[np.intp]) -> Baskets:
    """Every order, with only its lines of these ascending codes."""
    new_code = np.full(baskets.n_items, -1, np.int32)
    new_code[codes] = np.arange(len(codes))
    kept = new_code[baskets.codes] >= 0
    return replace(
        baskets,
        offsets=starts(kept)[baskets.offsets],
        codes=new_code[baskets.codes[kept]],
        catalogue=baskets.catalogue[codes],
        values={name: values[kept] for name, values in baskets.values.items()},
    )


def _coded(table: pl.DataFrame, baskets: Baskets, other: str) -> pl.DataFrame:
    ids, codes = baskets.ids.cast(pl.String), np.arange(baskets.n_items)
    coded = pl.col("item", other).cast(pl.String).replace_strict(ids, codes, return_dtype=pl.Int64)
    return table.with_columns(coded).rename({"item": "code", other: "other"})


@contextmanager
def _unlogged() -> Iterator[None]:
    """The questions' remarks are for those who ask them; the rest of the build goes on in other threads."""
    log, thread = logging.getLogger("basket"), threading.get_ident()

    def is_from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != thread

    log.addFilter(is_from_elsewhere)
    try:
        yield
    finally:
        log.removeFilter(is_from_elsewhere)
