"""Ratings: a customer's basket is what they liked."""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Report
from basket.data.ratings import is_liked
from basket.errors import SettingError
from basket.ingest.lines import Lines
from basket.ingest.numbering import Numbers
from basket.settings.reading import ReadSettings

_SCALES = (1, 5, 10, 20, 100)
_MEANS = {"customer_mean": "above their own mean", "item_mean": "above the item's mean"}


def scale(ratings: pl.Series, settings: ReadSettings) -> tuple[float, float]:
    """The ends of the scale, which a few stray ratings do not widen. Unknown ends are infinite."""
    if settings.scale is not None:
        return settings.scale
    if isinstance(settings.liked, float):  # the caller may know of a scale that would not be recognised
        return -math.inf, math.inf
    values = ratings.to_numpy() if len(ratings) else np.array([5.0])
    low, high = np.quantile(values, 0.03, method="higher"), np.quantile(values, 0.97, method="lower")
    top = next((top for top in _SCALES if high <= top and (top > 1 or values.max() <= 1)), math.inf)
    return 0 if low >= 0 else -math.inf, top


def liked_rule(low: float, top: float, settings: ReadSettings, report: Report) -> float | str:
    """By default the top quarter of a stated scale, which is 4 and 5 of 1 to 5."""
    if settings.liked is None and top == math.inf:
        raise SettingError(
            "The ratings are on no usual scale; give it with --scale, or the lowest liked one with --liked."
        )
    usual = top * 4 / 5 if settings.scale is None else low + (top - low) * 3 / 4
    rule = usual if settings.liked is None else settings.liked
    what = _MEANS[rule] if isinstance(rule, str) else f"{rule:g} or more"
    report.notes.append(f"A basket is what one customer rated {what}; --liked sets that rating.")
    return rule


def not_liked(
    lines: Lines, basket: Numbers, item: Numbers, rated: NDArray[np.bool_], rule: float | str
) -> NDArray[np.bool_]:
    """For each line, whether it holds a rating that fails the rule."""
    rows = np.flatnonzero(rated)
    ratings = pl.DataFrame(
        {
            "customer": basket[lines.order_header[rows]],
            "code": item[lines.product[rows]],
            "rating": lines.values["rating"].gather(lines.value_row[rows]),
        }
    )
    fails = np.zeros(len(lines), bool)
    fails[rows] = ~ratings.select(is_liked(rule)).to_series().to_numpy()
    return fails


def earlier(lines: Lines, basket: Numbers, item: Numbers, rated: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each line, whether its customer rated the item again later."""
    pair = basket[lines.order_header].astype(np.int64) << 32 | item[lines.product].astype(np.uint32)
    rows = pl.DataFrame(
        {"pair": pair, "time": lines.order_headers["time"].gather(lines.order_header)}
    ).with_row_index("line")
    again = rows.filter(rated).filter(pl.col("pair").is_duplicated()).sort("time", "line")
    earlier = np.zeros(len(lines), bool)
    earlier[again.filter(~pl.col("pair").is_last_distinct())["line"].to_numpy()] = True
    return earlier
