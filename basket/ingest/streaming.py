"""From a source to its `Lines`. Each table is planned, and then passes by in batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from basket.data.series import repeated, take
from basket.ingest.cleaning.amounts import NUMBER_ROLES, number_format
from basket.ingest.compaction import Compactor, MakeRows
from basket.ingest.context import Context
from basket.ingest.headers import PRODUCT_FACTS
from basket.ingest.lines import FORMAT, HAS_ORDER, SOURCE, Lines, role_of
from basket.ingest.numbering import Numbering, Rows, Runs, is_own_key, row_hash
from basket.ingest.planning import Plan, plan_table, plan_tables, record_plans
from basket.ingest.sample import SampleColumn
from basket.ingest.sequences import as_sequences
from basket.ingest.sources import blaming, open_tables, with_second_try
from basket.ingest.sources.memory import ListTable
from basket.ingest.table import ROW, SAMPLE_ROWS, SURPLUS, SourceTable
from basket.jit.threads import side_by_side

_PRODUCT_ROLES = {"item", "name", "kind", *PRODUCT_FACTS}
_VALUE_ROLES = {*NUMBER_ROLES, "line", SURPLUS}
_RECURRING_ROLES = {"customer", "status", "currency", "country", "store", "channel", "till", "segment"}
_TEXT = pl.String | pl.Categorical | pl.Enum | pl.Null
_KEYS = ("\x01head", "\x01product", "\x01figure")
_BATCH, _LOADED_BATCH = 100_000, 1 << 22
_WORTH_THREADS = 300_000
_GLANCE = 1000
_CLOCK = r"\d?\d:\d\d[:.\d]*(?: ?[AaPp][Mm])?"


def stream(source: Any, context: Context, samples: Sequence[pl.DataFrame] = ()) -> Lines:
    """A table that has the columns of one of the `samples` is planned from that, and not from its own."""
    collector = _Collector()

    def collect(table: SourceTable, plan: Plan, number: int, version: SourceTable) -> Plan:
        fitting = plan if version is table else plan_table(version, context.settings)
        # Tables with the same columns share a plan and its sample, but not always a decimal mark.
        own = first_rows[table.name] if fitting.table.rows is table.rows else fitting.table.sample
        format = number_format(own, fitting.roles, len(found) == 1 and not samples)
        is_as_opened = fitting.table.rows is table.rows and fitting.roles == table.roles
        if isinstance(table, ListTable) and is_as_opened and len(found) == 1:
            collector.adopt(table, format)
        else:
            collector.add(fitting, number, format)
        return fitting

    plans = []
    with open_tables(source, context.settings) as opened:
        found = as_sequences(opened, context)
        first_rows = {table.name: table.sample for table in found}
        tables = [table.sampled_as(samples) for table in found]
        for number, (table, plan) in enumerate(plan_tables(tables, context)):
            with blaming(table.name):
                plans.append(with_second_try(table, partial(collect, table, plan, number)))
    record_plans(plans, context)
    return collector.finish()


class _Collector:
    def __init__(self) -> None:
        self._headers, self._products, self._values = self._all = Compactor(), Compactor(), Compactor()
        self._layout: tuple[pl.Schema, str] | None = None
        self._categories: dict[str, pl.Categories] = defaultdict(pl.Categories.random)

    def add(self, plan: Plan, number: int, format: str) -> None:
        """All lines of the `number`th table or, if that fails, none."""
        rows, in_runs = _by_role(plan)
        schema = rows.collect_schema()
        self._headers.start_table(Runs() if in_runs else Numbering())
        for compactor in (self._products, self._values):
            compactor.start_table(None if (schema, format) == self._layout else Numbering())
        self._layout = schema, format
        try:
            self._take(rows, schema, plan, number, format)
            if plan.table.reread is not None and _swallowed_lines(self._products.rows_of_table, plan.table):
                raise pl.exceptions.ComputeError("a stray quote has swallowed lines")
        except pl.exceptions.PolarsError:
            for compactor in self._all:
                compactor.forget_table()
            raise

    def adopt(self, lists: ListTable, format: str) -> None:
        """The only table, whose lines are compact already."""
        baskets = int(lists.row[-1:].max(initial=-1)) + 1
        headers = [
            pl.Series(ROW, np.arange(baskets, dtype=np.uint32)),
            *_constants(baskets, **_origin(0, False)),
        ]
        self._headers.adopt(pl.DataFrame(headers), lists.row)
        self._products.adopt(lists.ids.to_frame(), lists.numbers)
        values = pl.DataFrame(_constants(1, **{SURPLUS: (False, None), FORMAT: (format, None)}))
        self._values.adopt(values, np.broadcast_to(np.int32(0), len(lists.row)))

    def finish(self) -> Lines:
        (headers, header), (products, product), (values, value_row) = (each.finish() for each in self._all)
        return Lines(headers, products, values, header, product, value_row)

    def _take(self, rows: pl.LazyFrame, schema: pl.Schema, plan: Plan, number: int, format: str) -> None:
        products = [name for name in schema if role_of(name) in _PRODUCT_ROLES]
        values = [name for name in schema if role_of(name) in _VALUE_ROLES]
        headers = [name for name in schema if name not in products and name not in values]
        table = plan.table

        def pick(names: list[str], added: dict[str, Any], batch: pl.DataFrame, lines: Rows) -> pl.DataFrame:
            columns = [self._own_copy(take(batch[name], lines)) for name in names]
            return pl.DataFrame(columns + _constants(len(lines), **added))

        overlong = {} if SURPLUS in schema else {SURPLUS: (False, None)}
        makers: tuple[MakeRows, ...] = (
            partial(pick, headers, _origin(number, "order" in plan.roles)),
            lambda batch, lines: _unless_header(pick(products, {}, batch, lines), plan),
            partial(pick, values, {**overlong, FORMAT: (format, None)}),
        )
        keys: list[str | None] = []
        for name, names in zip(_KEYS, (headers, products, values), strict=True):
            if names and not is_own_key([schema[each] for each in names]):
                key = _header_key(names, schema, plan) if names is headers else row_hash(names)
                rows, names = rows.with_columns(key.alias(name)), [name]
            keys.append(names[0] if names else None)
        for batch in _batches(rows, table):
            jobs = (
                partial(each.add, batch, key, make)
                for each, key, make in zip(self._all, keys, makers, strict=True)
            )
            side_by_side(*jobs, in_turn=not table.is_loaded or batch.height < _WORTH_THREADS)

    def _own_copy(self, column: pl.Series) -> pl.Series:
        """Text that is picked from a batch still points into it, and would keep it all in memory."""
        if not isinstance(column.dtype, _TEXT):
            return column
        text = column.cast(pl.String)
        if role_of(column.name) in _RECURRING_ROLES:
            return text.cast(pl.Categorical(self._categories[column.name]))
        return text + ""


def _origin(number: int, has_order: bool) -> dict[str, tuple[Any, Any]]:
    return {SOURCE: (number, pl.UInt32), HAS_ORDER: (has_order, None)}


def _constants(length: int, **columns: tuple[Any, Any]) -> list[pl.Series]:
    """Each is given by its value and its type."""
    return [repeated(*value, length).alias(name) for name, value in columns.items()]


def _batches(rows: pl.LazyFrame, table: SourceTable) -> Iterator[pl.DataFrame]:
    """One at least, so that the columns are known."""
    if table.is_loaded or (table.in_memory and table.sample.height < SAMPLE_ROWS):
        for start in count(0, _LOADED_BATCH):
            yield (batch := rows.slice(start, _LOADED_BATCH).collect(engine="in-memory"))
            if batch.height < _LOADED_BATCH:
                return
    batches = iter(rows.collect_batches(chunk_size=_BATCH))
    first = next(batches, None)
    yield pl.DataFrame(schema=rows.collect_schema()) if first is None else first
    yield from batches


def _by_role(plan: Plan) -> tuple[pl.LazyFrame, bool]:
    """The columns under their roles' names, and whether an order's lines stand together."""
    table, roles = plan.table, plan.roles
    columns = {
        f"{role}:{n}" if n else role: pl.col(name)
        for role, names in roles.items()
        for n, name in enumerate(names)
    }
    in_runs = ROW in table.sample.columns
    if in_runs:
        columns[ROW] = pl.col(ROW)
    elif "order" in roles:
        order = _glance(plan, "order")
        in_runs = order.runs < 0.98 * len(order.filled)
        if "event" not in roles and _is_given_once(order, plan):
            given = columns["order"].cast(pl.String).str.strip_chars() != ""
            columns["order"], in_runs = pl.when(given).then(columns["order"]).forward_fill(), True
    if SURPLUS in table.sample.columns:
        columns[SURPLUS] = pl.col(SURPLUS).str.contains(r"\S").fill_null(False)
    return table.rows.select(**columns), in_runs


def _glance(plan: Plan, role: str) -> SampleColumn:
    return SampleColumn(plan.table.sample[plan.roles[role][0]].head(_GLANCE))


def _is_given_once(order: SampleColumn, plan: Plan) -> bool:
    """Whether the order's id stands on its first line alone, so that a blank means "as above"."""
    if order.fill == 1:
        return False
    item = _glance(plan, "name" if "name" in plan.roles else "item")
    follow = sum(a is None and b is not None for a, b in zip(order.values, item.values, strict=True))
    once = len(order.groups) <= 0.1 * len(order.distinct) or order.runs == len(order.filled)
    return once and follow > 0.1 * len(order.filled) > 0 and not plan.table.in_memory


def _header_key(headers: list[str], schema: pl.Schema, plan: Plan) -> pl.Expr:
    """A till may stamp each line. Its order then has one header, with the day's first time."""
    keys = {name: pl.col(name) for name in headers}
    if {"order", "time"} <= keys.keys() and "event" not in keys and plan.table.inner is None:
        clock = "clock" if "clock" in keys else "time"
        if _glance(plan, clock).steadiness(_glance(plan, "order").groups) < 0.8:
            if clock == "clock":
                del keys["clock"]
            elif schema["time"] == pl.Datetime:
                keys["time"] = pl.col("time").dt.date()
            elif isinstance(schema["time"], _TEXT):
                keys["time"] = pl.col("time").cast(pl.String).str.replace(_CLOCK, "")
    return row_hash(list(keys.values()))


def _unless_header(products: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """Files that were joined repeat their header; it is no product."""
    table, role = plan.table, "item" if "item" in plan.roles else "name"
    if (
        not table.has_header
        or table.inner is not None
        or table.in_memory
        or products[role].dtype != pl.String
    ):
        return products
    is_product = pl.col(role).str.strip_chars().ne_missing(plan.roles[role][0])
    return products.select(pl.when(is_product).then(name).alias(name) for name in products.columns)


def _swallowed_lines(products: list[pl.DataFrame], table: SourceTable) -> bool:
    """Whether a product's text holds a line end and a row's worth of separators."""
    separator = {"tab": "\t"}.get(table.layout["separator"], table.layout["separator"])
    columns = (column for column in (pl.concat(products) if products else ()) if column.dtype == pl.String)
    broken = (column.filter(column.str.contains("\n", literal=True)) for column in columns)
    return any(
        (text.str.count_matches(separator, literal=True) >= len(table.columns) - 1).any() for text in broken
    )
