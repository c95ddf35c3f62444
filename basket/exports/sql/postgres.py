"""PostgreSQL's side of `Database`."""

import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs

import polars as pl

from basket.errors import SettingError
from basket.exports.sql.database import (
    MARK,
    WAIT_SECONDS,
    Columns,
    Cursor,
    Database,
    Existing,
    TableName,
    definition,
    patiently,
    quoted,
)

_EXACT_IN_ARROW = {"bool", "int2", "int4", "int8", "float4", "float8"}
# A timestamptz becomes the clock time in the connection's zone.
_TIMES = {"date": "date", "timestamp": "timestamp", "timestamptz": "timestamp"}
_PATIENCE = f"SET lock_timeout = {WAIT_SECONDS * 1000}"


class Postgres(Database):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        if "@" in url and not re.fullmatch(r"\w+://[^/@]*@[^@]*", url):
            raise SettingError("The database's URL is unclear; in a password, write @ as %40 and / as %2F.")

    def connect(self, read_only: bool) -> Any:
        try:
            from adbc_driver_postgresql import dbapi
        except ImportError:
            raise SettingError(
                "PostgreSQL needs a driver; install basket with the extra `postgres`."
            ) from None
        place, _, parameters = self._url.partition("://")[2].partition("?")
        if "PGCONNECT_TIMEOUT" not in os.environ and "connect_timeout" not in parse_qs(parameters):
            parameters = f"connect_timeout=30&{parameters}".rstrip("&")  # libpq would wait for ever
        return dbapi.connect(f"postgresql://{place}?{parameters}")

    def _begin(self, cursor: Cursor, read_only: bool) -> None:
        cursor.execute(_PATIENCE)
        cursor.execute("SET client_min_messages = error")
        cursor.execute(f"SET TRANSACTION READ {'ONLY' if read_only else 'WRITE'}")

    def commit(self, cursor: Cursor, write_again: Callable[[], None]) -> None:
        cursor.connection.commit()

    def selection(self, cursor: Cursor, rows: str, names: list[str]) -> tuple[list[str], list[pl.Expr]]:
        asked = ", ".join(f"pg_typeof({quoted(name)})" for name in names)
        blank_row = f"(SELECT * FROM {rows} LIMIT 0) AS no_rows RIGHT JOIN (SELECT) AS one_row ON true"
        found = cursor.execute(
            f"SELECT typname::text FROM unnest((SELECT ARRAY[{asked}] FROM {blank_row})) "
            "WITH ORDINALITY AS t (id, place) "
            "JOIN pg_type ON pg_type.oid = id ORDER BY place"
        ).fetchall()
        return [_selected(quoted(name), kind) for name, (kind,) in zip(names, found, strict=True)], []

    def storable(self, column: pl.Series) -> pl.Series:
        """Text cannot hold the character 0."""
        return column.str.replace_all("\0", "\ufffd", literal=True) if column.dtype == pl.String else column

    def exclude_writers(self, cursor: Cursor, table: TableName) -> None:
        cursor.execute(f"LOCK TABLE {table} IN EXCLUSIVE MODE")

    def describe(self, cursor: Cursor, table: TableName) -> Existing | None:
        found = cursor.execute(
            "SELECT attname::text, upper(format_type(atttypid, atttypmod)), "
            "EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND conname = 'made_by_basket') "
            "FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped "
            "AND attrelid = to_regclass(format('%I.%I', coalesce(nullif($1, ''), current_schema()), $2)) "
            "ORDER BY attnum",
            (table.schema or "", table.name),
        ).fetchall()
        return Existing({name: kind for name, kind, _ in found}, found[0][2]) if found else None

    def create(self, cursor: Cursor, table: TableName, columns: Columns) -> None:
        cursor.execute(f"CREATE TABLE {table} ({definition(columns)})")
        self._identify_rows(cursor, table)

    def drop_unless_used(self, cursor: Cursor, table: TableName, column: str) -> None:
        _attempt(cursor, f"ALTER TABLE {table} DROP {quoted(column)}", unless="dependent_objects_still_exist")

    def redefine(self, cursor: Cursor, table: TableName, old: Existing, columns: Columns) -> None:
        """The table is altered in place, which keeps its grants, views and publications."""
        self._exclude_readers(cursor, table)
        if not old.is_marked:
            cursor.execute(f"ALTER TABLE {table} ADD {MARK}")
            self._identify_rows(cursor, table)
        for name, kind in columns.items():
            if name not in old.columns:
                cursor.execute(f"ALTER TABLE {table} ADD COLUMN {quoted(name)} {kind}")
            elif old.columns[name] != kind:
                cursor.execute(f"ALTER TABLE {table} ALTER {quoted(name)} TYPE {kind} USING NULL")

    def _exclude_readers(self, cursor: Cursor, table: TableName) -> None:
        def lock(milliseconds: int) -> bool:
            cursor.execute(f"SET lock_timeout = {milliseconds}")
            return _attempt(cursor, f"LOCK TABLE {table}", unless="lock_not_available")

        patiently(lock)
        cursor.execute(_PATIENCE)

    def _identify_rows(self, cursor: Cursor, table: TableName) -> None:
        """A publication lets no row be deleted from a table that has neither a key nor this."""
        keyless = cursor.execute(
            "SELECT 1 FROM pg_class WHERE oid = to_regclass($1) AND relreplident = 'd' "
            "AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary)",
            (str(table),),
        ).fetchall()
        if keyless:
            cursor.execute(f"ALTER TABLE {table} REPLICA IDENTITY FULL")


def _attempt(cursor: Cursor, statement: str, unless: str) -> bool:
    """Whether it ran. The server catches the error `unless`, as the driver cannot return to a savepoint."""
    cursor.execute("SELECT set_config('basket.pending', $1, true)", (statement,)).fetchall()
    cursor.execute(
        "DO $$ BEGIN EXECUTE current_setting('basket.pending'); SET LOCAL basket.pending = ''; "
        f"EXCEPTION WHEN {unless} THEN NULL; END $$"
    )
    return cursor.execute("SELECT current_setting('basket.pending')").fetchall() == [("",)]


def _selected(column: str, kind: str) -> str:
    """Other types come as text: Arrow would give a uuid as bytes, and money in cents."""
    if kind in _TIMES:  # `infinity` and its like are no time
        return f"CASE WHEN {column} BETWEEN '0001-01-02' AND '9999-12-30' THEN {column}::{_TIMES[kind]} END"
    if kind in _EXACT_IN_ARROW:
        return column
    return column + ("::numeric::text" if kind == "money" else "::text[]" if kind[0] == "_" else "::text")
