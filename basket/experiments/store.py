"""The event store, format 1: four tables in SQLite or PostgreSQL, with the same SQL for both.

Each table's primary key makes a write idempotent, so a retry never counts twice. Ids are keyed hashes.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl
import pyarrow as pa
from adbc_driver_manager import Error as DriverError

from basket.errors import ModelError, SettingError
from basket.experiments.events import EventRows
from basket.experiments.state import DAY, NO_EXPERIMENT, ExperimentState, now
from basket.exports.sql import database_at
from basket.model.store import Folder
from basket.settings.urls import complaint

FORMAT = 1
_WAIT_MILLISECONDS = 5000
_DELETED_AT_ONCE = 50_000
_POSTGRES_ROW_BYTES = 170  # a row of `interactions` with its index entry


class _EventTable(NamedTuple):
    key: str
    values: str
    on_conflict: str = "NOTHING"

    @property
    def columns(self) -> list[str]:
        return f"{self.key}, {self.values}".split(", ")


_TABLES = {
    # A visitor's first lookup that had something to show.
    "exposures": _EventTable(
        "experiment, visitor",
        "control, time",
        "UPDATE SET time = excluded.time WHERE excluded.time < old.time",
    ),
    # In this order of keys, a slot's counts are one sequential scan.
    "interactions": _EventTable("experiment, action, slot, control, id", "visitor, time"),
    # `revenue` is from a keyed call, and `exported` from the shop's export.
    "purchases": _EventTable(
        "order_id, visitor",
        "experiment, time, keyed, revenue, exported",
        "UPDATE SET keyed = old.keyed | excluded.keyed, revenue = coalesce(excluded.revenue, old.revenue), "
        "exported = coalesce(excluded.exported, old.exported)",
    ),
    "customers": _EventTable("experiment, customer, visitor", "time", "UPDATE SET time = excluded.time"),
}
_MONEY = ("DOUBLE PRECISION", pa.float64())
_TYPES = {"slot": ("TEXT", pa.string()), "revenue": _MONEY, "exported": _MONEY}
_INTEGER = ("BIGINT", pa.int64())


def sqlite_file(folder: Folder) -> Path:
    return Path(folder, "state", "events.sqlite")


class EventStore:
    """One connection, which opens on first use and again after an error. For one thread at a time."""

    def __init__(self, folder: Folder, url: str | None) -> None:
        self.url = url
        self._database = database_at(url or f"sqlite:///{sqlite_file(folder)}")
        self._connection: Any = None
        self._opened: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(DriverError):
                connection.close()

    def write(self, rows: EventRows) -> None:
        """All of the rows are on disk when it returns, or none."""
        filled = {name: found for name, found in vars(rows).items() if found}
        with self._cursor() as cursor:
            # Through temporary tables, as a bulk load cannot skip the keys that are there.
            for name, found in filled.items():
                cursor.execute(f"{'TRUNCATE' if self.url else 'DELETE FROM'} new_{name}")
                cursor.adbc_ingest(f"new_{name}", _arrow(_TABLES[name], found), "append", temporary=True)
            cursor.execute(self._begin)
            for name in filled:  # in the order of their keys, or two writers could deadlock
                key, _, on_conflict = _TABLES[name]
                cursor.execute(
                    f"INSERT INTO basket_{name} AS old SELECT * FROM new_{name} WHERE true "
                    f"ORDER BY {key} ON CONFLICT ({key}) DO {on_conflict}"
                )
            cursor.execute("COMMIT")

    def select(self, table: str, columns: str, experiment: int, rest: str = "") -> pl.DataFrame:
        """One experiment's rows. `rest` follows the WHERE clause."""
        with self._cursor() as cursor:
            cursor.execute(f"SELECT {columns} FROM basket_{table} WHERE experiment = {experiment:d} {rest}")
            return pl.DataFrame(cursor.fetch_arrow_table())

    def purchases(self, experiment: int) -> pl.DataFrame:
        # SQLite's driver takes a column's type from its first rows, which must not be null.
        money = "coalesce(revenue, -1.0) AS revenue, coalesce(exported, -1.0) AS exported"
        found = self.select("purchases", f"order_id, visitor, experiment, time, keyed, {money}", experiment)
        return found.with_columns(pl.col("revenue", "exported").cast(pl.Float64).replace(-1.0, None))

    def megabytes(self) -> float:
        """Room that deleted rows have freed does not count. For PostgreSQL it is an estimate."""
        tables = ", ".join(f"'basket_{name}'::regclass" for name in _TABLES)
        query = (
            f"SELECT sum(n_live_tup)::bigint * {_POSTGRES_ROW_BYTES} FROM pg_stat_user_tables "
            f"WHERE relid IN ({tables})"
            if self.url
            else "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        with self._cursor() as cursor:
            return cursor.execute(query).fetchall()[0][0] / 1e6

    def expire(self, state: ExperimentState) -> None:
        """An experiment's events go together, so that its results never shrink. Others go by their age."""
        conditions = [f"experiment = {each.started}" for each in state.experiments if state.has_expired(each)]
        conditions.append(f"experiment = {NO_EXPERIMENT} AND time < {now() - state.retention_days * DAY}")
        with self._cursor() as cursor:
            for name, table in _TABLES.items():
                for condition in conditions:
                    some = f"SELECT {table.key} FROM basket_{name} WHERE {condition} LIMIT {_DELETED_AT_ONCE}"
                    while cursor.execute(f"SELECT 1 FROM ({some}) AS due LIMIT 1").fetchall():
                        cursor.execute(f"DELETE FROM basket_{name} WHERE ({table.key}) IN ({some})")
                        time.sleep(0.1)  # lets the service's writers in

    def erase(self, visitors: Collection[int], customers: Collection[int]) -> int:
        """Delete all rows of these visitors and of these customers' visitors. Returns how many had any."""
        with self._cursor() as cursor:
            cursor.execute(self._begin)
            linked = f"SELECT visitor FROM basket_customers WHERE customer IN ({_listed(customers)})"
            doomed = _listed({*visitors, *(row[0] for row in cursor.execute(linked).fetchall())})
            found = set()
            for name in _TABLES:
                cursor.execute(f"DELETE FROM basket_{name} WHERE visitor IN ({doomed}) RETURNING visitor")
                found |= set(cursor.fetchall())
            cursor.execute("COMMIT")
            if not self.url:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()  # the log holds old pages
        return len(found)

    @property
    def _begin(self) -> str:
        return "BEGIN" if self.url else "BEGIN IMMEDIATE"

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        if self._opened != self._inode():  # the file was deleted or restored, and writes to it would be lost
            self.close()
        try:
            if is_new := self._connection is None:
                self._connection = self._database.connect(read_only=False)
                self._connection.adbc_connection.set_autocommit(True)
            with self._connection.cursor() as cursor:
                if is_new:
                    self._prepare(cursor)
                    self._opened = self._inode()
                yield cursor
        except (DriverError, OSError, pa.ArrowException, SettingError) as error:
            self.close()  # which rolls back
            raise ModelError(
                f"Cannot use the event store {self._database} ({complaint(error, self.url or '')})."
            ) from None

    def _inode(self) -> int | None:
        with suppress(OSError):
            return self._database.file.stat().st_ino if self._database.file else None
        return None

    def _prepare(self, cursor: Any) -> None:
        if self.url:
            cursor.execute(f"SET lock_timeout = {_WAIT_MILLISECONDS}").execute(
                "SET client_min_messages = error"
            )
            exists = "SELECT 1 WHERE to_regclass('basket_events_format') IS NOT NULL"
        else:
            for pragma in (f"busy_timeout = {_WAIT_MILLISECONDS}", *_PRAGMAS):
                cursor.execute(f"PRAGMA {pragma}").fetchall()
            exists = "SELECT 1 FROM sqlite_master WHERE name = 'basket_events_format'"
        if not cursor.execute(exists).fetchall():
            cursor.execute(self._begin)
            if self.url:
                cursor.execute("SELECT 1 FROM pg_advisory_xact_lock(hashtext('basket_events'))").fetchall()
            for name, table in _TABLES.items():
                cursor.execute(
                    f"CREATE TABLE IF NOT EXISTS basket_{name} "
                    f"({_definition(table)}, PRIMARY KEY ({table.key}))"
                    + ("" if self.url else " WITHOUT ROWID")
                )
            cursor.execute(f"CREATE TABLE IF NOT EXISTS basket_events_format AS SELECT {FORMAT} AS version")
            cursor.execute("COMMIT")
        if (stored := cursor.execute("SELECT version FROM basket_events_format").fetchall()[0][0]) != FORMAT:
            raise SettingError(f"it has format {stored}, and this release reads {FORMAT}; upgrade basket")
        for name, table in _TABLES.items():
            cursor.execute(f"CREATE TEMP TABLE new_{name} ({_definition(table)})")


_PRAGMAS = (
    "journal_mode = WAL",  # readers and the writer do not wait for each other
    "synchronous = FULL",
    "secure_delete = ON",
    "cache_size = -32000",  # keys are hashes, so a batch touches pages all over its table
    "temp_store = MEMORY",
    "journal_size_limit = 67108864",
    "wal_autocheckpoint = 10000",
)


def _definition(table: _EventTable) -> str:
    return ", ".join(f"{name} {_TYPES.get(name, _INTEGER)[0]}" for name in table.columns)


def _arrow(table: _EventTable, rows: list[tuple[Any, ...]]) -> pa.Table:
    """Rows of one key are merged, as PostgreSQL updates a row only once in a statement."""
    schema = pa.schema({name: _TYPES.get(name, _INTEGER)[1] for name in table.columns})
    found = pa.table(list(map(list, zip(*rows, strict=True))), schema=schema)
    if table.on_conflict == "NOTHING":
        return found
    merged = [(name, {"time": "min", "keyed": "max"}.get(name, "last")) for name in table.values.split(", ")]
    return (
        found.group_by(table.key.split(", "), use_threads=False)
        .aggregate(merged)
        .rename_columns(table.columns)
    )


def _listed(hashes: Collection[int]) -> str:
    return ", ".join(f"{each:d}" for each in hashes) or "NULL"
