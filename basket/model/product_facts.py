"""What a model knows of its products today: their ids, fields, prices and stock."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from basket.data.names import row_named
from basket.jit.forks import needs_polars
from basket.methods.artifacts import Artifacts
from basket.methods.recommender import Recommender
from basket.model.store import Version
from basket.ranking.items import listed_ids
from basket.ranking.merchandising import Merchandising
from basket.ranking.product_ids import ProductIds
from basket.ranking.tables import picker
from basket.settings.ids import id_text
from basket.settings.lookup import several


class ProductFacts:
    """A version's tables under the shop's merchandising. `Model` adds the lookups."""

    def __init__(self, version: Version, merchandising: Merchandising) -> None:
        self.version, self.merchandising = version, merchandising

    @property
    def catalogue(self) -> pl.DataFrame:
        """A row for each product, the best seller first: item, name, count, price and further fields.

        A merged product has the fields of the `variant` that lookups show for it.
        """
        stored = self.version.tables["catalogue"]
        return self._recommender.candidates.stock.catalogue if "variants" in stored.columns else stored

    @property
    def available(self) -> Any:
        """Catalogue row -> False if the item is blocked, out of stock or not published."""
        return self._recommender.candidates.available

    @property
    def fields(self) -> Mapping[str, pl.Series]:
        """The catalogue's columns, with the names that lookups show."""
        return self._recommender.candidates.stock.fields

    def field_values(self, names: Iterable[str], rows: Sequence[int]) -> list[Sequence[Any]]:
        """The values of each field in these rows. Prices are today's, and an absent field is None."""
        listed, pick, values = self._listed_fields, picker(rows), []
        for name in names:
            if name in listed:
                values.append(pick(listed[name]))
            elif (column := self.fields.get(name)) is None:
                values.append([None] * len(rows))
            elif column.dtype.is_nested():
                values.append(column.gather(list(rows)).to_list())
            else:
                values.append(list(map(column.item, rows)))
        return values

    def price(self, row: int) -> float | None:
        """The current price of the item in this row of the catalogue."""
        return self._recommender.candidates.prices[row]

    @needs_polars
    def product(self, item: Any) -> dict[str, Any] | None:
        """The catalogue's fields for an id, with the current `price`, and whether it is `on_sale`.

        A variant has its own, also where variants are merged. A blocked product is still on sale.
        """
        if (found := self._recommender.candidates.stock.find(id_text(item))) is None:
            return None
        stock, row = found
        today = {"name": stock.names[row], "price": stock.price(row), "on_sale": bool(stock.on_sale[row])}
        return stock.catalogue.row(row, named=True) | today

    def is_replaceable(self, item: Any) -> bool:
        """Whether it is sold out, and the model can tell what replaces it."""
        product = self.product(item)
        return product is not None and not product["on_sale"] and self._artifacts.items.has_types

    def total_price(self, items: Any) -> float | None:
        """The sum of current prices; None if an item is unknown, has no price, or is not on sale."""
        total = 0.0
        for item in several(items):
            stock, row = self._recommender.candidates.stock.find(id_text(item)) or (None, 0)
            if stock is None or not stock.on_sale[row] or (price := stock.price(row)) is None:
                return None
            total += price
        return round(total, 4)

    @needs_polars
    def id_of(self, text: str) -> str:
        """The text itself, unless it is no id and the name of one product or variant."""
        items = self._artifacts.items
        if text not in items.code_of:
            for products in filter(None, (items.merged, items)):
                if (row := row_named(products.catalogue, text)) is not None:
                    return str(products.ids[row])
        return text

    def unavailable(self, items: Iterable[str]) -> list[str]:
        """Those of the known ids that are never offered, in any variant."""
        named = {item: self._artifacts.items.named(item) for item in items}
        return [item for item, rows in named.items() if rows and not self.available[rows].any()]

    def blocked_for(self, row: int) -> list[int]:
        """The rows of the items that form a blocked pair with this one."""
        return self._recommender.candidates.rivals.get(row, [])

    def resolve(self, item: Any) -> int | None:
        """The item's row in the catalogue."""
        return self._artifacts.items.code_of.get(id_text(item))

    def unknown(self, items: Any) -> list[Any]:
        return [item for item in several(items) if self.resolve(item) is None]

    def separated(self, items: Iterable[str]) -> list[str]:
        """The ids, with "A,B" as two if the model knows both and not the whole."""
        known = self._artifacts.items.code_of
        return [part for item in items for part in listed_ids(item, known) or [item]]

    @property
    def product_ids(self) -> ProductIds:
        return self._artifacts.product_ids

    @cached_property
    def _listed_fields(self) -> dict[str, list[Any]]:
        """Those that are at hand as Python's own values."""
        offer = self._recommender.candidates
        return {"item": offer.items.ids, "name": offer.stock.names, "price": offer.prices}

    @cached_property
    @needs_polars
    def _artifacts(self) -> Artifacts:
        return Artifacts(self.version.tables, self.version.info)

    @cached_property
    def _recommender(self) -> Recommender:
        return Recommender.of(self._artifacts, self.merchandising)
