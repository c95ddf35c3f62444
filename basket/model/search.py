"""Find products by words of their name or id."""

import re
from weakref import WeakKeyDictionary

import polars as pl

from basket.model.model import Model
from basket.model.store import Version

_MOST_WORDS = 10
_indexes: WeakKeyDictionary[Version, pl.DataFrame] = WeakKeyDictionary()


def search(model: Model, text: str, k: int) -> list[int]:
    """The rows of available products that hold every word, whatever the letter case and accents.

    An exact id comes first, then names in which each word starts a word, then the rest; within each
    group, the better seller leads.
    """
    words = pl.select(_folded(pl.lit(text))).item().split()[:_MOST_WORDS]
    found = _index(model.version).filter(
        pl.Series(model.available), *(pl.col("text").str.contains(word, literal=True) for word in words)
    )
    starts = pl.all_horizontal(
        True, *(pl.col("text").str.contains(rf"\b{re.escape(word)}") for word in words)
    )
    ranked = found.with_columns(starts=starts).sort("starts", descending=True, maintain_order=True)
    exact = model.resolve(text.strip())
    first = [exact] if exact is not None and model.available[exact] else []
    return list(dict.fromkeys(first + ranked["row"].head(k).to_list()))[:k]


def _index(version: Version) -> pl.DataFrame:
    """The catalogue starts at the best seller, and so does this."""
    if version not in _indexes:
        text = pl.concat_str("name", pl.col("item").cast(pl.String), separator=" ", ignore_nulls=True)
        _indexes[version] = version.tables["catalogue"].select(text=_folded(text)).with_row_index("row")
    return _indexes[version]


def _folded(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKD").str.replace_all(r"[\x{300}-\x{36f}]", "").str.to_lowercase()
