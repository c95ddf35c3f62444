"""The lookups, in terms of the shop's own ids."""

from collections.abc import Mapping
from functools import cached_property
from math import inf
from numbers import Integral, Real
from typing import Any

import polars as pl

from basket.errors import SettingError, unknown
from basket.model import batch
from basket.model.state import Merchandising, read_merchandising
from basket.model.store import Folder, Version, open_version
from basket.recommenders import Recommendations
from basket.recommenders.recommender import Knowledge, Recommender
from basket.recommenders.shelf import Shelf
from basket.settings.ids import id_text
from basket.settings.lookup import Filters, several

_NO_FILTERS = Filters()
_BOUGHT, _WISHED, _VIEWED = 1.0, 0.7, 0.5  # a source's weight, unless the caller gives one
_BESIDE_A_CART = 0.5  # the cart itself says more than the rest of the visit


def load(directory: Folder) -> "Model":
    """The published model of a folder, under the folder's stock, prices, blocks and pins."""
    return Model(open_version(directory), read_merchandising(directory))


class Model:
    """The result of a build. It never changes, so threads may share it.

    Each lookup returns a list of `Recommendation`, best first, and takes the keywords of `Filters`. An id
    matches by its text, and may be an alias. Unknown ids are passed over and named in the list's `unknown`.
    Where a lookup takes several ids, a dict of id -> weight does too.
    """

    def __init__(self, version: Version, merchandising: Merchandising | None = None) -> None:
        self.version, self.merchandising = version, merchandising or Merchandising()

    def bought_together(self, item: Any, k: int = 2, **filters: Any) -> Recommendations:
        """Up to `k` companions that form one frequent itemset with the item. There is no fallback."""
        code, k, wanted = self.resolve(item), _length(k), _filters(filters)
        if code is None:
            nothing = Recommendations()
            nothing.unknown = [item]
            return nothing
        return self._recommender.bought_together(code, k, wanted).recommendations([])

    def also_bought(
        self, item: Any, k: int = 10, using: str = "commonality", **filters: Any
    ) -> Recommendations:
        """What the item's buyers also bought."""
        passed: list[Any] = []
        seeds = self._sources([item], 1.0, passed)
        ranking = self._recommender.also_bought(seeds, _length(k), _filters(filters), using)
        return ranking.recommendations(passed)

    def complete_cart(
        self,
        items: Any,
        k: int = 10,
        customer: Any = None,
        using: str = "blend",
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
        passed: list[Any] = []
        cart, gifts = self._sources(items, 1.0, passed), self._gifts(ignore, passed)
        today = self._today(bought, viewed, wished, gifts, _BESIDE_A_CART, passed)
        row = self._known.histories.find(customer)
        ranking = self._recommender.complete_cart(
            cart, _length(k), _filters(filters), using, row, today, gifts, merge == "intersect"
        )
        return ranking.recommendations(passed)

    def for_customer(
        self,
        customer: Any,
        k: int = 10,
        using: str = "blend",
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
        passed: list[Any] = []
        gifts, row = self._gifts(ignore, passed), self._known.histories.find(customer)
        today = self._today(bought, viewed, wished, gifts, 1.0, passed)
        members = [self._known.histories.find(each) for each in several(community)]
        if using == "community" and not members:
            raise SettingError("The method community needs its customers; list them in community.")
        ranking = self._recommender.for_customer(
            row,
            _length(k),
            _filters(filters),
            "community" if members and using == "blend" else using,
            today,
            gifts,
            self._segments(segment, row, passed),
            [member for member in members if member is not None],
        )
        return ranking.recommendations(passed)

    def buy_again(
        self, customer: Any, k: int = 10, *, bought: Any = (), ignore: Any = (), **filters: Any
    ) -> Recommendations:
        """The customer's likely next basket. A score is the item's chance of being in it."""
        passed: list[Any] = []
        gifts, today = self._gifts(ignore, passed), self._sources(bought, _BOUGHT, passed)
        row = self._known.histories.find(customer)
        ranking = self._recommender.buy_again(row, _length(k), _filters(filters), today, gifts)
        return ranking.recommendations(passed)

    def alternatives(self, viewed: Any, k: int = 10, **filters: Any) -> Recommendations:
        """What visitors who viewed these items also viewed."""
        passed: list[Any] = []
        seeds = self._sources(viewed, 1.0, passed)
        return self._recommender.alternatives(seeds, _length(k), _filters(filters)).recommendations(passed)

    def best_sellers(self, k: int = 10, **filters: Any) -> Recommendations:
        """The items in most recent orders."""
        return self._recommender.best_sellers(_length(k), _filters(filters)).recommendations([])

    def trending(self, k: int = 10, **filters: Any) -> Recommendations:
        """The items whose share of orders has risen most clearly."""
        return self._recommender.trending(_length(k), _filters(filters)).recommendations([])

    def rules_for(self, item: Any, k: int = 10, **filters: Any) -> pl.DataFrame:
        """The most confident rules that have the item in their antecedent, and a consequent on offer."""
        code, k, shelf = self.resolve(item), _length(k), self._recommender.shelf
        rules, open_items = self.version.tables["rules.directed"], shelf.open_to(_filters(filters))
        if code is None:
            return rules.clear()
        open_items[shelf.ruled_out_by([code])] = False
        index = self._known.methods.rules
        assert index is not None
        return rules[index.starting_from(code, open_items)[:k]]

    def predict_ratings(self, customer: Any, items: Any, using: str = "item_cosine") -> pl.DataFrame:
        """The table customer, item, rating. `customer` is one id, or a list with one for each item."""
        return batch.rating_table(self._known, list(several(customer)) or [None], list(several(items)), using)

    def item_table(
        self,
        lookup: str = "also_bought",
        k: int = 10,
        using: str | None = None,
        reasons: bool = False,
        **filters: Any,
    ) -> pl.DataFrame:
        """also_bought, bought_together or alternatives for every item, as one table."""
        return batch.item_table(self._recommender, lookup, _length(k), using, reasons, _filters(filters))

    def customer_table(
        self,
        lookup: str = "for_customer",
        k: int = 10,
        using: str | None = None,
        reasons: bool = False,
        **filters: Any,
    ) -> pl.DataFrame:
        """for_customer or buy_again for every customer, as one table."""
        return batch.customer_table(self._recommender, lookup, _length(k), using, reasons, _filters(filters))

    @property
    def itemsets(self) -> pl.DataFrame:
        return self.version.tables["itemsets"]

    @property
    def rules(self) -> pl.DataFrame:
        return self.version.tables["rules"]

    @property
    def catalogue(self) -> pl.DataFrame:
        return self.version.tables["catalogue"]

    @property
    def methods(self) -> dict[str, tuple[str, ...]]:
        """Lookup -> the values that its `using` takes, the default first."""
        methods = self._known.methods
        return {
            "also_bought": tuple(methods.for_items),
            "complete_cart": tuple(dict.fromkeys(("blend", *methods.for_items))),
            "for_customer": tuple(dict.fromkeys(("blend", *methods.for_customers))),
        }

    @property
    def predictors(self) -> tuple[str, ...]:
        """The values that `using` takes in `predict_ratings`, the default first. Empty without ratings."""
        return self._known.methods.predictors

    def check_method(self, using: str, lookup: str = "for_customer") -> None:
        """Raise `SettingError` unless the lookup can answer with this method or hybrid."""
        self._known.methods.named(using, lookup == "for_customer")

    @property
    def has_views(self) -> bool:
        return "views" in self.version.tables

    @property
    def available(self) -> Any:
        """Catalogue row -> False if the item is blocked or out of stock."""
        return self._recommender.shelf.available

    def price(self, row: int) -> float | None:
        """The current price of the item in this row of the catalogue."""
        return self._recommender.shelf.prices[row]

    def blocked_for(self, row: int) -> list[int]:
        """The rows of the items that form a blocked pair with this one."""
        return self._recommender.shelf.rivals.get(row, [])

    def resolve(self, item: Any) -> int | None:
        """The item's row in the catalogue."""
        return self._known.items.code_of.get(id_text(item))

    def unknown(self, items: Any) -> list[Any]:
        return [item for item in several(items) if self.resolve(item) is None]

    def knows_customer(self, customer: Any) -> bool:
        return self._known.histories.find(customer) is not None

    def with_merchandising(self, merchandising: Merchandising) -> "Model":
        """The same tables under other stock, prices, blocks and pins."""
        model = Model(self.version, merchandising)
        model._known = self._known
        return model.warm()

    def warm(self) -> "Model":
        """Do now what the first lookup would have to."""
        self.best_sellers()
        return self

    def __repr__(self) -> str:
        info = self.version.info
        return f"<Model {self.version.id}: {info['orders']:,} orders, {info['items']:,} items>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.version, self.merchandising)

    @cached_property
    def _known(self) -> Knowledge:
        return Knowledge(self.version.tables, self.version.info)

    @cached_property
    def _recommender(self) -> Recommender:
        return Recommender(self._known, Shelf(self._known.items, self.merchandising))

    def _sources(self, items: Any, weight: float, passed: list[Any]) -> dict[int, float]:
        """Code -> weight. Unknown ids are added to `passed`."""
        code_of, sources = self._known.items.code_of, {}
        weighted = type(items) is not list and isinstance(items, Mapping)
        for item in several(items):
            code = code_of.get(id_text(item))
            if code is None:
                passed.append(item)
            else:
                sources[code] = _weight(item, items[item]) if weighted else weight
        return sources

    def _segments(self, given: Any, customer: int | None, passed: list[Any]) -> list[int]:
        methods = self._known.methods
        if given is None or _is_empty(given):
            return methods.segments.of(customer) if methods.segments else []
        if methods.segments is None:
            raise methods.refusal("segment")
        return methods.segments.named(given, customer, passed)

    def _gifts(self, ignore: Any, passed: list[Any]) -> list[int]:
        return [] if _is_empty(ignore) else list(self._sources(ignore, 1.0, passed))

    def _today(
        self, bought: Any, viewed: Any, wished: Any, gifts: list[int], scale: float, passed: list[Any]
    ) -> dict[int, float]:
        """The sources of this visit. An item that is given in several ways adds up."""
        today: dict[int, float] = {}
        for items, usual in ((bought, _BOUGHT), (wished, _WISHED), (viewed, _VIEWED)):
            if not _is_empty(items):
                for code, weight in self._sources(items, usual * scale, passed).items():
                    today[code] = 0.0 if code in gifts else today.get(code, 0) + weight
        return today


def _is_empty(items: Any) -> bool:
    return type(items) in (tuple, list) and not items


def _weight(item: Any, weight: Any) -> float:
    if not (isinstance(weight, Real) and 0 <= float(weight) < inf):
        raise SettingError(f"The weight of {item!r} is {weight!r}; give a number of 0 or more.")
    return min(float(weight), 1e12)


def _length(k: Any) -> int:
    if not (type(k) is int or isinstance(k, Integral)) or k < 1:
        raise SettingError(f"k is {k!r}; give a whole number of 1 or more.")
    return min(int(k), 1 << 31)


def _filters(options: Mapping[str, Any]) -> Filters:
    return Filters.of(options) if options else _NO_FILTERS
