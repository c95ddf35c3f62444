"""The columns of a product file that say whether a product can be bought."""

import polars as pl

from basket.ingest import headers
from basket.ingest.lexicon import fold

# Headers and values as `fold` leaves them. Of two headers, the earlier is taken.
_STOCK_HEADERS = [
    *("instock", "isinstock", "available", "availability", "stockstatus", "stock", "stocklevel"),
    *("stockquantity", "variantinventoryqty", "inventoryquantity", "inventory", "onhand", "bestand"),
    "lagerbestand",
]
_STATUS_HEADERS = ["status", "productstatus", "poststatus"]
_FLAG_HEADERS = ["published", "ispublished", "active", "isactive", "enabled", "productonline", "aktiv"]
_WITHDRAWN = {
    *("archived", "draft", "unpublished", "unlisted", "inactive", "disabled", "hidden", "private"),
    *("pending", "trash", "deleted", "false", "no", "n", "nein", "non"),
}


def named(names: list[str], wanted: list[str]) -> list[str]:
    return [name for each in wanted for name in names if fold(name) == each]


def stock_columns(names: list[str]) -> list[str]:
    """Best first."""
    return [*named(names, _STOCK_HEADERS), *headers.fitting(names, "quantity")]


def publication(frame: pl.DataFrame, names: list[str]) -> dict[str, pl.Series]:
    """Column -> whether each product is published, or null.

    A column that would hide every product is about something else, such as a sales channel that is not used.
    """
    flags, found = named(names, _FLAG_HEADERS), {}
    for name in (*named(names, _STATUS_HEADERS), *flags):
        text = frame[name].cast(pl.String).str.strip_chars().replace("", None)
        shown = ~text.is_in([word for word in text.drop_nulls().unique() if fold(word) in _WITHDRAWN])
        if name in flags:  # 1 is yes; platforms give 0, -1 and 2 to their kinds of no
            shown &= (text.cast(pl.Float64, strict=False) == 1).fill_null(True)
        if shown.any():
            found[name] = shown
    return found
