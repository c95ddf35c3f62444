"""All that a build learned, ready for lookups."""

from collections.abc import Mapping
from dataclasses import fields
from functools import cached_property
from typing import Any

from basket.errors import SettingError
from basket.recommenders.bundles import Bundles
from basket.recommenders.content import Content
from basket.recommenders.crowds import Community, Segments
from basket.recommenders.factors import Factors
from basket.recommenders.histories import Histories
from basket.recommenders.items import Items
from basket.recommenders.neighbourhoods import Neighbourhoods
from basket.recommenders.product_ids import ProductIds
from basket.recommenders.rules import RuleIndex
from basket.recommenders.tables import NeighbourTable, Rows, Tables
from basket.recommenders.taste import Taste
from basket.settings.methods import MethodSettings

_TABLE_OF_PART = {
    "bundles": "bundles",
    "rules": "rules.by_item",
    "views": "views",
    "discovery": "discovery",
    "taste": "taste",
    "content": "words",
    "segments": "segments",
    "factors": "factors",
}


class Knowledge:
    """It never changes. A part reads its tables on first use, so a lookup waits for no other's."""

    def __init__(self, tables: Tables, info: Mapping[str, Any]) -> None:
        self._tables, self._info = tables, info
        self.parts = frozenset(part for part, table in _TABLE_OF_PART.items() if table in tables)
        """Those of the properties below that not every model has, and this one does."""
        self.scores: tuple[str, ...] = tuple(info["neighbours"])
        """The names of the neighbour tables."""
        self.has_ratings, self.had_customers = "ratings" in tables, bool(info["customers"])
        stored = info.get("settings", {})
        names = stored.keys() & {field.name for field in fields(MethodSettings)}
        self.settings = MethodSettings(**{name: stored[name] for name in names})
        self._min_customers = stored.get("min_customers", 3)
        self._lead = "liked by" if self.has_ratings else "bought by"
        self.items = Items(tables, info)
        self.histories = Histories(tables, info.get("customer_key"))
        self._neighbours: dict[str, NeighbourTable] = {}

    def warm(self) -> None:
        """Read now all that a lookup may need."""
        self.histories.warm()
        self.items.warm()
        for score in self.scores:
            self.neighbours(score)
        for part in (*self.parts, "evidence"):
            getattr(self, part)

    def neighbours(self, score: str) -> NeighbourTable:
        if score not in self._neighbours:
            wording = self._info["neighbours"][score]
            self._neighbours[score] = NeighbourTable(self._tables, f"neighbours.{score}", **wording)
        return self._neighbours[score]

    @cached_property
    def evidence(self) -> memoryview | None:
        """Code -> the buyers behind its neighbours; None without text to go by where they are few."""
        return self.neighbours("commonality").evidence if "content" in self.parts else None

    @cached_property
    def product_ids(self) -> ProductIds:
        return ProductIds.of(self.items)

    @cached_property
    def bundles(self) -> Bundles:
        return Bundles(self._tables)

    @cached_property
    def rules(self) -> RuleIndex:
        return RuleIndex(self._tables, self.items)

    @cached_property
    def views(self) -> NeighbourTable:
        if "views" not in self.parts:
            raise SettingError(
                "This model has no view events; build it from an event log, or use also_bought."
            )
        return NeighbourTable(self._tables, "views", **self._info["views"])

    @cached_property
    def discovery(self) -> NeighbourTable:
        return NeighbourTable(self._tables, "discovery", **self._info["discovery"])

    @cached_property
    def taste(self) -> Taste:
        return Taste(self._tables, self.items, self.discovery)

    @cached_property
    def content(self) -> Content:
        return Content(self._tables, self.items, **self._info["neighbours"]["commonality"])

    @cached_property
    def segments(self) -> Segments:
        return Segments(self._tables, self.items, self._lead)

    @cached_property
    def factors(self) -> Factors:
        return Factors(self._tables, self.items, **self._info["als"])

    @cached_property
    def community(self) -> Community:
        return Community(self.histories.purchases, len(self.items), self._min_customers, self._lead)

    @cached_property
    def neighbourhoods(self) -> Neighbourhoods:
        stored = Rows(self._tables, "ratings") if self.has_ratings else self.histories.purchases
        return Neighbourhoods(stored, len(self.items), self.settings, self._min_customers)
