"""Tables of records: a row is a basket, and each of its cells an item such as `plan=basic`.

`recognition` tells such a table from orders, and `rows` loads it. `cells` reads each column, and `fields`
labels its values: words in their usual `spellings`, and numbers in `ranges`, whose edges an outcome may
choose (`separation`).
"""

from collections import defaultdict
from operator import ne

import numpy as np
import polars as pl

from basket.data import Baskets
from basket.data.packing import pack
from basket.errors import InputError, SettingError
from basket.ingest.cleaning.selection import listed, matches
from basket.ingest.context import Context, first_given
from basket.ingest.numbers import likely_mark
from basket.ingest.records.cells import Cells, read_cells
from basket.ingest.records.fields import Field, make_field, names_codes, of_ranges, why_left_out
from basket.ingest.records.frames import with_plain_types
from basket.ingest.records.ranges import spelled
from basket.ingest.records.recognition import hold_records
from basket.ingest.records.rows import column_named, load_rows
from basket.ingest.records.separation import Separator
from basket.ingest.records.spellings import usual_spellings
from basket.ingest.table import SourceTable
from basket.jit.threads import parallel_map
from basket.settings.bins import Cut, parse_bins

__all__ = ["hold_records", "read_records", "with_plain_types"]

_MOST_RANGES = 5
"""That an outcome may choose, unless `bins` gives a count."""
_SHOWN = 12


def read_records(tables: list[SourceTable], context: Context) -> Baskets:
    settings, report = context.settings, context.report
    rows, orders = load_rows(tables, context)
    report.sources, report.layout = [table.name for table in tables], tables[0].layout | {"shape": "records"}
    report.cut_short = [table.name for table in tables if table.cut_short]
    if not settings.asks_for_records:
        context.note(
            "The table is read as records, with an item for each cell; for orders, give --order and --item."
        )
    bins = {name and column_named(name, rows.columns): cut for name, cut in parse_bins(settings.bins).items()}
    if settings.outcome is not None:
        report.columns["outcome"] = column_named(settings.outcome, rows.columns)
    cells = _used_cells(rows, bins, context)
    if settings.clean is not False:
        cells = _with_merged_spellings(cells, context)
    usual = bins.get(None)
    assert not isinstance(usual, tuple)
    made = parallel_map(lambda name: make_field(name, cells[name], bins.get(name), usual), cells)
    fields = dict(zip(cells, made, strict=True))
    if outcome := report.columns.get("outcome"):
        fields |= _cut_by_outcome(outcome, fields, cells, bins)
    _describe(fields, cells, context)
    baskets = _packed(fields, orders, context)
    report.lines_kept = report.baskets = len(baskets)
    report.items, report.customers = baskets.n_items, orders["customer"].drop_nulls().n_unique()
    report.first, report.last = orders.select(pl.min("time"), last=pl.max("time")).row(0)
    return baskets


def _used_cells(rows: pl.DataFrame, bins: dict[str | None, Cut], context: Context) -> dict[str, Cells]:
    """Without ids and free text, unless a setting names the column."""
    settings, report = context.settings, context.report
    mark = likely_mark(report.layout.get("separator"))

    def read(column: pl.Series) -> Cells | str:
        name, every_value = column.name, pl.Series([column.name, f"{column.name}=*"])
        if column.dtype.is_nested():
            return "lists"
        cells = read_cells(column, settings, mark, wants_numbers=bool(bins.get(name)))
        if (
            name in bins
            or name == report.columns.get("outcome")
            or matches(every_value, settings.keep_items).any()
        ):
            return cells
        return why_left_out(name, cells, is_first=name == rows.columns[0]) or cells

    found = dict(zip(rows.columns, parallel_map(read, rows.get_columns()), strict=True))
    report.fields = {name: f"left out: {why}" if isinstance(why, str) else "" for name, why in found.items()}
    if reasons := {name: why for name, why in found.items() if isinstance(why, str)}:
        report.unused = list(reasons)
        named = _some([f"{name} ({why})" for name, why in reasons.items()])
        context.note(f"Columns left out: {named}; --keep-items COLUMN keeps one.")
    return {name: cells for name, cells in found.items() if isinstance(cells, Cells)}


def _with_merged_spellings(cells: dict[str, Cells], context: Context) -> dict[str, Cells]:
    merged, examples = dict(cells), []
    for name, each in cells.items():
        labels = usual_spellings(each.words)
        if changed := sorted(pair for pair in zip(each.words.labels, labels, strict=True) if ne(*pair)):
            merged[name] = each._replace(words=each.words.relabelled(labels))
            examples.append("{} ({!r} as {!r})".format(name, *changed[0]))
    if examples:
        context.note(f"Spellings merged in {_some(examples)}; --no-clean keeps them apart.")
    return merged


def _cut_by_outcome(
    outcome: str, fields: dict[str, Field], cells: dict[str, Cells], bins: dict[str | None, Cut]
) -> dict[str, Field]:
    """The fields that get other edges. Where no cut does better than chance, the quantiles stay."""
    if outcome not in fields or len(fields[outcome].labels) < 2:
        raise SettingError(f"The outcome {outcome!r} needs two values or more; name another column.")
    if why := why_left_out(outcome, cells[outcome], is_first=False):
        raise SettingError(f"The outcome {outcome!r} holds {why}; name a column whose values come again.")
    others = {name: field.codes for name, field in fields.items() if name != outcome}
    separator = Separator(fields[outcome].codes, others)

    def cut(name: str) -> Field:
        most, numbers = bins.get(name, bins.get(None, _MOST_RANGES)), cells[name].numbers
        if numbers is None or isinstance(most, tuple):
            return fields[name]
        edges, candidates = separator.separate(name, numbers, most)
        return of_ranges(cells[name], edges, "cut by the outcome", candidates) if len(edges) else fields[name]

    def is_amount(name: str) -> bool:
        """A few numbers that would else stay as they are count too, such as calls from 0 to 9."""
        numbers = cells[name].numbers
        if numbers is None or bins.get(name, bins.get(None)) == 0 or names_codes(name):
            return False
        return len(numbers.distinct) > _MOST_RANGES

    names = [name for name in others if len(fields[name].edges) or is_amount(name)]
    return dict(zip(names, parallel_map(cut, names), strict=True))


def _describe(fields: dict[str, Field], cells: dict[str, Cells], context: Context) -> None:
    report, alike = context.report, defaultdict(list)
    for name, field in fields.items():
        report.fields[name] = field.reading
        if len(field.edges):
            report.bins[name] = field.edges.tolist()
            alike[field.reading].append(f"{name}={','.join(map(spelled, field.edges))}")
        elif cells[name].period:
            alike[field.reading].append(name)
    for reading, columns in alike.items():
        context.note(f"{reading.capitalize()}: {_some(columns, '; ')}.")
    if doubt := first_given(each.doubt for each in cells.values()):
        context.note(doubt)
    if markers := sorted({marker for each in cells.values() for marker in each.markers}):
        context.note(f"Read as missing: {', '.join(map(repr, markers))}.")


def _packed(fields: dict[str, Field], orders: pl.DataFrame, context: Context) -> Baskets:
    if not fields:
        raise InputError(
            f"{context.report.sources[0]} has only ids and free text; --keep-items COLUMN keeps one."
        )
    items = pl.concat(
        field.labels.to_frame("value").select(
            item=pl.lit(f"{name}=") + pl.col("value"),
            column=pl.lit(name, pl.String),
            value="value",
            candidates=pl.lit(field.candidates, pl.Int64),
        )
        for name, field in fields.items()
    )
    is_excluded = listed(
        [items["item"], items["column"]], context.settings.exclude_items, "exclude-items", context
    )
    number = np.where(is_excluded.to_numpy(), -1, np.arange(items.height, dtype=np.int32))
    grid, first = np.empty((len(fields), orders.height), np.int32), 0
    for cells, field in zip(grid, fields.values(), strict=True):
        cells[:] = np.append(number[first : first + len(field.labels)], -1)[field.codes]
        first += len(field.labels)
    is_filled = grid.T >= 0
    row = np.arange(orders.height, dtype=np.int32).repeat(is_filled.sum(axis=1))
    packed = pack(row, grid.T[is_filled], orders.height, items.height)
    catalogue = (
        items[packed.ranking]
        .select(
            "item",
            count=packed.counts,
            name=pl.lit(None, pl.String),
            price=pl.lit(None, pl.Float64),
            revenue=pl.lit(None, pl.Float64),
            type=pl.lit(None, pl.String),
            column="column",
            value="value",
            candidates="candidates",
        )
        .filter(pl.col("count") > 0)
    )
    if (twice := catalogue["item"].filter(catalogue["item"].is_duplicated())).len():
        raise InputError(f"Two columns give the item {twice[0]!r}; rename the one with = in its name.")
    return Baskets(packed.offsets, packed.codes, catalogue, orders, report=context.report)


def _some(names: list[str], between: str = ", ") -> str:
    return between.join(names[:_SHOWN]) + (
        f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    )
