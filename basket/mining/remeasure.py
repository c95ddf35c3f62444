"""Measure given rules on baskets: the formulas of four counts, customers and money."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets, check_baskets
from basket.errors import SettingError, unknown
from basket.measures.rules import FORMULAS, measure
from basket.mining.columns import all_codes
from basket.mining.covers import Covers
from basket.settings.mining import SIDES, RuleSettings

BASIC = (*SIDES, "count", "support", "confidence", "lift")
_SIDE_COUNTS = ("antecedent_count", "consequent_count")
_MONEY = ("revenue", "margin", "at_stake")


def remeasure(table: pl.DataFrame, baskets: Baskets, measures: Any = ()) -> pl.DataFrame:
    """Count the rules or itemsets of `table` in other baskets, such as later orders, row for row.

    Items match on an id's text form; one that these baskets lack is in none of them. Where a side never
    occurs, confidence or lift is NaN. Itemsets take the measures `customers`, `revenue` and `margin`.
    """
    table = as_polars(table)
    coded, covers = in_codes(table, baskets)
    sides = coded.columns
    if baskets.are_records:
        _warn_of_other_ranges(table.select(sides), baskets)
    names = chosen_measures(
        RuleSettings.of({"measures": measures}).measures, baskets, of_rules=len(sides) == 2
    )
    if sides == ["items"]:
        counts = covers.count(coded["items"])
        coded = coded.with_columns(count=counts, support=counts / max(len(baskets), 1))
        measured = with_itemset_measures(coded, names, covers).drop("items")
    else:
        measured = with_measures(recounted(coded, covers), names, covers).select(*BASIC[2:], *names)
    return table.select(sides).hstack(measured)


def _warn_of_other_ranges(sides: pl.DataFrame, baskets: Baskets) -> None:
    """Each table has quantiles of its own, so a range of one is seldom an item of another."""
    items = {item for side in sides for item in side.explode().unique().cast(pl.String)}
    lacking = (
        item for item in sorted(items - {*baskets.code_of}) if item.partition("=")[0] in baskets.report.bins
    )
    if (item := next(lacking, None)) is not None:
        logging.getLogger("basket").warning(
            f"No row has {item!r}, as its column was cut at other edges; read both tables with the same bins."
        )


def as_polars(table: Any) -> Any:
    """A table that went through pandas or Arrow is as good. Anything else stays as it is."""
    is_foreign = hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns")
    return pl.DataFrame(table) if is_foreign and not isinstance(table, pl.DataFrame) else table


def in_codes(table: pl.DataFrame, baskets: Baskets) -> tuple[pl.DataFrame, Covers]:
    """A caller's itemsets or rules as item codes. Unknown items share one further code, which never sold."""
    check_baskets(baskets)
    table = as_polars(table)
    columns = table.columns if isinstance(table, pl.DataFrame) else []
    sides = ["items"] if "items" in columns else list(SIDES)
    if not all(side in columns and table.schema[side] == pl.List for side in sides):
        raise SettingError("Expected a table with lists in items, or in antecedent and consequent.")
    if table.select(pl.any_horizontal(pl.col(sides).list.len().fill_null(0) == 0).any()).item():
        raise SettingError("A row of the table lists no item; remove it.")
    catalogue = pl.DataFrame({"count": np.append(baskets.counts, 0)})
    covers = Covers(replace(baskets, catalogue=catalogue))
    return table.select(_as_codes(side, baskets) for side in sides), covers


def chosen_measures(names: Iterable[str], baskets: AnyBaskets, of_rules: bool = True) -> list[str]:
    """The further columns that these names ask for, checked."""
    known = (
        [*_SIDE_COUNTS, *FORMULAS, "customers", *_MONEY]
        if of_rules
        else ["support", "customers", *_MONEY[:2]]
    )
    lacking = (
        _MONEY
        if not baskets.has_amounts
        else ()
        if "margin" in baskets.untyped_catalogue.columns
        else ("margin",)
    )
    chosen = [part.strip() for name in names for part in name.split(",")]
    if "all" in chosen:
        possible = [name for name in known if name not in lacking]
        chosen = possible + [name for name in chosen if name != "all"]
    for name in chosen:
        if name not in known and name != "count":
            raise unknown("measure", name, known)
        if name in _MONEY and not baskets.has_amounts:
            raise SettingError(f"The measure {name} needs prices; read the orders with price= or total=.")
        if name in lacking:
            raise SettingError(
                "The measure margin needs costs; give them in the lines or the catalogue, or give --margin."
            )
    return [name for name in dict.fromkeys(chosen) if name not in BASIC]


def recounted(rules: pl.DataFrame, covers: Covers) -> pl.DataFrame:
    """Rules in item codes, with their counts and basic measures in these baskets."""
    sets = [_both_sides(rules), rules["antecedent"], rules["consequent"]]
    counts = covers.count(pl.concat([each.rename("set") for each in sets])).reshape(3, -1)
    basic = {name: measure(name, *counts, len(covers.baskets)) for name in BASIC[3:]}  # type: ignore[call-arg]
    return rules.with_columns(**dict(zip(("count", *_SIDE_COUNTS), counts, strict=True)), **basic)


def with_measures(rules: pl.DataFrame, names: Iterable[str], covers: Covers) -> pl.DataFrame:
    """Add columns to rules in item codes that have the counts of their sides."""
    both, left, right = (rules[name].to_numpy() for name in ("count", *_SIDE_COUNTS))

    def column(name: str) -> NDArray[Any]:
        if name == "customers":
            return covers.customers(_both_sides(rules))
        if name in ("revenue", "margin"):
            return covers.money(_both_sides(rules), name).round(2)
        if name == "at_stake":  # the orders that lacked the right side, at what is usually spent on it
            return ((left - both) * covers.money(rules["consequent"]) / np.maximum(right, 1)).round(2)
        return measure(name, both, left, right, len(covers.baskets))

    return rules.with_columns(pl.Series(name, column(name)) for name in names if name not in _SIDE_COUNTS)


def with_itemset_measures(itemsets: pl.DataFrame, names: Iterable[str], covers: Covers) -> pl.DataFrame:
    """Add columns to itemsets in item codes."""
    sets = itemsets["items"]
    return itemsets.with_columns(
        pl.Series(name, covers.customers(sets) if name == "customers" else covers.money(sets, name).round(2))
        for name in names
    )


def _both_sides(rules: pl.DataFrame) -> pl.Series:
    return rules["antecedent"].list.concat(rules["consequent"])


def _as_codes(side: str, baskets: Baskets) -> pl.Expr:
    texts, unsold = baskets.catalogue["item"].cast(pl.String), baskets.n_items
    codes = all_codes(unsold)
    element = pl.element().cast(pl.String).replace_strict(texts, codes, default=unsold, return_dtype=pl.Int32)
    return pl.col(side).list.eval(element)
