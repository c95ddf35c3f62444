"""Write and read a table in the format that its file name asks for."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import polars as pl

from basket.errors import InputError, SettingError
from basket.exports.csv_text import read_csv, write_csv
from basket.exports.json_text import read_json, read_json_lines, write_json, write_json_lines
from basket.exports.pmml import write_pmml
from basket.guard import check_output
from basket.model.store_files import destination
from basket.model.store_tables import write_parquet


class _FileFormat(NamedTuple):
    write: Callable[[pl.DataFrame, BinaryIO], None]
    read: Callable[[BinaryIO], pl.DataFrame] | None


def with_plain_text(frame: pl.DataFrame) -> pl.DataFrame:
    """Enums as plain text, which every reader of Parquet knows."""
    plain: list[tuple[Any, Any]] = [(pl.Enum, pl.String)]
    for _ in range(2):  # lists of items, and sequences of those
        plain.append((pl.List(plain[-1][0]), pl.List(plain[-1][1])))
    return frame.with_columns(
        column.cast(text) for column in frame for enum, text in plain if column.dtype == enum
    )


def _write_parquet(frame: pl.DataFrame, file: BinaryIO) -> None:
    write_parquet(with_plain_text(frame), file)


_FORMATS = {
    ".csv": _FileFormat(write_csv, read_csv),
    ".parquet": _FileFormat(_write_parquet, pl.read_parquet),
    ".json": _FileFormat(write_json, read_json),
    ".jsonl": _FileFormat(write_json_lines, read_json_lines),
    ".ndjson": _FileFormat(write_json_lines, read_json_lines),
    ".pmml": _FileFormat(write_pmml, None),
}


def check_destination(path: str | os.PathLike[str]) -> None:
    """Refuse, before any long work, a file name that `write_table` could not write to."""
    path = Path(path)
    _format_of(path)
    if path.is_dir():
        raise SettingError(f"{path} is a folder; give the name of a file.")
    check_output(path)


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write CSV, Parquet, JSON, JSON Lines or PMML. An earlier file stays until the new one is whole."""
    if not isinstance(frame, pl.DataFrame):
        raise SettingError(
            "Expected a polars table; pass a result such as model.rules, or make one of another kind "
            "of table with polars.DataFrame(x), for Spark of x.toArrow()."
        )
    check_destination(path)
    with destination(Path(path)) as file:
        _format_of(Path(path)).write(frame, file)


def read_table(path: str | os.PathLike[str]) -> pl.DataFrame:
    """Read what `write_table` wrote, with ids, lists, NaN and infinity as they were."""
    path = Path(path)
    if (read := _format_of(path).read) is None:
        raise InputError(f"{path} is for other tools; export CSV, Parquet or JSON to read a table back.")
    try:
        with path.open("rb") as file:
            return read(file)
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}); check the name.") from None
    except (ValueError, pl.exceptions.PolarsError):
        raise InputError(f"{path} is not a table as basket writes them; export it again.") from None


def _format_of(path: Path) -> _FileFormat:
    if path.suffix.lower() in (".db", ".sqlite", ".sqlite3"):
        raise SettingError(
            f"{path} names a database; write one with `basket export DIR -o sqlite:///{path}`, "
            "or give that URL as a job's output."
        )
    if path.suffix.lower() not in _FORMATS:
        raise SettingError(f"The name {path} tells no format; end it in one of {', '.join(_FORMATS)}.")
    return _FORMATS[path.suffix.lower()]
