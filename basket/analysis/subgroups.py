"""Rules in subgroups of the orders, such as segments or periods: mined there, or counted in all at once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from basket.analysis.differences import Floats, Rows
from basket.data import Baskets
from basket.data.any_baskets import OF_RECORDS
from basket.data.csr import starts
from basket.errors import SettingError, TooManyRowsError
from basket.measures.rules import measure
from basket.mining.columns import looked_up
from basket.mining.constraints import codes_of
from basket.mining.covers import Covers
from basket.mining.remeasure import in_codes
from basket.mining.rules import Rules
from basket.mining.thresholds import answer, lowest_fitting
from basket.settings.mining import SIDES, RuleSettings

MINING_OPTIONS = tuple(field.name for field in fields(RuleSettings))
_ALIKE_IN_ALL = (
    "min_count", "min_confidence", "min_len", "max_len", "max_consequent", "drop_redundant", "max_rows",
)  # fmt: skip


class Coded(NamedTuple):
    """Rules as list columns of item codes, and the means to count them."""

    both: pl.Series
    left: pl.Series
    right: pl.Series
    covers: Covers

    def by_part(self, part: NDArray[np.int64], parts: int) -> Floats:
        """The counts of both sides, the left and the right, by rule and subgroup."""
        sets = pl.concat([each.rename("set") for each in self[:3]])
        return self.covers.histogram(sets, part, parts).reshape(3, -1, parts)


def coded(rules: pl.DataFrame, baskets: Baskets) -> Coded:
    if not isinstance(rules, pl.DataFrame) or "items" in rules.columns:
        raise SettingError("Expected a table of rules, with the columns antecedent and consequent.")
    table, covers = in_codes(rules, baskets)
    left, right = table["antecedent"], table["consequent"]
    return Coded(left.list.concat(right), left, right, covers)


def rule_columns(both: Floats, left: Floats, right: Floats, total: ArrayLike) -> dict[str, NDArray]:
    ratios = {name: measure(name, both, left, right, total) for name in ("support", "confidence", "lift")}
    return {"count": both.astype(np.int64), **ratios}


def split(baskets: Baskets, rows: Iterable[Rows], settings: RuleSettings) -> Iterator[Baskets]:
    """The baskets of each subgroup, to be mined. A subgroup's catalogue has only the items that it sold or
    that the settings name, so that many small subgroups cost no more than the whole."""
    constraints = settings.containing, settings.without, settings.antecedent, settings.consequent
    named = [code for items in constraints for code in codes_of(baskets, items)]
    columns = "item", "name", "count", *(OF_RECORDS if baskets.are_records else ())
    lean = replace(baskets, catalogue=baskets.catalogue.select(columns))
    lean = lean if settings.measures else lean.only()
    for part in map(lean.take, rows):
        kept = part.counts > 0
        kept[named] = True
        code_of = np.cumsum(kept, dtype=np.int32) - 1
        yield Baskets(
            part.offsets, code_of[part.codes], part.catalogue.filter(kept), part.orders, part.values
        )


def readable_count(part: Baskets, settings: RuleSettings, floor: int, rows: int) -> int:
    """The lowest threshold from `floor` up that gives at most this many rules."""
    rules, limit = Rules(part, settings), min(rows, settings.max_rows)
    return lowest_fitting(lambda count: rules.size(count, limit), floor, len(part), slack=0.1)


def mined(part: Baskets, settings: RuleSettings, min_count: int | None) -> pl.DataFrame:
    """The subgroup's rules, in plain ids."""
    settings = replace(settings, min_count=min_count, min_support=None)
    table = answer(Rules(part, settings), settings)
    return table.cast(dict.fromkeys(SIDES, pl.List(part.catalogue["item"].dtype)))


def mined_together(
    baskets: Baskets, part: NDArray[np.int64], settings: RuleSettings
) -> tuple[pl.DataFrame, Rows] | None:
    """The rules of all subgroups from one search, and each one's subgroup. Baskets marked -1 are in none.

    Each subgroup has its own copy of every item, so no itemset spans two. That serves where no setting
    depends on a subgroup's size or items. Otherwise, or if there are too many rules, this gives None.
    """
    alike = RuleSettings(**{name: getattr(settings, name) for name in _ALIKE_IN_ALL})
    if not alike.min_count or any(getattr(settings, name) != getattr(alike, name) for name in MINING_OPTIONS):
        return None
    lines = part.repeat(baskets.sizes) * baskets.n_items + baskets.codes
    keys, counts = np.unique(lines[lines >= 0], return_counts=True)
    keys, counts = keys[counts >= alike.min_count], counts[counts >= alike.min_count]
    kept = pl.Series(lines).is_in(pl.Series(keys).implode()).to_numpy()
    codes = np.searchsorted(keys, lines[kept]).astype(np.int32)
    catalogue = pl.DataFrame({"item": keys, "count": counts})
    copies = Baskets(starts(kept)[baskets.offsets], codes, catalogue, baskets.orders)
    if (table := Rules(copies, alike).in_codes(alike.min_count)) is None:
        return None
    part_of, item_of = np.divmod(keys, baskets.n_items)
    found = part_of[table["consequent"].list.first().to_numpy()]
    both, left, right = table.select("count", "antecedent_count", "consequent_count").to_numpy().T
    sides = table.select(looked_up(side, baskets.ids.gather(item_of)) for side in SIDES)
    return sides.with_columns(**rule_columns(both, left, right, np.bincount(part + 1)[found + 1])), found


def stacked(tables: list[pl.DataFrame], baskets: Baskets) -> pl.DataFrame:
    """The rules of all subgroups, in the ids that any result on these baskets has."""
    return pl.concat(tables).cast(dict.fromkeys(SIDES, pl.List(baskets.ids.dtype)))


@contextmanager
def naming(part: str) -> Iterator[None]:
    """Say which subgroup gave too many rules."""
    try:
        yield
    except TooManyRowsError as error:
        text = str(error)
        raise TooManyRowsError(f"In {part}, {text[0].lower()}{text[1:]}", error.min_count) from None
