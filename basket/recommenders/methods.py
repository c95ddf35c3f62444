"""The values of `using`: which methods a model's tables support, and what the others lack."""

from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from typing import Any

from basket.errors import SettingError, unknown
from basket.measures.scores import is_score
from basket.recommenders import hybrids
from basket.recommenders.content import Content
from basket.recommenders.crowds import Community, Segments
from basket.recommenders.factors import Factors
from basket.recommenders.histories import Histories
from basket.recommenders.items import Items
from basket.recommenders.neighbourhoods import Neighbourhoods
from basket.recommenders.query import Method, Query
from basket.recommenders.ranking import Ranking
from basket.recommenders.rules import RuleIndex
from basket.recommenders.tables import NeighbourTable, Tables, spans
from basket.recommenders.tally import Tally
from basket.recommenders.taste import Taste
from basket.settings.methods import (
    CONTENT,
    ITEM_ITEM,
    METHODS,
    SIMILARITIES,
    USER_USER,
    MethodSettings,
    parse_hybrid,
)

_WITHOUT_DISLIKED = "_without_disliked"


class Methods:
    def __init__(self, tables: Tables, info: Mapping[str, Any], items: Items, histories: Histories) -> None:
        stored = info.get("settings", {})
        settings = MethodSettings(
            **{f.name: stored[f.name] for f in fields(MethodSettings) if f.name in stored}
        )
        min_customers = stored.get("min_customers", 3)
        self._items, self._has_customers = items, not histories.customers.is_empty()
        self.has_ratings = "ratings" in tables
        lead = "liked by" if self.has_ratings else "bought by"
        self.tables = {
            name: NeighbourTable(tables, f"neighbours.{name}", **wording)
            for name, wording in info["neighbours"].items()
        }
        self._discovery = (
            NeighbourTable(tables, "discovery", **info["discovery"]) if "discovery" in tables else None
        )
        self._taste = Taste(tables, items, self._discovery) if "taste" in tables and self._discovery else None
        self.rules = RuleIndex(tables, items) if "rules" in tables else None  # a trial model has none
        self.content = (
            Content(tables, items, **info["neighbours"]["commonality"]) if "words" in tables else None
        )
        self.segments = Segments(tables, items, lead) if "segments" in tables else None
        self.factors = Factors(tables, items, **info["als"]) if "factors" in tables else None
        self.neighbourhoods = Neighbourhoods(tables, len(items), histories, settings, min_customers)

        self.for_items = self._for_items()
        self.for_customers = self.for_items | self._for_customers(settings)
        self._all = self.for_customers | {"best_sellers": self.best_sellers}
        if info["customers"]:
            self._all["community"] = Community(histories, len(items), min_customers, lead).offer
        for name, text in settings.hybrids.items():
            self._store_hybrid(name, text)

    def named(self, using: str, for_customer: bool = True) -> Method:
        if type(using) is not str:
            raise SettingError(f"using is {using!r}; give a method's name, or a hybrid as text.")
        if method := self.for_items.get(using):
            return method
        if method := self._all.get(using):
            if not for_customer and using != "best_sellers":
                raise SettingError(f"The method {using} starts from a customer; use it with for_customer.")
            return method
        if "(" not in using:
            raise self.refusal(using)
        kind, parts = parse_hybrid(using)
        return partial(hybrids.offer, kind, [(self.named(name), number) for name, number in parts.items()])

    def refusal(self, method: str) -> SettingError:
        return lacking(method, self.has_ratings, self._has_customers) or unknown(
            "method", method[:100], self._all
        )

    @property
    def predictors(self) -> tuple[str, ...]:
        names = (*ITEM_ITEM, *USER_USER, "baseline", *(["als"] if self.factors else []))
        return names if self.has_ratings else ()

    def best_sellers(self, ranking: Ranking, _: Query | None = None) -> None:
        items = self._items
        ranking.add_first(items.best_sellers, items.recent_share, "best_seller", items.sales_reasons)

    def _for_items(self) -> dict[str, Method]:
        methods: dict[str, Method] = {
            name: partial(self._sum_rows, table) for name, table in self.tables.items() if name != "blend"
        }
        if rules := self.rules:
            methods["rules"] = lambda ranking, q: rules.offer(ranking, q.sources) if q.sources else None
        methods["blend"] = self._blend
        if self.content:
            methods |= self.content.methods()
        if self.factors:
            methods["als"] = self.factors.offer
        return methods

    def _for_customers(self, settings: MethodSettings) -> dict[str, Method]:
        methods: dict[str, Method] = {
            f"user_{name}": partial(self.neighbourhoods.offer, name)
            for name in SIMILARITIES
            if self.has_ratings or f"user_{name}" in settings.wanted
        }
        for name, table in self.tables.items():
            if self.has_ratings and name != "blend":
                methods[name + _WITHOUT_DISLIKED] = partial(self._without_disliked, table)
        if self.segments:
            methods["segment"] = self.segments.offer
        return methods

    def _store_hybrid(self, name: str, text: str) -> None:
        if name in self._all or name in METHODS:
            raise SettingError(f"{name!r} names a method already; give the hybrid another name.")
        self._all[name] = self.for_customers[name] = self.named(text)
        if parse_hybrid(text).parts.keys() <= {*self.for_items, "best_sellers"}:
            self.for_items[name] = self._all[name]

    def _sum_rows(self, table: NeighbourTable, ranking: Ranking, query: Query) -> None:
        sources = query.sources
        if len(sources) == 1 and 1 in sources.values():
            ranking.add_row(table, *sources)
        elif sources:
            Tally(self._items, table, sources).offer(ranking)

    def _without_disliked(self, table: NeighbourTable, ranking: Ranking, query: Query) -> None:
        disliked = list(query.disliked)
        ranking.open[table.neighbours[spans(table.starts[disliked], table.ends[disliked])]] = False
        self._sum_rows(table, ranking, query)

    def _blend(self, ranking: Ranking, query: Query) -> None:
        """What goes into one cart says little about what a customer tries next, so each has its table."""
        personal = query.customer is not None
        if personal and self._taste:
            self._taste.offer(ranking, query)
        elif query.sources or query.history is not None:
            table = (personal and self._discovery) or self.tables["blend"]
            Tally(self._items, table, query.sources, query.history).offer(ranking, query.cart_size)


def lacking(method: str, has_ratings: bool, has_customers: bool) -> SettingError | None:
    """The error for a method that a model is without: what to supply. None for a name of no method."""
    if method == "new_products":
        fix = "products that never sold; build with a catalogue that lists and names them"
    elif method in CONTENT:
        fix = "products' names, categories or tags; build with a catalogue that has them"
    elif method == "segment":
        fix = "segments; build with a file of customers, or name columns of the orders with segments"
    elif method.endswith(("_pearson", _WITHOUT_DISLIKED)) and not has_ratings:
        fix = "ratings; build from a file of customer, item and rating"
    elif method.startswith(("user_", "community")) and not has_customers:
        fix = "customers; build from orders that name them"
    elif method in METHODS:
        fix = f"to be asked for; build with methods={method}"
    elif is_score(score := method.removesuffix(_WITHOUT_DISLIKED)):
        fix = f"a table, which a build stores for each of its `scores`; add {score} to them"
    else:
        return None
    return SettingError(f"The method {method[:100]} needs {fix}.")
