"""Stock and prices from a file: a plain list, or a platform's product or inventory export."""

import logging
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import polars as pl

from basket.errors import InputError, unknown
from basket.ingest import to_numbers
from basket.ingest.headers import fitting
from basket.ingest.lexicon import fold
from basket.ingest.numbers import are_unclear, decimal_mark, doubt_note, likely_mark
from basket.ingest.side_files.availability import named, stock_columns
from basket.ingest.side_files.matching import read_with_layout
from basket.ingest.table import SURPLUS
from basket.model.feed_checks import stops_within_a_row, unended_line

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
    decimal: str | None = None,
    is_whole: bool = False,
    price_of: Callable[[str], float | None] = lambda _: None,
) -> Feed:
    """Columns that are not named are recognised; of several with ids, the one that `knows` most of is taken.

    An id on several rows, as for several warehouses, is in stock if any row is, at its lowest price.
    A feed that `is_whole` will replace the earlier ones, so it must not be a failed export. `price_of` gives
    a product's price in the orders, by which a price that is cut short or unclear is told.
    """
    rows, separator, last_line = _open(Path(path).expanduser())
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
    if last_line and rows.height:
        usual = price_of(ids[-1]) if ids[-1] else None
        if stops_within_a_row(last_line, rows, separator, item, price, usual):
            raise InputError(
                f"{path} seems to stop in the middle of its last row, {last_line[-60:]!r}; export it again, "
                "or end it with a line break if it is whole. Nothing was changed."
            )
    if price and not decimal and rows[price].dtype == pl.String:
        marks = (decimal_mark(_text(rows[name])) for name in (price, stock) if name)
        decimal = next(filter(None, marks), None) or _nearest_mark(ids, rows[price], separator, price_of)
    units = _values(ids, rows[stock], _UNITS_BY_WORD, pl.col("value").max() > 0, decimal) if stock else None
    if is_whole and (not ids.count() or units == {}):
        raise InputError(
            f"{path} has no {'stock figure' if ids.count() else 'product'}, so --replace would forget all "
            "that is set; check the export. Nothing was changed."
        )
    return Feed(units, _prices(ids, rows[price], decimal) if price else None)


def _open(path: Path) -> tuple[pl.DataFrame, str, str]:
    """The rows; and for one text file its separator, and the last line if that has no line end."""
    if str(path) == "-" or path.is_fifo():  # which can be read only once
        with tempfile.TemporaryDirectory(prefix="basket-") as scratch:
            with sys.stdin.buffer if str(path) == "-" else path.open("rb") as pipe:
                (copy := Path(scratch, "feed")).write_bytes(pipe.read())
            try:
                return _open(copy)
            except InputError as error:
                raise InputError(str(error).replace(str(copy), str(path))) from None
    rows, layout = read_with_layout(path)
    if SURPLUS in rows.columns and (long := rows.filter(pl.col(SURPLUS).str.strip_chars() != "")).height:
        raise InputError(
            f"The row of {long[0, 0]!r} in {path} has more fields than the header; quote "
            'a value such as "4,95". Nothing was changed.'
        )
    separator = layout.get("separator", "").replace("tab", "\t").replace("space", " ")
    last_line = unended_line(path) if separator and path.is_file() else ""
    return rows.drop(SURPLUS, strict=False), separator, last_line


def _nearest_mark(
    ids: pl.Series, cells: pl.Series, separator: str, price_of: Callable[[str], float | None]
) -> str:
    """Where no price shows the decimal mark, as in 1.299: that which is nearer to the prices in the orders,
    or else as for orders, a comma in a file of semicolons."""
    mark, text = likely_mark(separator), _text(cells)
    is_unclear = are_unclear(text)
    if (unclear := text.filter(is_unclear)).is_empty():
        return mark
    usual = pl.Series(
        [(item and price_of(item)) or None for item in ids.filter(is_unclear)], dtype=pl.Float64
    )
    if usual.count():
        mark = min(".,", key=lambda each: (to_numbers(unclear, each) / usual).log().abs().sum())
    logging.getLogger("basket").info("%s", doubt_note(unclear, cells.name, mark))
    return mark


def _prices(ids: pl.Series, cells: pl.Series, decimal: str | None) -> dict[str, float]:
    """Shop systems export 0 for a price that is not set, so it counts as an empty cell."""
    found = _values(ids, cells, {}, pl.col("value").replace(0, None).min(), decimal)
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


def _values(
    ids: pl.Series, cells: pl.Series, words: dict[str, float], merged: pl.Expr, decimal: str | None
) -> dict:
    text = _text(cells)
    numbers = to_numbers(text, decimal if cells.dtype == pl.String else ".")
    others = text.filter(numbers.is_null()).drop_nulls().unique(maintain_order=True)
    for word in others:
        if fold(word) not in words:
            wanted = "a number of units, or yes or no" if words else "an amount"
            raise InputError(f"The column {cells.name!r} holds {word[:50]!r}; write {wanted}.")
    meanings = {word: words[fold(word)] for word in others}
    numbers = numbers.fill_null(text.replace_strict(meanings, default=None, return_dtype=pl.Float64))
    rows = pl.DataFrame({"id": ids, "value": numbers}).drop_nulls()
    return dict(rows.group_by("id", maintain_order=True).agg(merged).iter_rows())
