"""The table, or the list of baskets, that a text file holds."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from basket.errors import InputError
from basket.ingest import headers
from basket.ingest.sources import grid
from basket.ingest.sources.dialect import MAX_LINE, Dialect, find_dialect, item_names, long_fields
from basket.ingest.sources.text_file import HEAD, TextFile
from basket.ingest.table import ROW, SAMPLE_ROWS, SURPLUS, SourceTable, check_width, numbered_columns
from basket.settings.reading import ReadSettings


def text_table(text: TextFile, settings: ReadSettings, sample: int = SAMPLE_ROWS) -> SourceTable:
    lines = _first_lines(text, sample)
    dialect = find_dialect(lines, settings)
    ends, rows = dialect.sample(lines)
    header = None if dialect.numeric else grid.find_header(rows[: grid.TOP_ROWS], settings)
    first = grid.title_rows(rows) if header is None else header + 1
    names = [] if header is None else grid.column_names(rows[header])
    check_width(text.name, len(names))
    dialect = replace(dialect, skip=ends[first - 1] if first else dialect.skip)
    named = [] if header is None else names[: max(n for n, cell in enumerate(rows[header]) if cell) + 1]
    rows = rows[first:]
    if _is_list(named, rows, dialect, settings):
        table = _list_table(text, dialect, named[:-1])
        if len(named) == 1 and settings.header is None:
            table = table.noting("The first line is read as a header; --no-header reads it as a basket.")
    else:
        _check_lengths(text, dialect, names, dict(zip(ends[first:], rows, strict=True)))
        table = _grid_table(text, dialect, names, rows, dialect.is_regular(lines))
        table = replace(table, cut_short=_is_cut_short(text, dialect, len(names), rows))
    return table.noting(format="text", encoding=text.encoding, separator=dialect.name)


def _first_lines(text: TextFile, count: int) -> list[str]:
    lines = text.head.split("\n", count)[:count]
    _check_line(text, max(map(len, lines)))
    if re.match(r"\s*<(\?xml|!doctype|html|table)", text.head, re.IGNORECASE):
        raise InputError(f"{text.name} is XML or HTML; export the orders as CSV, Excel, JSON or Parquet.")
    if len(lines) == count or len(text.head) >= HEAD:  # the last lines may stop within a value
        quoted = [n for n, line in enumerate(lines) if line.count('"') % 2]
        if len(quoted) % 2 and quoted[-1] > 0.9 * len(lines):
            return lines[: quoted[-1]]
    return lines


def _check_line(text: TextFile, length: int) -> None:
    if length > MAX_LINE:
        raise InputError(f"{text.name} has a line of over {MAX_LINE:,} characters; save one order a line.")


def _check_lengths(text: TextFile, dialect: Dialect, names: list[str], rows: dict[int, list[str]]) -> None:
    """A rare row that is too long is dropped and counted; more of them mean that the file is misread."""
    too_long = [line for line, row in rows.items() if any(row[len(names) :])]
    if names and len(too_long) > 0.02 * len(rows):
        raise InputError(
            f"Line {too_long[0]} of {text.name} has more fields than the header; put quotes around each "
            f"value that holds a {dialect.name!r}, or name another separator with --separator."
        )


def _is_cut_short(text: TextFile, dialect: Dialect, width: int, rows: grid.Rows) -> bool:
    """Whether the file stops within a row. A line of totals starts with no id, so with no digit."""
    fields = text.unended_line().split(dialect.separator)
    are_full = all(len(row) >= width for row in rows[:-1] if any(row))
    return are_full and 1 < len(fields) < width and any(map(str.isdigit, fields[0]))


def _is_list(names: list[str], rows: grid.Rows, dialect: Dialect, settings: ReadSettings) -> bool:
    """Whether each line has as many fields as its basket has items."""
    rows = [row for row in rows if any(row)]
    widths = [len(row) for row in rows]
    if settings.shape in ("lines", "matrix") or settings.asks_for_records or not rows:
        return False
    if names:  # a header such as `id,items` above lines that run on
        last = len(names) - 1
        if sum(any(row[last + 1 :]) for row in rows) <= 0.2 * len(rows):
            return False
        firsts = {cell for row in rows for cell in row[last : last + 1] if not cell.isdigit()} - {""}
        items_move = not firsts.isdisjoint(cell for row in rows for cell in row[last + 1 :])
        once = len({row[0] for row in rows}) == len(rows)
        is_named = "product" in headers.meaning(names[-1]).concepts and len(set(widths)) > 1
        may_be_items = not headers.roles_of(names[-1]) - {"item", "name"}
        return len(names) == 1 or (items_move and may_be_items) or (once and is_named)
    if dialect.numeric and len(set(widths)) == 1 and {cell for row in rows for cell in row} == {"0", "1"}:
        return False
    ragged = max(map(widths.count, set(widths))) < (0.9 if len(rows) > 20 else 1) * len(rows)
    return settings.shape == "baskets" or ragged or (dialect.numeric and max(widths) != 2)


def _grid_table(
    text: TextFile, dialect: Dialect, names: list[str], rows: grid.Rows, regular: bool
) -> SourceTable:
    columns = names or numbered_columns(max(map(len, rows), default=1))
    width = len(columns)
    check_width(text.name, width)
    schema = dict.fromkeys([*columns, SURPLUS], pl.String)
    padded = [[cell or None for cell in row[: width + 1]] + [None] * (width + 1 - len(row)) for row in rows]
    sample = pl.DataFrame(padded, schema=schema, orient="row")
    as_lists = None if names else lambda: _list_table(text, dialect, [])

    def scan(path: Path, separator: str, skip: int) -> SourceTable:
        found = pl.scan_csv(
            path, has_header=False, schema=schema, separator=separator, skip_lines=skip, glob=False,
            raise_if_empty=False, truncate_ragged_lines=True,
            missing_columns="insert", extra_columns="ignore",
        )  # fmt: skip
        return SourceTable(
            name=text.name, rows=found, sample=sample, has_header=bool(names), as_lists=as_lists
        )

    def rewritten() -> SourceTable:
        text.look_further()
        with text.scratch_file() as copy:
            csv.writer(copy, lineterminator="\n").writerows(_records(text, dialect))
        layout = {"format": "text", "encoding": text.encoding, "separator": dialect.name}
        return scan(Path(copy.name), ",", 0).noting(**layout)

    if not regular:
        return rewritten()
    path = text.path if text.is_plain else text.whole()
    return replace(scan(path, dialect.separator, dialect.skip), reread=rewritten)


def _records(text: TextFile, dialect: Dialect) -> Iterator[list[str]]:
    with text.open() as file, long_fields():
        try:
            yield from dialect.reader(file)
        except csv.Error as error:
            raise InputError(f"{text.name} cannot be split into fields ({error}); export it again.") from None


def _list_table(text: TextFile, dialect: Dialect, lead: list[str]) -> SourceTable:
    """One basket a line, as a column of lists. `lead` names the fields before the items."""
    content = text.whole().read_text("utf-8").removeprefix("\ufeff")
    if '"' in content and not dialect.numeric:
        fields = pl.LazyFrame({"item": pl.Series(list(_records(text, dialect)), dtype=pl.List(pl.String))})
    else:
        lines = pl.Series("item", content.removesuffix("\n").split("\n")[dialect.skip :], pl.String)
        _check_line(text, int(lines.str.len_bytes().to_numpy().max(initial=0)))
        fields = lines.to_frame().lazy().select(dialect.split(pl.col("item")))
    leading = [pl.col("item").list.get(n, null_on_oob=True).alias(name) for n, name in enumerate(lead)]
    rows = fields.select(*leading, pl.col("item").list.slice(len(lead))) if lead else fields
    table = SourceTable.of(text.name, rows, has_header=bool(lead), from_cells=True)
    if names := item_names(content):
        name = pl.col("item").replace_strict(names, default=None).alias("name")
        return table.reshaped(
            lambda rows: rows.with_row_index(ROW).explode("item", empty_as_null=True).with_columns(name),
            inner=frozenset(["item", "name"]),
            roles={"item": ["item"], "name": ["name"]},
        ).noting(shape="baskets")
    return table
