"""The items that a model withholds: free text on an order line, which may be about its buyer.

"Custom order for Jane Roe, 12 Elm St" has no code, is in no catalogue, and has one buyer. Text that many
customers bought is a product's name, and so is text that the catalogue lists.
"""

import polars as pl

from basket.ranking.info import Info
from basket.ranking.tables import Tables

WITHHELD = "withheld"
"""The table with their codes. A version that has it no longer holds their text."""

# Several words, an address, or a script without spaces. "eggs" and "AB 123" tell of nobody.
_PROSE = r"\p{L}{3}.*\s|\s.*\p{L}{3}|@|[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]{2}"


def one_offs(tables: Tables, info: Info) -> pl.Series:
    """Their codes, ascending."""
    if WITHHELD in tables:
        return tables[WITHHELD]["code"]
    catalogue = tables["catalogue"]
    if catalogue.schema["item"].is_numeric() or "ratings" in tables:  # only products can be rated
        return pl.Series("code", dtype=pl.UInt32)
    item, name = pl.col("item").cast(pl.String), pl.col("name")
    has_code = (name != item).fill_null(False)
    is_text = ~has_code & (item.str.contains(_PROSE) | (name.is_not_null() & has_code.any()))
    is_rare = _people(tables) < info.get("settings", {}).get("min_customers", 3)
    return catalogue.select(code=(is_text & ~_listed(catalogue, info) & is_rare).arg_true()).to_series()


def _people(tables: Tables) -> pl.Series:
    """Code -> its different buyers, where a guest's order is one; if it never sold, its visits."""
    orders = tables["catalogue"]["count"]
    buyers = tables["discovery.rows"]["total"] if "discovery.rows" in tables else orders
    return buyers + tables["views.rows"]["total"] * (orders == 0) if "views.rows" in tables else buyers


def _listed(catalogue: pl.DataFrame, info: Info) -> pl.Expr:
    if "listed" in catalogue.columns:
        return pl.col("listed").fill_null(False)
    # A version from before 0.3 tells only which share of the sold items its catalogue file listed.
    share = info.get("report", {}).get("catalogue_match")
    return pl.lit(False) if share is None else (pl.col("count") == 0) | (share == 1)
