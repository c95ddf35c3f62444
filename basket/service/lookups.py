"""One class a lookup: its parameters, and the call to `Model` that answers it.

A class serves the query string, the JSON body, a batch and the named recommenders alike. Its docstring
and its fields' descriptions are the API's documentation.
"""

from typing import Annotated, Any, ClassVar

import msgspec
from msgspec import Meta

from basket.errors import SettingError
from basket.model import Model
from basket.recommenders import Recommendations
from basket.service.fields import check_conditions, chosen_fields
from basket.service.limits import MAX_IDS, Conditions, Count, Id, Ids, Money, Names, Text, Weights
from basket.service.problems import RefusalError
from basket.service.replies import Answer, BundleAnswer, answer
from basket.service.visit import Visit

Item = Annotated[Id, Meta(description="The product's id, a variant's id, or any alias in the catalogue.")]
Customer = Annotated[Id, Meta(description="The customer's id. An unknown one is a guest.")]
Using = Annotated[
    Text | None, Meta(description="A method from /v1/model, or a hybrid: mixed(blend, content).")
]
Bought = Annotated[Ids | Weights, Meta(description="Bought since the build. A body may give id: weight.")]
Viewed = Annotated[Ids | Weights, Meta(description="Just viewed.")]
Wished = Annotated[Ids | Weights, Meta(description="On a wish list.")]
Ignore = Annotated[Ids, Meta(description="Past purchases that say nothing of the customer, such as gifts.")]
Fields = Annotated[Names, Meta(description="Catalogue fields to return; by default name, price, url, image.")]


class Filtered(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Filters act before the cut to k."""

    k: Annotated[Count, Meta(description="The number of results.")] = 10
    category: Annotated[Names, Meta(description="Only products of these categories.")] = []
    min_price: Annotated[Money | None, Meta(description="Only products that cost this or more.")] = None
    max_price: Annotated[Money | None, Meta(description="Only products that cost this or less.")] = None
    where: Annotated[Conditions, Meta(description="Conditions on catalogue fields, such as brand=Acme.")] = []
    exclude: Annotated[Ids, Meta(description="Products to leave out.")] = []
    include_inactive: Annotated[bool, Meta(description="Allow products that have stopped selling.")] = False
    fields: Fields = []

    def filters(self, visit: Visit) -> dict[str, Any]:
        """The keywords for a lookup; those at their default are left out."""
        filters: dict[str, Any] = {}
        if self.category:
            filters["category"] = self.category
        if self.min_price is not None:
            filters["min_price"] = self.min_price
        if self.max_price is not None:
            if self.max_price < (self.min_price or 0):
                raise RefusalError(400, "`max_price` is below `min_price`; swap them.", "max_price")
            filters["max_price"] = self.max_price
        if (bounds := sorted(filters.keys() & {"min_price", "max_price"})) and not visit.sees_field("price"):
            visit.require_key("A bound on the non-public price", bounds[0])  # a few would tell any price
        if self.where:
            check_conditions(visit, self.where)
            filters["where"] = self.where
        if self.exclude:
            filters["exclude"] = self.exclude
        if self.include_inactive:
            filters["include_inactive"] = True
        return filters

    def refusal(self, visit: Visit, error: SettingError) -> RefusalError:
        """The model's complaint, laid at the filter that fails by itself."""
        for name, value in self.filters(visit).items():
            try:
                visit.model.best_sellers(1, **{name: value})
            except SettingError as alone:
                return RefusalError(400, str(alone), name)
        return RefusalError(400, str(error))


class Lookup(Filtered, kw_only=True, tag_field="lookup"):
    backfill: Annotated[bool, Meta(description="Fill a short list with best sellers.")] = True
    diversity: Annotated[
        float, Meta(ge=0, le=1, description="How far an item drops for being like another.")
    ] = 0

    personal: ClassVar[bool] = False
    """It always uses a customer's history."""

    def find(self, model: Model, **filters: Any) -> Recommendations:
        raise NotImplementedError

    def filters(self, visit: Visit) -> dict[str, Any]:
        filters = super().filters(visit)
        if not self.backfill:
            filters["backfill"] = False
        if self.diversity:
            filters["diversity"] = self.diversity
        return filters

    def answer(self, visit: Visit) -> Answer:
        customer = getattr(self, "customer", None)
        if customer is not None:
            visit.require_key("A lookup for a customer", "customer")
        fields = chosen_fields(visit, self.fields)
        filters = self.filters(visit)
        try:
            found = self.find(visit.model, **filters)
        except SettingError as error:
            raise self.refusal(visit, error) from None
        reply = answer(visit, found, fields)
        if customer is not None and not visit.model.knows_customer(customer):
            reply["unknown_customer"] = True
        return reply


def method(model: Model, lookup: str, using: str | None) -> str:
    if using is None:
        return "commonality" if lookup == "also_bought" else "blend"
    try:
        model.check_method(using, lookup)
    except SettingError as error:
        raise RefusalError(400, str(error), "using") from None
    return using


class BoughtTogether(Lookup, kw_only=True, tag="bought-together"):
    """Frequently bought together

    Companions that form one bundle with the item. An item with no bundle gets none.
    """

    item: Item
    k: Annotated[Count, Meta(description="The most companions.")] = 2

    def find(self, model: Model, **filters: Any) -> Recommendations:
        return model.bought_together(self.item, self.k, **filters)

    def answer(self, visit: Visit) -> BundleAnswer:
        reply, model = super().answer(visit), visit.model
        if (facts := model.product(self.item)) is None:
            return {**reply, "item": None, "total_price": None}
        fields = (name for name in chosen_fields(visit, self.fields) if name != "variant")
        item: Any = {"id": facts["item"]} | {name: facts.get(name) for name in fields}
        if not facts["on_sale"]:
            item["available"] = False
        ids = [self.item, *(each["id"] for each in reply["recommendations"])]
        total = model.total_price(ids) if len(ids) > 1 and visit.sees_field("price") else None
        return {**reply, "item": item, "total_price": total}


class AlsoBought(Lookup, kw_only=True, tag="also-bought"):
    """Customers also bought

    An unknown item gets best sellers, marked as the fallback.
    """

    item: Item
    using: Using = None

    def find(self, model: Model, **filters: Any) -> Recommendations:
        return model.also_bought(self.item, self.k, using=method(model, "also_bought", self.using), **filters)


class Cart(Lookup, kw_only=True, tag="cart"):
    """Complete a cart

    What goes with the whole cart. Naming a `customer` adds their history, and needs the key.
    """

    item: Annotated[Ids, Meta(description="The cart. In a URL, repeat the parameter for each item.")] = []
    items: Annotated[Ids, Meta(description="Another name for `item`, which reads better in a body.")] = []
    customer: Annotated[Id | None, Meta(description="The customer's id; needs the key.")] = None
    using: Using = None
    bought: Bought = []
    viewed: Viewed = []
    wished: Wished = []
    ignore: Ignore = []

    def find(self, model: Model, **filters: Any) -> Recommendations:
        cart = self.item + self.items
        if len(cart) > MAX_IDS:
            raise RefusalError(400, f"The cart has over {MAX_IDS} items; send the latest ones.", "items")
        return model.complete_cart(
            cart,
            self.k,
            customer=self.customer,
            using=method(model, "complete_cart", self.using),
            bought=self.bought,
            viewed=self.viewed,
            wished=self.wished,
            ignore=self.ignore,
            **filters,
        )


class ForCustomer(Lookup, kw_only=True, tag="for-customer"):
    """Recommended for a customer

    Products that the customer has not bought yet.
    """

    personal = True
    customer: Customer
    using: Using = None
    bought: Bought = []
    viewed: Viewed = []
    wished: Wished = []
    ignore: Ignore = []
    segment: Annotated[Names, Meta(description="A new customer's segments, such as country=France.")] = []
    community: Annotated[Ids, Meta(description="Other customers, whose purchases to go by.")] = []

    def find(self, model: Model, **filters: Any) -> Recommendations:
        return model.for_customer(
            self.customer,
            self.k,
            using=method(model, "for_customer", self.using),
            segment=self.segment,
            community=self.community,
            bought=self.bought,
            viewed=self.viewed,
            wished=self.wished,
            ignore=self.ignore,
            **filters,
        )


class BuyAgain(Lookup, kw_only=True, tag="buy-again"):
    """Buy again

    The customer's likely next basket.
    """

    personal = True
    customer: Customer
    bought: Bought = []
    ignore: Ignore = []

    def find(self, model: Model, **filters: Any) -> Recommendations:
        return model.buy_again(self.customer, self.k, bought=self.bought, ignore=self.ignore, **filters)


class BestSellers(Lookup, kw_only=True, tag="best-sellers"):
    """Best sellers

    What has sold most of late.
    """

    def find(self, model: Model, **filters: Any) -> Recommendations:
        return model.best_sellers(self.k, **filters)


class Trending(Lookup, kw_only=True, tag="trending"):
    """Trending

    What sells better now than it used to.
    """

    def find(self, model: Model, **filters: Any) -> Recommendations:
        return model.trending(self.k, **filters)


class Alternatives(Lookup, kw_only=True, tag="alternatives"):
    """Alternatives to viewed items

    What others viewed along with them. The model must have been built with view events.
    """

    item: Annotated[Ids, Meta(min_length=1, description="The items just viewed.")]

    def find(self, model: Model, **filters: Any) -> Recommendations:
        if not model.has_views:
            raise RefusalError(409, "The model has no view events; build it from a file with some.", "item")
        return model.alternatives(self.item, self.k, **filters)


AnyLookup = (
    BoughtTogether | AlsoBought | Cart | ForCustomer | BuyAgain | BestSellers | Trending | Alternatives
)
