"""A model's products: their ids, variants, categories and recent sales."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.errors import SettingError, unknown
from basket.recommenders.recommendation import Reason
from basket.recommenders.tables import Tables


class Items:
    """An item's code is its row in the catalogue."""

    def __init__(self, tables: Tables, periods: Mapping[str, Any]) -> None:
        self.catalogue = catalogue = tables["catalogue"]
        self.ids: list[Any] = catalogue["item"].to_list()
        self.names: list[str | None] = catalogue["name"].to_list()
        texts = catalogue["item"].cast(pl.String).to_list()
        self.labels: list[str] = [name or text for name, text in zip(self.names, texts, strict=True)]
        families = _codes_by(catalogue, "parent")
        self._other_ids = _codes_by(catalogue, "aliases") | families
        self.code_of: dict[str, int] = {text: codes[0] for text, codes in self._other_ids.items()}
        self.code_of.update(zip(texts, range(len(texts)), strict=True))
        self.variants = {code: codes for codes in families.values() if len(codes) > 1 for code in codes}
        """Code -> the codes of all variants of its product, where there are several."""

        sales = tables["sales"]
        self.id_order, self.active = sales["id_order"].to_numpy(), sales["active"].to_numpy()
        self.trend = sales["trend"].to_numpy()
        self.recent_share = sales["recent"].to_numpy() / max(periods["recent_orders"], 1)
        self._periods = periods
        self._counts = {
            name: sales[name].to_numpy().data for name in ("count", "recent", "latest", "earlier")
        }
        self.best_sellers = tables["best_sellers"]["code"].to_numpy()
        self.trending = tables["trending"]["code"].to_numpy()
        self._index_categories()

    def __len__(self) -> int:
        return len(self.ids)

    def all_named(self, ids: Iterable[str]) -> list[int]:
        """Every item that the ids stand for: a parent's id, or a shared alias, stands for several."""
        return [code for text in ids for code in self.named(text)]

    def named(self, text: str) -> list[int]:
        code = self.code_of.get(text)
        if code is None:
            return []
        return [code] if str(self.ids[code]) == text else self._other_ids.get(text, [code])

    def in_categories(self, names: Iterable[str]) -> NDArray[np.bool_]:
        """Code -> whether the item is in one of the categories, at any level and in any letter case."""
        if not self._members:
            raise SettingError("This model has no categories; build it with a catalogue that has them.")
        inside = np.zeros(len(self), bool)
        for name in names:
            if name.casefold() not in self._members:
                raise unknown("category", name, self._members)
            for members in self._members[name.casefold()]:
                inside[members] = True
        return inside

    def category_best_sellers(self, codes: Iterable[int]) -> list[NDArray[np.int64]]:
        """For each category of these items, its places in `best_sellers`, ascending."""
        names = {self.categories[code] for code in codes} - {None}
        return [self._places[name] for name in names if name in self._places]

    def sales_reasons(self, codes: list[int], in_category: bool = False) -> list[Reason]:
        periods, reasons = self._periods, []
        for code in codes:
            lead = f"popular in {self.categories[code]}: in" if in_category else "best seller: in"
            if recent := self._counts["recent"][code]:
                reasons.append(Reason(lead, recent, periods["recent_orders"], periods["recent"]))
            else:
                reasons.append(Reason(lead, self._counts["count"][code], periods["orders"], "orders"))
        return reasons

    def trend_reasons(self, codes: list[int]) -> list[Reason]:
        periods, reasons = self._periods, []
        for code in codes:
            latest, earlier = self._counts["latest"][code], self._counts["earlier"][code]
            change = "none in the weeks before"
            if earlier:
                rise = latest / periods["latest_orders"] / (earlier / periods["earlier_orders"])
                change = f"{rise:.1f} times its earlier rate"
            reasons.append(Reason("in", latest, periods["latest_orders"], f"{periods['latest']}, {change}"))
        return reasons

    def _index_categories(self) -> None:
        self.categories: list[str | None] = [None] * len(self)
        self._members: dict[str, list[NDArray[np.int64]]] = defaultdict(list)
        self._places: dict[str | None, NDArray[np.int64]] = {}
        for level in (name for name in self.catalogue.columns if re.fullmatch(r"category(_\d+)?", name)):
            for name, codes in _codes_by(self.catalogue, level).items():
                self._members[name.casefold()].append(np.array(codes))
        if "category" in self.catalogue.columns:
            by_sales = self.catalogue.select("category")[self.best_sellers]
            self._places = {
                name: np.array(places) for name, places in _codes_by(by_sales, "category").items()
            }
            shared: dict[str | None, str | None] = {}  # one text object a category, not one an item
            names = self.catalogue["category"].cast(pl.String).to_list()
            self.categories = [shared.setdefault(name, name) for name in names]


def _codes_by(catalogue: pl.DataFrame, column: str) -> dict[str, list[int]]:
    """A value of the column, or of its lists -> the rows that have it, ascending."""
    if column not in catalogue.columns:
        return {}
    rows = catalogue.select(value=column).with_row_index("code")
    if rows.schema["value"] == pl.List:
        rows = rows.explode("value")
    grouped = rows.drop_nulls().group_by(pl.col("value").cast(pl.String), maintain_order=True).agg("code")
    return dict(grouped.iter_rows())
