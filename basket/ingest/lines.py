"""Order lines in compact form: three small tables, and three numbers a line.

An export says the same things over and over. So the stream of lines is reduced to its distinct order
heads, products and figures, still as the source spells them. All later parsing and cleaning works on those
tables, and sees every value of the source, however late it comes.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from basket.ingest.numbering import Numbering, Numbers, run_starts
from basket.ingest.roles import Roles
from basket.ingest.sample import Column
from basket.ingest.table import ROW, SURPLUS, Table

SOURCE = "\x01source"
"""In the heads: the number of the table."""
HAS_ORDER = "\x01has order"
"""In the heads: whether that table has an order column."""

_PRODUCT_ROLES = {"item", "name", "kind", "category", "parent", "url", "image", "brand"}
_FIGURE_ROLES = {"quantity", "returned", "price", "total", "discount", "rating", "line"}
_BATCH = 100_000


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
    """Stream a table's lines. A role spelled `segment:Region` keeps that name."""
    columns = {
        f"{role}:{n}" if n else role: pl.selectors.by_name(name).as_expr()
        for role, names in roles.items()
        for n, name in enumerate(names)
    }
    columns |= {name: pl.col(name) for name in (ROW, SURPLUS) if name in table.sample.columns}
    order = Column(table.sample[roles["order"][0]]) if "order" in roles else None
    if order and ROW not in columns and "event" not in roles and _is_given_once(order, table, roles):
        columns["order"] = (
            pl.when(columns["order"].cast(pl.String).str.strip_chars() != "")
            .then(columns["order"])
            .forward_fill()
        )
        order = None
    scattered = ROW not in columns and (
        "order" not in roles or bool(order and order.runs > 0.98 * len(order.filled))
    )

    products = [name for name in columns if name.partition(":")[0] in _PRODUCT_ROLES]
    figures = [name for name in columns if name.partition(":")[0] in _FIGURE_ROLES or name == SURPLUS]
    heads = [name for name in columns if name not in products and name not in figures]
    rows = table.rows.select(**columns).cast(
        {pl.Categorical: pl.String, pl.Enum: pl.String, pl.Null: pl.String}
    )
    schema = rows.collect_schema()
    parts = [_Distinct(heads, schema) if scattered else _Runs(heads, schema)]
    parts += [_Distinct(products, schema), _Distinct(figures, schema)]
    hashes = {part.key: pl.struct(part.columns).hash() for part in parts if part.columns}
    rows = rows.with_columns(**hashes)
    small = table.sample.height < 1000 or (
        table.in_memory and table.rows.select(pl.len()).collect().item() < _BATCH
    )
    for batch in [rows.collect()] if small else rows.collect_batches(chunk_size=_BATCH):
        for part in parts:
            part.add(batch)

    (head_rows, head), (product_rows, product), (figure_rows, figure) = (part.finish() for part in parts)
    head_rows = head_rows.with_columns(
        pl.lit(number, pl.UInt32).alias(SOURCE), pl.lit("order" in roles).alias(HAS_ORDER)
    )
    if table.has_header and table.inner is None and not table.in_memory:
        product_rows = _without_headers(product_rows, roles)
    return Lines(head_rows, product_rows, figure_rows, head, product, figure)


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


class _Runs:
    """Keeps one row for each stretch of lines that agree in some columns."""

    def __init__(self, columns: list[str], schema: pl.Schema) -> None:
        self.columns, self.key = columns, "\x01" + "".join(columns[:1]) + " hash"
        self._rows = [pl.DataFrame(schema={name: schema[name] for name in columns})]
        self._numbers = [np.zeros(0, np.int32)]
        self._count = 0

    def add(self, batch: pl.DataFrame) -> None:
        if not self.columns:
            self._numbers.append(np.zeros(batch.height, np.int32))
            return
        numbers, new = self._number(batch[self.key].to_numpy())
        self._numbers.append(numbers)
        if len(new):
            # Gathered text still points into the whole batch; adding "" copies it out.
            self._rows.append(batch[self.columns][new].with_columns(pl.col(pl.String) + ""))
            self._count += len(new)

    def finish(self) -> tuple[pl.DataFrame, Numbers]:
        rows = pl.concat(self._rows, rechunk=True) if self.columns else pl.DataFrame({SURPLUS: [""]})
        numbers, self._numbers, self._rows = np.concatenate(self._numbers), [], []
        return rows, numbers

    def _number(self, hashes: np.ndarray) -> tuple[Numbers, np.ndarray]:
        starts = run_starts(hashes)
        numbers = np.arange(self._count, self._count + len(starts), dtype=np.int32)
        return numbers.repeat(np.diff(starts, append=len(hashes))), starts


class _Distinct(_Runs):
    """Keeps one row for each distinct value of some columns."""

    def __init__(self, columns: list[str], schema: pl.Schema) -> None:
        super().__init__(columns, schema)
        self._numbering = Numbering()

    def _number(self, hashes: np.ndarray) -> tuple[Numbers, np.ndarray]:
        return self._numbering.number(hashes)


def _is_given_once(order: Column, table: Table, roles: Roles) -> bool:
    """Whether the order's id stands on its first line alone, so that a blank means "as above"."""
    item = Column(table.sample[(roles.get("name") or roles["item"])[0]])
    follow = sum(a is None and b is not None for a, b in zip(order.values, item.values, strict=True))
    once = len(order.groups) <= 0.1 * len(order.distinct) or order.runs == len(order.filled)
    return once and follow > 0.1 * len(order.filled) > 0 and not table.in_memory


def _without_headers(products: pl.DataFrame, roles: Roles) -> pl.DataFrame:
    """Files that were joined repeat their header; it is no product."""
    role = "item" if "item" in roles else "name"
    if products.schema[role] != pl.String:
        return products
    repeated = products[role].str.strip_chars().eq_missing(roles[role][0])
    return products.select(pl.when(~repeated).then(pl.all())) if repeated.any() else products
