"""What a frame's types say of its columns, put so that it outlasts the opening of the frame."""

from typing import Any

import polars as pl


def with_plain_types(source: Any) -> Any:
    """Durations become days. In pandas, categories become words, and booleans make no one-hot matrix."""
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.with_columns(pl.selectors.duration().dt.total_days(fractional=True))
    if not (type(source).__module__.startswith("pandas") and hasattr(source, "columns")):
        return source
    frame = source.copy(deep=False)
    for place, (_, column) in enumerate(source.items()):
        if str(column.dtype).startswith("Sparse"):
            frame.isetitem(place, column := column.sparse.to_dense())
        if column.dtype == "category" and (names := column.cat.categories.map(str)).is_unique:
            frame.isetitem(place, column.cat.rename_categories(names))
        elif column.dtype.kind == "m":
            frame.isetitem(place, column.dt.total_seconds() / 86_400)
        elif column.dtype == "bool":
            frame.isetitem(place, column.astype("boolean"))
    return frame
