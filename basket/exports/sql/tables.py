"""Replace the tables that basket made in a database, and never another.

A table is emptied and filled again rather than swapped, so that its grants, indexes and views stay, and
readers see the old rows until the commit.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import polars as pl

from basket.errors import SettingError
from basket.exports.sql.database import (
    LONGEST_NAME,
    MARK,
    Columns,
    Cursor,
    Database,
    Existing,
    TableName,
    definition,
    quoted,
)

Tables = Mapping[TableName, pl.DataFrame]

_REGISTER = "basket_tables"  # says which model each table is from, and which of its columns are ours
_TYPES = {pl.String: "TEXT", pl.Int64: "BIGINT", pl.Float64: "DOUBLE PRECISION", pl.Boolean: "BOOLEAN"}
_REGISTERED_COLUMN = re.compile(r'(?:^|, )"((?:[^"]|"")*)" ([A-Z \[\]]+)')


@contextmanager
def replacing(database: Database, tables: Tables, model: str) -> Iterator[None]:
    """Replace all the tables in one transaction, which commits if the block ends without an error."""
    with database.transaction() as cursor:

        def write() -> None:
            for name, frame in tables.items():
                _OwnTable(database, cursor, name).replace(frame, model)

        write()
        yield
        database.commit(cursor, write)


def rehearse(database: Database, tables: Tables) -> None:
    """Do all that `replacing` does, and roll it back."""
    _try(database, tables, lambda table: table.replace(tables[table.name], ""))


def check_replaceable(database: Database, names: Iterable[TableName]) -> None:
    """Try the connection, whose the tables are, and the rights that `replacing` needs. Changes nothing."""
    _try(database, names, _OwnTable.try_rights)


def _try(database: Database, names: Iterable[TableName], step: Callable[["_OwnTable"], None]) -> None:
    if database.file is None or database.file.exists():
        with database.transaction() as cursor:
            for name in names:
                step(_OwnTable(database, cursor, name))


class _OwnTable:
    """One of our tables, or its name while that is free, within a transaction."""

    def __init__(self, database: Database, cursor: Cursor, name: TableName) -> None:
        self._database, self._cursor, self.name = database, cursor, name
        self._register = TableName(name.schema, _REGISTER)
        if database.describe(cursor, self._register) is None:  # which needs the right to create tables
            cursor.execute(
                f"CREATE TABLE IF NOT EXISTS {self._register} "
                "(name TEXT PRIMARY KEY, model TEXT, row_count BIGINT, columns TEXT)"
            )
        database.exclude_writers(cursor, self._register)  # so that two never fill one table
        entry = f"SELECT columns, row_count FROM {self._register} WHERE name = $1"
        text, rows = next(iter(cursor.execute(entry, (name.name,)).fetchall()), ("", 0))
        found = _REGISTERED_COLUMN.findall(text)
        names = _column_names(column.replace('""', '"') for column, _ in found)
        self._registered: Columns = dict(zip(names, (kind for _, kind in found), strict=True))
        self._old = database.describe(cursor, name)
        if self._old and not self._old.is_marked and (MARK in text or not self._is_as_left(self._old, rows)):
            raise SettingError(
                f"{name} already exists in {database}, and basket did not make it; "
                "drop or rename it, or give another prefix."
            )

    def _is_as_left(self, old: Existing, rows: int) -> bool:
        """Release 0.2.0 set no mark. Such a table is ours if it has the registered columns and rows."""
        count = f"SELECT count(*) FROM {self.name}"
        return old.columns == self._registered and self._cursor.execute(count).fetchall() == [(rows,)]

    def try_rights(self) -> None:
        if self._old is None:
            self._database.create(self._cursor, self.name, {"trial": "TEXT"})
        elif not self._old.is_marked:
            self._database.redefine(self._cursor, self.name, self._old, self._old.columns)
        self._cursor.execute(f"DELETE FROM {self.name} WHERE 1 = 0")
        column = quoted(next(iter(self._old.columns)) if self._old else "trial")
        self._cursor.execute(f"INSERT INTO {self.name} ({column}) SELECT NULL WHERE 1 = 0")
        self._enter("", 0, {})

    def replace(self, frame: pl.DataFrame, model: str) -> None:
        values = (self._database.storable(column.cast(_widened(column.dtype))) for column in frame)
        frame = pl.DataFrame(dict(zip(_column_names(frame.columns), values, strict=True)))
        columns = {name: _sql_type(dtype) for name, dtype in frame.schema.items()}
        if self._old is None:
            self._database.create(self._cursor, self.name, columns)
        else:
            self._empty(self._old, columns)
        if frame.height:
            rows, (schema, name) = frame.to_arrow(), self.name
            self._cursor.adbc_ingest(name, rows, mode="append", db_schema_name=schema)
        self._enter(model, frame.height, columns)

    def _empty(self, old: Existing, columns: Columns) -> None:
        """A column that is no longer exported goes, unless a view uses it. Then it stays, with no values."""
        database, cursor = self._database, self._cursor
        if not old.is_marked:  # first, as a publication may allow no deletion without it
            database.redefine(cursor, self.name, old, old.columns)
            old = old._replace(is_marked=True)
        cursor.execute(f"DELETE FROM {self.name}")
        gone = (self._registered.keys() - columns.keys()) & old.columns.keys()
        if gone or not columns.items() <= old.columns.items():
            database.redefine(cursor, self.name, old, columns)
            for name in gone:
                database.drop_unless_used(cursor, self.name, name)

    def _enter(self, model: str, rows: int, columns: Columns) -> None:
        self._cursor.execute(
            f"INSERT INTO {self._register} VALUES ($1, $2, $3, $4) ON CONFLICT (name) "
            "DO UPDATE SET model = $2, row_count = $3, columns = $4",
            (self.name.name, model, rows, definition(columns)),
        )


def _column_names(names: Iterable[str]) -> list[str]:
    """Cut to a length that PostgreSQL keeps, and told apart in any letter case, as SQLite needs."""
    fitted: dict[str, str] = {}
    for name in names:
        fitting, number = _cut(name, ""), 1
        while fitting.casefold() in fitted:
            number += 1
            fitting = _cut(name, f"_{number}")
        fitted[fitting.casefold()] = fitting
    return list(fitted.values())


def _cut(name: str, ending: str) -> str:
    return name.encode()[: LONGEST_NAME - len(ending)].decode(errors="ignore") + ending


def _widened(dtype: Any) -> Any:
    """One of `_TYPES`, or a list of one."""
    if isinstance(dtype, pl.List):
        return pl.List(_widened(dtype.inner))
    if dtype.is_integer() and dtype != pl.UInt64:
        return pl.Int64
    return pl.Float64 if dtype.is_float() else pl.Boolean if dtype == pl.Boolean else pl.String


def _sql_type(dtype: Any) -> str:
    return f"{_sql_type(dtype.inner)}[]" if isinstance(dtype, pl.List) else _TYPES[dtype]
