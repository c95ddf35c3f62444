"""What reading and writing need of a database."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
from adbc_driver_manager import Error as DriverError

from basket.errors import InputError, SettingError
from basket.settings.urls import complaint, shown

Cursor = Any
Columns = dict[str, str]
"""Name -> SQL type."""

WAIT_SECONDS = 60
LONGEST_NAME = 63  # bytes; PostgreSQL would cut a longer one without a word
MARK = "CONSTRAINT made_by_basket CHECK (1 = 1)"
"""It goes with a table through a dump and a restore, and is missing from one that is made anew."""


class TableName(NamedTuple):
    schema: str | None
    name: str

    def __str__(self) -> str:
        return ".".join(quoted(part) for part in self if part is not None)


class Existing(NamedTuple):
    columns: Columns
    is_marked: bool


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def definition(columns: Columns) -> str:
    parts = [f"{quoted(name)} {kind}" for name, kind in columns.items()]
    if "rank" in columns and "recommendation" in columns:
        parts.append(f'PRIMARY KEY ({quoted(next(iter(columns)))}, "rank")')
    return ", ".join([*parts, MARK])


def patiently(lock: Callable[[int], bool]) -> None:
    """Take a lock in short tries, as new readers queue behind a writer that waits.

    `lock` waits so many milliseconds, and says if it succeeded. The tries grow to a second, to get past
    readers that overlap.
    """
    start, waited = time.monotonic(), 0.0
    while not lock(int(20 + 1000 * waited / WAIT_SECONDS)):
        if (waited := time.monotonic() - start) > WAIT_SECONDS:
            raise TimeoutError(f"another connection has held a lock for {WAIT_SECONDS} seconds")
        time.sleep(0.5)


class Database(ABC):
    """Errors never quote the URL's secrets."""

    file: Path | None = None

    def __init__(self, url: str) -> None:
        self._url = url

    def __str__(self) -> str:
        return shown(self._url)

    def check_name(self, table: TableName) -> None:
        if any("\0" in part or len(part.encode()) > LONGEST_NAME for part in filter(None, table)):
            raise SettingError(f"{table} is no name for a table; use up to {LONGEST_NAME} bytes of text.")

    @contextmanager
    def transaction(self, read_only: bool = False) -> Iterator[Cursor]:
        """It is rolled back unless it is committed."""
        try:
            with closing(self.connect(read_only)) as connection, connection.cursor() as cursor:
                self._begin(cursor, read_only)
                yield cursor
        except (DriverError, OSError, pa.ArrowException) as error:
            failure, verb = (InputError, "read from") if read_only else (SettingError, "write to")
            raise failure(f"Cannot {verb} {self} ({complaint(error, self._url)}).") from None

    @abstractmethod
    def connect(self, read_only: bool) -> Any: ...

    @abstractmethod
    def _begin(self, cursor: Cursor, read_only: bool) -> None: ...

    @abstractmethod
    def commit(self, cursor: Cursor, write_again: Callable[[], None]) -> None:
        """`write_again` repeats the transaction's work, should it have to start over."""

    @abstractmethod
    def selection(self, cursor: Cursor, rows: str, names: list[str]) -> tuple[list[str], list[pl.Expr]]:
        """How to select each column of `rows` so that no value is changed, and the casts that follow."""

    @abstractmethod
    def storable(self, column: pl.Series) -> pl.Series:
        """From text, numbers, booleans or lists of these, what a column here can hold."""

    @abstractmethod
    def exclude_writers(self, cursor: Cursor, table: TableName) -> None:
        """Make other writers of the table wait until the transaction ends."""

    @abstractmethod
    def describe(self, cursor: Cursor, table: TableName) -> Existing | None: ...

    @abstractmethod
    def create(self, cursor: Cursor, table: TableName, columns: Columns) -> None: ...

    @abstractmethod
    def drop_unless_used(self, cursor: Cursor, table: TableName, column: str) -> None:
        """Drop a column, unless something such as a view depends on it."""

    @abstractmethod
    def redefine(self, cursor: Cursor, table: TableName, old: Existing, columns: Columns) -> None:
        """Give an empty table the mark, and these columns beside its others. What depends on it stays."""
