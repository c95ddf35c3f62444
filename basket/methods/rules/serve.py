"""Association rules, found through the items of their antecedents."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.methods.artifacts import Artifacts
from basket.methods.base import Method, fit_in
from basket.ranking.query import Query
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Reason
from basket.ranking.tables import NeighbourTable, StoredRows, Tables

_TABLES_OF_IDS = ("itemsets", "rules", "rules.directed")


class AssociationRules(Method):
    """Rules are numbered by falling confidence. Each is a row of a neighbour table: its consequent."""

    name = "rules"
    mines = True
    tables = ("rules.by_item", "rules.antecedents", "rules.consequents", *_TABLES_OF_IDS)
    fit = fit_in("basket.methods.rules.fit:fit")

    def __init__(self, artifacts: Artifacts) -> None:
        tables, self._items = artifacts.tables, artifacts.items
        self._by_item, self._antecedents = (
            StoredRows(tables, "rules.by_item"),
            StoredRows(tables, "rules.antecedents"),
        )
        self._consequents = NeighbourTable(tables, "rules.consequents")
        self._rules = self._by_item.entries["rule"].to_numpy()
        self._antecedent_items = self._antecedents.entries["item"].to_numpy()

    def score(self, ranking: Ranking, query: Query) -> None:
        """Each item scores the highest confidence among the rules whose whole antecedent is in the cart."""
        if not query.sources:
            return
        named = np.concatenate([self._rules[self._by_item.span(code)] for code in query.sources])
        rules, hits = np.unique(named, return_counts=True)
        rules = rules[hits == self._antecedents.ends[rules] - self._antecedents.starts[rules]]
        table = self._consequents
        entries = table.entries_of(rules)[1]
        items, first = np.unique(table.neighbours[entries], return_index=True)
        entries = entries[first]

        def explain(codes: list[int]) -> list[Reason]:
            return [self._reason(entry) for entry in entries[items.searchsorted(codes)].tolist()]

        ranking.add_best(items, table.weights[entries], "rule", explain)

    def starting_from(self, code: int, open_items: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The numbers of the rules that have the item in their antecedent, and lead to open items alone."""
        rules, table = np.sort(self._rules[self._by_item.span(code)]), self._consequents
        places, entries = table.entries_of(rules)
        return np.delete(rules, places[~open_items[table.neighbours[entries]]])

    @staticmethod
    def withhold(tables: Tables, codes: pl.Series, new_ids: pl.Series) -> dict[str, pl.DataFrame]:
        """The type of a list of items is an Enum, which itself holds every id."""
        old_ids = tables["catalogue"]["item"].cast(pl.String)
        item = pl.element().cast(pl.String).replace_strict(old_ids, new_ids).cast(pl.Enum(new_ids.sort()))
        return {
            name: tables[name].with_columns(
                pl.col(c.name).list.eval(item) for c in tables[name] if c.dtype == pl.List
            )
            for name in _TABLES_OF_IDS
        }

    def _reason(self, entry: int) -> Reason:
        rule = int(self._consequents.ends.searchsorted(entry, side="right"))
        antecedent = self._antecedent_items[self._antecedents.span(rule)].tolist()
        label = " and ".join(self._items.labels[code] for code in antecedent)
        rarest = self._items.ids[max(antecedent)]
        return self._consequents.reasons([rule], [entry], {rule: label}, {rule: rarest})[0]
