"""Find products by words of their name or id."""

import re
from weakref import WeakKeyDictionary

import polars as pl
from msgspec.structs import replace

from basket.data.names import names_of
from basket.errors import close_matches
from basket.model.model import Model
from basket.model.store import Version

_MOST_WORDS = 10
_MOST_COMPARED = 50_000  # best sellers, whose ids are compared letter by letter
_indexes: WeakKeyDictionary[Version, pl.DataFrame] = WeakKeyDictionary()
_in_stock: WeakKeyDictionary[Model, Model] = WeakKeyDictionary()


def search(model: Model, text: str, k: int, sold_out: bool = False) -> list[int]:
    """The rows of available products that hold every word, whatever the letter case, accents and plural.

    An exact id comes first, then names in which each word starts a word, then the rest; within each
    group, the better seller leads. With `sold_out`, those that lack only stock count as available.
    """
    words = pl.select(_folded(pl.lit(text))).item().split()[:_MOST_WORDS]
    forms = [f"(?:{'|'.join(map(re.escape, _forms(word)))})" for word in words]
    holds = (pl.col("text").str.contains(form) for form in forms)
    starts = (pl.col("text").str.contains(rf"\b{form}") for form in forms)
    if sold_out and model.merchandising.out_of_stock:
        model = _restocked(model)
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


def _forms(word: str) -> list[str]:
    """The word, and what it may be the English plural of."""
    endings = (
        (r"(?<=\w\w[^s])s$", ""),
        (r"(?:(?<=[sxzo])|(?<=[cs]h))es$", ""),
        ("ies$", "y"),
        ("ves$", "f"),
        ("ves$", "fe"),
    )
    return [word, *(form for plural, ending in endings if len(form := re.sub(plural, ending, word)) > 2)]


def _restocked(model: Model) -> Model:
    if model not in _in_stock:
        _in_stock[model] = model.with_merchandising(replace(model.merchandising, out_of_stock=frozenset()))
    return _in_stock[model]


def _index(version: Version) -> pl.DataFrame:
    """The catalogue starts at the best seller, and so does this."""
    if version not in _indexes:
        catalogue, item = version.tables["catalogue"], pl.col("item").cast(pl.String)
        text = pl.concat_str(names_of(catalogue), item, separator=" ", ignore_nulls=True)
        _indexes[version] = catalogue.select(text=_folded(text)).with_row_index("row")
    return _indexes[version]


def _folded(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKD").str.replace_all(r"[\x{300}-\x{36f}]", "").str.to_lowercase()
