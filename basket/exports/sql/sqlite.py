"""SQLite's side of `Database`."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from adbc_driver_manager import Error as DriverError

from basket.errors import SettingError
from basket.exports.json_text import json_text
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

_COMMIT_WAIT_MILLISECONDS = 100


class Sqlite(Database):
    file: Path

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.file = Path(url.partition(":///")[2])
        if self.file == Path():
            raise SettingError("An SQLite file is named as sqlite:///FILE, or sqlite:////ABSOLUTE/PATH.")

    def check_name(self, table: TableName) -> None:
        if table.schema is not None:
            raise SettingError("SQLite has no schemas; leave out schema, or use prefix.")
        super().check_name(table)

    def connect(self, read_only: bool) -> Any:
        from adbc_driver_sqlite import dbapi

        if not read_only:
            self.file.parent.mkdir(parents=True, exist_ok=True)
        return dbapi.connect(f"{self.file.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}")

    def _begin(self, cursor: Cursor, read_only: bool) -> None:
        cursor.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}").fetchall()
        if not read_only:
            # Changed pages stay in memory: to spill them into the file would lock out its readers.
            cursor.execute("COMMIT").execute("PRAGMA cache_spill = OFF")
            # Lock at once, as SQLite does not wait to turn a reader into a writer.
            patiently(partial(_lock, cursor, "IMMEDIATE"))

    def commit(self, cursor: Cursor, write_again: Callable[[], None]) -> None:
        """Outside WAL mode, a commit that waits for a reader turns all new readers away until it ends. So
        it gives up at once, and the work is done again when the file is free."""
        cursor.execute(f"PRAGMA busy_timeout = {_COMMIT_WAIT_MILLISECONDS}").fetchall()
        try:
            cursor.connection.commit()
        except DriverError as error:
            if "locked" not in str(error):
                raise
            cursor.execute("ROLLBACK")
            patiently(partial(_lock, cursor, "EXCLUSIVE"))
            write_again()
            cursor.connection.commit()

    def selection(self, cursor: Cursor, rows: str, names: list[str]) -> tuple[list[str], list[pl.Expr]]:
        """A column may mix types, and the driver goes by the first rows. So all values travel as text, and
        each column is then given the narrowest type that holds them all."""
        columns = list(map(quoted, names))
        ranks = (
            f"max(CASE typeof({c}) WHEN 'null' THEN 0 WHEN 'integer' THEN 1 WHEN 'real' THEN 2 ELSE 3 END)"
            for c in columns
        )
        widest = cursor.execute(f"SELECT {', '.join(ranks)} FROM {rows}").fetchall()[0]
        selected = [f"iif(typeof({c}) = 'blob', hex({c}), coalesce(CAST({c} AS TEXT), ''))" for c in columns]
        kinds = [{1: pl.Int64, 2: pl.Float64}.get(rank, pl.String) for rank in widest]
        casts = [pl.nth(n).cast(pl.String).replace("", None).cast(kind) for n, kind in enumerate(kinds)]
        return selected, casts

    def storable(self, column: pl.Series) -> pl.Series:
        """A list becomes JSON."""
        if column.dtype != pl.List:
            return column
        return column.to_frame("list").select(json_text(pl.col("list"))).to_series()

    def exclude_writers(self, cursor: Cursor, table: TableName) -> None:
        """The transaction began by locking the whole file."""

    def describe(self, cursor: Cursor, table: TableName) -> Existing | None:
        if not (found := _statements(cursor, table, "'table', 'view'")):
            return None
        columns = cursor.execute("SELECT name, type FROM pragma_table_info($1)", (table.name,)).fetchall()
        return Existing(dict(columns), MARK in found[0])

    def create(self, cursor: Cursor, table: TableName, columns: Columns) -> None:
        cursor.execute(f"CREATE TABLE {table} ({definition(columns)})")

    def drop_unless_used(self, cursor: Cursor, table: TableName, column: str) -> None:
        with suppress(DriverError, OSError):
            cursor.execute(f"ALTER TABLE {table} DROP COLUMN {quoted(column)}")

    def redefine(self, cursor: Cursor, table: TableName, old: Existing, columns: Columns) -> None:
        """SQLite can change neither a type nor a constraint. Views outlast a table that is made anew."""
        attached = _statements(cursor, table, "'index', 'trigger'")
        cursor.execute(f"DROP TABLE {table}")
        ours = {name.casefold() for name in columns}
        others = {name: kind for name, kind in old.columns.items() if name.casefold() not in ours}
        self.create(cursor, table, columns | others)
        for statement in attached:
            cursor.execute(statement)


def _lock(cursor: Cursor, kind: str, milliseconds: int) -> bool:
    cursor.execute(f"PRAGMA busy_timeout = {milliseconds}").fetchall()
    try:
        cursor.execute(f"BEGIN {kind}")
    except (DriverError, OSError) as error:
        if "locked" in str(error):
            return False
        raise
    return True


def _statements(cursor: Cursor, table: TableName, kinds: str) -> list[str]:
    """Those that made the table, or what is attached to it."""
    found = cursor.execute(
        f"SELECT sql FROM sqlite_master WHERE tbl_name = $1 COLLATE NOCASE "
        f"AND type IN ({kinds}) AND sql NOTNULL",
        (table.name,),
    )
    return [statement for (statement,) in found.fetchall()]
