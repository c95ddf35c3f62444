"""The product graph, and its communities as shopping missions."""

from dataclasses import dataclass
from typing import Any

import networkx as nx
import polars as pl

from basket.analysis.findings_decisions import FIRM_ORDERS
from basket.measures.rules import measure
from basket.reporting.shop import Shop
from basket.reporting.table import Column, Table
from basket.reporting.topics.mission_names import mission_names

_PRODUCTS = 1000
_LINKS = 5
"""A link stays if it is among this many strongest of either product; with more, all is one tangle."""
_SMALLEST = 3


@dataclass(frozen=True)
class Mission:
    name: str
    members: list[int]
    """Item codes. The anchor leads: the product with most orders in common with the other members."""
    bridge: tuple[int, int] | None
    """The closest link from a member to a product of another mission."""


def product_graph(shop: Shop) -> nx.Graph:
    """Nodes are codes of products on sale. An edge has `orders` and, as `weight`, their commonality."""
    partners = shop.bundles(1).select("count", left="code", right=pl.col("companions").list.first())
    links = pl.concat([shop.pairs.select(partners.columns), partners])
    links = links.filter(shop.on_sale("left", "right"))
    links = links.select("count", a=pl.min_horizontal("left", "right"), b=pl.max_horizontal("left", "right"))
    linked = shop.products.filter(pl.col("code").is_in(pl.concat([links["a"], links["b"]]).implode()))
    best = linked.sort("orders", descending=True, maintain_order=True)["code"].head(_PRODUCTS).implode()
    links = links.filter(pl.col("a").is_in(best), pl.col("b").is_in(best)).unique(["a", "b"]).sort("a", "b")
    orders = shop.products["orders"]
    counts = (links["count"], orders.gather(links["a"]), orders.gather(links["b"]))
    links = links.with_columns(weight=measure("commonality", *counts, shop.orders))

    graph = nx.Graph(linked_products=linked.height)
    graph.add_edges_from((a, b, {"orders": n, "weight": weight}) for n, a, b, weight in links.iter_rows())
    kept = {frozenset((node, other)) for node in graph for other in _strongest(graph, node)}
    graph.remove_edges_from([edge for edge in graph.edges if frozenset(edge) not in kept])
    return graph


def find_missions(shop: Shop, graph: nx.Graph) -> list[Mission]:
    """Louvain communities, the one in most order lines first."""
    orders = shop.products["orders"].to_list()
    communities = nx.community.louvain_communities(graph, seed=0) if graph else []
    shared = {code: n for group in communities for code, n in graph.subgraph(group).degree(weight="orders")}
    groups = [
        sorted(group, key=lambda code: (-shared[code], -orders[code], code))
        for group in communities
        if len(group) >= _SMALLEST
    ]
    groups.sort(key=lambda group: (-sum(orders[code] for code in group), group[0]))
    placed = {code for group in groups for code in group}
    return [
        Mission(name, group, _bridge(graph, group, placed - set(group)))
        for name, group in zip(mission_names(shop, groups, shared), groups, strict=True)
    ]


def mission_table(shop: Shop, graph: nx.Graph, missions: list[Mission]) -> Table:
    if not missions:
        return Table("Missions", "Too few products are linked to each other to form a map.")
    name_of = {code: mission.name for mission in missions for code in mission.members}
    products = shop.products
    lines, revenue = float(products["orders"].sum()), float(products["revenue"].sum())

    def row(mission: Mission) -> dict[str, Any]:
        members = products[mission.members]
        return {
            "mission": mission.name,
            "products": members.height,
            "lines": float(members["orders"].sum()) / lines,
            "revenue": float(members["revenue"].sum()) / revenue if revenue > 0 else None,
            "anchor": mission.members[:1],
            "bridge": mission.bridge and [mission.bridge[0]],
            "leads_to": mission.bridge and name_of[mission.bridge[1]],
        }

    linked = graph.graph["linked_products"]
    among = f"the {_PRODUCTS:,} best sellers of " if linked > _PRODUCTS else ""
    advice = "Build a display or a landing page around an anchor; put a bridge where two missions meet."
    if max(orders for _, _, orders in graph.edges(data="orders")) < FIRM_ORDERS:
        advice = f"No link rests on {FIRM_ORDERS} orders, so these are hints."
    return Table.of(
        "Missions",
        f"Groups of products that are bought with each other, found among {among}the {linked:,} products "
        f"on sale that have a partner. {advice}",
        pl.DataFrame(map(row, missions), infer_schema_length=None),
        Column("mission", "Mission"),
        Column("products", "Products", "count"),
        Column("lines", "Of order lines", "share"),
        Column("revenue", "Of revenue", "share"),
        Column("anchor", "Anchor", "products"),
        Column("bridge", "Bridge", "products"),
        Column("leads_to", "Leads to"),
    )


def labelled_graph(shop: Shop, graph: nx.Graph, missions: list[Mission]) -> nx.Graph:
    """The graph under the shop's own ids, with what Gephi can label, size and colour by."""
    facts = shop.products[list(graph)].select("code", "id", "label", "orders", "revenue", "category")
    labelled, ids = nx.Graph(), dict(facts.select("code", "id").iter_rows())
    for row in facts.drop("code").iter_rows(named=True):
        labelled.add_node(row.pop("id"), **{key: value for key, value in row.items() if value is not None})
    labelled.add_edges_from((ids[a], ids[b], link) for a, b, link in graph.edges(data=True))
    for mission in missions:
        for code in mission.members:
            labelled.nodes[ids[code]].update(
                mission=mission.name,
                anchor=code == mission.members[0],
                bridge=mission.bridge is not None and code == mission.bridge[0],
            )
    return labelled


def _strongest(graph: nx.Graph, node: int) -> list[int]:
    return sorted(graph[node], key=lambda other: -graph[node][other]["weight"])[:_LINKS]


def _bridge(graph: nx.Graph, group: list[int], others: set[int]) -> tuple[int, int] | None:
    links = nx.edge_boundary(graph, group, others, data="weight")
    strongest = max(links, key=lambda link: (link[2], -link[0], -link[1]), default=None)
    return strongest and strongest[:2]
