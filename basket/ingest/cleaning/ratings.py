"""Ratings: a customer's basket is what they liked."""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Report
from basket.errors import SettingError
from basket.ingest.lines import Lines
from basket.ingest.numbering import Numbers
from basket.settings.reading import ReadSettings

_SCALES = (1, 5, 10, 20, 100)


def scale(ratings: pl.Series) -> float:
    """The top of the scale, which a few stray ratings do not stretch."""
    high = float(np.quantile(ratings.to_numpy(), 0.97, method="lower")) if len(ratings) else 5.0
    return next(
        (top for top in _SCALES if high <= top and (top > 1 or ratings.to_numpy().max() <= 1)), math.inf
    )


def lowest_liked(top: float, settings: ReadSettings, report: Report) -> float:
    if settings.liked is None and top == math.inf:
        raise SettingError(
            "The ratings are on no usual scale; give the lowest that counts as liked with --liked."
        )
    liked = top * 4 / 5 if settings.liked is None else settings.liked
    report.notes.append(f"A basket is what one customer rated {liked:g} or more; --liked sets that rating.")
    return liked


def earlier(lines: Lines, basket: Numbers, item: Numbers, rated: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each line, whether its customer rated the item again later."""
    pair = basket[lines.head].astype(np.int64) << 32 | item[lines.product].astype(np.uint32)
    rows = pl.DataFrame({"pair": pair, "time": lines.heads["time"].gather(lines.head)}).with_row_index("line")
    again = rows.filter(rated).filter(pl.col("pair").is_duplicated()).sort("time", "line")
    earlier = np.zeros(len(lines), bool)
    earlier[again.filter(~pl.col("pair").is_last_distinct())["line"].to_numpy()] = True
    return earlier
