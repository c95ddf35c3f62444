"""Find products by words of their name or id."""

import re
from weakref import WeakKeyDictionary

import polars as pl

from basket.data.names import names_of
from basket.errors import close_matches
from basket.model.model import Model
from basket.model.store import Version

_MOST_WORDS = 10
_MOST_COMPARED = 50_000  # best sellers, whose ids are compared letter by letter
_indexes: WeakKeyDictionary[Version, pl.DataFrame] = WeakKeyDictionary()


def search(model: Model, text: str, k: int) -> list[int]:
    """The rows of available products that hold every word, whatever the letter case and accents.

    An exact id comes first, then names in which each word starts a word, then the rest; within each
    group, the better seller leads.
    """
    words = pl.select(_folded(pl.lit(text))).item().split()[:_MOST_WORDS]
    holds = (pl.col("text").str.contains(word, literal=True) for word in words)
    starts = (pl.col("text").str.contains(rf"\b{re.escape(word)}") for word in words)
    query = _index(model.version).lazy().filter(True, *holds).select("row", pl.all_horizontal(True, *starts))
    rows, leading = (column.to_numpy() for column in query.collect(engine="in-memory"))
    available = model.available[rows]
    ranked = [*rows[available & leading][:k].tolist(), *rows[available & ~leading][:k].tolist()]
    exact = model.resolve(text.strip())
    first = [exact] if exact is not None and model.available[exact] else []
    return list(dict.fromkeys(first + ranked))[:k]


def suggestions(model: Model, text: str) -> list[str]:
    """The ids of up to three products that someone who gave an unknown id may have meant."""
    ids = model.catalogue["item"]
    found = [str(ids[row]) for row in search(model, text, 3)]
    return found or close_matches(text, map(str, ids.filter(model.available).head(_MOST_COMPARED)))


def _index(version: Version) -> pl.DataFrame:
    """The catalogue starts at the best seller, and so does this."""
    if version not in _indexes:
        catalogue, item = version.tables["catalogue"], pl.col("item").cast(pl.String)
        text = pl.concat_str(names_of(catalogue), item, separator=" ", ignore_nulls=True)
        _indexes[version] = catalogue.select(text=_folded(text)).with_row_index("row")
    return _indexes[version]


def _folded(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKD").str.replace_all(r"[\x{300}-\x{36f}]", "").str.to_lowercase()
