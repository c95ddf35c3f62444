"""TF-IDF vectors of what the catalogue says of each product."""

import numpy as np
import polars as pl

from basket.data.words import SHORT_WORD, SPACED_WORD, UNSPACED, in_singular, split_words
from basket.methods.base import Fitted
from basket.methods.fitting.training_set import TrainingSet
from basket.ranking.tables import pack
from basket.settings.building import BuildSettings

_FIELDS = r"^(name|brand|tags|(sub)?category(_\d+)?)$"
_MAX_TEXT = 2000  # characters of one product
_MAX_FREQUENCY = 5000  # a word of more products says little, and would slow every lookup that reads it
# In scripts without spaces, each two characters in a row count as one word.
_WORD = f"[{UNSPACED}]+|{SPACED_WORD}"
# Numbers and words of a letter or two: a "set of 12" is about what it is a set of.
_MINOR = rf"^(\d+|{SHORT_WORD})$"


def fit(training: TrainingSet, settings: BuildSettings, earlier: Fitted) -> Fitted:
    """Nothing if no word tells products apart. The cosine cancels TF's division by the highest count."""
    catalogue, n_items = training.baskets.catalogue, training.n_items
    found = in_singular(words_of(catalogue)).group_by("item", "text").len("count").sort("text", "item")
    found = found.with_columns(frequency=pl.len().over("text")).filter(
        pl.col("frequency") <= min(n_items - 1, _MAX_FREQUENCY)
    )
    if not (found["frequency"] > 1).any():
        return Fitted()
    vocabulary = found.filter(pl.col("text").is_first_distinct())
    sizes, item = vocabulary["frequency"].cast(pl.Int64).to_numpy(), found["item"].cast(pl.Int32).to_numpy()
    word = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
    weight = found["count"].to_numpy() * np.log(n_items / sizes)[word]
    weight *= np.where(vocabulary["text"].str.contains(_MINOR), 0.25, 1)[word]
    weight /= np.sqrt(np.bincount(item, weight**2))[item]
    order = np.argsort(item, kind="stable")
    by_item = pack(
        "words", np.bincount(item, minlength=n_items), {"word": word[order], "weight": weight[order]}
    )
    by_word = pack("words.holders", sizes, {"item": item, "weight": weight}, text=vocabulary["text"])
    return Fitted(by_item | by_word)


def words_of(catalogue: pl.DataFrame) -> pl.DataFrame:
    """One row for each word of each product: `item` (its code) and `text`."""
    fields = [
        (column.list.join(" ") if column.dtype == pl.List else column).cast(pl.String)
        for column in catalogue.select(pl.col(_FIELDS))
    ]
    text = pl.concat_str(*fields, separator=" ", ignore_nulls=True).str.head(_MAX_TEXT)
    words = split_words(pl.select(text).to_series(), _WORD)
    unspaced = words["text"].str.contains(f"^[{UNSPACED}]")
    length = pl.col("text").str.len_chars().cast(pl.Int64)
    pairs = words.filter(unspaced).with_columns(at=pl.int_ranges((length - 1).clip(1))).explode("at")
    return pl.concat([words.filter(~unspaced), pairs.select("item", pl.col("text").str.slice("at", 2))])
