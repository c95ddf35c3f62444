"""Category by category, with those that go together side by side."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.reporting.figures.style import BLUE, INK, ORANGE, Figure, axis, figure, literal, shortened
from basket.reporting.wording import times

CATEGORIES = 24
_COLOURS = [[0, ORANGE], [0.25, "#eeb388"], [0.5, "#f7f6f3"], [0.75, "#8dbbdc"], [1, BLUE]]
_TICKS = (0.25, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 4)


def heat_map(pairs: pl.DataFrame) -> Figure:
    mirrored = pairs.rename({"category": "other", "other": "category"}).with_columns(
        category_orders="other_orders"
    )
    cells = pl.concat([pairs, mirrored.select(pairs.columns)])
    largest = cells.sort("category_orders", "category", descending=[True, False])["category"]
    names = largest.unique(maintain_order=True).head(CATEGORIES).to_list()
    cell_of = {(row["category"], row["other"]): row for row in cells.iter_rows(named=True)}

    def logarithms() -> NDArray[np.float64]:
        affinity = [[cell_of.get((a, b), {}).get("affinity") for b in names] for a in names]
        return np.log2(np.array(affinity, dtype=float).clip(1 / 16))

    names = [names[place] for place in _neighbourly_order(logarithms())]
    values = logarithms()
    reach = float(np.clip(np.abs(np.nan_to_num(values)).max(), 0.6, 2))
    ticks = [
        tick for tick in (_TICKS[1:-1] if reach < 1 else (0.25, 0.5, 1, 2, 4)) if abs(np.log2(tick)) <= reach
    ]
    trace = {
        "type": "heatmap",
        "z": [[None if np.isnan(value) else round(value, 3) for value in row] for row in values.tolist()],
        "zmin": -reach,
        "zmax": reach,
        "colorscale": _COLOURS,
        "xgap": 2,
        "ygap": 2,
        "hovertext": [[_description(cell_of.get((a, b))) for b in names] for a in names],
        "hoverinfo": "text",
        "hoverongaps": False,
        "colorbar": {
            "title": {"text": "Affinity"},
            "tickvals": np.log2(ticks).tolist(),
            "ticktext": [f"{tick:g}×" for tick in ticks],
            "thickness": 10,
            "len": 0.5,
            "outlinewidth": 0,
        },
    }
    clear = np.abs(np.nan_to_num(values)) >= (np.log2(1.25) if len(names) > 12 else 0)
    labels = [
        {
            "x": int(x),
            "y": int(y),
            "text": times(cell_of[names[y], names[x]]["affinity"]),
            "showarrow": False,
            "font": {"size": 10, "color": "white" if abs(values[y, x]) > 0.7 * reach else INK},
        }
        for y, x in np.argwhere(clear & ~np.isnan(values))
    ]
    ticked: dict[str, Any] = {
        "tickvals": list(range(len(names))),
        "ticktext": [literal(shortened(name, 28)) for name in names],
        "tickfont": {"size": 11, "color": INK},
        "showgrid": False,
        "ticks": "",
    }
    return figure(
        [trace],
        max(24 * len(names) + 150, 400),
        annotations=labels,
        xaxis=axis(side="top", tickangle=-45, **ticked),
        yaxis=axis(autorange="reversed", **ticked),
    )


def _neighbourly_order(closeness: NDArray[np.float64]) -> list[int]:
    from scipy.cluster.hierarchy import leaves_list, linkage

    closeness = np.nan_to_num(closeness)
    distances = (closeness.max() - closeness)[np.triu_indices(len(closeness), 1)]
    return leaves_list(linkage(distances, "average", optimal_ordering=True)).tolist()


def _description(cell: dict[str, Any] | None) -> str:
    if cell is None or cell["affinity"] is None:
        return ""
    return (
        f"{literal(cell['category'])}<br>+ {literal(cell['other'])}<br>{cell['count']:,} orders; "
        f"{cell['expected']:,.0f} expected<br>"
        f"Affinity {times(cell['affinity'])}×, lift {times(cell['lift'])}×"
    )
