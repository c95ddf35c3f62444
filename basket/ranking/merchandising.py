"""What a shop changes without a rebuild.

Ids are text here, and need not be in the model: an item may be blocked before its first sale.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import msgspec
from msgspec.structs import replace

from basket.errors import SettingError
from basket.ranking.product_ids import ProductIds

Pairs = Iterable[tuple[str, str]]

_AS_GIVEN = ProductIds()


class Merchandising(msgspec.Struct, frozen=True, kw_only=True):
    """Stock, prices, blocks and pins. Each method returns a changed copy.

    Given a model's `ids`, a method stores a change under the product's own id; call `under` before it.
    """

    out_of_stock: frozenset[str] = frozenset()
    in_stock: frozenset[str] = frozenset()
    """Said to be in stock, and so offered even if they had stopped selling."""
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

    def under(self, ids: ProductIds) -> Self:
        """The same state under the products' own ids, which outlast a catalogue's aliases and parents.

        A parent's block stays beside those of its variants, to hold for later variants too.
        """
        if not (ids.aliases or ids.parents):
            return self
        prices = self.prices
        if ids.by_variant(prices) is not prices:  # as in `Stock`: the own id counts, or else the lowest
            order = sorted(prices, key=lambda item: (ids.own(item) == item, -prices[item]))
            prices = dict(ids.by_variant({item: prices[item] for item in order}))
        pins: dict[str, list[str]] = {}
        for item, pinned in self.pins.items():
            pins.setdefault(ids.own(item), []).extend(pinned)
        return (
            type(self)(prices=prices)
            .with_stock(dict.fromkeys(self.in_stock, True) | dict.fromkeys(self.out_of_stock, False), ids)
            .with_blocks(self.blocked, self.blocked_pairs, ids)
            .with_pins(pins, ids)
            .with_pinned_everywhere(self.pinned_everywhere, ids)
        )

    def with_stock(self, in_stock: Mapping[str, bool], ids: ProductIds = _AS_GIVEN) -> Self:
        """Items that are not named stay as they are."""
        in_stock = ids.by_variant(in_stock)
        gone = {item for item, available in in_stock.items() if not available}
        there = self.in_stock.union(in_stock) - gone
        return replace(self, out_of_stock=self.out_of_stock.difference(in_stock) | gone, in_stock=there)

    def with_prices(self, prices: Mapping[str, float | None], ids: ProductIds = _AS_GIVEN) -> Self:
        """None goes back to the price seen in the orders."""
        for item, price in prices.items():
            if price is not None and not 0 <= price < 1e15:
                raise SettingError(f"The price of {item!r} is {price}; give an amount of 0 or more.")
        merged = {**self.prices, **ids.by_variant(prices)}
        return replace(self, prices={item: price for item, price in merged.items() if price is not None})

    def with_blocks(self, items: Iterable[str] = (), pairs: Pairs = (), ids: ProductIds = _AS_GIVEN) -> Self:
        blocked = self.blocked | ids.with_variants(items)
        return replace(self, blocked=blocked, blocked_pairs=self.blocked_pairs | _unordered(pairs, ids))

    def without_blocks(
        self, items: Iterable[str] = (), pairs: Pairs = (), ids: ProductIds = _AS_GIVEN
    ) -> Self:
        """Freeing a variant lifts its parent's block, but not those of the other variants."""
        freed = ids.with_variants(items)
        parents = (each for each in self.blocked if not freed.isdisjoint(ids.parents.get(each, ())))
        blocked = self.blocked.difference(freed, parents)
        return replace(self, blocked=blocked, blocked_pairs=self.blocked_pairs - _unordered(pairs, ids))

    def with_pins(self, pins: Mapping[str, Iterable[str]], ids: ProductIds = _AS_GIVEN) -> Self:
        """Replace the pins of these items."""
        merged = self.pins | {ids.own(item): _once_each(pinned, ids) for item, pinned in pins.items()}
        return replace(self, pins={item: pinned for item, pinned in merged.items() if pinned})

    def with_pinned_everywhere(self, pinned: Iterable[str], ids: ProductIds = _AS_GIVEN) -> Self:
        return replace(self, pinned_everywhere=_once_each(pinned, ids))

    def with_feed(
        self,
        in_stock: Mapping[str, bool] | None,
        prices: Mapping[str, float] | None,
        forget: bool,
        ids: ProductIds,
    ) -> Self:
        """`forget` drops the earlier stock, or prices, where the feed has any column for them."""
        state = self
        if in_stock is not None:
            state = replace(state, out_of_stock=frozenset(), in_stock=frozenset()) if forget else state
            state = state.with_stock(in_stock, ids)
        if prices is not None:
            state = (replace(state, prices={}) if forget else state).with_prices(prices, ids)
        return state

    def blocking(self, items: Iterable[str], source: str | None, ids: ProductIds) -> Self:
        """Here and below, a `source` of None means for every product."""
        return self.with_blocks(*_blocks(items, source), ids)

    def unblocking(self, items: Sequence[str], source: str | None, ids: ProductIds) -> Self:
        for item in items:
            own = ids.own(item)
            places: list[str | None] = [] if self.blocked.isdisjoint(ids.with_variants([item])) else [None]
            places += sorted(b if a == own else a for a, b in self.blocked_pairs if own in (a, b))
            _check_held(item, "block", source and ids.own(source), places)
        return self.without_blocks(*_blocks(items, source), ids)

    def pinning(self, items: Iterable[str], source: str | None, ids: ProductIds) -> Self:
        """After those that are pinned already."""
        return self._repinned(source, [*self._pinned(source and ids.own(source)), *items], ids)

    def unpinning(self, items: Sequence[str], source: str | None, ids: ProductIds) -> Self:
        source, gone = source and ids.own(source), _once_each(items, ids)
        for item in items:
            places = [place for place in (None, *self.pins) if ids.own(item) in self._pinned(place)]
            _check_held(item, "pin", source, places)
        return self._repinned(source, [item for item in self._pinned(source) if item not in gone], ids)

    def totals(self) -> dict[str, int]:
        """Field -> its number of entries."""
        totals = {name: len(getattr(self, name)) for name in self.__struct_fields__}
        return totals | {"pins": sum(map(len, self.pins.values()))}

    def _pinned(self, source: str | None) -> tuple[str, ...]:
        return self.pinned_everywhere if source is None else self.pins.get(source, ())

    def _repinned(self, source: str | None, pinned: list[str], ids: ProductIds) -> Self:
        if source is None:
            return self.with_pinned_everywhere(pinned, ids)
        return self.with_pins({source: pinned}, ids)


def _check_held(item: str, kind: str, source: str | None, places: list[str | None]) -> None:
    """`places` are the sources for which the item does have such a block or pin."""
    if source in places:
        return
    if not places:
        raise SettingError(f"{item!r} has no such {kind}; `basket merchandise show` lists them.")
    fixes = ("no --for" if place is None else f"--for {place}" for place in places[:5])
    scope = "every product" if source is None else repr(source)
    raise SettingError(f"{item!r} has no {kind} for {scope}; to undo one it has, give {' or '.join(fixes)}.")


def _blocks(items: Iterable[str], source: str | None) -> tuple[Iterable[str], Pairs]:
    return (items, []) if source is None else ((), [(source, item) for item in items])


def _once_each(items: Iterable[str], ids: ProductIds) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(ids.own, items)))


def _unordered(pairs: Pairs, ids: ProductIds) -> set[tuple[str, str]]:
    owns = ((ids.own(one), ids.own(other)) for one, other in pairs)
    return {(min(pair), max(pair)) for pair in owns}
