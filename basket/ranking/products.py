"""A table of products, and the ids that find its rows."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import polars as pl

from basket.data.names import names_of
from basket.ranking.tables import rows_by


class ProductIndex:
    """A product's code is its row in the catalogue."""

    def __init__(self, catalogue: pl.DataFrame) -> None:
        self.catalogue = catalogue
        self.ids: list[Any] = catalogue["item"].to_list()
        self.names: list[str | None] = names_of(catalogue).to_list()
        self.families = dict(rows_by(catalogue, "parent"))
        """Parent -> its variants, the best seller first."""
        self._other_ids = dict(rows_by(catalogue, "aliases")) | self.families
        self.code_of: dict[str, int] = {text: codes[0] for text, codes in self._other_ids.items()}
        self.code_of.update(zip(catalogue["item"].cast(pl.String), range(catalogue.height), strict=True))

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

    @cached_property
    def unpublished(self) -> list[int]:
        """What the catalogue marks as archived, a draft or the like."""
        published = self.catalogue.get_column("published", default=pl.Series(dtype=pl.Boolean))
        return (~published).arg_true().to_list()
