"""What narrows a lookup."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Self

from basket.errors import SettingError, unknown
from basket.settings.base import Settings
from basket.settings.ids import id_text


@dataclass(frozen=True, kw_only=True)
class Filters(Settings):
    """They apply before the cut to k, and to the fallback too."""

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
    include_inactive: bool = False
    """Also offer products that have stopped selling."""
    backfill: bool = True
    """Fill a short list with best sellers."""
    diversity: float = 0.0
    """From 0 to 1: how far an item drops for being like one above it."""

    def __post_init__(self) -> None:
        for name, price in (("min_price", self.min_price), ("max_price", self.max_price)):
            if price is not None and not (isinstance(price, Real) and price == price):
                raise SettingError(f"{name} is {price!r}; give a number.")
        if self.diversity != 0 and not (isinstance(self.diversity, Real) and 0 <= float(self.diversity) <= 1):
            raise SettingError(f"diversity is {self.diversity!r}; give a number from 0 to 1, such as 0.5.")
        if self.min_price is not None and self.max_price is not None and self.min_price > self.max_price:
            raise SettingError("min_price is above max_price; swap them.")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """As for other settings, but quick enough for every lookup. One value stands for a list of one."""
        given = {name: value for name, value in options.items() if value is not None}
        for name in options.keys() - _NAMES:
            raise unknown("filter", name, sorted(_NAMES))
        for name in given.keys() & {"category", "exclude", "where"}:
            given[name] = tuple(map(id_text, several(given[name])))
        return cls(**given)


_NAMES = {field.name for field in fields(Filters)}


def several(values: Any) -> Iterable[Any]:
    """A collection as it is, and one value as a collection of one."""
    if values is None:
        return ()
    return (values,) if isinstance(values, str | bytes) or not hasattr(values, "__iter__") else values


def comma_separated(values: Iterable[str]) -> tuple[str, ...]:
    """The names of a repeated flag, each of which may list several."""
    return tuple(name for value in values for part in value.split(",") if (name := part.strip()))
