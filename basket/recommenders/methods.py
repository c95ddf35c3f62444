"""The values of `using`: which methods a model's tables support, and what the others lack."""

from collections.abc import Mapping
from copy import copy
from functools import partial
from typing import Any, NamedTuple

from basket.errors import SettingError, unknown
from basket.measures.scores import is_score
from basket.recommenders import hybrids
from basket.recommenders.knowledge import Knowledge
from basket.recommenders.query import Method, Query
from basket.recommenders.ranking import Ranking
from basket.recommenders.tally import Tally
from basket.settings.methods import CONTENT, ITEM_ITEM, METHODS, SIMILARITIES, USER_USER, parse_hybrid

_WITHOUT_DISLIKED = "_without_disliked"


class Part(NamedTuple):
    """A further part for hybrids: a method, or with None the view table, kept to any categories given."""

    using: str | None
    category: tuple[str, ...] = ()


class Methods:
    """Name -> method. Listing them reads no table, and none refers back to this object, so that a model is
    freed as soon as it is dropped."""

    def __init__(self, known: Knowledge) -> None:
        self._known = known
        self.for_items = _for_items(known)
        self.for_customers = self.for_items | _for_customers(known)
        self._all = self.for_customers | {"best_sellers": partial(best_sellers, known)}
        if known.had_customers:
            self._all["community"] = lambda ranking, query: known.community.offer(ranking, query)
        for name, text in known.settings.hybrids.items():
            self._store_hybrid(name, text)

    def __contains__(self, name: str) -> bool:
        return name in self._all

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

    def with_parts(self, parts: Mapping[str, Part]) -> "Methods":
        """A later part may use an earlier one."""
        methods = copy(self)
        methods._all = dict(self._all)
        for name, (using, category) in parts.items():
            method = partial(also_viewed, self._known) if using is None else methods.named(using)
            methods._all[name] = partial(_within, self._known, category, method) if category else method
        return methods

    def refusal(self, method: str) -> SettingError:
        has_customers = not self._known.histories.customers.is_empty()
        reason = lacking(method, self._known.has_ratings, has_customers)
        return reason or unknown("method", method[:100], self._all)

    @property
    def predictors(self) -> tuple[str, ...]:
        names = (*ITEM_ITEM, *USER_USER, "baseline", *(["als"] if "factors" in self._known.parts else []))
        return names if self._known.has_ratings else ()

    def _store_hybrid(self, name: str, text: str) -> None:
        if name in self._all or name in METHODS:
            raise SettingError(f"{name!r} names a method already; give the hybrid another name.")
        self._all[name] = self.for_customers[name] = self.named(text)
        if parse_hybrid(text).parts.keys() <= {*self.for_items, "best_sellers"}:
            self.for_items[name] = self._all[name]


def best_sellers(known: Knowledge, ranking: Ranking, _: Query | None = None) -> None:
    items = known.items
    ranking.add_first(items.best_sellers, items.recent_share, "best_seller", items.sales_reasons)


def also_viewed(known: Knowledge, ranking: Ranking, query: Query) -> None:
    Tally(known.items, known.views, query.sources).offer(ranking)


def _for_items(known: Knowledge) -> dict[str, Method]:
    methods: dict[str, Any] = {
        name: partial(_sum_rows, known, name) for name in known.scores if name != "blend"
    }
    if "rules" in known.parts:  # a trial model, on which a build measures its blend, has no mined tables
        methods["rules"] = lambda *asked: known.rules.offer(*asked)
    methods["blend"] = partial(_blend, known)
    if "content" in known.parts:
        methods["content"] = lambda *asked: known.content.offer(*asked)
        methods["tfidf"] = lambda *asked: known.content.offer_alike(*asked)
        methods["significant_words"] = lambda *asked: known.content.offer_by_significant_words(*asked)
        if known.items.is_unsold.any():
            methods["new_products"] = lambda ranking, query: known.content.offer_alike(ranking, query, True)
    if "factors" in known.parts:
        methods["als"] = lambda *asked: known.factors.offer(*asked)
    return methods


def _for_customers(known: Knowledge) -> dict[str, Method]:
    methods: dict[str, Any] = {
        f"user_{name}": partial(_user_user, known, name)
        for name in SIMILARITIES
        if known.has_ratings or f"user_{name}" in known.settings.wanted
    }
    for name in known.scores:
        if known.has_ratings and name != "blend":
            methods[name + _WITHOUT_DISLIKED] = partial(_without_disliked, known, name)
    if "segments" in known.parts:
        methods["segment"] = lambda *asked: known.segments.offer(*asked)
    return methods


def _sum_rows(known: Knowledge, score: str, ranking: Ranking, query: Query) -> None:
    sources = query.sources
    if len(sources) == 1 and 1 in sources.values():
        ranking.add_row(known.neighbours(score), *sources)
    elif sources:
        Tally(known.items, known.neighbours(score), sources).offer(ranking)


def _without_disliked(known: Knowledge, score: str, ranking: Ranking, query: Query) -> None:
    table = known.neighbours(score)
    ranking.open[table.neighbours[table.entries_of(list(query.disliked))[1]]] = False
    _sum_rows(known, score, ranking, query)


def _blend(known: Knowledge, ranking: Ranking, query: Query) -> None:
    """What goes into one cart says little about what a customer tries next, so each has its table."""
    personal = query.customer is not None and "discovery" in known.parts
    if personal and "taste" in known.parts:
        known.taste.offer(ranking, query)
    elif query.sources or query.history is not None:
        table = known.discovery if personal else known.neighbours("blend")
        Tally(known.items, table, query.sources, query.history).offer(ranking, query.cart_size)


def _user_user(known: Knowledge, measure: str, ranking: Ranking, query: Query) -> None:
    known.neighbourhoods.offer(measure, ranking, query)


def _within(
    known: Knowledge, category: tuple[str, ...], method: Method, ranking: Ranking, query: Query
) -> None:
    ranking.open &= known.items.categories.holding(category)
    method(ranking, query)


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
