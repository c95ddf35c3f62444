"""The lookups, in terms of the shop's own ids."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self
from weakref import WeakSet

import polars as pl

from basket.data.product_types import NO_TYPES
from basket.errors import SettingError, unknown
from basket.jit.forks import before_losing_polars, needs_polars
from basket.methods.knn.serve import predictors
from basket.methods.rules.serve import AssociationRules
from basket.methods.segments.serve import Community, Segments
from basket.methods.using import HybridPart
from basket.methods.views import Views
from basket.model import batch
from basket.model.arguments import BESIDE_A_CART, BOUGHT, RequestedIds, is_empty, length, narrowing
from basket.model.product_facts import ProductFacts
from basket.model.state import read_merchandising
from basket.model.store import Folder, Version, open_version
from basket.ranking import Recommendations
from basket.ranking.merchandising import Merchandising
from basket.ranking.ranking import Ranking
from basket.settings.ids import id_text
from basket.settings.lookup import several
from basket.settings.methods import DEFAULT_METHOD, DEFAULT_SCORE

_models: "WeakSet[Model]" = WeakSet()


@before_losing_polars
def _warm_models() -> None:
    """So that the workers of a pre-forking server can answer lookups, from memory that they share."""
    for model in list(_models):
        model.warm()


def load(directory: Folder) -> "Model":
    """The published model of a folder, under the folder's stock, prices, blocks and pins."""
    return Model(open_version(directory, quick=True), read_merchandising(directory))


class Model(ProductFacts):
    """The result of a build. It never changes, so threads may share it.

    Each lookup returns a list of `Recommendation`, best first, and takes the keywords of `Filters`. An id
    matches by its text, and may be an alias. Unknown ids are passed over and named in the list's `unknown`.
    Where a lookup takes several ids, a dict of id -> weight does too.
    """

    _listed = staticmethod(Ranking.recommendations)

    def __init__(self, version: Version, merchandising: Merchandising | None = None) -> None:
        super().__init__(version, merchandising or Merchandising())
        _models.add(self)

    def bought_together(self, item: Any, k: int = 2, **filters: Any) -> Recommendations:
        """Up to `k` companions that form one frequent itemset with the item. There is no fallback."""
        code, k, wanted = self.resolve(item), length(k), narrowing(filters)
        if code is None:
            nothing = Recommendations()
            nothing.unknown = [item]
            if len(self.separated([id_text(item)])) > 1:
                nothing.advice = "A bundle is for one item; for several, complete a cart."
            return nothing
        return self._listed(self._recommender.bought_together(code, k, wanted), [])

    def also_bought(
        self, item: Any, k: int = 10, using: str = DEFAULT_SCORE, **filters: Any
    ) -> Recommendations:
        """What the item's buyers also bought."""
        asked = self._asked()
        seeds = asked.sources([item])
        ranking = self._recommender.also_bought(seeds, length(k), narrowing(filters), using)
        return self._listed(ranking, asked.unknown)

    def complete_cart(
        self,
        items: Any,
        k: int = 10,
        customer: Any = None,
        using: str = DEFAULT_METHOD,
        *,
        bought: Any = (),
        viewed: Any = (),
        wished: Any = (),
        ignore: Any = (),
        merge: str = "sum",
        **filters: Any,
    ) -> Recommendations:
        """What is missing from a cart. It may repeat a known customer's past purchases, but for `ignore`.

        With `merge="intersect"`, only items on the list of every cart item count.
        """
        if merge not in ("sum", "intersect"):
            raise unknown("merge", merge, ("sum", "intersect"))
        asked = self._asked()
        cart, gifts = asked.sources(items), asked.gifts(ignore)
        today = asked.today(bought, viewed, wished, gifts, BESIDE_A_CART)
        row = self._artifacts.histories.find(customer)
        ranking = self._recommender.complete_cart(
            cart, length(k), narrowing(filters), using, row, today, gifts, merge == "intersect"
        )
        return self._listed(ranking, asked.unknown)

    def for_customer(
        self,
        customer: Any,
        k: int = 10,
        using: str = DEFAULT_METHOD,
        *,
        bought: Any = (),
        viewed: Any = (),
        wished: Any = (),
        ignore: Any = (),
        segment: Any = (),
        community: Any = (),
        **filters: Any,
    ) -> Recommendations:
        """Products that the customer has not yet bought or rated. Purchases in `ignore` are no sources.

        A new customer starts from their `segment`, such as `{"country": "France"}`. With a `community`, a
        list of customers, the default is what stands out among those.
        """
        asked = self._asked()
        gifts, row = asked.gifts(ignore), self._artifacts.histories.find(customer)
        today = asked.today(bought, viewed, wished, gifts, 1.0)
        members = [self._artifacts.histories.find(each) for each in several(community)]
        if using == Community.name and not members:
            raise SettingError("The method community needs its customers; list them in community.")
        ranking = self._recommender.for_customer(
            row,
            length(k),
            narrowing(filters),
            Community.name if members and using == DEFAULT_METHOD else using,
            today,
            gifts,
            self._segments(segment, row, asked),
            [member for member in members if member is not None],
        )
        return self._listed(ranking, asked.unknown)

    def buy_again(
        self, customer: Any, k: int = 10, *, bought: Any = (), ignore: Any = (), **filters: Any
    ) -> Recommendations:
        """The customer's likely next basket. A score is the item's chance of being in it."""
        asked = self._asked()
        gifts, today = asked.gifts(ignore), asked.sources(bought, BOUGHT)
        row = self._artifacts.histories.find(customer)
        ranking = self._recommender.buy_again(row, length(k), narrowing(filters), today, gifts)
        return self._listed(ranking, asked.unknown)

    def complements(self, item: Any, k: int = 5, **filters: Any) -> Recommendations:
        """What goes with the item: products of other types, one of each, by what is bought beyond chance."""
        asked = self._asked()
        seeds = asked.sources([item])
        return self._listed(
            self._recommender.complements(seeds, length(k), narrowing(filters)), asked.unknown
        )

    def alternatives(
        self, viewed: Any, k: int = 10, *, price: str | None = None, **filters: Any
    ) -> Recommendations:
        """What can replace these items: others of their type, and what was viewed with them.

        With `price="cheaper"` or `"dearer"`, only those.
        """
        asked, artifacts = self._asked(), self._artifacts
        ranking = self._recommender.alternatives(asked.sources(viewed), length(k), narrowing(filters), price)
        found = self._listed(ranking, asked.unknown)
        if not (artifacts.items.has_types or self.has_views):
            found.advice = NO_TYPES
        return found

    def best_sellers(self, k: int = 10, **filters: Any) -> Recommendations:
        """The items in most recent orders."""
        return self._listed(self._recommender.best_sellers(length(k), narrowing(filters)), [])

    def trending(self, k: int = 10, **filters: Any) -> Recommendations:
        """The items whose share of orders has risen most clearly."""
        return self._listed(self._recommender.trending(length(k), narrowing(filters)), [])

    @needs_polars
    def rules_for(self, item: Any, k: int = 10, **filters: Any) -> pl.DataFrame:
        """The most confident rules that have the item in their antecedent, and a consequent on offer."""
        code, k, candidates = self.resolve(item), length(k), self._recommender.candidates
        wanted = narrowing(filters)
        rules, open_items = self.version.tables["rules.directed"], candidates.open_to(wanted)
        if code is None:
            return rules.clear()
        open_items[candidates.ruled_out_by([code])] = False
        if wanted.across is not None:
            open_items[self._recommender.sharing(wanted.across, [code])] = False
        return rules[
            pl.Series(
                self._artifacts.load(AssociationRules).starting_from(code, open_items)[:k].astype("uint32")
            )
        ]

    @needs_polars
    def predict_ratings(self, customer: Any, items: Any, using: str = "item_cosine") -> pl.DataFrame:
        """The table customer, item, rating. `customer` is one id, or a list with one for each item."""
        return batch.rating_table(
            self._recommender, list(several(customer)) or [None], list(several(items)), using
        )

    @needs_polars
    def item_table(
        self,
        lookup: str = "also_bought",
        k: int = 10,
        using: str | None = None,
        reasons: bool = False,
        **filters: Any,
    ) -> pl.DataFrame:
        """also_bought, bought_together, complements or alternatives for every item, as one table."""
        return batch.item_table(self._recommender, lookup, length(k), using, reasons, narrowing(filters))

    @needs_polars
    def customer_table(
        self,
        lookup: str = "for_customer",
        k: int = 10,
        using: str | None = None,
        reasons: bool = False,
        **filters: Any,
    ) -> pl.DataFrame:
        """for_customer or buy_again for every customer, as one table."""
        return batch.customer_table(self._recommender, lookup, length(k), using, reasons, narrowing(filters))

    @property
    def itemsets(self) -> pl.DataFrame:
        """The frequent itemsets that the build kept: items, count and support."""
        return self.version.tables["itemsets"]

    @property
    def rules(self) -> pl.DataFrame:
        """The rules that the build kept: antecedent, consequent, count and measures."""
        return self.version.tables["rules"]

    @property
    def methods(self) -> dict[str, tuple[str, ...]]:
        """Lookup -> the values that its `using` takes, the default first."""
        methods = self._recommender.methods
        return {
            "also_bought": tuple(methods.for_items),
            "complete_cart": tuple(dict.fromkeys((DEFAULT_METHOD, *methods.for_items))),
            "for_customer": tuple(dict.fromkeys((DEFAULT_METHOD, *methods.for_customers))),
        }

    @property
    def predictors(self) -> tuple[str, ...]:
        """The values that `using` takes in `predict_ratings`, the default first. Empty without ratings."""
        return predictors(self._artifacts)

    def check_method(self, using: str, lookup: str = "for_customer") -> None:
        """Raise `SettingError` unless the lookup can answer with this method or hybrid."""
        self._recommender.methods.named(using, lookup == "for_customer")

    def has_method(self, name: str) -> bool:
        return name in self._recommender.methods

    @property
    def has_views(self) -> bool:
        return self._artifacts.has(Views)

    def knows_customer(self, customer: Any) -> bool:
        return self._artifacts.histories.find(customer) is not None

    def with_merchandising(self, merchandising: Merchandising) -> Self:
        """The same tables under other stock, prices, blocks and pins."""
        model = type(self)(self.version, merchandising)
        model._artifacts = self._artifacts
        return model

    def with_parts(self, parts: Mapping[str, HybridPart]) -> Self:
        """The same model, whose hybrids may name these parts too."""
        model = self.with_merchandising(self.merchandising)
        model._recommender = replace(self._recommender, methods=self._recommender.methods.with_parts(parts))
        return model

    def warm(self) -> Self:
        """Read now all tables that lookups use, each of which is otherwise read when it is first needed."""
        self._recommender.warm()
        _ = self.version.tables["rules.directed"]
        return self

    def __repr__(self) -> str:
        info = self.version.info
        return f"<Model {self.version.id}: {info['orders']:,} orders, {info['items']:,} items>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.version, self.merchandising)

    def _asked(self) -> RequestedIds:
        return RequestedIds(self._artifacts.items.code_of)

    def _segments(self, given: Any, customer: int | None, asked: RequestedIds) -> list[int] | None:
        if is_empty(given):
            return None
        if not self._artifacts.has(Segments):
            raise self._recommender.methods.refusal(Segments.name)
        return self._artifacts.load(Segments).named(given, customer, asked.unknown)
