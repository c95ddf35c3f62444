"""Spreadsheets. Every cell is read as text, so that a late `C536379` among numbers survives."""

from pathlib import Path
from typing import Any

import polars as pl

from basket.errors import InputError, unknown
from basket.ingest.sources import grid
from basket.ingest.sources.stray_cells import without_strays
from basket.ingest.table import SourceTable, numbered_columns
from basket.settings.reading import ReadSettings


def sheet_tables(path: Path, name: str, settings: ReadSettings) -> list[SourceTable]:
    """A table for each sheet that holds anything; later steps pass over those without orders."""
    import fastexcel

    try:
        data, strays = without_strays(path.read_bytes(), name)
        book = fastexcel.read_excel(data)
        if settings.sheet is not None and settings.sheet not in book.sheet_names:
            raise unknown("sheet", settings.sheet, book.sheet_names)
        names = book.sheet_names if settings.sheet is None else [settings.sheet]
        sheets = {sheet: _cells(book, sheet) for sheet in names}
    except (fastexcel.FastExcelError, SyntaxError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{name} is no readable workbook ({cause}); save it again as xlsx or CSV."
        ) from error
    tables = [
        _table(name if len(names) == 1 else f"{name} [{sheet}]", cells, settings).noting(sheet=sheet)
        for sheet, cells in sheets.items()
        if not cells.is_empty()
    ]
    if not tables:
        raise InputError(f"{name} is empty; check the export.")
    left_out = f"Cells far from all others are left out of {name}: {', '.join(strays[:5])}."
    return [table.noting(left_out) for table in tables] if strays else tables


def _cells(book: Any, sheet: str) -> pl.DataFrame:
    return pl.DataFrame(book.load_sheet(sheet, header_row=None, dtypes="string"))


def _table(name: str, cells: pl.DataFrame, settings: ReadSettings) -> SourceTable:
    top = [[(cell or "").strip() for cell in row] for row in cells.head(grid.TOP_ROWS).iter_rows()]
    header = grid.find_header(top, settings)
    if header is None:
        cells.columns = numbered_columns(cells.width)
        start = grid.title_rows(top)
    else:
        cells.columns = grid.column_names(top[header])
        start = header + 1
    return SourceTable.of(
        name, cells.lazy().slice(start), has_header=header is not None, is_member=True
    ).noting(format="workbook")
