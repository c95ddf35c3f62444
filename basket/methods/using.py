"""The values of `using`: which methods a model's tables support, and what the others lack."""

from collections.abc import Mapping
from copy import copy
from functools import partial
from typing import NamedTuple

from basket.errors import SettingError, unknown
from basket.measures.scores import is_score
from basket.methods import needs
from basket.methods.artifacts import Artifacts
from basket.methods.cooccurrence.serve import WITHOUT_DISLIKED
from basket.methods.registry import METHODS, method_for
from basket.methods.views import Views
from basket.ranking import hybrids
from basket.ranking.query import Query, ScoreFunction
from basket.ranking.ranking import Ranking
from basket.settings.methods import parse_hybrid


class HybridPart(NamedTuple):
    """A further part for hybrids: a method, or with None the view table, kept to any categories given."""

    using: str | None
    category: tuple[str, ...] = ()


class ScoringTable:
    """`using` -> its function. None refers back to this object, so a dropped model is freed at once."""

    def __init__(self, artifacts: Artifacts) -> None:
        self._artifacts = artifacts
        self.for_items: dict[str, ScoreFunction] = {}
        self.for_customers: dict[str, ScoreFunction] = {}
        self._all: dict[str, ScoreFunction] = {}
        self._need_no_customer: set[str] = set()
        for method in METHODS:
            functions = method.score_functions(artifacts)
            self._all |= functions
            if not method.starts_from_customer:
                self._need_no_customer.update(functions)
            if method.listed:
                self.for_customers |= functions
                self.for_items |= {} if method.starts_from_customer else functions
        for name, text in artifacts.settings.hybrids.items():
            self._store_hybrid(name, text)

    def __contains__(self, name: str) -> bool:
        return name in self._all

    def named(self, using: str, for_customer: bool = True) -> ScoreFunction:
        if type(using) is not str:
            raise SettingError(f"using is {using!r}; give a method's name, or a hybrid as text.")
        if method := self.for_items.get(using):
            return method
        if method := self._all.get(using):
            if not for_customer and using not in self._need_no_customer:
                raise SettingError(f"The method {using} starts from a customer; use it with for_customer.")
            return method
        if "(" not in using:
            raise self.refusal(using)
        kind, parts = parse_hybrid(using)
        return partial(hybrids.score, kind, [(self.named(name), number) for name, number in parts.items()])

    def with_parts(self, parts: Mapping[str, HybridPart]) -> "ScoringTable":
        """A later part may use an earlier one."""
        methods = copy(self)
        methods._all = dict(self._all)
        for name, (using, category) in parts.items():
            method = self._artifacts.bind(Views, Views.score) if using is None else methods.named(using)
            methods._all[name] = partial(_within, self._artifacts, category, method) if category else method
        return methods

    def refusal(self, using: str) -> SettingError:
        """The error for a method that this model is without: what to supply."""
        if method := method_for(using):
            unmet = (need for need in method.needs_of(using) if not need.in_model(self._artifacts))
            return next(unmet, needs.Need(f"to be asked for; build with methods={using}")).error(using)
        if using.endswith(WITHOUT_DISLIKED) and not self._artifacts.has_ratings:
            return needs.RATINGS.error(using)
        if is_score(score := using.removesuffix(WITHOUT_DISLIKED)):
            return needs.Need(
                f"a table, which a build stores for each of its `scores`; add {score} to them"
            ).error(using)
        return unknown("method", using[:100], self._all)

    def _store_hybrid(self, name: str, text: str) -> None:
        if name in self._all or method_for(name):
            raise SettingError(f"{name!r} names a method already; give the hybrid another name.")
        self._all[name] = self.for_customers[name] = self.named(text)
        if parse_hybrid(text).parts.keys() <= {*self.for_items, *self._need_no_customer}:
            self.for_items[name] = self._all[name]


def _within(
    artifacts: Artifacts, category: tuple[str, ...], method: ScoreFunction, ranking: Ranking, query: Query
) -> None:
    ranking.open &= artifacts.items.categories.holding(category)
    method(ranking, query)
