"""A table of the report, described once for the page, the workbook and Python."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import polars as pl

Kind = Literal["text", "products", "count", "number", "share", "change", "times", "money", "price"]
"""A `products` cell is a list of item codes. A `change` is a share with its sign. `money` is shown
in whole units, a `price` to the cent."""


class Column(NamedTuple):
    key: str
    title: str
    kind: Kind = "text"
    on_page: bool = True
    """False for a column that only downloads and the workbook hold."""

    @property
    def numeric(self) -> bool:
        return self.kind not in ("text", "products")


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    """What the table shows and what it leaves out; for an empty one, why it is empty."""
    rows: pl.DataFrame = field(default_factory=pl.DataFrame)
    columns: tuple[Column, ...] = ()

    @classmethod
    def of(cls, title: str, note: str, rows: pl.DataFrame, *columns: Column) -> Self:
        """A column that the data cannot fill is left out."""
        filled = tuple(each for each in columns if each.key in rows.columns and rows[each.key].count())
        return cls(title, note, rows, filled)

    def __len__(self) -> int:
        return self.rows.height

    def spelt_out(self, labels: pl.Series, ids: pl.Series) -> "Table":
        """Each column of products as text, with a column of their ids at the end."""
        products = [column for column in self.columns if column.kind == "products"]
        columns = [each._replace(kind="text") if each in products else each for each in self.columns]
        rows = self.rows.with_columns(_joined(each.key, labels) for each in products)
        if not labels.equals(ids):
            columns += [Column(f"{each.key}_id", f"{each.title} (id)") for each in products]
            rows = rows.with_columns(
                self.rows.select(_joined(e.key, ids).name.suffix("_id") for e in products)
            )
        return Table(self.title, self.note, rows.select(each.key for each in columns), tuple(columns))


def by_code(values: pl.Series, code: pl.Expr) -> pl.Expr:
    """The entry of `values` for each item code. It also works inside `list.eval`."""
    return code.replace_strict(pl.int_range(len(values), eager=True), values, return_dtype=values.dtype)


def _joined(key: str, texts: pl.Series) -> pl.Expr:
    return pl.col(key).list.eval(by_code(texts, pl.element())).list.join(" + ")
