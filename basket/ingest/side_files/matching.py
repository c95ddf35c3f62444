"""Reading a side file, and finding its row for each id."""

from collections import Counter
from typing import Any

import polars as pl

from basket.errors import InputError
from basket.ingest import headers
from basket.ingest.cleaning.items import name_key
from basket.ingest.cleaning.values import as_ids
from basket.ingest.context import Context
from basket.ingest.sources import blaming, open_tables, with_second_try
from basket.ingest.table import SURPLUS
from basket.settings.reading import ReadSettings


def read_frame(source: Any) -> pl.DataFrame:
    """Any file or frame whose columns have names, as one frame. From a text file, every column is text."""
    return read_with_layout(source)[0].drop(SURPLUS, strict=False)


def read_with_layout(source: Any) -> tuple[pl.DataFrame, dict[str, str]]:
    """The same with any column `SURPLUS`, and the first table's layout, such as its separator."""
    with open_tables(source, ReadSettings(header=True, shape="lines")) as tables:
        frames = []
        for table in tables:
            with blaming(table.name):
                frames.append(with_second_try(table, lambda each: each.rows.collect()))
    frames.sort(key=lambda frame: -frame.height)
    alike = [each for each in frames if {*each.columns, SURPLUS} == {*frames[0].columns, SURPLUS}]
    frame = pl.concat(alike, how="diagonal_relaxed")
    while structs := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
        frame = frame.unnest(structs, separator=".")
    return frame.cast({pl.Categorical: pl.String, pl.Enum: pl.String}), tables[0].layout


def match(
    ids: pl.Series, frame: pl.DataFrame, roles: tuple[str, ...], what: str, whom: str, context: Context
) -> tuple[str, pl.Series]:
    """The column that holds most of the ids, and each id's row in it."""
    some = ids.drop_nulls().unique(maintain_order=True).head(5_000)
    key = context.decide(f"key of the {what}", _hits(some, frame, roles), _most_hit)
    if key is None:
        example = f", such as {some[0]!r}" if len(some) else ""
        context.refuse(
            InputError(
                f"No column of the {what} holds the ids of the {whom}{example}; "
                "check that both use the same ids."
            )
        )
        return frame.columns[0], pl.Series(dtype=pl.UInt32).clear(len(ids))
    return key, rows_of(ids, frame[key])


def _hits(ids: pl.Series, frame: pl.DataFrame, roles: tuple[str, ...]) -> Counter[str]:
    flat = [
        column.name for column in frame if not column.dtype.is_nested() and not column.dtype.is_temporal()
    ]
    likely = list(dict.fromkeys(name for role in roles for name in headers.fitting(flat, role)))
    varied = (name for name in flat[:200] if frame[name].n_unique() > 0.5 * frame[name].count())
    found = (
        +Counter({name: rows_of(ids, frame[name]).count() for name in names}) for names in (likely, varied)
    )
    return next(filter(None, found), Counter())


def _most_hit(parts: list[Counter[str]]) -> str | None:
    hits = sum(parts, Counter[str]())
    return max(hits, key=hits.__getitem__, default=None)


def rows_of(ids: pl.Series, column: pl.Series) -> pl.Series:
    """Each id's first row in the column: by its text, or else whatever its letter case and spacing."""
    column = as_ids(column)
    if ids.dtype != column.dtype:
        ids, column = ids.cast(pl.String), column.cast(pl.String)
    wanted, rows = ids.to_frame("id"), column.to_frame("id").with_row_index("row").drop_nulls()

    def find(key: pl.Expr) -> pl.Series:
        firsts = rows.with_columns(key).unique("id", keep="first")
        return wanted.select(key).join(firsts, on="id", how="left", maintain_order="left")["row"]

    found = find(pl.col("id"))
    if ids.dtype == pl.String and found.count() < ids.count():
        return found.fill_null(find(name_key(pl.col("id"))))
    return found
