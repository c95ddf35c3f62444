"""Tables as strict JSON. It has no NaN or infinity, so those are written as the words that Python's
`float` and JavaScript's `Number` read."""

from collections.abc import Iterator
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


def json_objects(frame: pl.DataFrame) -> pl.Series:
    """One JSON object a row."""
    floats = [column for column in frame if column.dtype.is_float()]
    odd = {column.name for column in floats if not column.is_finite().all()}
    if not odd:
        return frame.to_struct().struct.json_encode()
    members = [
        pl.lit(msgspec.json.encode(name).decode() + ":") + (_number if name in odd else json_text)(pl.nth(at))
        for at, name in enumerate(frame.columns)
    ]
    return frame.select(pl.lit("{") + pl.concat_str(members, separator=",") + pl.lit("}")).to_series()


def write_json(frame: pl.DataFrame, file: BinaryIO) -> None:
    """An array of objects, one a line."""
    file.write(b"[")
    for number, text in enumerate(_joined(frame, ",\n")):
        file.write(b",\n" if number else b"\n")
        file.write(text)
    file.write(b"\n]\n" if frame.height else b"]\n")


def write_json_lines(frame: pl.DataFrame, file: BinaryIO) -> None:
    for text in _joined(frame, "\n"):
        file.write(text + b"\n")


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


def _joined(frame: pl.DataFrame, separator: str) -> Iterator[bytes]:
    for rows in frame.iter_slices(ROWS_AT_ONCE):
        yield json_objects(rows).str.join(separator).item().encode()


def _from_rows(rows: list[dict[str, Any]]) -> pl.DataFrame:
    columns = {}
    for name in rows[0] if rows else ():
        values = [row.get(name) for row in rows]
        words = {value for value in values if isinstance(value, str)}
        if words and words <= _NOT_FINITE and name not in ALWAYS_TEXT:
            values = [None if value is None else float(value) for value in values]
        columns[name] = values
    return pl.DataFrame(columns, strict=False)
