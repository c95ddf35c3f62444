"""Baskets as a sparse matrix (CSR) over one vocabulary of item ids."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets.report import Report


@dataclass(frozen=True, eq=False, repr=False)
class Baskets:
    """Basket `b` holds the items `codes[offsets[b]:offsets[b + 1]]`, ascending and each once.

    An item's code is its row in the catalogue. Codes start at the best seller, so the frequent items of
    any threshold lead each basket. Kernels rely on that order for speed, never for a right answer.
    The arrays are contiguous and writable, so that each kernel compiles for one set of types.
    """

    offsets: NDArray[np.int64]
    codes: NDArray[np.int32]
    catalogue: pl.DataFrame
    """One row an item: `item`, `count` (baskets that hold it), `name`, `price`, `revenue`, and where
    known `category`, `parent` and the other columns of a catalogue file."""
    orders: pl.DataFrame
    """One row a basket: `customer` (null for a guest), `time`, and where known `order` and segments."""
    amounts: NDArray[np.float32] | None = None
    """Net money of each entry of `codes`."""
    views: "Baskets | None" = None
    """What was viewed together, one basket a visit, with a vocabulary of its own."""
    report: Report = field(default_factory=Report)

    @classmethod
    def from_lines(cls, basket: NDArray[np.integer], item: pl.Series, total: int) -> Self:
        """From each line's basket number (below `total`) and item id."""
        item = item.rename("item")
        ids = item.unique().sort()
        by_id = ids.search_sorted(item).to_numpy()
        pairs = np.unique(basket.astype(np.int64) << 32 | by_id)
        counts = np.bincount(pairs & 0xFFFFFFFF, minlength=len(ids))
        ranking = np.argsort(-counts, kind="stable")
        pairs = np.sort(pairs >> 32 << 32 | np.argsort(ranking)[pairs & 0xFFFFFFFF])
        catalogue = pl.DataFrame({"item": ids.gather(ranking), "count": counts[ranking]}).with_columns(
            name=pl.lit(None, pl.String), price=pl.lit(None, pl.Float64), revenue=pl.lit(None, pl.Float64)
        )
        orders = pl.select(
            customer=pl.repeat(None, total, dtype=pl.String), time=pl.repeat(None, total, dtype=pl.Datetime)
        )
        offsets = np.searchsorted(pairs >> 32, np.arange(total + 1))
        return cls(offsets, pairs.astype(np.int32), catalogue, orders)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_items(self) -> int:
        return self.catalogue.height

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @property
    def counts(self) -> NDArray[np.int64]:
        """Code -> number of baskets that hold the item."""
        return self.catalogue["count"].to_numpy(writable=True)

    @cached_property
    def ids(self) -> pl.Series:
        """Code -> id, as result tables hold it. Text is an Enum whose order is that of the ids."""
        items = self.catalogue["item"]
        return items.cast(pl.Enum(items.sort())) if items.dtype == pl.String else items

    @cached_property
    def code_of(self) -> dict[str, int]:
        """An id's text form -> its code."""
        return {text: code for code, text in enumerate(self.catalogue["item"].cast(pl.String).to_list())}

    def take(self, rows: NDArray[np.integer]) -> "Baskets":
        """The baskets numbered `rows`, in that order. Codes stay as they are; item counts are taken anew."""
        sizes = self.sizes[rows]
        offsets = np.concatenate(([0], np.cumsum(sizes)))
        entries = np.repeat(self.offsets[rows] - offsets[:-1], sizes) + np.arange(offsets[-1])
        codes = self.codes[entries]
        catalogue = self.catalogue.with_columns(count=np.bincount(codes, minlength=self.n_items))
        amounts = None if self.amounts is None else self.amounts[entries]
        return Baskets(offsets, codes, catalogue, self.orders[rows], amounts, self.views, self.report)

    def to_lists(self) -> list[list[Any]]:
        """The item ids of each basket."""
        items = self.catalogue["item"].gather(self.codes).to_list()
        bounds = self.offsets.tolist()
        return [items[start:end] for start, end in zip(bounds, bounds[1:], strict=False)]
