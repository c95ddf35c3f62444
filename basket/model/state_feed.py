"""Stock and prices from a file: a plain list, or a platform's product or inventory export."""

import logging
import os
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from basket.errors import InputError, unknown
from basket.ingest import read_frame, to_numbers
from basket.ingest.headers import fitting
from basket.ingest.knowledge import fold

# Headers and values as `fold` leaves them. Of two headers, the earlier is taken.
_ID_HEADERS = ["id", "sku", "variantsku", "handle", "barcode", "gtin", "ean"]
_STOCK_HEADERS = [
    *("instock", "isinstock", "available", "availability", "stockstatus", "stock", "stocklevel"),
    *("stockquantity", "variantinventoryqty", "inventoryquantity", "inventory", "onhand", "bestand"),
    "lagerbestand",
]
_PRICE_HEADERS = ["price", "variantprice", "regularprice"]
_IN_STOCK = ["true", "yes", "y", "ja", "oui", "instock", "available", "preorder", "backorder", "onbackorder"]
_SOLD_OUT = ["false", "no", "n", "nein", "non", "outofstock", "soldout", "unavailable", "discontinued"]
_UNITS_BY_WORD = dict.fromkeys(_IN_STOCK, 1.0) | dict.fromkeys(_SOLD_OUT, 0.0)


class Feed(NamedTuple):
    """None where the file has no such column. An empty cell says nothing."""

    in_stock: dict[str, bool] | None
    prices: dict[str, float] | None


def read_feed(
    path: str | os.PathLike[str],
    knows: Callable[[str], bool],
    *,
    item: str | None = None,
    stock: str | None = None,
    price: str | None = None,
) -> Feed:
    """Columns that are not named are recognised; of several with ids, the one that `knows` most of is taken.

    An id on several rows, as for several warehouses, is in stock if any row is, at its lowest price.
    """
    rows = read_frame(path)
    headers = rows.columns
    stock = _column(stock, headers, [*_named(headers, _STOCK_HEADERS), *fitting(headers, "quantity")])
    price = _column(price, headers, [*_named(headers, _PRICE_HEADERS), *fitting(headers, "price")])
    with_ids = [*fitting(headers, "item"), *_named(headers, _ID_HEADERS)]
    item = _column(item, headers, sorted(with_ids, key=lambda name: -_known(rows[name], knows)))
    if item is None or not (stock or price):
        raise InputError(
            f"{path} needs a column of ids and one of stock or prices, but has {', '.join(headers[:20])}; "
            "name them with --item, --stock and --price."
        )
    roles = {"ids": item, "stock": stock, "prices": price}
    taken = ", ".join(f"{role} from {name!r}" for role, name in roles.items() if name)
    logging.getLogger("basket").info("Taking %s.", taken)
    ids = _text(rows[item])
    units = _values(ids, rows[stock], _UNITS_BY_WORD, pl.col("value").max() > 0) if stock else None
    return Feed(units, _values(ids, rows[price], {}, pl.col("value").min()) if price else None)


def _named(headers: list[str], names: list[str]) -> list[str]:
    return [header for name in names for header in headers if fold(header) == name]


def _column(asked: str | None, headers: list[str], recognised: list[str]) -> str | None:
    if asked is None:
        return recognised[0] if recognised else None
    for header in sorted(headers, key=asked.__ne__):
        if header.casefold() == asked.casefold():
            return header
    if asked == "none":
        return None
    raise unknown("column", asked, headers)


def _known(ids: pl.Series, knows: Callable[[str], bool]) -> int:
    return sum(map(knows, _text(ids).drop_nulls().unique()))


def _text(values: pl.Series) -> pl.Series:
    if values.dtype.is_nested():
        raise InputError(f"The column {values.name!r} holds lists; save the file with one product a row.")
    return values.cast(pl.String).str.strip_chars().replace("", None)


def _values(ids: pl.Series, cells: pl.Series, words: dict[str, float], merged: pl.Expr) -> dict:
    text = _text(cells)
    numbers = to_numbers(text)
    others = text.filter(numbers.is_null()).drop_nulls().unique(maintain_order=True)
    for word in others:
        if fold(word) not in words:
            wanted = "a number of units, or yes or no" if words else "an amount"
            raise InputError(f"The column {cells.name!r} holds {word[:50]!r}; write {wanted}.")
    meanings = {word: words[fold(word)] for word in others}
    numbers = numbers.fill_null(text.replace_strict(meanings, default=None, return_dtype=pl.Float64))
    return dict(
        pl.DataFrame({"id": ids, "value": numbers}).drop_nulls().group_by("id").agg(merged).iter_rows()
    )
