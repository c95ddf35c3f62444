"""Which products can be bought today, and at what price. A merged one goes by one of its variants."""

from collections.abc import Mapping
from functools import cached_property
from math import isnan
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.names import names_of
from basket.ranking.items import ItemIndex
from basket.ranking.merchandising import Merchandising
from basket.ranking.products import ProductIndex

_LEAST_PRICE = 0.005  # a lower one in the orders is a token, and would be shown as 0.00
_OF_THE_PRODUCT = ("item", "count", "revenue", "aliases", "parent", "published")


class Stock:
    """Arrays are by code."""

    def __init__(self, products: ProductIndex, merchandising: Merchandising) -> None:
        self.products, self.catalogue, self.names = products, products.catalogue, products.names
        self.on_sale = np.ones(len(products), bool)
        self.on_sale[products.unpublished + products.all_named(merchandising.out_of_stock)] = False
        self.available = self.on_sale.copy()
        self.available[products.all_named(merchandising.blocked)] = False
        self.prices = _current_prices(products, merchandising.prices)
        self.variant_ids: list[Any] = [None] * len(products)
        """The id of the variant that stands for a merged product."""

    @cached_property
    def fields(self) -> dict[str, pl.Series]:
        return {column.name: column for column in self.catalogue} | {
            "name": pl.Series(self.names, dtype=pl.String)
        }

    def price(self, code: int) -> float | None:
        return None if isnan(price := float(self.prices[code])) else price

    def first_choice(self, codes: list[int]) -> int:
        """Of variants, best seller first: the first that is available, or else on sale."""
        return max(codes, key=lambda code: (self.available[code], self.on_sale[code]))

    def find(self, text: str) -> "tuple[Stock, int] | None":
        """Where the facts for an id are: a variant has its own, and a parent those of its first choice."""
        codes = self.products.named(text)
        return (self, self.first_choice(codes)) if codes else None


class MergedStock(Stock):
    """A merged product is on offer while a variant is, and takes the first choice's facts."""

    def __init__(self, items: ItemIndex, variants: ProductIndex, merchandising: Merchandising) -> None:
        super().__init__(items, merchandising)
        self._variants = own = Stock(variants, merchandising)
        codes = [items.code_of[parent] for parent in variants.families]
        shown = list(map(own.first_choice, variants.families.values()))
        self.on_sale[codes], self.available[codes] = own.on_sale[shown], own.available[shown]
        self.prices[codes] = own.prices[shown]

        rows = pl.Series(dtype=pl.UInt32).clear(len(items)).scatter(codes, shown)
        facts, is_merged = variants.catalogue.select(pl.all().gather(rows)), rows.is_not_null()
        self.catalogue = items.catalogue.with_columns(
            *(
                each.zip_with(is_merged, items.catalogue[each.name])
                for each in facts.drop(_OF_THE_PRODUCT, strict=False)
            ),
            variant=facts["item"],
        )
        self.names, self.variant_ids = names_of(self.catalogue).to_list(), facts["item"].to_list()

    def find(self, text: str) -> tuple[Stock, int] | None:
        return self._variants.find(text) or super().find(text)


def stock_of(items: ItemIndex, merchandising: Merchandising) -> Stock:
    return (
        Stock(items, merchandising)
        if items.merged is None
        else MergedStock(items, items.merged, merchandising)
    )


def _current_prices(products: ProductIndex, changes: Mapping[str, float]) -> NDArray[np.float64]:
    """An item's own id counts before its other ids, and among those the lowest price."""
    prices = products.catalogue["price"].cast(pl.Float64).to_numpy()
    prices = np.where(prices >= _LEAST_PRICE, prices, np.nan)
    named = [(code, text, price) for text, price in changes.items() for code in products.named(text)]
    for code, _, price in sorted(named, key=lambda each: (str(products.ids[each[0]]) == each[1], -each[2])):
        prices[code] = price
    return prices
