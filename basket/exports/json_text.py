"""Tables as strict JSON. It has no NaN or infinity, so those are written as the words that Python's
`float` and JavaScript's `Number` read."""

from io import BytesIO
from typing import Any, BinaryIO

import msgspec
import polars as pl

ROWS_AT_ONCE = 200_000
_NOT_FINITE = {"NaN", "Infinity", "-Infinity"}
ALWAYS_TEXT = {"item", "neighbour", "recommendation", "customer", "name", "category"}
"""Columns in which words such as NaN and true are only words."""


def json_text(value: pl.Expr) -> pl.Expr:
    """The JSON of each value."""
    return pl.struct(value.alias("v")).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")


def from_json_arrays(cells: pl.Series) -> pl.Series:
    """A column of lists. Knowing that they hold text spares a pass."""
    dtype = pl.List(pl.String) if cells.str.starts_with('["').all() else None
    return cells.str.json_decode(dtype, infer_schema_length=None)


def write_json(frame: pl.DataFrame, file: BinaryIO) -> None:
    """An array of objects, one a line."""
    file.write(b"[")
    for number, rows in enumerate(frame.iter_slices(ROWS_AT_ONCE)):
        file.write(b",\n" if number else b"\n")
        file.write(_lines(rows).replace(b"\n", b",\n", rows.height - 1)[:-1])
    file.write(b"\n]\n" if frame.height else b"]\n")


def write_json_lines(frame: pl.DataFrame, file: BinaryIO) -> None:
    for rows in frame.iter_slices(ROWS_AT_ONCE):
        file.write(_lines(rows))


def read_json(file: BinaryIO) -> pl.DataFrame:
    return _from_rows(msgspec.json.decode(file.read(), type=list[dict[str, Any]]))


def read_json_lines(file: BinaryIO) -> pl.DataFrame:
    return _from_rows(msgspec.json.Decoder(dict[str, Any]).decode_lines(file.read()))


def _number(value: pl.Expr) -> pl.Expr:
    return (
        pl.when(value.is_nan())
        .then(pl.lit('"NaN"'))
        .when(value == float("inf"))
        .then(pl.lit('"Infinity"'))
        .when(value == float("-inf"))
        .then(pl.lit('"-Infinity"'))
        .otherwise(json_text(value))
    )


def _lines(rows: pl.DataFrame) -> bytes:
    """One object a line. polars itself would write null for a number that is not finite."""
    text = BytesIO()
    odd = {column.name for column in rows if column.dtype.is_float() and not column.is_finite().all()}
    if odd:
        members = [
            pl.lit(msgspec.json.encode(name).decode() + ":")
            + (_number if name in odd else json_text)(pl.nth(at))
            for at, name in enumerate(rows.columns)
        ]
        objects = rows.select(pl.lit("{") + pl.concat_str(members, separator=",") + pl.lit("}"))
        objects.write_csv(text, include_header=False, quote_style="never")
    else:
        rows.write_ndjson(text)
    return text.getvalue()


def _from_rows(rows: list[dict[str, Any]]) -> pl.DataFrame:
    names = rows[0] if rows else ()
    return pl.DataFrame({name: _column(name, [row.get(name) for row in rows]) for name in names})


def _column(name: str, values: list[Any]) -> pl.Series:
    if any(type(value) is list for value in values):  # polars would make a series of each list
        return from_json_arrays(pl.Series([msgspec.json.encode(value).decode() for value in values]))
    words = {value for value in values if isinstance(value, str)}
    if words and words <= _NOT_FINITE and name not in ALWAYS_TEXT:
        values = [None if value is None else float(value) for value in values]
    return pl.Series(values, strict=False)
