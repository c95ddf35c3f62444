"""What a shop changes without a rebuild.

Ids are text here, and need not be in the model: an item may be blocked before its first sale.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import msgspec
from msgspec.structs import replace

from basket.errors import SettingError


class Merchandising(msgspec.Struct, frozen=True, kw_only=True):
    """Stock, prices, blocks and pins. Each method returns a changed copy."""

    out_of_stock: frozenset[str] = frozenset()
    prices: dict[str, float] = {}
    """Current prices, which take the place of those seen in the orders."""
    blocked: frozenset[str] = frozenset()
    """Never recommended."""
    blocked_pairs: frozenset[tuple[str, str]] = frozenset()
    """Never recommended for each other."""
    pins: dict[str, tuple[str, ...]] = {}
    """Item -> what leads the recommendations for it."""
    pinned_everywhere: tuple[str, ...] = ()
    """What leads every list, after an item's own pins. Bundles are left alone."""

    def with_stock(self, in_stock: Mapping[str, bool]) -> Self:
        """Items that are not named stay as they are."""
        gone = {item for item, available in in_stock.items() if not available}
        return replace(self, out_of_stock=self.out_of_stock.difference(in_stock) | gone)

    def with_prices(self, prices: Mapping[str, float | None]) -> Self:
        """None goes back to the price seen in the orders."""
        for item, price in prices.items():
            if price is not None and not 0 <= price < 1e15:
                raise SettingError(f"The price of {item!r} is {price}; give an amount of 0 or more.")
        merged = {**self.prices, **prices}
        return replace(self, prices={item: price for item, price in merged.items() if price is not None})

    def with_blocks(self, items: Iterable[str] = (), pairs: Iterable[tuple[str, str]] = ()) -> Self:
        return replace(
            self, blocked=self.blocked.union(items), blocked_pairs=self.blocked_pairs | _unordered(pairs)
        )

    def without_blocks(self, items: Iterable[str] = (), pairs: Iterable[tuple[str, str]] = ()) -> Self:
        return replace(
            self, blocked=self.blocked.difference(items), blocked_pairs=self.blocked_pairs - _unordered(pairs)
        )

    def with_pins(self, pins: Mapping[str, Iterable[str]]) -> Self:
        """Replace the pins of these items."""
        merged = self.pins | {item: tuple(dict.fromkeys(pinned)) for item, pinned in pins.items()}
        return replace(self, pins={item: pinned for item, pinned in merged.items() if pinned})

    def with_pinned_everywhere(self, pinned: Iterable[str]) -> Self:
        return replace(self, pinned_everywhere=tuple(dict.fromkeys(pinned)))

    def with_feed(
        self, in_stock: Mapping[str, bool] | None, prices: Mapping[str, float] | None, forget: bool
    ) -> Self:
        """`forget` drops the earlier stock, or prices, where the feed has any column for them."""
        state = self
        if in_stock is not None:
            state = (replace(state, out_of_stock=frozenset()) if forget else state).with_stock(in_stock)
        if prices is not None:
            state = (replace(state, prices={}) if forget else state).with_prices(prices)
        return state

    def blocking(self, items: Iterable[str], source: str | None) -> Self:
        """Here and below, a `source` of None means for every product."""
        return self.with_blocks(*_blocks(items, source))

    def unblocking(self, items: Sequence[str], source: str | None) -> Self:
        for item in items:
            if not (item in self.blocked if source is None else _pair(source, item) in self.blocked_pairs):
                raise SettingError(f"{item!r} has no such block; `basket merchandise show` lists them.")
        return self.without_blocks(*_blocks(items, source))

    def pinning(self, items: Iterable[str], source: str | None) -> Self:
        """After those that are pinned already."""
        return self._repinned(source, [*self._pinned(source), *items])

    def unpinning(self, items: Sequence[str], source: str | None) -> Self:
        for item in items:
            if item not in self._pinned(source):
                raise SettingError(f"{item!r} has no such pin; `basket merchandise show` lists them.")
        return self._repinned(source, [item for item in self._pinned(source) if item not in items])

    def totals(self) -> dict[str, int]:
        """Field -> its number of entries."""
        return {name: len(getattr(self, name)) for name in self.__struct_fields__}

    def _pinned(self, source: str | None) -> tuple[str, ...]:
        return self.pinned_everywhere if source is None else self.pins.get(source, ())

    def _repinned(self, source: str | None, pinned: list[str]) -> Self:
        return self.with_pinned_everywhere(pinned) if source is None else self.with_pins({source: pinned})


def _blocks(items: Iterable[str], source: str | None) -> tuple[Iterable[str], list[tuple[str, str]]]:
    return (items, []) if source is None else ((), [(source, item) for item in items])


def _pair(one: str, other: str) -> tuple[str, str]:
    return min(one, other), max(one, other)


def _unordered(pairs: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    return {_pair(*pair) for pair in pairs}
