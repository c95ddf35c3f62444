"""A model's products: their ids, variants, categories and recent sales."""

from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from basket.recommenders.categories import Categories
from basket.recommenders.one_offs import one_offs
from basket.recommenders.recommendation import Reason
from basket.recommenders.tables import Tables, rows_by


def listed_ids(text: str, known: Container[str]) -> list[str]:
    """The parts of "A,B". An id may hold commas, so there are none unless only the parts are known."""
    if "," not in text or text in known:
        return []
    parts = [name for part in text.split(",") if (name := part.strip())]
    return parts if all(part in known for part in parts) else []


class Items:
    """An item's code is its row in the catalogue."""

    def __init__(self, tables: Tables, info: Mapping[str, Any]) -> None:
        self.catalogue = catalogue = tables["catalogue"]
        self.ids: list[Any] = catalogue["item"].to_list()
        self.codes = np.arange(catalogue.height)
        self.withheld = one_offs(tables, info).to_numpy()
        self.names: list[str | None] = catalogue["name"].to_list()
        texts = catalogue["item"].cast(pl.String).to_list()
        self.labels: list[str] = [name or text for name, text in zip(self.names, texts, strict=True)]
        families = dict(rows_by(catalogue, "parent"))
        self.parents = frozenset(families)
        self._other_ids = dict(rows_by(catalogue, "aliases")) | families
        self.code_of: dict[str, int] = {text: codes[0] for text, codes in self._other_ids.items()}
        self.code_of.update(zip(texts, range(len(texts)), strict=True))
        self.variants = {code: codes for codes in families.values() if len(codes) > 1 for code in codes}
        """Code -> the codes of all variants of its product, where there are several."""

        sales, periods = tables["sales"], info["periods"]
        self.id_order, self.active = sales["id_order"].to_numpy(), sales["active"].to_numpy()
        self.trend = sales["trend"].to_numpy()
        self.recent_share = sales["recent"].to_numpy() / max(periods["recent_orders"], 1)
        self._periods = periods
        self._counts = {
            name: sales[name].to_numpy().data for name in ("count", "recent", "latest", "earlier")
        }
        self.best_sellers = tables["best_sellers"]["code"].to_numpy()
        self.trending = tables["trending"]["code"].to_numpy()
        self.is_unsold = sales["count"].to_numpy() == 0

    def __len__(self) -> int:
        return len(self.ids)

    def all_named(self, ids: Iterable[str]) -> list[int]:
        """Every item that the ids stand for: a parent's id, or a shared alias, stands for several."""
        return [code for text in ids for code in self.named(text)]

    def named(self, text: str) -> list[int]:
        code = self.code_of.get(text)
        if code is None:
            return []
        return [code] if str(self.ids[code]) == text else self._other_ids.get(text, [code])

    def warm(self) -> None:
        _ = self.categories, self.unsold

    @cached_property
    def categories(self) -> Categories:
        return Categories(self.catalogue, self.best_sellers)

    @cached_property
    def merged(self) -> dict[int, list[list[str]]]:
        """Code -> the ids of each variant that was merged into it, the variant's own id first."""
        rows = enumerate(self.catalogue.get_column("variants", default=pl.Series()).to_list())
        others = ((code, [ids for ids in row or () if ids[0] != str(self.ids[code])]) for code, row in rows)
        return {code: variants for code, variants in others if variants}

    @cached_property
    def unpublished(self) -> list[int]:
        """What the catalogue marks as archived, a draft or the like, and what is withheld."""
        published = self.catalogue.get_column("published", default=pl.Series(dtype=pl.Boolean))
        return (~published).arg_true().to_list() + self.withheld.tolist()

    @cached_property
    def unsold(self) -> frozenset[int]:
        return frozenset(np.flatnonzero(self.is_unsold).tolist())

    def sales_reasons(self, codes: list[int], in_category: bool = False) -> list[Reason]:
        periods, reasons = self._periods, []
        for code in codes:
            lead = f"popular in {self.categories.of[code]}: in" if in_category else "best seller: in"
            if recent := self._counts["recent"][code]:
                reasons.append(Reason(lead, recent, periods["recent_orders"], periods["recent"]))
            else:
                reasons.append(Reason(lead, self._counts["count"][code], periods["orders"], "orders"))
        return reasons

    def trend_reasons(self, codes: list[int]) -> list[Reason]:
        periods, reasons = self._periods, []
        for code in codes:
            latest, earlier = self._counts["latest"][code], self._counts["earlier"][code]
            change = "none in the weeks before"
            if earlier:
                rise = latest / periods["latest_orders"] / (earlier / periods["earlier_orders"])
                change = f"{rise:.1f} times its earlier rate"
            reasons.append(Reason("in", latest, periods["latest_orders"], f"{periods['latest']}, {change}"))
        return reasons
