"""Named recommenders: stored choices of lookup, method and output, which a page calls by name.

The form of a configuration is that of A. Roes, "Recommendersysteme mit Elasticsearch" (2015). A new type
is a subclass of `NamedRecommender`, added to `AnyRecommender`.
"""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from basket.errors import SettingError
from basket.methods.using import HybridPart
from basket.service.limits import MAX_NAMED_PARTS, Count, Names, Text
from basket.service.lookups import REQUESTS
from basket.settings.methods import DEFAULT_METHOD, DEFAULT_SCORE, parse_hybrid

Name = Annotated[
    str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$(?!\n)", max_length=100, examples=["similar"])
]
_METHODS = {"terms": "terms", "significant_terms": "jlh"}


class _Strict(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class OutputFields(_Strict):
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
        Text | None,
        Meta(
            description="In place of `aggregation_type`: any method, or a hybrid of methods and recommenders."
        ),
    ] = None
    k: Count = 10
    category: Names = []
    rec_info: RecInfo = msgspec.field(default_factory=RecInfo)
    user_info: UserInfo = msgspec.field(default_factory=UserInfo)

    @property
    def method(self) -> str | None:
        return self.using or _METHODS.get(self.aggregation_type or "")

    @property
    def parts(self) -> list[str]:
        """The names in `using`, if that is a hybrid."""
        return list(parse_hybrid(self.using).parts) if self.using and "(" in self.using else []


class NamedRecommender(_Strict, tag_field="type"):
    id: Name
    output: OutputFields = msgspec.field(default_factory=OutputFields)
    params: Params = msgspec.field(default_factory=Params)

    def lookup(self, subject: str, **options: Any) -> Any:
        """The lookup request for an item's or a customer's id. `options` are those of every lookup."""
        raise NotImplementedError

    def as_part(self) -> HybridPart:
        """What it brings to another's hybrid."""
        raise NotImplementedError


class ItemRecommender(NamedRecommender, tag="Item"):
    """Recommends for an item."""

    def lookup(self, subject: str, **options: Any) -> Any:
        if self.params.rec_info.field == "views":
            return REQUESTS["alternatives"](item=[subject], **options)
        return REQUESTS["also-bought"](item=subject, using=self.params.method, **options)

    def as_part(self) -> HybridPart:
        using = None if self.params.rec_info.field == "views" else self.params.method or DEFAULT_SCORE
        return HybridPart(using, tuple(self.params.category))


class UserRecommender(NamedRecommender, tag="User"):
    """Recommends for a customer, and needs the key."""

    def __post_init__(self) -> None:
        if self.params.rec_info.field == "views":
            raise ValueError("params.rec_info.field may be 'views' only for the type Item")

    def lookup(self, subject: str, **options: Any) -> Any:
        kind = REQUESTS["cart" if self.params.user_info.known_items == "none" else "for-customer"]
        return kind(customer=subject, using=self.params.method, **options)

    def as_part(self) -> HybridPart:
        return HybridPart(self.params.method or DEFAULT_METHOD, tuple(self.params.category))


AnyRecommender = ItemRecommender | UserRecommender


def registered_parts(
    recommender: NamedRecommender, find: Callable[[str], NamedRecommender | None]
) -> dict[str, HybridPart]:
    """The recommenders that its hybrid reaches, each after those that it uses itself."""
    parts: dict[str, HybridPart] = {}
    uses = 0

    def gather(user: NamedRecommender, path: tuple[str, ...]) -> None:
        nonlocal uses
        for part in filter(None, map(find, user.params.parts)):
            if part.id in path:
                raise SettingError(f"The recommender {part.id!r} would be a part of itself; take it out.")
            if (uses := uses + 1) > MAX_NAMED_PARTS:
                raise SettingError(
                    f"{recommender.id!r} draws on over {MAX_NAMED_PARTS} recommenders; simplify it."
                )
            gather(part, (*path, part.id))
            parts[part.id] = part.as_part()

    gather(recommender, (recommender.id,))
    return parts
