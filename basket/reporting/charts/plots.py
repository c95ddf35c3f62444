"""The scatters and bar charts."""

from math import log10
from typing import Any

import polars as pl

from basket.reporting.charts.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    RULE,
    Figure,
    axis,
    figure,
    literal,
    shortened,
    wrapped,
)
from basket.reporting.shop import Shop
from basket.reporting.wording import percent, times
from basket.settings.mining import SIDES

POINTS = 1500
"""Most rules in a scatter. More would need WebGL, which neither prints nor runs everywhere."""

_ROUND_NUMBERS = [step * 10.0**power for power in range(-7, 7) for step in (1, 2, 5)]
_MARKS = {
    "unclear": (GREY, "circle-open"),
    "held": (GREY, "circle"),
    "rose": (BLUE, "triangle-up"),
    "fell": (ORANGE, "triangle-down"),
}
_LIFT_COLOURS = [[0, "#e0b93a"], [0.3, "#5aa98a"], [0.65, "#2a6c9c"], [1, "#35145c"]]


def rule_scatter(shop: Shop, rules: pl.DataFrame) -> Figure:
    """The axes and colours span all rules, so that the page can swap in any of them."""
    shown = _thinned(rules)
    support, lift = rules["support"].to_numpy(), rules["lift"].to_numpy()
    low, high = support.min() / 1.15, support.max() * 1.2
    supports = _round_numbers(low, high)
    least, most = min(lift.min(), 2), max(lift.max(), 5)
    lifts = _round_numbers(least, most)
    marker = {
        "size": 7 if rules.height > 200 else 10,
        "opacity": 0.8,
        "line": {"width": 0.5, "color": "white"},
        "color": shown["lift"].log10().round(3).to_list(),
        "cmin": log10(least),
        "cmax": log10(most),
        "colorscale": _LIFT_COLOURS,
        "colorbar": {
            "title": {"text": "Lift"},
            "tickvals": list(map(log10, lifts)),
            "ticktext": [f"{each:,g}×" for each in lifts],
            "thickness": 10,
            "outlinewidth": 0,
        },
    }
    texts = [
        f"{_rule(shop, row)}<br>{row['count']:,} of {row['total']:,} orders, lift {times(row['lift'])}×"
        for row in shown.iter_rows(named=True)
    ]
    return figure(
        [_points(shown["support"], shown["confidence"], texts, marker)],
        340,
        xaxis=axis(
            "Support: share of all orders",
            type="log",
            range=[log10(low), log10(high)],
            tickvals=supports,
            ticktext=[f"{100 * each:g}%" for each in supports],
        ),
        yaxis=_share_axis("Confidence", rules["confidence"]),
    )


def change_scatter(shop: Shop, changes: pl.DataFrame) -> Figure:
    shown, traces = changes.sort("count", descending=True, maintain_order=True).head(POINTS), []
    for trend, (colour, symbol) in _MARKS.items():
        rules = shown.filter(pl.col("trend") == trend)
        texts = [
            f"{_rule(shop, row)}<br>{percent(row['earlier'])}, then {percent(row['later'])}"
            for row in rules.iter_rows(named=True)
        ]
        marker = {"color": colour, "symbol": symbol, "size": 6 if colour == GREY else 9, "opacity": 0.75}
        traces.append(_points(rules["earlier"], rules["later"], texts, marker) | {"name": trend.capitalize()})
    both = pl.concat([shown["earlier"], shown["later"]])
    return figure(
        traces,
        420,
        xaxis=_share_axis("Confidence in earlier orders", both),
        yaxis=_share_axis("Confidence in later orders", both),
        shapes=[{"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": {"color": INK, "width": 0.7}}],
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    )


def size_bars(sizes: pl.DataFrame) -> Figure:
    """The long tail shares the last bar."""
    last = min(max(sizes.filter(pl.col("share").cum_sum() >= 0.97)["size"][0], 5), 50)
    bars = (
        sizes.group_by(pl.col("size").clip(upper_bound=last))
        .agg(pl.col("orders", "share").sum())
        .sort("size")
    )
    has_tail = (sizes["size"] > last).any()
    labels = {size: f"{size}+" if size == last and has_tail else str(size) for size in range(last + 1)}
    step = 1 if last <= 12 else 5 if last <= 30 else 10
    ticks = sorted({1, *range(step, last - step // 2, step), last})
    trace = {
        "type": "bar",
        "x": bars["size"].to_list(),
        "y": bars["share"].to_list(),
        "marker": {"color": [GREY if size == last and has_tail else BLUE for size in bars["size"]]},
        "hovertext": [f"Size {labels[size]}: {orders:,} orders" for size, orders, _ in bars.iter_rows()],
        "hoverinfo": "text",
    }
    return figure(
        [trace],
        240,
        bargap=0.15,
        xaxis=axis(
            "Different products in the order",
            tickvals=ticks,
            ticktext=[labels[t] for t in ticks],
            showgrid=False,
        ),
        yaxis=axis("Share of orders", tickformat="~%"),
    )


def method_bars(methods: pl.DataFrame) -> Figure:
    places, ends = list(range(methods.height)), (methods["hit_rate"] + methods["margin"]).to_list()
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": methods["hit_rate"].to_list(),
        "y": places,
        "width": 0.55,
        "marker": {"color": [BLUE if key.startswith("blend") else GREY for key in methods["key"]]},
        "error_x": {"array": methods["margin"].to_list(), "color": INK, "thickness": 1, "width": 3},
        "hoverinfo": "skip",
    }
    values = [
        {"x": end, "y": place, "text": f"{rate:.1%}", "xanchor": "left", "xshift": 4, "showarrow": False}
        for place, end, rate in zip(places, ends, methods["hit_rate"], strict=True)
    ]
    labels = [wrapped(name, 12, 2) + " " for name in methods["method"]]
    return figure(
        [trace],
        max(240, 40 * methods.height + 60),
        annotations=values,
        xaxis=axis("Hit rate", tickformat="~%", range=[0, 1.25 * max(*ends, 0.01)]),
        yaxis=axis(tickvals=places, ticktext=labels, autorange="reversed", showgrid=False, linecolor=RULE),
    )


def _thinned(rules: pl.DataFrame) -> pl.DataFrame:
    """The most frequent rules, and ever fewer of the rarer ones, which crowd each other anyway."""
    step = pl.int_range(min(rules.height, POINTS))
    places = step + (max(rules.height - POINTS, 0) * (step / POINTS) ** 3).cast(pl.Int64)
    return rules.sort("count", descending=True, maintain_order=True).select(pl.all().gather(places))


def _points(x: pl.Series, y: pl.Series, texts: list[str], marker: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x.round_sig_figs(4).to_list(),
        "y": y.round_sig_figs(4).to_list(),
        "marker": marker,
        "hovertext": texts,
        "hoverinfo": "text",
    }


def _share_axis(title: str, shares: pl.Series) -> dict[str, Any]:
    top = min(shares.to_numpy().max() * 1.1, 1) or 1
    return axis(title, tickformat="~%", range=[-0.02 * top, 1.03 * top])


def _round_numbers(low: float, high: float) -> list[float]:
    inside = [number for number in _ROUND_NUMBERS if low <= number <= high]
    return inside[:: len(inside) // 8 + 1] or [float(f"{(low * high) ** 0.5:.2g}")]


def _rule(shop: Shop, row: dict[str, Any]) -> str:
    sides = (
        "<br>+ ".join(literal(shortened(shop.name(code).text, 45)) for code in row[side]) for side in SIDES
    )
    return "<br>→ ".join(sides)
