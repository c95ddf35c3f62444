"""Baskets that no one machine holds."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NoReturn

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.any_baskets import AnyBaskets
from basket.data.baskets import Baskets
from basket.data.partitions import Partitions
from basket.data.report import Report


@dataclass(frozen=True, eq=False, repr=False)
class SplitBaskets(AnyBaskets):
    """The catalogue is here, and the baskets are in partitions.

    All orders of a customer are in one partition. Every partition has this catalogue, with its own counts.
    """

    _partitions: Partitions[Baskets]
    catalogue: pl.DataFrame
    _total: int
    _has_amounts: bool
    report: Report = field(default_factory=Report)

    def __len__(self) -> int:
        return self._total

    @property
    def partitions(self) -> Partitions[Baskets]:
        return self._partitions

    @property
    def orders(self) -> NoReturn:
        raise AttributeError("These baskets stay on Spark; only their catalogue and report are here.")

    @property
    def has_amounts(self) -> bool:
        return self._has_amounts

    def where(self, rows: Callable[[Baskets], NDArray[np.integer]]) -> "SplitBaskets":
        return self.recoded(self.catalogue, lambda part: part.where(rows))

    def recoded(self, catalogue: pl.DataFrame, work: Callable[[Baskets], Baskets]) -> "SplitBaskets":
        partitions = self.partitions.map(work).kept()
        sums = partitions.total(lambda part: np.append(part.counts, len(part)))
        catalogue = catalogue.with_columns(count=sums[:-1])
        return replace(self, _partitions=partitions, catalogue=catalogue, _total=int(sums[-1]))
