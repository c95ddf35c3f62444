"""Order lines in compact form: three small tables, and three numbers a line.

An export says the same things over and over. So the stream of lines is reduced to its distinct order
heads, products and figures, still as the source spells them. All later parsing and cleaning works on those
tables, and sees every value of the source, however late it comes.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.ingest.headers import PRODUCT_FACTS
from basket.ingest.numbering import Numbering, Numbers, Rows, row_hash, run_starts
from basket.ingest.roles import Roles
from basket.ingest.sample import Column
from basket.ingest.table import ROW, SAMPLE_ROWS, SURPLUS, Table

SOURCE = "\x01source"
"""In the heads: the number of the table."""
HAS_ORDER = "\x01has order"
"""In the heads: whether that table has an order column."""

_PRODUCT_ROLES = {"item", "name", "kind", *PRODUCT_FACTS}
_FIGURE_ROLES = {"quantity", "returned", "price", "total", "discount", "rating", "line"}
_BATCH = 100_000
_GLANCE = 1000


@dataclass
class Lines:
    """Line `n` is `heads[head[n]]`, `products[product[n]]` and `figures[figure[n]]`.

    A column is named after its role; a role's further columns are `status:1`, `status:2` and so on.
    """

    heads: pl.DataFrame
    products: pl.DataFrame
    figures: pl.DataFrame
    head: Numbers
    product: Numbers
    figure: Numbers

    def __len__(self) -> int:
        return len(self.head)


def of_role(frame: pl.DataFrame, role: str) -> list[str]:
    return [column for column in frame.columns if column.partition(":")[0] == role]


def collect(table: Table, roles: Roles, number: int) -> Lines:
    """Stream the lines of the `number`th table. A role spelled `segment:Region` keeps that name."""
    rows, in_runs = _by_role(table, roles)
    schema = rows.collect_schema()
    products = [name for name in schema if name.partition(":")[0] in _PRODUCT_ROLES]
    figures = [name for name in schema if name.partition(":")[0] in _FIGURE_ROLES or name == SURPLUS]
    heads = [name for name in schema if name not in products and name not in figures]
    parts = [
        (_Runs if in_runs else _Distinct)(heads, schema),
        _Distinct(products, schema),
        _Distinct(figures, schema),
    ]
    rows = rows.with_columns(row_hash(part.columns).alias(part.key) for part in parts if part.columns)
    small = table.sample.height < SAMPLE_ROWS // 3
    for batch in [rows.collect()] if small else rows.collect_batches(chunk_size=_BATCH):
        for part in parts:
            part.add(batch)

    (head_rows, head), (product_rows, product), (figure_rows, figure) = (part.finish() for part in parts)
    head_rows = head_rows.with_columns(
        pl.lit(number, pl.UInt32).alias(SOURCE), pl.lit("order" in roles).alias(HAS_ORDER)
    )
    if table.reread is not None and _swallowed_lines(product_rows, table):
        raise pl.exceptions.ComputeError("a stray quote has swallowed lines")
    if table.has_header and table.inner is None and not table.in_memory:
        product_rows = _without_headers(product_rows, roles)
    return Lines(head_rows, product_rows, figure_rows, head, product, figure)


def _by_role(table: Table, roles: Roles) -> tuple[pl.LazyFrame, bool]:
    """The columns under their roles' names, and whether an order's lines stand together."""
    columns = {
        f"{role}:{n}" if n else role: pl.col(name)
        for role, names in roles.items()
        for n, name in enumerate(names)
    }
    columns |= {name: pl.col(name) for name in (ROW, SURPLUS) if name in table.sample.columns}
    in_runs = ROW in columns
    if "order" in roles and not in_runs:
        order = Column(table.sample[roles["order"][0]].head(_GLANCE))
        in_runs = order.runs < 0.98 * len(order.filled)
        if "event" not in roles and _is_given_once(order, table, roles):
            given = columns["order"].cast(pl.String).str.strip_chars() != ""
            columns["order"], in_runs = pl.when(given).then(columns["order"]).forward_fill(), True
    as_text = dict.fromkeys((pl.Categorical, pl.Enum, pl.Null), pl.String)
    return table.rows.select(**columns).cast(as_text), in_runs  # type: ignore[arg-type]


def join(parts: list[Lines]) -> Lines:
    """The lines of several tables. Where their types differ, a column becomes text."""
    if len(parts) == 1:
        return parts[0]

    def stack(frames: list[pl.DataFrame], numbers: list[Numbers]) -> tuple[pl.DataFrame, Numbers]:
        starts = np.cumsum([0, *(frame.height for frame in frames)]).tolist()
        kinds: dict[str, set[pl.DataType]] = {}
        for frame in frames:
            for name, dtype in frame.schema.items():
                kinds.setdefault(name, set()).add(dtype)
        mixed = {
            name for name, found in kinds.items() if len(found) > 1 and not all(k.is_numeric() for k in found)
        }
        frames = [frame.cast(dict.fromkeys(mixed & set(frame.columns), pl.String)) for frame in frames]
        shifted = [each + start for each, start in zip(numbers, starts, strict=False)]
        return pl.concat(frames, how="diagonal_relaxed"), np.concatenate(shifted)

    heads, head = stack([part.heads for part in parts], [part.head for part in parts])
    products, product = stack([part.products for part in parts], [part.product for part in parts])
    figures, figure = stack([part.figures for part in parts], [part.figure for part in parts])
    return Lines(heads, products, figures, head, product, figure)


class _Part:
    """Keeps the rows of some columns that are new, and each line's row."""

    def __init__(self, columns: list[str], schema: pl.Schema) -> None:
        self.columns, self.key = columns, f"\x01hash of {columns}"
        self._rows = [pl.DataFrame(schema={name: schema[name] for name in columns})]
        self._numbers = np.empty(0, np.int32)
        self._lines = 0

    def add(self, batch: pl.DataFrame) -> None:
        start, self._lines = self._lines, self._lines + batch.height
        if not self.columns or not batch.height:
            return
        if self._lines > len(self._numbers):
            self._numbers.resize(self._lines * 5 // 4, refcheck=False)  # in place, without a second copy
        self._numbers[start : self._lines], new = self._number(batch[self.key].to_numpy())
        if len(new):
            # Gathered text still points into the whole batch; adding "" copies it out.
            self._rows.append(batch[self.columns][new].with_columns(pl.col(pl.String) + ""))

    def finish(self) -> tuple[pl.DataFrame, Numbers]:
        if not self.columns:
            return pl.DataFrame({SURPLUS: [""]}), np.broadcast_to(np.int32(0), self._lines)
        self._numbers.resize(self._lines, refcheck=False)
        rows, self._rows = pl.concat(self._rows, rechunk=True), []
        return rows, self._numbers

    def _number(self, hashes: NDArray[np.uint64]) -> tuple[Numbers, Rows]:
        """Each line's row, and the lines that bring a new one."""
        raise NotImplementedError


class _Runs(_Part):
    """A row for each stretch of lines that agree."""

    _count, _last = 0, None

    def _number(self, hashes: NDArray[np.uint64]) -> tuple[Numbers, Rows]:
        starts = run_starts(hashes)
        goes_on = int(hashes[0] == self._last)
        numbers = np.arange(len(starts), dtype=np.int32) + (self._count - goes_on)
        self._count, self._last = self._count + len(starts) - goes_on, hashes[-1]
        return numbers.repeat(np.diff(starts, append=len(hashes))), starts[goes_on:]


class _Distinct(_Part):
    """A row for each distinct value."""

    def __init__(self, columns: list[str], schema: pl.Schema) -> None:
        super().__init__(columns, schema)
        self._numbering = Numbering()

    def _number(self, hashes: NDArray[np.uint64]) -> tuple[Numbers, Rows]:
        return self._numbering.number(hashes)


def _is_given_once(order: Column, table: Table, roles: Roles) -> bool:
    """Whether the order's id stands on its first line alone, so that a blank means "as above"."""
    if order.fill == 1:
        return False
    item = Column(table.sample[(roles.get("name") or roles["item"])[0]].head(_GLANCE))
    follow = sum(a is None and b is not None for a, b in zip(order.values, item.values, strict=True))
    once = len(order.groups) <= 0.1 * len(order.distinct) or order.runs == len(order.filled)
    return once and follow > 0.1 * len(order.filled) > 0 and not table.in_memory


def _swallowed_lines(products: pl.DataFrame, table: Table) -> bool:
    """Whether a product's text holds a line end and a row's worth of separators."""
    separator = {"tab": "\t"}.get(table.layout["separator"], table.layout["separator"])
    broken = (
        column.filter(column.str.contains("\n", literal=True))
        for column in products
        if column.dtype == pl.String
    )
    return any(
        (text.str.count_matches(separator, literal=True) >= len(table.columns) - 1).any() for text in broken
    )


def _without_headers(products: pl.DataFrame, roles: Roles) -> pl.DataFrame:
    """Files that were joined repeat their header; it is no product."""
    role = "item" if "item" in roles else "name"
    if products.schema[role] != pl.String:
        return products
    repeated = products[role].str.strip_chars().eq_missing(roles[role][0])
    return products.select(pl.when(~repeated).then(pl.all())) if repeated.any() else products
