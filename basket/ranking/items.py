"""A model's products: their ids, variants, categories and recent sales."""

from collections.abc import Container
from functools import cached_property

import numpy as np
import polars as pl

from basket.data.names import names_of
from basket.data.product_types import has_types
from basket.jit.forks import needs_polars
from basket.ranking.categories import Categories
from basket.ranking.groups import ProductGroups
from basket.ranking.info import Info
from basket.ranking.one_offs import one_offs
from basket.ranking.products import ProductIndex
from basket.ranking.recommendation import Reason
from basket.ranking.tables import Tables


def listed_ids(text: str, known: Container[str]) -> list[str]:
    """The parts of "A,B". An id may hold commas, so there are none unless only the parts are known."""
    if "," not in text or text in known:
        return []
    parts = [name for part in text.split(",") if (name := part.strip())]
    return parts if all(part in known for part in parts) else []


class ItemIndex(ProductIndex):
    def __init__(self, tables: Tables, info: Info) -> None:
        super().__init__(catalogue := tables["catalogue"])
        self._tables = tables
        self.codes = np.arange(catalogue.height)
        self.withheld = one_offs(tables, info).to_numpy()
        self.unpublished += self.withheld.tolist()
        item = pl.col("item").cast(pl.String)
        label = pl.coalesce(pl.col("name").replace("", None), names_of(catalogue) + " #" + item, item)
        self.labels: list[str] = catalogue.select(label).to_series().to_list()
        """For reasons. A product that goes by its category needs its id too."""
        self.variants = {code: codes for codes in self.families.values() if len(codes) > 1 for code in codes}
        """Code -> the codes of all variants of its product, where there are several."""

        sales, periods = tables["sales"], info["periods"]
        self.id_order, self.active = sales["id_order"].to_numpy(), sales["active"].to_numpy()
        self.trend = sales["trend"].to_numpy()
        self.recent_share = sales["recent"].to_numpy() / max(periods["recent_orders"], 1)
        self._periods = periods
        self._counts = {
            name: sales[name].to_numpy().data for name in ("count", "recent", "latest", "earlier")
        }
        self.best_sellers = tables["best_sellers"]["code"].to_numpy()
        self.trending = tables["trending"]["code"].to_numpy()
        self.is_unsold = sales["count"].to_numpy() == 0
        self._groups: dict[str, ProductGroups] = {}

    def warm(self) -> None:
        _ = self.categories, self.type_names, self.has_types, self.groups("type")

    def groups(self, level: str) -> ProductGroups:
        if (level := level.strip().lower()) not in self._groups:
            self._groups[level] = self._grouped(level)
        return self._groups[level]

    @needs_polars
    def _grouped(self, level: str) -> ProductGroups:
        return ProductGroups(self.catalogue, level, np.asarray(self._counts["recent"]))

    @cached_property
    def has_types(self) -> bool:
        return has_types(self.catalogue)

    @cached_property
    def type_names(self) -> list[str | None]:
        return self.catalogue["type"].to_list() if self.has_types else [None] * len(self.codes)

    @cached_property
    def categories(self) -> Categories:
        return Categories(self.catalogue, self.best_sellers)

    @cached_property
    def merged(self) -> ProductIndex | None:
        """The variants that the build merged, if any; the `parent` of each is one of these items."""
        if "variants" in self._tables:
            return ProductIndex(self._tables["variants"])
        if "variants" not in self.catalogue.columns:
            return None
        # A model from before 0.3 has all variants' ids, and the facts of each product's first variant alone.
        ids, is_first = pl.col("variants"), pl.col("parent").is_first_distinct()
        rows = self.catalogue.rename({"item": "parent"}).explode("variants").drop_nulls("variants")
        rows = rows.with_columns(
            pl.when(is_first).then(pl.col("^(name|price|url|image)$")), item=ids.list.first(), aliases=ids
        )
        return ProductIndex(rows.filter(pl.col("item") != pl.col("parent")).drop("variants"))

    def sales_reasons(self, codes: list[int], in_category: bool = False) -> list[Reason]:
        periods, reasons = self._periods, []
        for code in codes:
            lead = f"popular in {self.categories.of[code]}: in" if in_category else "best seller: in"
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
