"""What may be offered today: the products, under the shop's merchandising and a lookup's filters."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.errors import SettingError, unknown
from basket.jit.forks import needs_polars
from basket.ranking.items import ItemIndex, listed_ids
from basket.ranking.merchandising import Merchandising
from basket.ranking.stock import Stock, stock_of
from basket.settings.conditions import Condition
from basket.settings.lookup import Filters

Codes = list[int] | NDArray[np.integer]

_AT_A_LOSS = 0.001


class CandidateFilter:
    def __init__(self, items: ItemIndex, merchandising: Merchandising) -> None:
        self.items = items
        self.stock = stock = stock_of(items, merchandising)
        self.available = stock.available
        self.prices: list[float | None] = pl.Series(stock.prices, nan_to_null=True).to_list()
        selling = items.active.copy()
        selling[items.all_named(merchandising.in_stock)] = True  # the shop's word counts before a silence

        self.rivals: dict[int, list[int]] = defaultdict(list)
        """Code -> the items that are blocked for it."""
        for pair in merchandising.blocked_pairs:
            for one, other in (pair, pair[::-1]):
                for code in items.named(one):
                    self.rivals[code] += items.named(other)
        self.pins: dict[int, list[int]] = defaultdict(list)
        for item, pinned in merchandising.pins.items():
            for code in items.named(item):
                self.pins[code] += self._available_pins(pinned)
        self.pinned_everywhere = self._available_pins(merchandising.pinned_everywhere)
        self._passing = lru_cache(maxsize=32)(_FilterMask(items, stock, selling))

    def open_to(self, filters: Filters, include_inactive: bool = False) -> NDArray[np.bool_]:
        """Code -> whether it may be offered. The caller owns the array."""
        inactive = include_inactive or filters.include_inactive
        passing = self._passing(
            filters.category, filters.min_price, filters.max_price, filters.where, inactive
        ).copy()
        if filters.exclude:
            passing[self._excluded(filters.exclude)] = False
        return passing

    @cached_property
    def relative_margins(self) -> NDArray[np.float64]:
        """Code -> what a unit earns at today's price, over the median. 1 where that is unknown."""
        margins = self.stock.prices - self.items.catalogue["cost"].to_numpy()
        earning = margins[margins > 0]
        return np.nan_to_num(margins / (np.median(earning) if len(earning) else 1), nan=1).clip(_AT_A_LOSS)

    def advice(self, filters: Filters, closed: Codes) -> str | None:
        """If no product passes the filters, the constraint without which most would."""
        relaxed = {
            f"the condition {text}": replace(
                filters, where=tuple(each for each in filters.where if each != text)
            )
            for text in filters.where
        }
        for name in ("category", "min_price", "max_price", "exclude"):
            if getattr(filters, name) != getattr(Filters, name):
                relaxed[name] = replace(filters, **{name: getattr(Filters, name)})

        def passing(each: Filters) -> int:
            passes = self.open_to(each)
            passes[closed] = False
            return int(passes[self.items.best_sellers].sum())

        if not relaxed or passing(filters):
            return None
        counts = {name: passing(each) for name, each in relaxed.items()}
        best = max(counts, key=counts.__getitem__)
        if not counts[best]:
            return f"No product passes; relax several of {', '.join(counts)}." if len(counts) > 1 else None
        return f"No product passes; relax {best}, without which {counts[best]:,} would pass."

    def ruled_out_by(self, sources: Iterable[int] | Codes) -> Codes:
        """The sources, their own variants, and the items blocked for them."""
        variants = self.items.variants
        if isinstance(sources, np.ndarray):
            return self.ruled_out_by(sources.tolist()) if self.rivals or variants else sources
        codes = list(sources)
        if not (self.rivals or variants):
            return codes
        related = [other for code in codes for other in self.rivals.get(code, ())]
        for first in {variants[code][0] for code in codes if code in variants}:
            related += variants[first]
        return codes + related

    @cached_property
    def most_ruled_out(self) -> int:
        """The most items that `ruled_out_by` can give for one source."""
        return 1 + sum(max(map(len, each.values()), default=0) for each in (self.items.variants, self.rivals))

    def _excluded(self, ids: Iterable[str]) -> list[int]:
        items, codes = self.items, []
        for text in ids:
            codes += items.named(text) or items.all_named(listed_ids(text, items.code_of))
        return codes

    def _available_pins(self, pinned: Iterable[str]) -> list[int]:
        """A pinned product is shown once, by its best-selling variant that is available."""
        choices = ([code for code in self.items.named(text) if self.available[code]] for text in pinned)
        return [codes[0] for codes in choices if codes]


class _FilterMask:
    """Code -> whether it passes. Its own class, so that its cache keeps no `CandidateFilter` alive."""

    def __init__(self, items: ItemIndex, stock: Stock, selling: NDArray[np.bool_]) -> None:
        self._items, self._stock, self._prices, self._selling = items, stock, stock.prices, selling

    def __call__(
        self,
        category: tuple[str, ...],
        lowest: float | None,
        highest: float | None,
        where: tuple[str, ...],
        inactive: bool,
    ) -> NDArray[np.bool_]:
        passing = self._stock.available & (self._selling | bool(inactive))
        if category:
            passing &= self._items.categories.holding(category)
        if (lowest, highest) != (None, None) and np.isnan(self._prices).all():
            raise SettingError("This model has no prices; build it from orders or a catalogue that has them.")
        if lowest is not None:
            passing &= self._prices >= lowest
        if highest is not None:
            passing &= self._prices <= highest
        for text in where:
            passing &= self._meeting(text)
        return passing

    @needs_polars
    def _meeting(self, text: str) -> NDArray[np.bool_]:
        from basket.ingest import meets

        catalogue = self._stock.catalogue.with_columns(price=pl.Series(self._prices, nan_to_null=True))
        fields = {column.name: column for column in catalogue if not column.dtype.is_nested()}
        condition = Condition.parse(text)
        name = condition.column.lower()
        if name not in fields:
            raise unknown("catalogue field", condition.column[:100], fields)
        if name == "tags" and condition.sign in ("=", "!="):
            tags = (
                fields[name].to_frame().with_row_index().with_columns(pl.col(name).str.extract_all("[^|,;]+"))
            )
            tags = tags.explode(name)
            tagged = tags["index"].filter(meets(replace(condition, sign="="), tags[name]))
            return np.isin(np.arange(catalogue.height), tagged.to_numpy(), invert=condition.sign == "!=")
        return meets(condition, fields[name]).to_numpy()
