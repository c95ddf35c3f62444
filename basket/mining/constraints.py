"""Constraints on items, turned into fewer baskets and members for the search."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets, check_baskets
from basket.data.csr import row_numbers, starts
from basket.data.names import row_named
from basket.data.shards import ItemRows
from basket.errors import SettingError, close_matches
from basket.mining.search import SearchInput
from basket.mining.sharded_search import SplitSearchInput
from basket.settings.mining import MiningSettings, RuleSettings

Codes = tuple[int, ...]


@dataclass(frozen=True)
class Constraints:
    """Item codes. An empty side allows every item."""

    containing: Codes = ()
    without: Codes = ()
    antecedent: Codes = ()
    consequent: Codes = ()

    @classmethod
    def of(cls, baskets: AnyBaskets, settings: MiningSettings) -> Self:
        """Look up the items, and refuse constraints that nothing could meet."""
        check_baskets(baskets, split=True)
        named = [settings.containing, settings.without]
        if isinstance(settings, RuleSettings):
            named += [settings.antecedent, settings.consequent]
        self = cls(*(codes_of(baskets, items) for items in named))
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
        if settings.max_len is not None and len(self.containing) > settings.max_len:
            raise SettingError(f"containing names more items than max_len {settings.max_len}; raise max_len.")
        return self

    def narrow(self, baskets: AnyBaskets) -> AnyBaskets:
        """The baskets that can hold a result: for a rare item, very few."""
        needs = [*((code,) for code in self.containing), self.antecedent, self.consequent]
        for any_of in filter(None, needs):
            baskets = baskets.where(partial(_holding, any_of))
        return baskets

    def allowed(self, n_items: int) -> NDArray[np.bool_]:
        """Code -> whether a result may hold the item."""
        allowed = np.full(n_items, not (self.antecedent and self.consequent))
        allowed[[*self.antecedent, *self.consequent]] = True
        allowed[list(self.without)] = False
        return allowed


def _holding(any_of: Codes, baskets: Baskets) -> NDArray[np.int64]:
    cells = np.flatnonzero(np.isin(baskets.codes, any_of))
    return np.unique(np.searchsorted(baskets.offsets, cells, side="right") - 1)


def codes_of(baskets: AnyBaskets, items: Iterable[str]) -> Codes:
    """The codes of items given by an id's text form or, failing that, by a name that only one item has."""
    return tuple(sorted({_code(baskets, item) for item in items}))


def _code(baskets: AnyBaskets, item: str) -> int:
    if item in baskets.code_of:
        return baskets.code_of[item]
    if (code := row_named(baskets.catalogue, item)) is not None:
        return code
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
