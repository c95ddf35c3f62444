"""Product types: the products of one type do the same job, in other flavours, sizes, designs or brands."""

import logging

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.names import FINEST_FIRST
from basket.data.type_inference import infer_types
from basket.errors import SettingError, unknown

STATED_TYPE = "stated_type"
"""What a catalogue file says, if anything. A catalogue with this column has yet to get its `type`."""
NO_TYPES = "The products have no names or categories, so they have no types: each counts as its own."

_NO_LEVELS = ("item", "name", "url", "image", "description", "tags")
_WORDS = r"^[^\d]*\p{L}{2}[^\d]*$|\p{L}{3}.*\s|\s.*\p{L}{3}"


def with_types(catalogue: pl.DataFrame) -> pl.DataFrame:
    """A product's `type` is the stated one, or else its finest category, or else inferred from its name.

    It is null for a bare id.
    """
    if STATED_TYPE not in catalogue.columns:
        return catalogue
    levels = [name for name in FINEST_FIRST if name in catalogue.columns]
    types = catalogue.select(pl.coalesce(STATED_TYPE, *levels).cast(pl.String).replace("", None)).to_series()
    if types.has_nulls():
        stated, inferred = types.drop_nulls().unique(maintain_order=True), _inferred(catalogue)
        spelling = dict(zip(stated.str.to_lowercase(), stated, strict=True))
        types = types.fill_null(inferred.replace(spelling) if spelling else inferred)
    return catalogue.with_columns(type=types).drop(STATED_TYPE)


def _inferred(catalogue: pl.DataFrame) -> pl.Series:
    item, name = pl.col("item").cast(pl.String), pl.col("name").cast(pl.String)
    names = catalogue.select(pl.coalesce(name, pl.when(item.str.contains(_WORDS)).then(item))).to_series()
    if not names.count():
        return names
    price = pl.col("price").cast(pl.Float64)
    units = pl.when(pl.col("count") > 0, price > 0).then(pl.col("revenue") / pl.col("count") / price)
    figures = catalogue.select(price, units=units.round(3))
    types = infer_types(names, *(column.to_numpy() for column in figures)).fill_null(names.str.to_lowercase())
    if "parent" not in catalogue.columns:
        return types
    # Variants take the type of the first that has a code: a line's free text may be about its buyer.
    own, parent = pl.col("inferred"), pl.col("parent")
    shared = own.filter(parent.is_not_null() & (name != item)).first().over(parent)
    return catalogue.with_columns(inferred=types).select(shared.fill_null(own)).to_series()


def level_columns(catalogue: pl.DataFrame) -> list[str]:
    """The columns that sort products into groups, such as type, category and brand."""
    return [c.name for c in catalogue if c.dtype == pl.String and c.count() and c.name not in _NO_LEVELS]


def groups_at(catalogue: pl.DataFrame, level: str = "type") -> NDArray[np.int64]:
    """Code -> a number that the products of one type, category or brand share. One with none is alone."""
    level, known = level.strip().lower(), level_columns(catalogue)
    if level not in known and level != "type":
        if level in ("category", "brand"):
            raise SettingError(f"The products have no {level}; give a catalogue that has it, or use type.")
        raise unknown("level", level[:100], list(dict.fromkeys(["type", *known])))
    labels = pl.col(level) if level in known else pl.repeat(None, pl.len(), dtype=pl.String)
    number = labels.rank("dense").cast(pl.Int64) - 1
    alone = labels.drop_nulls().n_unique() + labels.is_null().cum_sum() - 1
    return catalogue.select(number.fill_null(alone)).to_series().cast(pl.Int64).to_numpy(writable=True)


def has_types(catalogue: pl.DataFrame) -> bool:
    return "type" in catalogue.columns and catalogue["type"].count() > 0


def warn_without_types(catalogue: pl.DataFrame) -> None:
    if not has_types(catalogue):
        logging.getLogger("basket").warning(NO_TYPES)


def type_examples(catalogue: pl.DataFrame, most: int) -> pl.DataFrame:
    """The best-selling types of several products: `type`, `products`, and three of them as `examples`."""
    label = pl.coalesce(pl.col("name").cast(pl.String), pl.col("item").cast(pl.String))
    types = (
        catalogue.drop_nulls("type")
        .group_by("type", maintain_order=True)
        .agg(pl.col("count").sum(), products=pl.len(), examples=label.head(3))
    )
    types = types.sort(pl.col("products") > 1, "count", descending=True, maintain_order=True)
    return types.head(most).drop("count")
