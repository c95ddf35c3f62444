"""SQL in and out, through Arrow's ADBC drivers.

A table is emptied and filled again rather than swapped, so that its grants, indexes and views stay, and
readers see the old rows until the commit.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
from adbc_driver_manager import Error as DriverError

from basket.errors import BasketError, InputError, SettingError
from basket.exports.json_text import json_text
from basket.settings.urls import complaint, is_database, scheme_of, shown

_REGISTER = "basket_tables"  # says which tables are ours to replace, and which model each is from
_WAIT_MILLISECONDS = 60_000
_LONGEST_NAME = 63  # bytes; PostgreSQL would cut a longer one without a word
_TYPES = {pl.String: "TEXT", pl.Int64: "BIGINT", pl.Float64: "DOUBLE PRECISION", pl.Boolean: "BOOLEAN"}
_EXACT_IN_ARROW = {"bool", "int2", "int4", "int8", "float4", "float8", "date", "timestamp", "timestamptz"}


class TableName(NamedTuple):
    schema: str | None
    name: str

    def __str__(self) -> str:
        return ".".join(quoted(part) for part in self if part is not None)


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


class Database:
    """Errors never quote the URL's secrets."""

    def __init__(self, url: str) -> None:
        if not is_database(url):  # it is not repeated, as it may be a password in some other form
            raise SettingError("A database is named as postgresql://USER@HOST/NAME or sqlite:///FILE.")
        self._url, self._is_sqlite = url, scheme_of(url) == "sqlite"
        self.file = Path(url.partition(":///")[2]) if self._is_sqlite else None
        if self.file == Path():
            raise SettingError("An SQLite file is named as sqlite:///FILE, or sqlite:////ABSOLUTE/PATH.")
        if not self._is_sqlite and "@" in url and not re.fullmatch(r"\w+://[^/@]*@[^@]*", url):
            raise SettingError("The database's URL is unclear; in a password, write @ as %40 and / as %2F.")

    def __str__(self) -> str:
        return shown(self._url)

    def check_name(self, table: TableName) -> None:
        if self._is_sqlite and table.schema is not None:
            raise SettingError("SQLite has no schemas; leave out schema, or use prefix.")
        if any("\0" in part or len(part.encode()) > _LONGEST_NAME for part in filter(None, table)):
            raise SettingError(f"{table} is no name for a table; use up to {_LONGEST_NAME} bytes of text.")

    def copy_query(self, query: str, parquet: Path, limit: int | None = None) -> None:
        """Stream a query's rows, up to the limit, into Parquet, on a connection that cannot write."""
        import pyarrow.parquet as pq

        rows = f"(\n{query.strip().rstrip(';')}\n) AS source"
        if limit is not None:
            rows = f"(SELECT * FROM {rows} LIMIT {limit:d}) AS first_rows"
        with self._cursor(InputError, "read from", read_only=True) as cursor:
            columns = cursor.execute(f"SELECT * FROM {rows} LIMIT 0").fetch_arrow_table().schema
            if len(set(columns.names)) < len(columns):
                raise InputError("The query gives two columns of one name; rename one with AS.")
            if self._is_sqlite:
                selected, types = _sqlite_columns(cursor, rows, columns.names)
            else:
                selected, types = _postgres_columns(cursor, rows, columns.names), []
            batches = cursor.execute(f"SELECT {', '.join(selected)} FROM {rows}").fetch_record_batch()

            def typed(batch: Any) -> Any:
                return pl.DataFrame(batch).with_columns(types).to_arrow()

            with pq.ParquetWriter(parquet, typed(batches.schema.empty_table()).schema) as writer:
                for batch in batches:
                    writer.write_table(typed(batch))

    def check_replaceable(self, tables: list[TableName]) -> None:
        """Try the connection, and the rights to create and lock what `replacing` does. Changes nothing."""
        if self.file is None or self.file.exists():
            with self._cursor(SettingError, "write to") as cursor:
                for table in tables:
                    if self._registered_columns(cursor, table) is None:
                        cursor.execute(f"CREATE TABLE {table} (trial TEXT)")

    @contextmanager
    def replacing(self, tables: Mapping[TableName, pl.DataFrame], model: str) -> Iterator[None]:
        """Replace all the tables in one transaction, which commits if the block ends without an error."""
        with self._cursor(SettingError, "write to") as cursor:
            for table, frame in tables.items():
                self._replace(cursor, table, frame.select(map(self._storable, frame)), model)
            yield
            cursor.connection.commit()

    def _replace(self, cursor: Any, table: TableName, frame: pl.DataFrame, model: str) -> None:
        columns, before = _definition(frame), self._registered_columns(cursor, table)
        if before not in (None, columns):
            cursor.execute(f"DROP TABLE IF EXISTS {table}")
        # Where someone else's table has the name, this fails, and that table is safe.
        cursor.execute(f"CREATE TABLE {'' if before is None else 'IF NOT EXISTS'} {table} ({columns})")
        cursor.execute(f"DELETE FROM {table}")
        if frame.height:
            cursor.adbc_ingest(table.name, frame.to_arrow(), mode="append", db_schema_name=table.schema)
        cursor.execute(
            f"INSERT INTO {TableName(table.schema, _REGISTER)} VALUES ($1, $2, $3, $4) ON CONFLICT (name) "
            "DO UPDATE SET model = $2, row_count = $3, columns = $4",
            (table.name, model, frame.height, columns),
        )

    def _registered_columns(self, cursor: Any, table: TableName) -> str | None:
        """Also makes other writers of the register wait, so that two never fill one table."""
        register = TableName(table.schema, _REGISTER)
        cursor.execute(
            f"CREATE TABLE IF NOT EXISTS {register} "
            "(name TEXT PRIMARY KEY, model TEXT, row_count BIGINT, columns TEXT)"
        )
        if not self._is_sqlite:
            cursor.execute(f"LOCK TABLE {register} IN EXCLUSIVE MODE")
        found = cursor.execute(f"SELECT columns FROM {register} WHERE name = $1", (table.name,)).fetchall()
        return found[0][0] if found else None

    def _storable(self, column: pl.Series) -> pl.Expr:
        """A column as one of `_TYPES`, or a list of one. SQLite has no lists, and gets JSON."""
        name, dtype = pl.col(column.name), column.dtype
        if isinstance(dtype, pl.List):
            values = name.cast(pl.List(_widened(dtype.inner)))
            return json_text(values).alias(column.name) if self._is_sqlite else values
        return name.cast(_widened(dtype))

    @contextmanager
    def _cursor(self, failure: type[BasketError], verb: str, read_only: bool = False) -> Iterator[Any]:
        """In a transaction, which is rolled back unless it is committed."""
        try:
            with closing(self._connect(read_only)) as connection, connection.cursor() as cursor:
                if self._is_sqlite:
                    cursor.execute(f"PRAGMA busy_timeout = {_WAIT_MILLISECONDS}").fetchall()
                    if not read_only:  # lock at once: SQLite does not wait to turn a reader into a writer
                        cursor.execute("COMMIT").execute("BEGIN IMMEDIATE")
                else:
                    cursor.execute(f"SET lock_timeout = {_WAIT_MILLISECONDS}")
                    cursor.execute("SET client_min_messages = error")
                    cursor.execute(f"SET TRANSACTION READ {'ONLY' if read_only else 'WRITE'}")
                yield cursor
        except (DriverError, OSError, pa.ArrowException) as error:
            raise failure(f"Cannot {verb} {self} ({complaint(error, self._url)}).") from None

    def _connect(self, read_only: bool) -> Any:
        if self.file is not None:
            from adbc_driver_sqlite import dbapi as sqlite

            if not read_only:
                self.file.parent.mkdir(parents=True, exist_ok=True)
            return sqlite.connect(f"{self.file.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}")
        try:
            from adbc_driver_postgresql import dbapi as postgres
        except ImportError:
            raise SettingError(
                "PostgreSQL needs a driver; install basket with the extra `postgres`."
            ) from None
        os.environ.setdefault("PGCONNECT_TIMEOUT", "30")  # libpq would wait for ever
        return postgres.connect("postgresql://" + self._url.partition("://")[2])


def _widened(dtype: Any) -> Any:
    if dtype.is_integer() and dtype != pl.UInt64:
        return pl.Int64
    return pl.Float64 if dtype.is_float() else pl.Boolean if dtype == pl.Boolean else pl.String


def _definition(frame: pl.DataFrame) -> str:
    parts = [
        f"{quoted(name)} " + (f"{_TYPES[dtype.inner]}[]" if isinstance(dtype, pl.List) else _TYPES[dtype])  # type: ignore[index]
        for name, dtype in frame.schema.items()
    ]
    if "rank" in frame.columns and "recommendation" in frame.columns:
        parts.append(f'PRIMARY KEY ({quoted(frame.columns[0])}, "rank")')
    return ", ".join(parts)


def _postgres_columns(cursor: Any, rows: str, names: list[str]) -> list[str]:
    """Other types come as text: Arrow would give a uuid as bytes, and money in cents."""
    asked = ", ".join(f"pg_typeof({quoted(name)})" for name in names)
    blank_row = f"(SELECT * FROM {rows} LIMIT 0) AS no_rows RIGHT JOIN (SELECT) AS one_row ON true"
    found = cursor.execute(
        f"SELECT typname::text FROM unnest((SELECT ARRAY[{asked}] FROM {blank_row})) "
        "WITH ORDINALITY AS t (id, place) "
        "JOIN pg_type ON pg_type.oid = id ORDER BY place"
    ).fetchall()

    def cast(kind: str) -> str:
        if kind in _EXACT_IN_ARROW:
            return ""
        return "::numeric::text" if kind == "money" else "::text[]" if kind.startswith("_") else "::text"

    return [
        f"{quoted(name)}{cast(kind)} AS {quoted(name)}" for name, (kind,) in zip(names, found, strict=True)
    ]


def _sqlite_columns(cursor: Any, rows: str, names: list[str]) -> tuple[list[str], list[pl.Expr]]:
    """A column may mix types, and the driver goes by the first rows. So all values travel as text, and
    each column is then given the narrowest type that holds them all."""
    columns = list(map(quoted, names))
    ranks = (
        f"CASE typeof({c}) WHEN 'null' THEN 0 WHEN 'integer' THEN 1 WHEN 'real' THEN 2 ELSE 3 END"
        for c in columns
    )
    widest = cursor.execute(f"SELECT {', '.join(f'max({rank})' for rank in ranks)} FROM {rows}").fetchall()[0]
    selected = [
        f"iif(typeof({c}) = 'blob', hex({c}), coalesce(CAST({c} AS TEXT), '')) AS {c}" for c in columns
    ]
    kinds = [{1: pl.Int64, 2: pl.Float64}.get(rank, pl.String) for rank in widest]
    return selected, [pl.nth(n).cast(pl.String).replace("", None).cast(kind) for n, kind in enumerate(kinds)]
