"""The categories of a model's products."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.errors import SettingError, unknown
from basket.ranking.tables import rows_by


class Categories:
    def __init__(self, catalogue: pl.DataFrame, best_sellers: NDArray[np.int64]) -> None:
        self._catalogue = catalogue
        names = np.full(catalogue.height, None, object)
        for name, codes in rows_by(catalogue, "category"):
            names[codes] = name
        self.of: list[str | None] = names.tolist()
        """Code -> the item's main category."""
        by_sales = catalogue.select(pl.col("^category$").gather(best_sellers))
        self._places = {name: np.array(places) for name, places in rows_by(by_sales, "category")}

    def holding(self, names: Iterable[str]) -> NDArray[np.bool_]:
        """Code -> whether the item is in one of the categories, at any level and in any letter case.

        A path such as "Kitchen > Tea" holds what is in each of its steps.
        """
        if not self._members:
            raise SettingError("This model has no categories; build it with a catalogue that has them.")
        inside = np.zeros(len(self.of), bool)
        for name in names:
            steps = {name} if name.casefold() in self._members else {*map(str.strip, name.split(">"))}
            inside |= np.logical_and.reduce([self._inside(step) for step in sorted(steps)])
        return inside

    def best_sellers(self, codes: Iterable[int]) -> list[NDArray[np.int64]]:
        """For each category of these items, its places among the shop's best sellers, ascending."""
        return [self._places[name] for name in {self.of[code] for code in codes} if name in self._places]

    def _inside(self, name: str) -> NDArray[np.bool_]:
        if name.casefold() not in self._members:
            raise unknown("category", name, self._members)
        inside = np.zeros(len(self.of), bool)
        inside[np.concatenate(self._members[name.casefold()])] = True
        return inside

    @cached_property
    def _members(self) -> dict[str, list[NDArray[np.int64]]]:
        members = defaultdict(list)
        for level in (name for name in self._catalogue.columns if re.fullmatch(r"category(_\d+)?", name)):
            for name, codes in rows_by(self._catalogue, level):
                members[name.casefold()].append(np.array(codes))
        return members
