"""Named recommenders: stored choices of lookup, method and output, which a page calls by name.

The form of a configuration is that of A. Roes, "Recommendersysteme mit Elasticsearch" (2015). A new type
is a subclass of `Recommender`, added to `AnyRecommender`.
"""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from basket.service.limits import Count, Names, Text
from basket.service.lookups import AlsoBought, Alternatives, Cart, ForCustomer, Lookup

Name = Annotated[
    str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$(?!\n)", max_length=100, examples=["similar"])
]
_METHODS = {"terms": "terms", "significant_terms": "jlh"}


class _Strict(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class Output(_Strict):
    fields: Annotated[
        Names, Meta(description="Catalogue fields; `title` stands for `name` if there is none.")
    ] = []


class RecInfo(_Strict):
    """The lists that feed the table. A model's baskets are purchases, or liked items if it read ratings."""

    field: Literal["purchases", "liked", "views"] = "purchases"


class UserInfo(_Strict):
    """The customer's sources, and what counts as known to them and so is left out."""

    preferred_items: Literal["purchases", "liked"] = "purchases"
    known_items: Literal["purchases", "rated", "none"] = "purchases"


class Params(_Strict):
    aggregation_type: Literal["terms", "significant_terms"] | None = None
    using: Annotated[
        Text | None, Meta(description="Any method or hybrid, in place of `aggregation_type`.")
    ] = None
    k: Count = 10
    category: Names = []
    rec_info: RecInfo = msgspec.field(default_factory=RecInfo)
    user_info: UserInfo = msgspec.field(default_factory=UserInfo)

    @property
    def method(self) -> str | None:
        return self.using or _METHODS.get(self.aggregation_type or "")


class Recommender(_Strict, tag_field="type"):
    id: Name
    output: Output = msgspec.field(default_factory=Output)
    params: Params = msgspec.field(default_factory=Params)

    def lookup(self, subject: str, **options: Any) -> Lookup:
        """The lookup for an item's or a customer's id. `options` are those of every lookup."""
        raise NotImplementedError


class ItemRecommender(Recommender, tag="Item"):
    """Recommends for an item."""

    def lookup(self, subject: str, **options: Any) -> Lookup:
        if self.params.rec_info.field == "views":
            return Alternatives(item=[subject], **options)
        return AlsoBought(item=subject, using=self.params.method, **options)


class UserRecommender(Recommender, tag="User"):
    """Recommends for a customer, and needs the key."""

    def __post_init__(self) -> None:
        if self.params.rec_info.field == "views":
            raise ValueError("params.rec_info.field may be 'views' only for the type Item")

    def lookup(self, subject: str, **options: Any) -> Lookup:
        kind = Cart if self.params.user_info.known_items == "none" else ForCustomer
        return kind(customer=subject, using=self.params.method, **options)


AnyRecommender = ItemRecommender | UserRecommender
