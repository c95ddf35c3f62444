"""Parquet files, read in bounded memory."""

from itertools import accumulate
from pathlib import Path

import polars as pl

_SMALL_BYTES = 8 << 20
_LARGE_GROUP = 400_000  # rows


def scan_parquet(path: Path) -> pl.LazyFrame:
    """polars decodes several row groups ahead of their reader, so large ones are scanned one by one."""
    whole = pl.scan_parquet(path, glob=False)
    sizes = _row_groups(path) if path.stat().st_size > _SMALL_BYTES else []
    if len(sizes) < 2 or sum(sizes) < _LARGE_GROUP * len(sizes):
        return whole
    return pl.concat(map(whole.slice, accumulate(sizes, initial=0), sizes), parallel=False)


def _row_groups(path: Path) -> list[int]:
    """Their sizes. None of a file that Arrow cannot read: polars may, or else says what is wrong with it."""
    import pyarrow as pa
    from pyarrow import parquet

    try:
        footer = parquet.read_metadata(path)
    except (pa.ArrowException, OSError):
        return []
    return [footer.row_group(number).num_rows for number in range(footer.num_row_groups)]
