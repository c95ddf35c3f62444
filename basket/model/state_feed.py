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
from basket.ingest.side_files.availability import named, stock_columns

# Headers and values as `fold` leaves them. Of two headers, the earlier is taken.
_ID_HEADERS = ["id", "sku", "variantsku", "handle", "barcode", "gtin", "ean"]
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
    is_whole: bool = False,
) -> Feed:
    """Columns that are not named are recognised; of several with ids, the one that `knows` most of is taken.

    An id on several rows, as for several warehouses, is in stock if any row is, at its lowest price.
    A feed that `is_whole` will replace the earlier ones, so it must not be a failed export.
    """
    rows = read_frame(path)
    headers = rows.columns
    stock = _column(stock, headers, stock_columns(headers))
    price = _column(price, headers, [*named(headers, _PRICE_HEADERS), *fitting(headers, "price")])
    with_ids = [*fitting(headers, "item"), *named(headers, _ID_HEADERS)]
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
    if is_whole and (not ids.count() or units == {}):
        raise InputError(
            f"{path} has no {'stock figure' if ids.count() else 'product'}, so --replace would forget all "
            "that is set; check the export. Nothing was changed."
        )
    return Feed(units, _prices(ids, rows[price]) if price else None)


def _prices(ids: pl.Series, cells: pl.Series) -> dict[str, float]:
    """Shop systems export 0 for a price that is not set, so it counts as an empty cell."""
    found = _values(ids, cells, {}, pl.col("value").replace(0, None).min())
    prices = {item: price for item, price in found.items() if price is not None}
    if zeros := len(found) - len(prices):
        logging.getLogger("basket").info("Prices of 0 count as empty cells: %s.", f"{zeros:,}")
    return prices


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
    rows = pl.DataFrame({"id": ids, "value": numbers}).drop_nulls()
    return dict(rows.group_by("id", maintain_order=True).agg(merged).iter_rows())
