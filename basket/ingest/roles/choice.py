"""The roles given out so far, and the columns that are still free."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from basket.errors import InputError
from basket.ingest import headers
from basket.ingest.sample import Groups, SampleColumn, columns_of, rows_in
from basket.ingest.table import ROW, SourceTable

Roles = dict[str, list[str]]

_WIDEST_COMPARED = 200
_OF_A_LINE = {"item", "name", "quantity", "returned", "price", "total", "discount", "kind", "rating"}
_OF_A_LINE |= {"cost", "profit", *headers.PRODUCT_FACTS}
_OF_AN_ORDER = {"order", "customer", "time", "clock", "event", "store", "till", "country", "channel"}


class NoOrdersError(InputError):
    """A table holds something else, which among several tables is no mistake."""


class Amendments(NamedTuple):
    """How a reading departs from the one that the headers propose. Each entry is a role and a column."""

    barred: frozenset[tuple[str, str]] = frozenset()
    forced: frozenset[tuple[str, str]] = frozenset()


def sampled_columns(table: SourceTable) -> dict[str, SampleColumn]:
    """Without rows that are empty or come again: in a repeated block, even the header and a line's id do.

    All readings of a table share these columns, and so what is worked out about them.
    """
    sample = table.sample
    if table.columns and all(sample[name].has_nulls() for name in table.columns):
        sample = sample.filter(~pl.all_horizontal(pl.selectors.exclude(ROW).is_null()))
    if table.inner is None and not table.in_memory and 2 < len(table.columns) < _WIDEST_COMPARED:
        texts = [name for name in table.columns if sample.schema[name] == pl.String]
        is_header = pl.sum_horizontal(0, *(pl.col(name) == name for name in texts)) > len(table.columns) / 2
        flat = [name for name in table.columns if not sample.schema[name].is_nested()]
        sample = sample.filter(~is_header, pl.struct(flat).is_first_distinct()) if flat else sample
    return columns_of(sample, sample.columns)


class Choice:
    def __init__(self, table: SourceTable, columns: dict[str, SampleColumn], amendments: Amendments) -> None:
        self.table, self.columns, self.amendments = table, columns, amendments
        self.rows = len(next(iter(columns.values())).series) if columns else 0
        self.free = [name for name in table.columns if not columns[name].series.dtype.is_nested()]
        self.roles: Roles = {}
        self.named: set[str] = set()
        """The roles that the caller has settled."""
        self.guessed: set[str] = set()
        """The roles that follow from values alone."""
        self.rivals: list[tuple[str, str]] = []
        """A role, and another column that has as good a claim to it."""
        self.notes: list[str] = []
        self._groups: dict[tuple[str, ...], Groups] = {}

    def __getitem__(self, role: str) -> list[str]:
        return self.roles.get(role, [])

    def column(self, role: str) -> SampleColumn:
        """Of several columns, the first with any value."""
        columns = [self.columns[name] for name in self.roles[role]]
        return next((column for column in columns if len(columns) == 1 or column.filled), columns[0])

    def take(self, role: str, *columns: str) -> None:
        """The first call for a role settles it; with no columns, as absent."""
        if role not in self.roles:
            self.roles[role] = list(columns)
            self.free = [name for name in self.free if name not in columns]

    def candidates(self, role: str, worst: int = headers.DOUBTFUL) -> list[SampleColumn]:
        """The free columns whose header may have the role, best first."""
        return [self.columns[name] for name in headers.fitting(self._open_to(role), role, worst)]

    def unknown(self, role: str, *concepts: str) -> list[SampleColumn]:
        """The free columns whose header says no more than `concepts`, so that their values must tell."""
        allowed = {"id", *concepts}
        silent = (name for name in self._open_to(role) if headers.meaning(name).concepts <= allowed)
        return [self.columns[name] for name in silent if self.columns[name].filled]

    def take_best(
        self, role: str, passes: Callable[[SampleColumn], bool], worst: int = headers.DOUBTFUL
    ) -> None:
        if best := next(filter(passes, self.candidates(role, worst)), None):
            self.take(role, best.name)

    def take_all(self, role: str, worst: int, passes: Callable[[SampleColumn], bool] = bool) -> None:
        self.take(role, *(column.name for column in self.candidates(role, worst) if passes(column)))

    def take_by_values(self, role: str, column: SampleColumn) -> None:
        if role not in self.roles:
            self.take(role, column.name)
            self.guessed.add(role)
            self.notes.append(
                f"The values of {column.name} suggest the {role}; --{role} names another column."
            )

    def tier(self, role: str) -> int:
        """How surely the header of the role's column speaks for it."""
        return headers.DOUBTFUL if role in self.guessed else headers.tier(self.column(role).name, role)

    @property
    def is_blind(self) -> bool:
        """Whether there are no headers, or they told neither the order nor the product."""
        told = (name for role in ("order", "item", "name") for name in self[role])
        return not self.table.has_header or not any(headers.meaning(name).concepts - {"id"} for name in told)

    @property
    def product(self) -> str | None:
        """The role that tells the products apart."""
        return next((role for role in ("item", "name") if self[role] and self.column(role).filled), None)

    @property
    def groups(self) -> Groups:
        """The sampled rows of each order of several lines."""
        if ROW in self.columns:
            return self.columns[ROW].groups
        key = tuple("+".join(self[role]) for role in ("order", "customer", "time", "clock"))
        if key not in self._groups:
            self._groups[key] = self.orders_by(self.order) if self["order"] else self._visits()
        return self._groups[key]

    @property
    def order(self) -> SampleColumn:
        """The order's id, which may stand in several columns."""
        columns = [self.columns[name] for name in reversed(self["order"])]
        return columns[0] if len(columns) == 1 else SampleColumn.joining(*columns)

    def orders_by(self, order: SampleColumn) -> Groups:
        """The groups that a column of order ids makes. Its numbers may restart."""
        if not order.repeats:  # an id on the first line alone holds for those below
            return SampleColumn(pl.Series(order.values, dtype=pl.String).forward_fill()).groups
        scopes = [self.column(role) for role in ("store", "till") if self[role]]
        if 2 * rows_in(order.run_rows) > rows_in(order.groups):
            return SampleColumn.joining(order, *scopes).run_rows if scopes else order.run_rows
        return SampleColumn.joining(order, *scopes).groups if scopes else order.groups

    def describes_item(self, column: SampleColumn) -> bool:
        """Whether an item has one value in the column, by and large."""
        return self.product is not None and column.steadiness(self.column(self.product).groups) >= 0.5

    def _visits(self) -> Groups:
        if self["customer"] and self.column("customer").filled:
            keys = [self.column("customer"), *([self.column("time").days] if self["time"] else [])]
        else:
            keys = [self.column(role) for role in ("time", "clock") if self[role]]
        return SampleColumn.joining(*keys).groups if keys else []

    def _open_to(self, role: str) -> list[str]:
        if role in self.roles:
            return []
        inner, free = self.table.inner, [n for n in self.free if (role, n) not in self.amendments.barred]
        if inner is None or role not in _OF_A_LINE | _OF_AN_ORDER:
            return free
        return [name for name in free if (name in inner) == (role in _OF_A_LINE)]
