"""All that a report says, in the form that each of its formats starts from."""

from dataclasses import dataclass
from typing import Self

import networkx as nx
import polars as pl

from basket.model import Model
from basket.reporting.shop import Shop
from basket.reporting.table import Table
from basket.reporting.topics import (
    actions,
    advice,
    categories,
    change,
    decisions,
    missions,
    products,
    rules,
    trust,
)
from basket.reporting.topics.actions import Action
from basket.reporting.topics.advice import Finding


@dataclass(frozen=True)
class Contents:
    title: str
    shop: Shop
    actions: list[Action]
    findings: list[Finding]
    bundles: pl.DataFrame
    """Each product's own bundle; the table of bundles has each set once."""
    graph: nx.Graph
    missions: list[missions.Mission]
    tables: dict[str, Table]

    @classmethod
    def of(cls, model: Model, title: str, evaluation: pl.DataFrame | None) -> Self:
        shop = Shop(model)
        bundles, graph = shop.bundles(2), missions.product_graph(shop)
        found = missions.find_missions(shop, graph)
        mission_of = {code: place for place, mission in enumerate(found) for code in mission.members}
        findings = advice.findings(shop, bundles, mission_of)
        listed = products.product_table(shop, found)
        answers = {
            "offers": decisions.offer_table(shop),
            "promotions": decisions.promotion_table(shop),
            "delisting": decisions.delisting_table(shop),
            "segment_items": decisions.segment_item_table(shop),
        }
        chosen = actions.actions(shop, answers)
        tables = {
            "decisions": actions.action_table(answers, chosen),
            "findings": advice.finding_table(shop, findings),
            **answers,
            "bundles": rules.bundle_table(shop, bundles),
            "rules": rules.rule_table(shop),
            "missions": missions.mission_table(shop, graph, found),
            "products": listed,
            "also_bought": products.neighbour_table(shop, listed),
            "categories": categories.category_table(shop),
            "change": change.change_table(shop),
            "new_and_gone": change.new_and_gone_table(shop),
            "segments": change.segment_table(shop),
            "segment_rules": change.segment_rule_table(shop),
            "reading": trust.reading_table(shop),
            "choices": trust.choice_table(shop),
            "sizes": trust.size_table(shop),
            "methods": trust.method_table(shop, evaluation),
            "glossary": trust.glossary_table(),
        }
        return cls(title, shop, chosen, findings, bundles, graph, found, tables)

    @property
    def advice(self) -> list[Action | Finding]:
        return [*self.actions, *self.findings]

    def spelt_out(self, name: str) -> Table:
        return self.tables[name].spelt_out(self.shop.products["label"], self.shop.products["id"])

    def labelled_graph(self) -> nx.Graph:
        return missions.labelled_graph(self.shop, self.graph, self.missions)
