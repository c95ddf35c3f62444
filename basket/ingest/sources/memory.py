"""Frames, sparse matrices and lists."""

from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from basket.data.csr import starts
from basket.data.series import take
from basket.errors import InputError
from basket.ingest.numbering import Numbers
from basket.ingest.sources.records import Evener
from basket.ingest.sources.steps import step_orders
from basket.ingest.table import ROW, SAMPLE_ROWS, SourceTable, Steps, numbered_columns
from basket.settings.reading import ReadSettings, label_name

_NAME = "The input"
_KINDS = "give a path, a data frame or a list of lists"


@dataclass(frozen=True, kw_only=True)
class ListTable(SourceTable):
    """Lists or a matrix. Line `n` is in the list `row[n]`, and its item is `ids[numbers[n]]`."""

    row: Numbers
    numbers: Numbers
    ids: pl.Series


def memory_table(source: Any, settings: ReadSettings) -> SourceTable:
    if type(source).__module__.startswith("pandas") and hasattr(source, "columns"):
        return _pandas_table(source, settings)
    if hasattr(source, "tocoo"):
        cells = source.tocoo()
        return _sparse_table(cells, pl.Series(np.arange(cells.shape[1])))
    if isinstance(source, pl.Series):
        source = source.to_frame(source.name or "item")
    if isinstance(source, np.ndarray) and source.ndim == 2 and _is_one_hot(source):
        return _matrix_table(source > 0, pl.Series(np.arange(source.shape[1])))
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return SourceTable.of(_NAME, source, in_memory=True)
    if isinstance(source, Mapping) or hasattr(source, "column_names") or hasattr(source, "read_next_batch"):
        return SourceTable.of(_NAME, _frame(source), in_memory=True)
    if isinstance(source, bytes) or hasattr(source, "read") or not isinstance(source, Iterable):
        raise InputError(f"A value of type {type(source).__name__} cannot be read as orders; {_KINDS}.")
    rows = source.tolist() if hasattr(source, "tolist") else source if type(source) is list else list(source)
    if rows and isinstance(rows[0], Mapping):
        evener = Evener(_NAME)
        if set(map(type, rows)) == {dict}:
            rows = evener.even(rows)[0]
        return SourceTable.of(_NAME, _frame(rows), in_memory=True).noting(*evener.notes)
    return _sequence_table(rows) if settings.shape == "sequences" else _list_table(rows)


def _is_one_hot(cells: Any) -> bool:
    return cells.dtype.kind in "biuf" and bool(np.isin(cells, (0, 1)).all())


def _frame(source: Any) -> pl.DataFrame:
    try:
        return pl.DataFrame(source, infer_schema_length=None, strict=False)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The input is no table ({cause}); {_KINDS}.") from error


def _pandas_table(frame: Any, settings: ReadSettings) -> SourceTable:
    kinds = set(map(str, frame.dtypes))
    if kinds and all(kind.startswith("Sparse") for kind in kinds):
        return _sparse_table(frame.sparse.to_coo(), _ids(list(frame.columns)))
    if frame.index.name is None and kinds == {"bool"}:
        return _matrix_table(frame.to_numpy(), _ids(list(frame.columns)))
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.copy().reset_index(allow_duplicates=True)  # pandas warns of a wide pivot unless copied
    if len(set(map(str, frame.columns))) < len(frame.columns):
        raise InputError("The frame has two columns of one name; rename one.")
    if settings.names_labels:
        frame = frame.rename(columns=label_name)
    columns = {}
    for name, column in frame.items():
        try:
            columns[str(name)] = _pandas_column(column)
        except InputError:  # a jumble of lists or dicts matters only where the products may be in it
            if settings.item in (None, str(name)):
                raise
    rows = pl.DataFrame(columns)
    unnamed = rows.columns == [str(number) for number in range(rows.width)]
    if unnamed and not all(dtype.is_numeric() or dtype == pl.Boolean for dtype in rows.dtypes):
        rows.columns = numbered_columns(rows.width)
        return SourceTable.of(_NAME, rows, in_memory=True, has_header=False)
    return SourceTable.of(_NAME, rows, in_memory=True)


def _pandas_column(column: Any) -> pl.Series:
    if column.dtype == np.int64:  # the usual ids need no detour through Arrow
        return pl.Series(column.to_numpy())
    if str(column.dtype).startswith("Sparse"):
        column = column.sparse.to_dense()
    kind = str(column.cat.categories.dtype if column.dtype == "category" else column.dtype)
    first = next(iter(column.dropna()), None) if kind.startswith(("object", "period")) else None
    if type(first).__name__ == "Period":
        column = column.astype(object).map(
            lambda value: getattr(value, "start_time", None), na_action="ignore"
        )
        return _pandas_column(column.infer_objects())
    if isinstance(first, dict | list) and any(cell for cell in column if isinstance(cell, dict | list)):
        cells = column.where(column.notna(), None).tolist()
        records = [{column.name: cell} for cell in cells]
        if (even := Evener(_NAME).even(records)[0]) is not records:
            return _frame([{"cell": record.get(column.name)} for record in even]).to_series()
    # Arrow would make bytes of a UUID, and records or numbers of the others.
    if not kind.startswith("interval") and type(first).__name__ not in ("UUID", "Interval"):
        # Types may be mixed, as `read_excel` leaves them, and numbers too long.
        with suppress(TypeError, ValueError, NotImplementedError, OverflowError):
            return pl.Series(pl.from_pandas(column))
    return _ids(column.astype(object).where(column.notna(), None).tolist())


def _sparse_table(cells: Any, ids: pl.Series) -> SourceTable:
    cells = cells.tocsr()
    numbers = np.where(cells.data > 0, cells.indices, len(ids))
    return _basket_table(np.diff(cells.indptr), numbers, ids.extend_constant(None, 1)).noting(shape="matrix")


def _matrix_table(cells: Any, ids: pl.Series) -> SourceTable:
    return _basket_table(cells.sum(axis=1), cells.nonzero()[1], ids).noting(shape="matrix")


def _list_table(rows: list[Any]) -> SourceTable:
    return _basket_table(*_numbered(rows)).noting(shape="baskets")


def _sequence_table(rows: list[Any]) -> SourceTable:
    """A step is an item, or a list of items. An empty sequence counts, as one empty step."""
    from basket.ingest.list_numbering import number_lists

    if found := number_lists(rows):
        table = _basket_table(found.sizes, found.numbers, _ids(found.items))
        return replace(table, steps=Steps(step_orders(np.maximum(found.sizes, 1)))).noting(shape="baskets")
    if any(isinstance(row, Set) for row in rows):
        raise InputError("A sequence is a set here, which has no order; give each as a list of steps.")
    rows = [row or [()] for row in _as_lists(rows, "sequence")]
    lengths, steps = np.fromiter(map(len, rows), np.int64), list(chain.from_iterable(rows))
    kinds = set(map(type, steps))
    if alone := {kind for kind in kinds if issubclass(kind, str | bytes) or not issubclass(kind, Iterable)}:
        steps = [(step,) if type(step) in alone else step for step in steps]
    table = _basket_table(*_numbered(steps))
    return replace(table, steps=Steps(step_orders(lengths), table.row)).noting(shape="baskets")


def _numbered(rows: list[Any]) -> tuple[Any, Any, pl.Series]:
    from basket.ingest.list_numbering import number_lists, one_by_one  # which files do without

    found = number_lists(rows)
    if found is None and (lists := _as_lists(rows)) is not rows:
        rows, found = lists, number_lists(lists)
    sizes, numbers, items = found or one_by_one(rows)
    return sizes, numbers, _ids(items)


def _as_lists(rows: list[Any], noun: str = "basket") -> list[Any]:
    kinds = set(map(type, rows))
    if wrong := [kind for kind in kinds if issubclass(kind, str | bytes) or not issubclass(kind, Iterable)]:
        raise InputError(f"A {noun} is of type {wrong[0].__name__}; give each {noun} as a list of items.")
    if kinds <= {list, tuple}:
        return rows
    return [row.tolist() if hasattr(row, "tolist") else list(row) for row in rows]


def _basket_table(sizes: Any, numbers: Any, ids: pl.Series) -> ListTable:
    """`numbers` are places in `ids`. An empty basket stands as one blank line, so that it counts."""
    if not sizes.all():
        numbers = np.insert(numbers, starts(sizes)[:-1][sizes == 0], len(ids))
        sizes, ids = np.maximum(sizes, 1), ids.extend_constant(None, 1)
    row = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
    numbers, ids = numbers.astype(np.int32, copy=False), ids.alias("item")
    lines = pl.DataFrame({ROW: row.view(np.uint32), "item": numbers.view(np.uint32)})
    return ListTable(
        name=_NAME,
        rows=lines.lazy().with_columns(pl.lit(ids).gather(pl.col("item"))),
        sample=pl.DataFrame([lines[ROW].head(SAMPLE_ROWS), take(ids, numbers[:SAMPLE_ROWS])]),
        row=row,
        numbers=numbers,
        ids=ids,
        in_memory=True,
        inner=frozenset(["item"]),
        roles={"item": ["item"]},
    )


def _ids(values: list[Any]) -> pl.Series:
    """Whole numbers stay numbers and text stays text; a mixture becomes text. NaN is a blank."""
    try:
        return _of_one_type(values)
    except UnicodeEncodeError as error:
        raise InputError(
            f"The text {error.object[:40]!a} holds bytes that were not decoded; "
            "read its file with the right encoding."
        ) from None


def _of_one_type(values: list[Any]) -> pl.Series:
    with suppress(TypeError):  # mostly they are all of one type
        if values and isinstance(values[0], str):
            return pl.Series(values, dtype=pl.String)
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(values, dtype=pl.String)
    if kinds != {int}:
        if wrong := [kind for kind in kinds if issubclass(kind, list | tuple | set | frozenset | dict)]:
            raise InputError(
                f"An item is a {wrong[0].__name__} here; give each item as text or a number, or read lists "
                'of steps with shape="sequences".'
            )
        values = [_plain(value) for value in values]
        kinds = set(map(type, values)) - {type(None)}
    if kinds == {int} or kinds == {float}:
        try:
            return pl.Series(values, dtype=pl.Int64 if int in kinds else pl.Float64)
        except (OverflowError, TypeError):  # past 64 bits
            pass
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def _plain(value: Any) -> Any:
    if isinstance(value, Integral | np.bool_):
        return int(value)
    if isinstance(value, Real):
        number = float(value)
        return None if number != number else int(number) if number.is_integer() else number
    return None if type(value).__name__ in ("NAType", "NaTType") else value
