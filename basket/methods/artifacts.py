"""A model's stored tables and `info`, and the methods that have been loaded from them."""

from collections.abc import Callable
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from basket.ranking.histories import CustomerHistories
from basket.ranking.info import Info
from basket.ranking.items import ItemIndex
from basket.ranking.product_ids import ProductIds
from basket.ranking.query import Query, ScoreFunction
from basket.ranking.ranking import Ranking
from basket.ranking.tables import NeighbourTable, Tables
from basket.settings.methods import MethodSettings

if TYPE_CHECKING:
    from basket.methods.base import Method

M = TypeVar("M", bound="Method")


class Artifacts:
    """It never changes. A method reads its tables on first use, so a lookup waits for no other's."""

    def __init__(self, tables: Tables, info: Info) -> None:
        self.tables, self.info, self._names = tables, info, frozenset(tables)
        self.scores = tuple(info["neighbours"])
        """The names of the neighbour tables."""
        self.has_ratings = "ratings" in tables
        stored = info.get("settings", {})
        names = stored.keys() & {field.name for field in fields(MethodSettings)}
        self.settings = MethodSettings(**{name: stored[name] for name in names})
        self.min_customers: int = stored.get("min_customers", 3)
        self.items = ItemIndex(tables, info)
        self.histories = CustomerHistories(tables, info.get("customer_key"))
        self._loaded: dict[type[Method], Any] = {}
        self._neighbours: dict[str, NeighbourTable] = {}

    def has(self, method: "type[Method]") -> bool:
        return not method.tables or method.tables[0] in self._names

    def load(self, method: type[M]) -> M:
        if method not in self._loaded:
            self._loaded[method] = method(self)
        return self._loaded[method]

    def bind(self, method: type[M], function: Callable[[M, Ranking, Query], None]) -> ScoreFunction:
        """A function of the method's class, which loads the method when it is first called."""
        return lambda ranking, query: function(self.load(method), ranking, query)

    def neighbours(self, score: str) -> NeighbourTable:
        if score not in self._neighbours:
            wording = self.info["neighbours"][score]
            self._neighbours[score] = NeighbourTable(self.tables, f"neighbours.{score}", **wording)
        return self._neighbours[score]

    @cached_property
    def product_ids(self) -> ProductIds:
        return ProductIds.of(self.items)
