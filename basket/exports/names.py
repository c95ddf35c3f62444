"""Products' names beside their ids, for tables that people take away."""

from typing import Any

import polars as pl

from basket.data.names import names_of
from basket.errors import SettingError
from basket.settings.ids import ID_COLUMNS


def with_names(table: pl.DataFrame, source: Any) -> pl.DataFrame:
    """After each column of items, one of their names as plain text, such as `antecedent_name`.

    `source` is the baskets or the model that the table is from. A product with no name keeps its id.
    """
    # A model's stored catalogue names a merged product as a whole.
    catalogue = (
        source.version.tables["catalogue"]
        if hasattr(source, "version")
        else getattr(source, "catalogue", source)
    )
    if not isinstance(table, pl.DataFrame) or not {"item", "name"} <= set(getattr(catalogue, "columns", ())):
        raise SettingError("Expected a polars table, and the baskets or the model that it is from.")
    ids, names = catalogue.select(pl.col("item").cast(pl.String), names_of(catalogue)).drop_nulls()

    def named(items: pl.Expr, kind: Any) -> pl.Expr:
        if kind == pl.List:
            between = " -> " if kind.inner == pl.List else " + "  # a sequence's steps, or items
            return items.list.eval(named(pl.element(), kind.inner)).list.join(between)
        return items.cast(pl.String).replace(ids, names)

    columns = []
    for column, kind in table.schema.items():
        columns.append(own := pl.col(column))
        if column in ID_COLUMNS and f"{column}_name" not in table.columns:
            columns.append(named(own, kind).alias(f"{column}_name"))
    return table.select(columns)
