"""Which orders are learned from, and which are held out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.data.calendar import Calendar
from basket.data.csr import CSR
from basket.data.ratings import with_ratings


def split(baskets: Baskets, held_out: float) -> tuple[Baskets, Baskets]:
    """The earlier orders and the latest share, each in time order. Without dates, lots are drawn."""
    if Calendar.of(baskets).dated:
        rows = baskets.orders.select(pl.arg_sort_by("time", maintain_order=True)).to_series().to_numpy()
    else:
        rows = np.random.default_rng(0).permutation(len(baskets))
    cut = int(len(rows) * (1 - held_out) + 1e-9)
    return baskets.take(rows[:cut]), baskets.take(rows[cut:])


def on_their_own(baskets: Baskets) -> Baskets:
    """As if no other order had been read: not even the catalogue's rows, or their order, tell of one."""
    catalogue = baskets.catalogue.with_row_index("old_code").filter(pl.col("count") > 0)
    catalogue = catalogue.sort("count", "item", descending=[True, False])
    new_code = np.zeros(baskets.n_items, np.int64)
    new_code[catalogue["old_code"].to_numpy()] = np.arange(catalogue.height)
    groups = CSR.of(baskets).recoded(new_code, catalogue.height)
    catalogue = catalogue.drop("old_code", "margin", strict=False).with_columns(
        revenue=pl.lit(None, pl.Float64)
    )
    return Baskets(groups.offsets, groups.codes, catalogue, baskets.orders)


def first_orders(baskets: Baskets, customers: pl.Series) -> NDArray[np.int64]:
    """The row of the first order of each of these customers who has one."""
    customer = baskets.orders["customer"]
    first = customer.is_first_distinct() & customer.is_in(customers.drop_nulls().unique().implode())
    return np.flatnonzero(first.fill_null(False).to_numpy() & (baskets.sizes > 0))


@dataclass(frozen=True)
class Carts:
    """Baskets of two or more items, each with one item hidden."""

    shown: CSR
    hidden: NDArray[np.int32]
    customers: pl.Series

    @classmethod
    def of(cls, baskets: Baskets, rows: NDArray[np.integer], random: np.random.Generator) -> Self:
        whole = baskets.take(rows)
        hidden = whole.offsets[:-1] + random.integers(whole.sizes)
        shown = np.ones(len(whole.codes), bool)
        shown[hidden] = False
        return cls(CSR.of(whole).keeping(shown), whole.codes[hidden], whole.orders["customer"])

    def __len__(self) -> int:
        return len(self.hidden)


def held_out_share(ratings: pl.DataFrame, share: float, random: np.random.Generator) -> pl.Series:
    """Rating -> whether it is in a random share of its customer's ratings. Each keeps one at least."""
    lot, count = pl.Series(random.permutation(ratings.height)), pl.len().over("customer")
    place = pl.col("lot").rank("ordinal").over("customer")
    return (
        ratings.with_columns(lot=lot).select((place <= (count * share).round()) & (place < count)).to_series()
    )


def split_ratings(
    baskets: Baskets, share: float, random: np.random.Generator
) -> tuple[Baskets, pl.DataFrame]:
    """The baskets without a random share of each customer's ratings, and those ratings."""
    assert baskets.ratings is not None
    hidden = held_out_share(baskets.ratings, share, random)
    return with_ratings(baskets, baskets.ratings.filter(~hidden)), baskets.ratings.filter(hidden)


def split_likes(baskets: Baskets, count: int, random: np.random.Generator) -> tuple[Baskets, pl.DataFrame]:
    """The same with `count` liked items of each customer who has more. The other customers are left out."""
    assert baskets.ratings is not None
    ratings = baskets.ratings.filter(pl.col("liked").sum().over("customer") > count)
    place = pl.col("lot").rank("ordinal").over("customer", "liked")
    lots = ratings.with_columns(lot=random.permutation(ratings.height))
    hidden = lots.select(pl.col("liked") & (place <= count)).to_series()
    return with_ratings(baskets, ratings.filter(~hidden)), ratings.filter(hidden)
