"""A query's rows as a Parquet file."""

import re
from pathlib import Path
from typing import Any

import polars as pl

from basket.errors import InputError
from basket.exports.sql.database import LONGEST_NAME, Database, quoted

_TOKEN = re.compile(
    r"""(?P<idle>--[^\n]*|/\*.*?\*/|;)          # what may follow the statement
    |\b[eE]'(?:\\.|[^'\\])*'|'[^']*'|"[^"]*"    # text and names, which may hold the same signs
    |(?P<tag>\$\w*\$).*?(?P=tag)|\S""",
    re.DOTALL | re.VERBOSE,
)


def copy_query(database: Database, query: str, parquet: Path, limit: int | None = None) -> None:
    """Stream a query's rows, up to the limit, into Parquet, on a connection that cannot write."""
    import pyarrow.parquet as pq

    end = max((token.end() for token in _TOKEN.finditer(query) if not token["idle"]), default=0)
    rows = f"(\n{query[:end]}\n) AS source"
    if limit is not None:
        rows = f"(SELECT * FROM {rows} LIMIT {limit:d}) AS first_rows"
    with database.transaction(read_only=True) as cursor:
        names = cursor.execute(f"SELECT * FROM {rows} LIMIT 0").fetch_arrow_table().schema.names
        for name in (name for name in names if names.count(name) > 1):
            cut = f" in their first {LONGEST_NAME} bytes" * (len(name.encode()) > LONGEST_NAME - 4)
            raise InputError(f"The query gives two columns of one name{cut}, {name!r}; rename one with AS.")
        selected, casts = database.selection(cursor, rows, names)
        columns = ", ".join(f"{sql} AS {quoted(name)}" for sql, name in zip(selected, names, strict=True))
        batches = cursor.execute(f"SELECT {columns} FROM {rows}").fetch_record_batch()

        def typed(batch: Any) -> Any:
            return pl.DataFrame(batch).with_columns(casts).to_arrow()

        with pq.ParquetWriter(parquet, typed(batches.schema.empty_table()).schema) as writer:
            for batch in batches:
                writer.write_table(typed(batch))
