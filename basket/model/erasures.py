"""The customers whom a model folder was told to forget, so that no later build learns them again."""

import hmac
import logging
import secrets
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import msgspec
import numpy as np
import polars as pl

from basket.data import AnyBaskets, Baskets
from basket.data.baskets import money_of_items
from basket.model.customers import usual_spelling
from basket.model.state import StateFile
from basket.model.store import Folder

B = TypeVar("B", bound=AnyBaskets)


class Erasures(msgspec.Struct, frozen=True):
    """`state/erasures.json`. No id can be read from it, and the salt keeps two folders' hashes apart."""

    salt: str = ""
    hashes: frozenset[str] = frozenset()

    def adding(self, customers: Iterable[str]) -> "Erasures":
        salted = Erasures(self.salt or secrets.token_hex(16))
        return Erasures(salted.salt, self.hashes.union(map(salted._hash, customers)))

    def among(self, customers: pl.Series) -> list[str]:
        """The text of those ids that were erased."""
        texts = customers.drop_nulls().unique().cast(pl.String).to_list() if self.hashes else []
        return [text for text in texts if self._hash(text) in self.hashes]

    def _hash(self, customer: str) -> str:
        text = usual_spelling(customer).encode(errors="replace")
        return hmac.digest(self.salt.encode(), text, "sha256")[:16].hex()


def erasures_file(folder: Folder) -> StateFile[Erasures]:
    return StateFile(folder, "erasures", Erasures)


def without_erased(baskets: B, erasures: Erasures) -> B:
    """Their orders go altogether. As a guest's, each would count as one more customer."""
    if not erasures.hashes:
        return baskets
    kept = baskets.recoded(baskets.catalogue, partial(_part_without, erasures))
    logging.getLogger("basket").info(
        f"Orders of erased customers are left out: {len(baskets) - len(kept):,}."
    )
    if len(kept) == len(baskets) or not baskets.has_amounts:
        return kept
    lost = (baskets.partitions.total(_money) - kept.partitions.total(_money)).select(pl.all().round(4))
    catalogue = kept.catalogue.with_columns(pl.col(column.name) - column for column in lost)
    return replace(kept, catalogue=catalogue)  # type: ignore[type-var]


def _part_without(erasures: Erasures, part: Baskets) -> Baskets:
    def stays(table: pl.DataFrame) -> pl.Series:
        erased = erasures.among(table["customer"])
        return ~table["customer"].cast(pl.String).is_in(erased).fill_null(False)

    ratings, newcomers = (
        None if table is None else table.filter(stays(table)) for table in (part.ratings, part.newcomers)
    )
    views = part.views and _part_without(erasures, part.views)
    kept = part.take(np.flatnonzero(stays(part.orders).to_numpy()))
    return replace(kept, ratings=ratings, newcomers=newcomers, views=views)


def _money(part: Baskets) -> pl.DataFrame:
    return pl.DataFrame(money_of_items(part.codes, part.values, part.n_items))
