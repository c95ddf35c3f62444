"""How the numbers in a table of records are cut into ranges: `4`, `age=5` or `age=30,40`."""

from collections.abc import Iterable, Mapping
from math import isfinite
from numbers import Real
from typing import Any

from basket.errors import SettingError
from basket.settings.lookup import several

Cut = int | tuple[float, ...]
"""A number of ranges, or the edges between them. 0 ranges keep the values as they are."""


def parse_bins(entries: Iterable[str]) -> dict[str | None, Cut]:
    """Column -> its cut. The count for all other columns stands under None."""
    return dict(map(_parsed, entries))


def spell_bins(bins: Any) -> list[str]:
    """Python's count, or mapping of columns to counts and edges, as the entries of the flag."""
    if not isinstance(bins, Mapping):
        entries = list(several(bins))
        is_edges = isinstance(bins, Iterable) and any(isinstance(entry, Real) for entry in entries)
        return [_spelled(entries)] if is_edges else list(map(str, entries))
    return [f"{column}={_spelled(cut)}" for column, cut in bins.items()]


def _spelled(cut: Any) -> str:
    return str(cut) if isinstance(cut, str | Real | None) else "".join(f"{edge}," for edge in several(cut))


def _parsed(entry: str) -> tuple[str | None, Cut]:
    column, _, cut = (part.strip() for part in entry.rpartition("="))
    if cut.isdecimal():
        return column or None, int(cut)
    try:
        edges = {float(edge) for edge in cut.strip("[]()").split(",") if edge.strip()}
    except ValueError:
        edges = set()
    # Those who know `pandas.cut` write the open ends as infinities.
    if not column or not (finite := sorted(filter(isfinite, edges))):
        raise SettingError(
            f"bins is {entry.rstrip(',')!r}; give a number of ranges such as 4, or a column with its "
            "number or its edges, such as age=5 or age=30,40."
        )
    return column, tuple(finite)
