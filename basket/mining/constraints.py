"""Constraints on items, turned into fewer baskets and members for the search."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets, check_baskets
from basket.data.csr import row_numbers, starts
from basket.data.names import row_named
from basket.data.shards import ItemRows
from basket.errors import SettingError, close_matches, unknown
from basket.mining.search import SearchInput
from basket.mining.sharded_search import SplitSearchInput
from basket.settings.mining import ItemsetSettings, MiningSettings, RuleSettings

Codes = tuple[int, ...]
_Held = TypeVar("_Held", bound=AnyBaskets)


@dataclass(frozen=True)
class Constraints:
    """Item codes. An empty side allows every item."""

    containing: Codes = ()
    without: Codes = ()
    antecedent: Codes = ()
    consequent: Codes = ()
    one_of: tuple[Codes, ...] = ()
    """The values of each column of records that `containing` names."""

    @classmethod
    def of(cls, baskets: AnyBaskets, settings: MiningSettings) -> Self:
        """Look up the items, and refuse constraints that nothing could meet."""
        check_baskets(baskets, split=True)
        each = {codes_of(baskets, [item]) for item in settings.containing}
        containing = tuple(sorted(codes[0] for codes in each if len(codes) == 1))
        one_of = tuple(sorted(codes for codes in each if set(codes).isdisjoint(containing)))
        without = codes_of(baskets, settings.without)
        left, right = _sides(baskets, settings, without) if isinstance(settings, RuleSettings) else ((), ())
        self = cls(containing, without, left, right, one_of)
        if one_of and not isinstance(settings, ItemsetSettings | RuleSettings):
            raise SettingError("Only itemsets and rules take a whole column in containing; name a value.")
        for name in ("containing", "antecedent", "consequent"):
            if clash := set(getattr(self, name)) & set(self.without):
                item = baskets.catalogue["item"][min(clash)]
                raise SettingError(f"The item {item!r} is in both {name} and without; take it out of one.")
        if self.antecedent and self.consequent:
            sides = {*self.antecedent, *self.consequent}
            if homeless := set(self.containing) - sides:
                item = baskets.catalogue["item"][min(homeless)]
                raise SettingError(
                    f"The item {item!r} is in containing but allowed on neither side; add it to one."
                )
            if len(sides) == 1:
                item = baskets.catalogue["item"][min(sides)]
                raise SettingError(f"antecedent and consequent both allow only {item!r}; allow another item.")
        if settings.max_len is not None and self.required > settings.max_len:
            raise SettingError(f"containing names more items than max_len {settings.max_len}; raise max_len.")
        return self

    @property
    def required(self) -> int:
        """How many items `containing` demands. A row has one value of a column at most."""
        return len(self.containing) + len(self.one_of)

    def narrow(self, baskets: _Held) -> _Held:
        """The baskets that can hold a result: for a rare item, very few."""
        needs = [*((code,) for code in self.containing), self.antecedent, self.consequent]
        for any_of in filter(None, needs):
            if baskets.counts[list(any_of)].sum() < len(baskets):  # else few would go
                baskets = baskets.where(partial(_holding, any_of))
        return baskets

    def allowed(self, n_items: int) -> NDArray[np.bool_]:
        """Code -> whether a result may hold the item."""
        allowed = np.full(n_items, not (self.antecedent and self.consequent))
        allowed[[*self.antecedent, *self.consequent]] = True
        allowed[list(self.without)] = False
        return allowed


def _sides(baskets: AnyBaskets, settings: RuleSettings, without: Codes) -> tuple[Codes, Codes]:
    """In records, `without` takes values out of a column, and rules lead to the outcome by default."""
    left, right = codes_of(baskets, settings.antecedent), codes_of(baskets, settings.consequent)
    if not baskets.are_records:
        return left, right
    is_outcome = baskets.untyped_catalogue["column"].eq_missing(baskets.report.columns.get("outcome"))
    outcome = tuple(sorted({*is_outcome.arg_true()} - {*without}))
    if not right and {*left}.isdisjoint(outcome):
        right = outcome
    left, right = (tuple(sorted({*side} - {*without})) or side for side in (left, right))
    return left, right


def _holding(any_of: Codes, baskets: Baskets) -> NDArray[np.int64]:
    cells = np.flatnonzero(np.isin(baskets.codes, any_of))
    return np.unique(np.searchsorted(baskets.offsets, cells, side="right") - 1)


def codes_of(baskets: AnyBaskets, items: Iterable[str]) -> Codes:
    """The codes of items given by an id's text form or, failing that, by a name that only one item has.

    In records, `plan=*` stands for each value of the column, as does `plan`.
    """
    return tuple(
        sorted({code for item in items for code in _values(baskets, item) or [_code(baskets, item)]})
    )


def _values(baskets: AnyBaskets, item: str) -> list[int]:
    """Those of a column of records that the text names. Letter case counts only where it must."""
    if not baskets.are_records or item in baskets.code_of:
        return []
    items, columns = baskets.untyped_catalogue.select("item", "column")
    column = item.removesuffix("=*")
    for found in (
        columns == column,
        columns.str.to_lowercase() == column.lower(),
        items.str.to_lowercase() == item.lower(),
    ):
        if columns.filter(found).n_unique() == 1:
            return found.arg_true().to_list()
    column = column.partition("=")[0]
    if (values := items.filter(columns == column)).len():
        some = ", ".join(map(repr, close_matches(item, values) or values.head(6)))
        raise SettingError(f"No row has {item!r}; take one such as {some}, or '{column}=*' for any.")
    if (reading := baskets.report.fields.get(column, "")).startswith("left out"):
        raise SettingError(f"The column {column!r} was {reading}; --keep-items {column} keeps it.")
    raise unknown("column", column, columns.unique().sort())


def _code(baskets: AnyBaskets, item: str) -> int:
    if item in baskets.code_of:
        return baskets.code_of[item]
    if (code := row_named(baskets.catalogue, item)) is not None:
        return code
    if item.endswith("=*"):
        raise SettingError(f"{item!r} names a column of records, and these are orders; give --shape records.")
    known = pl.concat([baskets.catalogue["name"].drop_nulls(), baskets.catalogue["item"].cast(pl.String)])
    holding = known.filter(known.str.to_lowercase().str.contains(item.lower(), literal=True))
    matches = holding.head(3).to_list() or close_matches(item, known)
    fix = f"did you mean {' or '.join(map(repr, matches))}?" if matches else "check it against the catalogue."
    raise SettingError(f"There is no item {item!r} in these baskets; {fix}")


def source_of(
    baskets: AnyBaskets, allowed: NDArray[np.bool_], required: Codes = (), witnesses: bool = False
) -> SearchInput | SplitSearchInput:
    """Rows of the allowed items, followed on request by the others. All baskets hold the required ones."""
    joinable = allowed.copy()
    joinable[list(required)] = False
    items = np.flatnonzero(joinable)
    if witnesses:
        items = np.concatenate([items, np.flatnonzero(~allowed)])
    rows_of = partial(_as_members, None if joinable.all() else items)
    members = items, baskets.counts[items], int(joinable.sum()), required
    if isinstance(baskets, Baskets):
        rows = rows_of(baskets)
        return SearchInput(rows.offsets, rows.codes, *members)
    return SplitSearchInput(baskets.partitions.map(rows_of), len(baskets), *members)


def _as_members(items: NDArray[np.int64] | None, baskets: Baskets) -> ItemRows:
    """Each code becomes its place in `items`, or is left out. None keeps the codes as they are."""
    if items is None:
        return ItemRows(baskets.offsets, baskets.codes, baskets.n_items)
    member = np.full(baskets.n_items, -1, np.int32)
    member[items] = np.arange(len(items))
    cells = member[baskets.codes]
    offsets, cells = starts(cells >= 0)[baskets.offsets], cells[cells >= 0]
    if (np.diff(items) < 0).any():
        cells = np.sort(row_numbers(np.diff(offsets)) << 32 | cells).astype(np.int32)
    return ItemRows(offsets, cells, len(items))
