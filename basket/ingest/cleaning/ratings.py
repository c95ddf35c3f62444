"""Ratings: a customer's basket is what they liked."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Report
from basket.ingest.lines import Lines
from basket.ingest.numbering import Numbers
from basket.settings.reading import ReadSettings

_SCALES = (1, 5, 10, 20, 100)


def lowest_liked(ratings: pl.Series, settings: ReadSettings, report: Report) -> float:
    """Four fifths of the scale, which a few stray ratings do not stretch."""
    high = ratings.to_numpy()[np.isfinite(ratings.to_numpy())]
    top = np.quantile(high, 0.99) if len(high) else 5
    scale = next((scale for scale in _SCALES if top <= scale), top)
    liked = 0.8 * scale if settings.liked is None else settings.liked
    report.notes.append(f"A basket is what one customer rated {liked:g} or more; --liked sets that rating.")
    return liked


def earlier_ratings(
    lines: Lines, basket: Numbers, item: Numbers, rated: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """For each line, whether its customer rated the item again later."""
    pair = basket[lines.head].astype(np.int64) << 32 | item[lines.product].astype(np.uint32)
    rows = pl.DataFrame({"pair": pair, "time": lines.heads["time"].gather(lines.head)}).with_row_index("line")
    again = rows.filter(rated).filter(pl.col("pair").is_duplicated()).sort("time", "line")
    earlier = np.zeros(len(lines), bool)
    earlier[again.filter(~pl.col("pair").is_last_distinct())["line"].to_numpy()] = True
    return earlier
