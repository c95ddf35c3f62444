"""Orders that a source holds more than once: exports that overlap, or an event that fired twice."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.ingest.dates import to_times
from basket.ingest.lines import SOURCE, Lines
from basket.ingest.numbering import Numbers
from basket.ingest.pieces import look_up
from basket.ingest.table import ROW


def older_copies(
    lines: Lines,
    basket: Numbers,
    item: Numbers,
    returned: NDArray[np.bool_],
    counted: NDArray[np.bool_],
    modified: list[float],
) -> NDArray[np.bool_]:
    """For each line, whether a newer copy of its order replaces it. `returned` and `counted` are by line.

    Two files hold copies if most orders that they share have an item in both. Otherwise they hold parts
    of those orders, as when one export is cut into files, and all their lines count.
    """
    heads = lines.heads
    row = heads[ROW].fill_null(0).to_numpy() if ROW in heads.columns else 0
    age = _recency(heads, modified)[heads[SOURCE].to_numpy()] << 32 | row
    oldest, newest = np.full(basket.max() + 1, np.iinfo(np.int64).max), np.zeros(basket.max() + 1, np.int64)
    np.minimum.at(oldest, basket, age)
    np.maximum.at(newest, basket, age)
    rows = np.flatnonzero(look_up((oldest < newest)[basket], lines.head) & counted)
    head = lines.head[rows]
    # A later refund line adds to an order, and is no new copy of its sales.
    order = basket[head].astype(np.int64) << 1 | returned[rows]
    found = pl.DataFrame({"line": rows, "order": order, "age": age[head], "item": item[lines.product[rows]]})
    found = found.with_columns(
        newest=pl.col("age").max().over("order"), latest=pl.col("age").max().over("order", "item")
    ).filter(pl.col("age") < pl.col("newest"))
    found = found.with_columns(file=pl.col("age") // 2**32, newer_file=pl.col("newest") // 2**32)
    votes = found.group_by("file", "newer_file", "order").agg(
        again=(pl.col("latest") == pl.col("newest")).any()
    )
    overlaps = votes.group_by("file", "newer_file").agg(pl.col("again").mean()).filter(pl.col("again") >= 0.5)
    older = np.zeros(len(lines), bool)
    older[found.join(overlaps, on=["file", "newer_file"], how="semi")["line"].to_numpy()] = True
    return older


def _recency(heads: pl.DataFrame, modified: list[float]) -> NDArray[np.int64]:
    """Each table's rank: by the latest date in it, then by when its file was written, then as given."""
    dates = [to_times(heads["updated"]).times] if "updated" in heads.columns else []
    latest = heads.select(SOURCE, latest=pl.max_horizontal("time", *dates)).group_by(SOURCE).max()
    by_table = dict(latest.select(SOURCE, pl.col("latest").to_physical().fill_null(0)).iter_rows())
    order = sorted(range(len(modified)), key=lambda table: (by_table.get(table, 0), modified[table]))
    return np.argsort(order)
