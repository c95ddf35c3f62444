"""The report as an Excel workbook: a sheet a table, each with its header in the first row."""

from dataclasses import replace
from functools import cache
from math import ceil, isfinite
from typing import Any, BinaryIO

import polars as pl
from xlsxwriter import Workbook

from basket.reporting.contents import Contents
from basket.reporting.table import Column, Table
from basket.reporting.topics.advice import caveat
from basket.reporting.topics.overview import key_figures
from basket.reporting.wording import currency_marks, period

MOST_ROWS = 200_000
_MOST_NEIGHBOURS = 12_000  # a sample for the best sellers; `basket export` writes them all
_WIDEST, _WIDEST_PROSE, _LINE_HEIGHT = 48, 80, 15
_PROSE = ("decisions", "findings", "about", "choices", "glossary")
"""The sheets whose text is wrapped."""


def write_workbook(contents: Contents, file: BinaryIO) -> None:
    tables = {
        name: _cut(contents.spelt_out(name), _MOST_NEIGHBOURS if name == "also_bought" else MOST_ROWS)
        for name in contents.tables
    }
    sheets = {
        "decisions": tables["decisions"],
        "findings": tables["findings"],
        "about": _about(contents, tables),
    } | tables
    with Workbook(file, {"in_memory": True}) as workbook:
        workbook.set_properties({"title": contents.title})
        writer = _SheetWriter(workbook, contents.shop.currency)
        for name, table in sheets.items():
            writer.add(table, wrap=name in _PROSE)


def _cut(table: Table, most: int) -> Table:
    if len(table) <= most:
        return table
    note = f"{table.note} The sheet holds the first {most:,} of {len(table):,} rows."
    return replace(table, rows=table.rows.head(most), note=note)


def _about(contents: Contents, tables: dict[str, Table]) -> Table:
    """The key figures, the caveat, and each sheet's note."""
    shop = contents.shop
    lines = [("Report", contents.title)]
    lines += [("Period", period(*shop.dates))] if shop.dates else []
    lines += [("In figures", "; ".join(f"{name}: {value}" for name, value in key_figures(shop).items()))]
    lines += [("What it can show", caveat(shop))]
    lines += [(table.title, table.note) for table in tables.values() if table.note]
    rows = pl.DataFrame(lines, ["topic", "note"], orient="row")
    return Table.of("About", "", rows, Column("topic", "Topic"), Column("note", "Note"))


class _SheetWriter:
    def __init__(self, workbook: Any, currency: str | None) -> None:
        self._workbook = workbook
        self._style = cache(lambda **style: workbook.add_format({"valign": "top", **style}))
        before, after = (f'"{mark}"' if mark else "" for mark in currency_marks(currency))
        self._number_formats = {
            "text": "@",
            "count": "#,##0",
            "number": "#,##0.0##",
            "share": "0.0%",
            "change": "+0%;-0%",
            "times": '#,##0.0"×"',
            "money": f"{before}#,##0{after}",
            "price": f"{before}#,##0.00{after}",
        }

    def add(self, table: Table, wrap: bool) -> None:
        sheet = self._workbook.add_worksheet(table.title)
        if not table:
            sheet.write_string(0, 0, table.note)
            return
        rows = table.rows
        widths = [_width(column, rows[column.key], wrap) for column in table.columns]
        for place, (column, width) in enumerate(zip(table.columns, widths, strict=True)):
            sheet.set_column(place, place, width)
            self._write_column(sheet, place, column, rows[column.key], wrap)
        for row, cells in enumerate(rows.iter_rows() if wrap else (), 1):  # Excel fits no height on opening
            lines = max(
                ceil(1.1 * len(str(cell)) / w)
                for cell, w in zip(cells, widths, strict=True)
                if isinstance(cell, str)
            )
            sheet.set_row(row, _LINE_HEIGHT * max(lines, 1) + 4)
        sheet.autofilter(0, 0, rows.height, len(widths) - 1)
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)

    def _write_column(self, sheet: Any, place: int, column: Column, values: pl.Series, wrap: bool) -> None:
        sheet.write_string(
            0, place, column.title, self._style(bold=True, font_color="white", bg_color="#1b2530")
        )
        is_tiny = column.kind == "share" and 2 * (values < 0.01).sum() > len(values)
        style = self._style(
            num_format="0.000%" if is_tiny else self._number_formats[column.kind], text_wrap=wrap
        )
        for row, value in enumerate(values.to_list(), 1):
            if value is None:
                continue
            if column.numeric:
                if isfinite(value):
                    sheet.write_number(row, place, value, style)
            elif value.startswith("<r>") and value.endswith("</r>"):
                # XlsxWriter would take it for its own XML.
                sheet.write_rich_string(row, place, value[:1], self._style(), value[1:], style)
            else:
                sheet.write_string(row, place, value, style)


def _width(column: Column, values: pl.Series, wrap: bool) -> float:
    """Room for most of the cells, and for the title beside its filter button."""
    content = 11.0 if column.numeric else 1.15 * (values.str.len_chars().quantile(0.95, "higher") or 0) + 2
    return max(min(content, _WIDEST_PROSE if wrap else _WIDEST), len(column.title) + 4)
