"""Products by the names that people know them by."""

import polars as pl

from basket.errors import SettingError

FINEST_FIRST = ("subcategory_3", "subcategory_2", "subcategory", "category")


def names_of(catalogue: pl.DataFrame) -> pl.Series:
    """Each product's name. One that has none, and just a code for an id, goes by its finest category."""

    def first_of(*columns: str) -> pl.Expr:
        known = (pl.col(name).cast(pl.String) for name in columns if name in catalogue.columns)
        return pl.coalesce(*known, pl.lit(None, pl.String))

    kind, category = first_of(*FINEST_FIRST), first_of("category")
    is_terse = ~kind.str.contains(" ") & ~category.str.contains(kind, literal=True)  # as "Lean" is, for beef
    described = pl.coalesce(pl.when(is_terse).then(category + ": " + kind), kind, first_of("brand"))
    is_code = first_of("item").str.contains(r"^\S*\d\S*$")
    return catalogue.select(name=pl.coalesce(first_of("name"), pl.when(is_code).then(described))).to_series()


def row_named(catalogue: pl.DataFrame, text: str) -> int | None:
    """The row of the one product with this name, in any letter case."""
    rows = (catalogue["name"].str.to_lowercase() == text.lower()).arg_true()
    if len(rows) > 1:
        ids = ", ".join(catalogue["item"].gather(rows.head(10)).cast(pl.String))
        raise SettingError(f"Several items are named {text!r}; give an id: {ids}.")
    return int(rows[0]) if len(rows) else None
