"""What baskets in memory and baskets on a cluster have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.partitions import Partitions
from basket.data.report import Report
from basket.errors import InputError

if TYPE_CHECKING:
    from basket.data.baskets import Baskets

OF_RECORDS = ("column", "value", "candidates")
"""What the catalogue of records adds. `candidates` is the number of ranges among which an outcome chose."""


class AnyBaskets(ABC):
    """Code that needs no more than this runs on one machine and on Spark alike."""

    catalogue: pl.DataFrame
    report: Report

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def partitions(self) -> "Partitions[Baskets]":
        """The baskets, in the same codes. All orders of a customer are in one partition."""

    @property
    @abstractmethod
    def has_amounts(self) -> bool: ...

    @abstractmethod
    def where(self, rows: "Callable[[Baskets], NDArray[np.integer]]") -> Self:
        """The baskets that `rows` picks from each partition. Codes stay; item counts are taken anew."""

    @abstractmethod
    def recoded(self, catalogue: pl.DataFrame, work: "Callable[[Baskets], Baskets]") -> Self:
        """What `work` makes of each partition, in the codes of this catalogue. Item counts are taken anew."""

    def up_to(self, size: int) -> Self:
        """The baskets of at most this many items."""
        return self.where(lambda part: np.flatnonzero(part.sizes <= size))

    def __repr__(self) -> str:
        best = (
            self.untyped_catalogue.filter(pl.col("count") > 0)
            .top_k(3, by="count")
            .sort("count", descending=True)
        )
        leading = "commonest" if self.are_records else "best sellers"
        sellers = f"; {leading} {', '.join(map(repr, best['item']))}" if best.height else ""
        return f"<Baskets: {len(self):,} {self.noun} of {self.n_items:,} items{sellers}>"

    @property
    def are_records(self) -> bool:
        """Whether each basket is a row of a table, and each item a `value` of a `column`."""
        return set(OF_RECORDS) <= set(self.untyped_catalogue.columns)

    def require_orders(self, asked_for_records: bool) -> None:
        """For what only a shop asks: a file of customers or products that it gives by mistake is refused."""
        if self.are_records and not asked_for_records:
            raise InputError(
                f"{self.report.sources[0]} is a table of records, and this needs orders; name the columns "
                "with --order and --item, or give --shape records."
            )

    @property
    def noun(self) -> str:
        """What messages call them."""
        return "rows" if self.are_records else "baskets"

    @property
    def untyped_catalogue(self) -> pl.DataFrame:
        """The catalogue as it stands, which may not have its `type` yet."""
        return vars(self)["catalogue"]

    @property
    def n_items(self) -> int:
        return self.untyped_catalogue.height

    @property
    def counts(self) -> NDArray[np.int64]:
        """Code -> number of baskets that hold the item."""
        return self.untyped_catalogue["count"].to_numpy(writable=True)

    @cached_property
    def size_counts(self) -> NDArray[np.int64]:
        """Size -> number of baskets with that many items."""
        by_part = self.partitions.gather(lambda part: np.bincount(part.sizes, minlength=1))
        longest = max(map(len, by_part))
        return np.sum([np.pad(each, (0, longest - len(each))) for each in by_part], axis=0)

    @cached_property
    def ids(self) -> pl.Series:
        """Code -> id, as result tables hold it. Text is an Enum whose order is that of the ids."""
        items = self.untyped_catalogue["item"]
        return items.cast(pl.Enum(items.sort())) if items.dtype == pl.String else items

    @cached_property
    def code_of(self) -> dict[str, int]:
        """An id's text form -> its code."""
        return {
            text: code for code, text in enumerate(self.untyped_catalogue["item"].cast(pl.String).to_list())
        }
