"""Baskets as a sparse matrix (CSR) over one vocabulary of item ids."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.any_baskets import AnyBaskets
from basket.data.chunking import count_codes
from basket.data.csr import take_rows
from basket.data.ids import owners
from basket.data.partitions import Partitions
from basket.data.product_types import with_types
from basket.data.report import Report
from basket.errors import SettingError
from basket.jit.forks import needs_polars

if TYPE_CHECKING:
    from basket.data.packing import Values


class _TypedOnFirstUse:
    """A catalogue field that gets its `type` when first read, so that mining does not wait for inference."""

    def __get__(self, baskets: "Baskets | None", owner: type) -> pl.DataFrame:
        if baskets is None:
            raise AttributeError("catalogue")  # to dataclasses: the field has no default
        fields = vars(baskets)
        fields["catalogue"] = with_types(fields["catalogue"])
        return fields["catalogue"]

    def __set__(self, baskets: "Baskets", catalogue: pl.DataFrame) -> None:
        vars(baskets)["catalogue"] = catalogue


@dataclass(frozen=True, eq=False, repr=False)
class Baskets(AnyBaskets):
    """Basket `b` holds the items `codes[offsets[b]:offsets[b + 1]]`, ascending and each once.

    An item's code is its row in the catalogue. Codes start at the best seller, so the frequent items of
    any threshold lead each basket. Kernels rely on that order for speed, never for a right answer.
    The arrays are contiguous and writable, so that each kernel compiles for one set of types.
    """

    offsets: NDArray[np.int64]
    codes: NDArray[np.int32]
    catalogue: pl.DataFrame = _TypedOnFirstUse()  # type: ignore[assignment]
    """One row an item: `item`, `count` (baskets that hold it), `name`, `price`, `revenue`, `type`, and where
    known `cost` (of one unit), `margin` (in all, as `revenue` is), `category` and its further levels,
    `parent`, `aliases`, `url`, `image`, `brand`, `tags` and `description`. A catalogue file's products
    are `listed`, and those that never sold come last, with a count of 0."""
    orders: pl.DataFrame  # type: ignore[misc]
    """One row a basket: `customer` (null for a guest), `time`, and where known `order` and segments."""
    values: "Values" = field(default_factory=dict)
    """A number for each entry of `codes`: the net `revenue`, and beside it where known the `quantity`, the
    `cost` of those units (NaN where it is not), and the money that a `discount` took off."""
    views: "Baskets | None" = None
    """What was viewed together, one basket a visit, with a vocabulary of its own."""
    report: Report = field(default_factory=Report)
    """Every choice made while reading, and the lines that were dropped, by reason."""
    ratings: pl.DataFrame | None = None
    """Where a basket is what a customer liked, every rating: `customer`, `code`, `rating` and `liked`."""
    newcomers: pl.DataFrame | None = None
    """The customers file's people who have no order yet: `customer`, and their segments."""
    places: NDArray[np.int64] | None = None
    """In a partition of `SplitBaskets`: keys that sort all partitions' baskets into the source's order."""

    @classmethod
    def from_lines(cls, basket: NDArray[np.integer], item: pl.Series, total: int) -> Self:
        """From each line's basket number (below `total`) and item id."""
        from basket.data.packing import pack  # which loads the compiler, as no lookup may

        ids = item.unique().sort()
        number = item.cast(pl.Enum(ids)).to_physical() if ids.dtype == pl.String else ids.search_sorted(item)
        packed = pack(basket, number.to_numpy(), total, len(ids))
        catalogue = pl.DataFrame({"item": ids[packed.ranking], "count": packed.counts}).with_columns(
            name=pl.lit(None, pl.String), price=pl.lit(None, pl.Float64), revenue=pl.lit(None, pl.Float64)
        )
        orders = pl.select(
            customer=pl.repeat(None, total, dtype=pl.String), time=pl.repeat(None, total, dtype=pl.Datetime)
        )
        return cls(packed.offsets, packed.codes, catalogue, orders)

    @classmethod
    def from_ratings(cls, ratings: pl.DataFrame, catalogue: pl.DataFrame) -> Self:
        """One basket for each customer of these ratings, in the order of their ids."""
        ratings = ratings.sort("customer", "code")
        firsts = ratings["customer"].is_first_distinct().arg_true()
        codes = ratings["code"].to_numpy(writable=True)
        offsets = np.append(firsts.to_numpy().astype(np.int64), len(codes))
        orders = ratings[firsts].select("customer", time=pl.lit(None, pl.Datetime))
        counts = np.bincount(codes, minlength=catalogue.height)
        return cls(offsets, codes, catalogue.with_columns(count=counts), orders)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def partitions(self) -> "Partitions[Baskets]":
        return Partitions([self])

    @property
    def amounts(self) -> NDArray[np.float32] | None:
        """Net money of each entry of `codes`."""
        return self.values.get("revenue")

    @property
    def has_amounts(self) -> bool:
        return "revenue" in self.values

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> NDArray[np.int64]:
        """Basket -> the number of its customer, in the order of their ids. Each guest follows alone."""
        return owners(self)

    @cached_property
    @needs_polars
    def disliked(self) -> "Baskets | None":
        """From ratings: what each customer rated and did not like, one row a customer, in the same codes."""
        if self.ratings is None:
            return None
        return Baskets.from_ratings(self.ratings.filter(~pl.col("liked")), self.catalogue)

    @needs_polars
    def take(self, rows: NDArray[np.integer]) -> "Baskets":
        """The baskets numbered `rows`, in that order. Codes stay as they are; item counts are taken anew."""
        offsets, codes, *columns = take_rows(self.offsets, rows, self.codes, *self.values.values())
        values = dict(zip(self.values, columns, strict=True))
        catalogue = self.catalogue.with_columns(count=count_codes(codes, self.n_items))
        taken = replace(self, offsets=offsets, codes=codes, catalogue=catalogue, values=values)
        places = None if self.places is None else self.places[rows]
        taken = replace(taken, orders=self.orders[rows], places=places)
        vars(taken).update((name, vars(self)[name]) for name in vars(self).keys() & {"ids", "code_of"})
        return taken

    def where(self, rows: "Callable[[Baskets], NDArray[np.integer]]") -> "Baskets":
        return self.take(rows(self))

    def recoded(self, catalogue: pl.DataFrame, work: "Callable[[Baskets], Baskets]") -> "Baskets":
        return work(self)

    def only(self, *columns: str) -> "Baskets":
        """Without money, and with no further columns of the orders than these: cheaper to copy."""
        return replace(self, values={}, orders=self.orders.select("customer", "time", *columns))

    @needs_polars
    def to_lists(self) -> list[list[Any]]:
        """The item ids of each basket."""
        items = self.catalogue["item"].gather(self.codes).to_list()
        bounds = self.offsets.tolist()
        return [items[start:end] for start, end in pairwise(bounds)]


def money_of_items(codes: NDArray[np.int32], values: "Values", n_items: int) -> dict[str, pl.Series]:
    """The catalogue's `revenue` and, where costs are known, `margin`."""
    known: list[str] = [name for name in ("revenue", "cost") if name in values]
    sums = {name: np.bincount(codes, values[name], n_items) for name in known}
    if "cost" in sums:
        sums["margin"] = sums["revenue"] - sums.pop("cost")
    return {name: pl.Series(name, column, nan_to_null=True) for name, column in sums.items()}


def check_baskets(baskets: object, split: bool = False) -> None:
    """With `split`, they may be on a cluster."""
    if isinstance(baskets, AnyBaskets if split else Baskets):
        return
    if isinstance(baskets, AnyBaskets) or (type(baskets).__module__.startswith("pyspark.") and not split):
        raise SettingError(
            "This needs the baskets on one machine, and these are on Spark; read the orders without Spark."
        )
    raise SettingError(f"Expected Baskets, not {type(baskets).__name__}; pass basket.read(source).")
