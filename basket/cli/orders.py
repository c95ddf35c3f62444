"""Reads the orders that a command names."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from basket.cli.output import progress
from basket.guard import check_output, protect
from basket.settings.analysis import CALENDAR
from basket.settings.reading import ReadSettings

if TYPE_CHECKING:
    from basket.data import Baskets


def read_orders(
    files: tuple[Path, ...],
    reading: ReadSettings,
    output: Path | None,
    level: str | None = None,
    *,
    or_records: bool = False,
) -> Baskets:
    """With a `level`, each item is replaced by its category or brand.

    Without `or_records`, a table of records is taken only where the settings ask for one.
    """
    from basket.ingest import read

    check_spared(files, reading, output)
    with progress("Reading the orders"):
        baskets = read(list(files), **reading.options())
    baskets.require_orders(or_records or reading.asks_for_records)
    if level is None or (level == "item" and baskets.are_records):
        return baskets
    from basket.analysis.categories import roll_up

    return roll_up(baskets, level)


def with_segment(reading: ReadSettings, column: str) -> ReadSettings:
    """Settings that keep this column of the orders, unless it is kept anyway."""
    from basket.ingest.cleaning.order_headers import SEGMENT_ROLES

    if column.lower() in (*CALENDAR, *SEGMENT_ROLES, "customer", *map(str.lower, reading.segments)):
        return reading
    return replace(reading, segments=(*reading.segments, column))


def read_saved(path: Path | None) -> Any:
    """A table that an earlier command wrote, if one is named. The result must not replace it."""
    from basket.exports import read_table

    protect([path])
    return read_table(path) if path else None


def check_spared(files: tuple[Path, ...], reading: ReadSettings, output: Path | None) -> None:
    """The result must not replace a file that is read, be it named or in a named folder."""
    if output is not None:
        from basket.ingest.inputs import input_files

        protect(input_files(files, reading))
        check_output(output)
