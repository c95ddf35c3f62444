"""Whatever the caller hands over, as tables: paths, folders, archives, frames and lists."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from basket.errors import InputError
from basket.ingest.sources.attributes import attribute_table
from basket.ingest.sources.documents import is_json, json_table
from basket.ingest.sources.listing import BY_A_JOB, File, is_data, list_files, no_data
from basket.ingest.sources.memory import memory_table
from basket.ingest.sources.parquet import scan_parquet
from basket.ingest.sources.spmf_sequences import spmf_sequences
from basket.ingest.sources.spmf_utility import utility_table
from basket.ingest.sources.text import text_table
from basket.ingest.sources.text_file import TextFile
from basket.ingest.sources.workbook import sheet_tables
from basket.ingest.table import SAMPLE_ROWS, SourceTable
from basket.settings.reading import ReadSettings

T = TypeVar("T")

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma", b"\x28\xb5\x2f\xfd": "zstd"}
_MAX_PACKING = 3
_GLANCE = 100


@contextmanager
def open_tables(source: Any, settings: ReadSettings) -> Iterator[list[SourceTable]]:
    """The tables of a source. They can be read until the block ends, as some lie in scratch files."""
    if isinstance(source, list) and source and isinstance(source[0], SourceTable):  # they are open already
        yield source
        return
    with blaming("The source"):
        files = list_files(source)
    if files is None:
        frames = isinstance(source, list | tuple) and source and all(hasattr(x, "columns") for x in source)
        tables = [memory_table(each, settings) for each in (source if frames else [source])]
        yield [replace(table, name=f"Frame {n}") for n, table in enumerate(tables, 1)] if frames else tables
        return
    with tempfile.TemporaryDirectory(prefix="basket-") as scratch:
        opener = _Opener(settings, Path(scratch))
        yield [table for file in files for table in opener.open(file)]


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn a library's complaint about a file into the user's error."""
    try:
        yield
    except (OSError, EOFError, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise InputError(f"{name} cannot be read ({cause}); check the file, or export it again.") from error


def with_second_try(table: SourceTable, read: Callable[[SourceTable], T]) -> T:
    """A text file whose later rows break with its first is read again, with more care."""
    try:
        return read(table)
    except pl.exceptions.PolarsError:
        if table.reread is None:
            raise
        return read(table.read_as(table.reread()))


class _Opener:
    """Tells a file's format from its first bytes, since its name may say anything."""

    def __init__(self, settings: ReadSettings, scratch: Path) -> None:
        self.settings, self.scratch = settings, scratch
        self._sampled: set[str] = set()

    def open(self, file: File) -> list[SourceTable]:
        name = str(file.path)
        if file.is_member and not file.path.stat().st_size:
            return [
                SourceTable(name=name, rows=pl.LazyFrame(), sample=pl.DataFrame(), is_member=True, file=name)
            ]
        tables = [_with_constants(table, file.constants) for table in self.tables(file.path, name)]
        if file.rows is not None:
            tables = [
                replace(table, rows=table.rows.slice(file.rows.start, len(file.rows))) for table in tables
            ]
        return [replace(table, file=name, is_member=table.is_member or file.is_member) for table in tables]

    def tables(self, path: Path, name: str, depth: int = 0) -> list[SourceTable]:
        if depth > _MAX_PACKING:
            raise InputError(f"{name} is packed more than {_MAX_PACKING} times over; unpack it first.")
        with blaming(name):
            if not path.is_file():  # a pipe can be read only once
                path = self._copy(sys.stdin.buffer if str(path) == "-" else path.open("rb"))
            modified = path.stat().st_mtime
            return [replace(table, modified=modified) for table in self._file(path, name, depth)]

    def _file(self, path: Path, name: str, depth: int) -> list[SourceTable]:
        with path.open("rb") as file:
            start = file.read(8)
        for magic, codec in _COMPRESSIONS.items():
            if start.startswith(magic):
                return self.tables(self._unpacked(path, name, codec), name, depth + 1)
        if start.startswith(b"PK\x03\x04"):
            return self._archive(path, name, depth)
        if start.startswith(b"\xd0\xcf\x11\xe0"):
            return sheet_tables(path, name, self.settings)
        if start.startswith(b"SQLite f"):
            raise InputError(f"{name} is an SQLite database; {BY_A_JOB}.")
        if start.startswith(b"PAR1"):
            return [SourceTable.of(name, scan_parquet(path)).noting(format="Parquet")]
        if start.startswith(b"ARROW1"):
            return [SourceTable.of(name, pl.scan_ipc(path, glob=False)).noting(format="Arrow")]
        text = TextFile(path, name, self.settings.encoding, self.scratch)
        if is_json(text.head):
            return [json_table(text)]
        table = attribute_table(text, self.settings) or utility_table(text)
        return [table or spmf_sequences(text, self.settings) or self._text(text)]

    def _text(self, text: TextFile) -> SourceTable:
        """Of many files with one header, one gives the full sample."""
        first_line = text.head[: text.head.find("\n")]
        table = text_table(text, self.settings, _GLANCE if first_line in self._sampled else SAMPLE_ROWS)
        if table.has_header and table.sample.height > 2 * _GLANCE:
            self._sampled.add(first_line)
        return table

    def _archive(self, path: Path, name: str, depth: int) -> list[SourceTable]:
        import zipfile
        import zlib

        try:
            with zipfile.ZipFile(path) as archive:
                if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                    return sheet_tables(path, name, self.settings)
                members = sorted(archive.infolist(), key=lambda member: (member.date_time, member.filename))
                files = {
                    f"{name}/{member.filename}": self._copy(archive.open(member))
                    for member in members
                    if member.file_size and is_data(Path(member.filename).parts)
                }
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise InputError(
                f"{name} cannot be unpacked ({error}); export it again, or unpack it."
            ) from error
        if not files:
            raise no_data(name)
        tables = (table for member, file in files.items() for table in self.tables(file, member, depth + 1))
        return [replace(table, is_member=True) for table in tables]

    def _unpacked(self, path: Path, name: str, codec: str) -> Path:
        try:
            if codec == "zstd":
                return self._copy(import_module("pyarrow").input_stream(str(path), compression=codec))
            return self._copy(import_module(codec).open(path))
        except Exception as error:  # each codec has errors of its own
            raise InputError(f"{name} cannot be unpacked ({error}); fetch or export it again.") from error

    def _copy(self, stream: Any) -> Path:
        with stream, tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as copy:
            shutil.copyfileobj(stream, copy, 1 << 20)
        return Path(copy.name)


def _with_constants(table: SourceTable, partition: dict[str, str]) -> SourceTable:
    constants = [pl.lit(value).alias(key) for key, value in partition.items() if key not in table.columns]
    if not constants:
        return table
    reread = table.reread
    again = None if reread is None else lambda: _with_constants(reread(), partition)
    return table.reshaped(lambda rows: rows.with_columns(constants), reread=again)
