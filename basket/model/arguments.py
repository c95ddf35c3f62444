"""A lookup's arguments, from the shop's ids to the codes and weights that recommenders work with."""

from collections.abc import Mapping
from math import inf
from numbers import Integral, Real
from typing import Any

from basket.errors import SettingError
from basket.ranking.items import listed_ids
from basket.settings.ids import id_text
from basket.settings.lookup import Filters, several

BOUGHT, WISHED, VIEWED = 1.0, 0.7, 0.5  # a source's weight, unless the caller gives one
BESIDE_A_CART = 0.5  # the cart itself says more than the rest of the visit

_MOST_LISTED = 500  # commas must not get a cart past the service's limit
_LONGEST = 1 << 31
_NO_FILTERS = Filters()


class RequestedIds:
    """The ids of one lookup. Those that the model does not know gather in `unknown`."""

    __slots__ = ("_code_of", "unknown")

    def __init__(self, code_of: Mapping[str, int]) -> None:
        self._code_of = code_of
        self.unknown: list[Any] = []

    def sources(self, items: Any, weight: float = 1.0) -> dict[int, float]:
        """Code -> weight. A dict of ids brings its own weights."""
        sources: dict[int, float] = {}
        is_list = type(items) is list
        weighted = not is_list and isinstance(items, Mapping)
        for item in items if is_list else several(items):
            code = self._code_of.get(item if type(item) is str else id_text(item))
            if code is not None:
                sources[code] = _weight(item, items[item]) if weighted else weight
            elif 0 < len(parts := listed_ids(id_text(item), self._code_of)) <= _MOST_LISTED - len(sources):
                sources |= self.sources(parts, _weight(item, items[item]) if weighted else weight)
            else:
                self.unknown.append(item)
        return sources

    def gifts(self, ignore: Any) -> set[int]:
        return set() if is_empty(ignore) else set(self.sources(ignore))

    def today(self, bought: Any, viewed: Any, wished: Any, gifts: set[int], scale: float) -> dict[int, float]:
        """The sources of this visit. An item that is given in several ways adds up."""
        today: dict[int, float] = {}
        if bought is viewed is wished and is_empty(bought):
            return today
        for items, usual in ((bought, BOUGHT), (wished, WISHED), (viewed, VIEWED)):
            if not is_empty(items):
                for code, weight in self.sources(items, usual * scale).items():
                    today[code] = 0.0 if code in gifts else today.get(code, 0) + weight
        return today


def is_empty(items: Any) -> bool:
    return items is None or (type(items) in (tuple, list) and not items)


def length(k: Any) -> int:
    if type(k) is int and 0 < k <= _LONGEST:
        return k
    if not isinstance(k, Integral) or int(k) < 1:
        raise SettingError(f"k is {k!r}; give a whole number of 1 or more.")
    return min(int(k), _LONGEST)


def narrowing(options: Mapping[str, Any]) -> Filters:
    return Filters.of(options) if options else _NO_FILTERS


def _weight(item: Any, weight: Any) -> float:
    if not (isinstance(weight, Real) and 0 <= float(weight) < inf):
        raise SettingError(f"The weight of {item!r} is {weight!r}; give a number of 0 or more.")
    return min(float(weight), 1e12)
