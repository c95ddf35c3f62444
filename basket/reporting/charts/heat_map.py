"""Category by category, with those that go together side by side."""

from dataclasses import dataclass
from math import log2
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.reporting.charts.style import BLUE, INK, ORANGE, Figure, axis, figure, literal, shortened
from basket.reporting.wording import times

CATEGORIES, CLOSEST_PAIRS = 24, 10
_COLOURS = [[0, ORANGE], [0.25, "#eeb388"], [0.5, "#f7f6f3"], [0.75, "#8dbbdc"], [1, BLUE]]
_TICKS = (0.25, 0.5, 0.67, 1, 1.5, 2, 4)

Pair = dict[str, Any]
"""A row of the table of categories."""


@dataclass(frozen=True)
class HeatMap:
    """The page writes it as a table, whose row names stay in view; Python gets it as a `figure`."""

    names: list[str]
    cells: list[list[Pair | None]]
    """None where there are too few orders to judge."""
    reach: float
    """The logarithm of the affinity that gets the full colour."""

    @classmethod
    def of(cls, pairs: pl.DataFrame) -> Self:
        """The categories of the closest pairs, which lead `pairs`, and then the largest."""
        mirrored = pairs.with_columns(category="other", other="category", category_orders="other_orders")
        both_ways = pl.concat([pairs, mirrored])
        closest = pairs.head(CLOSEST_PAIRS)
        largest = both_ways.sort("category_orders", "category", descending=[True, False])["category"]
        names = list(dict.fromkeys([*closest["category"], *closest["other"], *largest]))[:CATEGORIES]
        judged = {(row["category"], row["other"]): row for row in both_ways.drop_nulls("affinity").to_dicts()}
        values = np.array([[_logarithm(judged.get((a, b))) or 0 for b in names] for a in names])
        names = [names[place] for place in _neighbourly_order(values)]
        cells = [[judged.get((a, b)) for b in names] for a in names]
        return cls(names, cells, float(np.clip(np.abs(values).max(), 0.6, 2)))

    def depth(self, pair: Pair) -> float:
        """Of its colour, from 0 to 1."""
        return min(abs(_logarithm(pair) or 0) / self.reach, 1)

    def label(self, pair: Pair) -> str:
        """A large map leaves those near 1 blank."""
        return "" if len(self.names) > 12 and 0.8 < pair["affinity"] < 1.25 else times(pair["affinity"])

    @staticmethod
    def description(pair: Pair) -> str:
        return (
            f"{pair['category']}\n+ {pair['other']}\n{pair['count']:,} orders; {pair['expected']:,.0f} "
            f"expected\nAffinity {times(pair['affinity'])}×, lift {times(pair['lift'])}×"
        )

    def figure(self) -> Figure:
        ticks = [tick for tick in _TICKS if abs(log2(tick)) <= self.reach]
        trace = {
            "type": "heatmap",
            "z": [list(map(_logarithm, row)) for row in self.cells],
            "zmin": -self.reach,
            "zmax": self.reach,
            "colorscale": _COLOURS,
            "xgap": 2,
            "ygap": 2,
            "text": [[self.label(pair) if pair else "" for pair in row] for row in self.cells],
            "texttemplate": "%{text}",
            "hovertext": [
                [literal(self.description(pair)).replace("\n", "<br>") if pair else "" for pair in row]
                for row in self.cells
            ],
            "hoverinfo": "text",
            "hoverongaps": False,
            "colorbar": {
                "title": {"text": "Affinity"},
                "tickvals": list(map(log2, ticks)),
                "ticktext": [f"{tick:g}×" for tick in ticks],
            },
        }
        ticked: dict[str, Any] = {
            "tickvals": list(range(len(self.names))),
            "ticktext": [literal(shortened(name, 28)) for name in self.names],
            "tickfont": {"size": 11, "color": INK},
            "showgrid": False,
        }
        return figure(
            [trace],
            max(24 * len(self.names) + 150, 400),
            xaxis=axis(side="top", tickangle=-45, **ticked),
            yaxis=axis(autorange="reversed", **ticked),
        )


def _logarithm(pair: Pair | None) -> float | None:
    return log2(max(pair["affinity"], 1 / 16)) if pair else None


def _neighbourly_order(closeness: NDArray[np.float64]) -> list[int]:
    from scipy.cluster.hierarchy import leaves_list, linkage

    distances = (closeness.max() - closeness)[np.triu_indices(len(closeness), 1)]
    return leaves_list(linkage(distances, "average", optimal_ordering=True)).tolist()
