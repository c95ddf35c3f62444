"""The lookups and their filters. The CLI, the HTTP routes and the exports are made from these."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal, NamedTuple, Self

from basket.errors import SettingError, unknown
from basket.settings.base import Settings
from basket.settings.ids import id_text


class Lookup(NamedTuple):
    """One method of `Model`, which is called as `method(subject, k, **keywords, **filters)`."""

    name: str
    """Of the route, the value of `--lookup`, and the exported table."""
    title: str
    about: str
    subject: Literal["item", "items", "cart", "customer"] | None = None
    """One item, one or more, any number, or a customer. All but a cart's lookups can be exported."""
    keywords: tuple[str, ...] = ()
    k: int = 10
    is_bundle: bool = False
    """Its results are bought as a whole with the item, at a total price."""

    @property
    def method(self) -> str:
        return "complete_cart" if self.subject == "cart" else self.name.replace("-", "_")

    @property
    def parameter(self) -> str | None:
        """The flag, and the HTTP parameter, that gives the subject."""
        return "item" if self.subject in ("items", "cart") else self.subject

    @property
    def takes_using(self) -> bool:
        return "using" in self.keywords


_PERSONAL = ("using", "bought", "viewed", "wished", "ignore")
LOOKUPS = {
    lookup.name: lookup
    for lookup in (
        Lookup(
            "bought-together",
            "Frequently bought together",
            "Companions that form one bundle with the item. An item with no bundle gets none.",
            "item",
            k=2,
            is_bundle=True,
        ),
        Lookup(
            "also-bought",
            "Customers also bought",
            "An unknown item gets best sellers, marked as the fallback.",
            "item",
            ("using",),
        ),
        Lookup(
            "cart",
            "Complete a cart",
            "What goes with the whole cart. Naming a `customer` adds their history, and needs the key.",
            "cart",
            ("customer", *_PERSONAL),
        ),
        Lookup(
            "for-customer",
            "Recommended for a customer",
            "Products that the customer has not bought yet.",
            "customer",
            (*_PERSONAL, "segment", "community"),
        ),
        Lookup(
            "buy-again", "Buy again", "The customer's likely next basket.", "customer", ("bought", "ignore")
        ),
        Lookup("best-sellers", "Best sellers", "What has sold most of late."),
        Lookup("trending", "Trending", "What sells better now than it used to."),
        Lookup(
            "complements",
            "Goes well with",
            "Products of other types, one of each, by what is bought with the item beyond chance.",
            "item",
            k=5,
        ),
        Lookup(
            "alternatives",
            "Alternatives",
            "Others of the items' type, and what was viewed with them. For a sold-out product's page too.",
            "items",
            ("price",),
        ),
    )
}


@dataclass(frozen=True, kw_only=True)
class ItemFilters(Settings):
    """The filters that judge each item by itself, and so apply to rules as well."""

    category: tuple[str, ...] = ()
    """Only items in one of these categories, at any level."""
    min_price: float | None = None
    """Only items that cost this much or more."""
    max_price: float | None = None
    """Only items that cost this much or less."""
    where: tuple[str, ...] = ()
    """Only items whose catalogue fields meet this condition, such as "brand=Acme|Bolt" or "tags!=sale"."""
    exclude: tuple[str, ...] = ()
    """Never these items."""
    across: str | None = None
    """Only items of another type, category, brand or other level than the items asked about."""
    include_inactive: bool = False
    """Also offer products that have stopped selling."""


@dataclass(frozen=True, kw_only=True)
class Filters(ItemFilters):
    """They apply before the cut to k, and to the fallback too."""

    backfill: bool = True
    """Fill a short list with best sellers."""
    diversity: float = 0.0
    """From 0 to 1: how far an item drops for being like one above it."""
    prefer_margin: float = 0.0
    """From 0 to 1: how far the list leans towards what earns more. At 1 it goes by score times margin."""

    def __post_init__(self) -> None:
        for name, price in (("min_price", self.min_price), ("max_price", self.max_price)):
            if price is not None and not (isinstance(price, Real) and price == price):
                raise SettingError(f"{name} is {price!r}; give a number.")
        for name, share in (("diversity", self.diversity), ("prefer_margin", self.prefer_margin)):
            if share != 0 and not (isinstance(share, Real) and 0 <= float(share) <= 1):
                raise SettingError(f"{name} is {share!r}; give a number from 0 to 1, such as 0.5.")
        if not isinstance(self.across, str | None):
            raise SettingError(f"across is {self.across!r}; name one level, such as type, category or brand.")
        if self.min_price is not None and self.max_price is not None and self.min_price > self.max_price:
            raise SettingError("min_price is above max_price; swap them.")

    @property
    def reranks(self) -> bool:
        return bool(self.diversity or self.prefer_margin)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """As for other settings, but quick enough for every lookup. One value stands for a list of one."""
        given = {name: value for name, value in options.items() if value is not None}
        for name in options.keys() - _NAMES:
            raise unknown("filter", name, sorted(_NAMES))
        for name in given.keys() & _LISTS:
            given[name] = tuple(map(id_text, several(given[name])))
        return cls(**given)


_NAMES = {field.name for field in fields(Filters)}
_LISTS = {field.name for field in fields(Filters) if field.default == ()}


def several(values: Any) -> Iterable[Any]:
    """A collection as it is, and one value as a collection of one."""
    if values is None:
        return ()
    return (values,) if isinstance(values, str | bytes) or not hasattr(values, "__iter__") else values


def comma_separated(values: Iterable[str]) -> tuple[str, ...]:
    """The names of a repeated flag, each of which may list several."""
    return tuple(name for value in values for part in value.split(",") if (name := part.strip()))
