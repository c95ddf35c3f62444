"""The product map: an island for each mission, with its anchor in the middle.

A free force layout of a shop's graph is a tangle with no room for names. Here islands lie on a grid and
products on a ring, so that labels cannot collide; which takes which place is chosen to keep links short.
"""

from collections.abc import Callable, Iterable
from itertools import combinations
from math import ceil, dist
from random import Random
from typing import Any

import networkx as nx

from basket.reporting.charts.style import GROUPS, INK, Figure, figure, literal, wrapped
from basket.reporting.shop import Shop
from basket.reporting.topics.missions import Mission

ISLANDS, _AROUND = 9, 7
_COLUMNS, _WIDTH, _HEIGHT = 3, 372, 336  # pixels
_RING_DROP, _TOP, _SIDES = 22, (0, -86), ((122, 19), (62, 86), (118, -54))
"""Places around the anchor; each of `_SIDES` has its mirror image. Labels are narrower than the gaps."""
_LABEL_EMS = 11

Point = tuple[float, float]
Link = tuple[int, int, float]


def product_map(shop: Shop, graph: nx.Graph, missions: list[Mission]) -> Figure:
    missions = missions[:ISLANDS]
    island_of = {code: number for number, mission in enumerate(missions) for code in mission.members}
    bridges = sorted({tuple(sorted(m.bridge)) for m in missions if m.bridge and m.bridge[1] in island_of})
    ends = {code for bridge in bridges for code in bridge}
    shown = [_shown(graph, mission, ends) for mission in missions]
    columns = 2 if len(missions) == 4 else min(len(missions), _COLUMNS)
    rows = ceil(len(missions) / columns)
    cells = [((n % columns + 0.5) * _WIDTH, (n // columns + 0.5) * _HEIGHT) for n in range(len(missions))]
    centres = _arranged(dict(enumerate(cells)), [(island_of[a], island_of[b], 1) for a, b in bridges])
    islands = [_backbone(graph, members) for members in shown]
    places = _places(islands, centres, bridges)
    bridges = [(a, b) for a, b in bridges if a in places and b in places]

    largest = max(shop.products["orders"].gather(list(places)))
    traces = [_lines(bridges, places, {"color": INK, "width": 1.1, "dash": "dot"}, 0.7)]
    for number, island in enumerate(islands):
        traces += _links(island, places, GROUPS[number])
    for number, members in enumerate(shown):
        symbols = ["diamond" if any(code in bridge for bridge in bridges) else "circle" for code in members]
        traces.append(_nodes(shop, members, places, symbols, largest, GROUPS[number]))
    return figure(
        traces,
        rows * _HEIGHT,
        width=columns * _WIDTH,
        margin=dict.fromkeys("lrtb", 0),
        xaxis={"visible": False, "fixedrange": True, "range": [0, columns * _WIDTH]},
        yaxis={"visible": False, "fixedrange": True, "range": [rows * _HEIGHT, 0]},
        shapes=[_ground(centres[number], GROUPS[number]) for number in centres],
        annotations=[_title(missions[n], len(shown[n]), centres[n], GROUPS[n]) for n in centres],
    )


def _shown(graph: nx.Graph, mission: Mission, bridge_ends: set[int]) -> list[int]:
    """The anchor, the ways to its bridges, then each time the member that shares most orders with those."""
    shown = mission.members[:1]
    ways = nx.single_source_shortest_path(graph.subgraph(mission.members), shown[0], cutoff=2)
    for end in (code for code in mission.members if code in bridge_ends and code in ways):
        if len(longer := list(dict.fromkeys(shown + ways[end]))) <= _AROUND - 2:
            shown = longer
    rest = [code for code in mission.members if code not in shown]
    while rest and len(shown) <= _AROUND:
        best = max(rest, key=lambda code: sum(graph[code][n]["orders"] for n in shown if n in graph[code]))
        shown.append(best)
        rest.remove(best)
    return shown


def _backbone(graph: nx.Graph, members: list[int]) -> nx.Graph:
    """The links that hold the members together, and each one's two closest. The anchor stays first."""
    whole, island = graph.subgraph(members), nx.Graph()
    island.add_nodes_from(members)
    island.add_edges_from(nx.maximum_spanning_edges(whole))
    for code in members:
        island.add_edges_from(sorted(whole.edges(code, data=True), key=lambda link: -link[2]["weight"])[:2])
    return island


def _places(
    islands: list[nx.Graph], centres: dict[int, Point], bridges: list[tuple[int, ...]]
) -> dict[int, Point]:
    places: dict[int, Point] = {}
    for number, (anchor, *others) in enumerate(islands):
        x, y = centres[number]
        places[anchor] = (x, y + _RING_DROP)
        ring = [(side * across, down) for across, down in _SIDES[: len(others) // 2] for side in (-1, 1)]
        for code, (across, down) in zip(others, [*ring, _TOP], strict=False):
            places[code] = (x + across, y + _RING_DROP + down)
    for island in islands:
        links = [(a, b, 1.0) for a, b in island.edges]
        links += [(a, b, 3.0) for a, b in bridges if a in places and b in places]
        places = _arranged(places, links, movable=list(island)[1:])
    return places


def _arranged(
    places: dict[int, Point], links: list[Link], movable: list[int] | None = None
) -> dict[int, Point]:
    """Swap places for as long as that shortens the links, from a few seeded starts."""

    def length(trial: dict[int, Point]) -> float:
        return round(sum(weight * dist(trial[a], trial[b]) for a, b, weight in links), 6)

    nodes, random = movable or list(places), Random(0)
    starts = [places] + [
        places | dict(zip(nodes, random.sample([places[n] for n in nodes], len(nodes)), strict=True))
        for _ in range(3)
    ]
    return min((_descend(start, nodes, length) for start in starts), key=length)


def _descend(
    places: dict[int, Point], nodes: list[int], length: Callable[[dict[int, Point]], float]
) -> dict[int, Point]:
    while True:
        swaps = (places | {a: places[b], b: places[a]} for a, b in combinations(nodes, 2))
        best = min(swaps, key=length, default=places)
        if length(best) >= length(places):
            return places
        places = best


def _links(island: nx.Graph, places: dict[int, Point], colour: str) -> list[dict[str, Any]]:
    """A trace has one line width, so the links come in three strengths."""
    strengths: dict[float, list[tuple[int, int]]] = {1: [], 2: [], 4: []}
    for a, b, weight in sorted(island.edges(data="weight")):
        strengths[4 if weight >= 0.5 else 2 if weight >= 0.2 else 1].append((a, b))
    return [
        _lines(links, places, {"color": colour, "width": w}, 0.35) for w, links in strengths.items() if links
    ]


def _lines(
    links: Iterable[tuple[int, ...]], places: dict[int, Point], line: dict[str, Any], opacity: float
) -> dict[str, Any]:
    points = [point for a, b in links for point in (places[a], places[b], (None, None))]
    x, y = ([point[side] for point in points] for side in (0, 1))
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "line": line,
        "opacity": opacity,
        "hoverinfo": "skip",
    }


def _nodes(
    shop: Shop, members: list[int], places: dict[int, Point], symbols: list[str], largest: int, colour: str
) -> dict[str, Any]:
    labels, orders = (shop.products[name].gather(members).to_list() for name in ("label", "orders"))
    texts, middle = [wrapped(label, _LABEL_EMS, 3) for label in labels], places[members[0]][1]
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": [places[code][0] for code in members],
        "y": [places[code][1] for code in members],
        "customdata": members,
        "text": [f"<b>{texts[0]}</b>", *texts[1:]],
        "textposition": [
            "top center" if places[code][1] < middle - 1 else "bottom center" for code in members
        ],
        "textfont": {"size": 10, "color": INK, "shadow": "0 0 2px white, 0 0 3px white, 0 0 4px white"},
        "hovertext": [f"{literal(label)}<br>{n:,} orders" for label, n in zip(labels, orders, strict=True)],
        "hoverinfo": "text",
        "marker": {
            "size": [8 + 18 * (n / largest) ** 0.5 for n in orders],
            "symbol": symbols,
            "color": colour,
            "opacity": 1,
            "line": {"color": [INK] + ["white"] * len(members[1:]), "width": [2.5] + [1] * len(members[1:])},
        },
    }


def _ground(centre: Point, colour: str) -> dict[str, Any]:
    (x, y), across, down = centre, _WIDTH / 2 - 5, _HEIGHT / 2 - 5
    corners = {"x0": x - across, "x1": x + across, "y0": y - down, "y1": y + down}
    return {
        "type": "rect",
        "layer": "below",
        "fillcolor": colour,
        "opacity": 0.05,
        "line": {"width": 0},
        **corners,
    }


def _title(mission: Mission, shown: int, centre: Point, colour: str) -> dict[str, Any]:
    size = len(mission.members)
    count = f"{shown} of {size} products" if shown < size else f"{size} products"
    return {
        "x": centre[0] - _WIDTH / 2 + 14,
        "y": centre[1] - _HEIGHT / 2 + 11,
        "xanchor": "left",
        "yanchor": "top",
        "align": "left",
        "showarrow": False,
        "font": {"size": 13, "color": colour},
        "text": f"<b>{wrapped(mission.name, 25, 1)}</b><br><span style='font-size:11px'>{count}</span>",
    }
