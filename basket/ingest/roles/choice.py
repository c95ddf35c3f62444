"""The roles given out so far, and the columns that are still free."""

from collections.abc import Callable

import polars as pl

from basket.errors import InputError
from basket.ingest import headers
from basket.ingest.sample import Column, columns_of
from basket.ingest.table import ROW, Table

Roles = dict[str, list[str]]

_OF_A_LINE = {"item", "name", "quantity", "returned", "price", "total", "discount", "kind", "rating"}
_OF_A_LINE |= set(headers.PRODUCT_FACTS)
_OF_AN_ORDER = {"order", "customer", "time", "clock", "event", "store", "till", "country", "channel"}


class NoOrdersError(InputError):
    """A table holds something else, which among several tables is no mistake."""


class Choice:
    def __init__(self, table: Table) -> None:
        self.table = table
        blank = pl.all_horizontal(pl.selectors.exclude(ROW).is_null())
        sample = table.sample.filter(~blank) if table.columns else table.sample
        self.columns = columns_of(sample, sample.columns)
        self.rows = sample.height
        self.free = [name for name in table.columns if not self.columns[name].series.dtype.is_nested()]
        self.roles: Roles = {}
        self._guessed_order = False
        self.notes: list[str] = []

    def __getitem__(self, role: str) -> list[str]:
        return self.roles.get(role, [])

    def column(self, role: str) -> Column:
        return self.columns[self.roles[role][0]]

    def take(self, role: str, *columns: str) -> None:
        """The first call for a role settles it; with no columns, as absent."""
        if role not in self.roles:
            self.roles[role] = list(columns)
            self.free = [name for name in self.free if name not in columns]

    def candidates(self, role: str, worst: int = headers.DOUBTFUL) -> list[Column]:
        """The free columns whose header may have the role, best first."""
        if role in self.roles:
            return []
        return [self.columns[name] for name in headers.fitting(self._open_to(role), role, worst)]

    def unknown(self, role: str) -> list[Column]:
        """The free columns whose header says nothing, so that their values must."""
        silent = (name for name in self._open_to(role) if headers.meaning(name).concepts <= {"id"})
        return (
            [] if role in self.roles else [self.columns[name] for name in silent if self.columns[name].filled]
        )

    def take_best(self, role: str, passes: Callable[[Column], bool], worst: int = headers.DOUBTFUL) -> None:
        if best := next(filter(passes, self.candidates(role, worst)), None):
            self.take(role, best.name)

    def take_all(self, role: str, worst: int, passes: Callable[[Column], bool] = bool) -> None:
        self.take(role, *(column.name for column in self.candidates(role, worst) if passes(column)))

    def take_by_values(self, role: str, column: Column) -> None:
        self.take(role, column.name)
        self._guessed_order |= role == "order" and not headers.meaning(column.name).concepts
        self.notes.append(f"The values of {column.name} suggest the {role}; --{role} names another column.")

    @property
    def is_blind(self) -> bool:
        """Whether there are no headers, or they did not even tell the order."""
        return not self.table.has_header or self._guessed_order

    @property
    def groups(self) -> list[list[int]]:
        """The sampled rows of each order of several lines."""
        if ROW in self.columns:
            return self.columns[ROW].groups
        if self["order"]:
            order = self.column("order")  # an id on the first line alone holds for those below
            return (order if order.repeats else Column(pl.Series(order.values).forward_fill())).groups
        keys = [self.column(role).series.cast(pl.String) for role in ("customer", "time") if self[role]]
        return Column(pl.select(pl.concat_str(keys, separator="/")).to_series()).groups if keys else []

    def describes_item(self, column: Column) -> bool:
        """Whether an item has one value in the column, by and large."""
        role = "item" if self["item"] else "name"
        return bool(self[role]) and column.steadiness(self.column(role).groups) >= 0.5

    def _open_to(self, role: str) -> list[str]:
        inner = self.table.inner
        if inner is None or role not in _OF_A_LINE | _OF_AN_ORDER:
            return self.free
        return [name for name in self.free if (name in inner) == (role in _OF_A_LINE)]
