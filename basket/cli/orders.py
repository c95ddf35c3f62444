"""Reads the orders that a command names."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from basket.cli.output import progress
from basket.errors import SettingError
from basket.settings.reading import ReadSettings

if TYPE_CHECKING:
    from basket.baskets import Baskets


def read_orders(
    files: tuple[Path, ...], reading: ReadSettings, output: Path | None, level: str | None = None
) -> Baskets:
    """With a `level`, each item is replaced by its category or brand."""
    from basket.ingest import read

    check_spared(files, reading, output)
    with progress("Reading the orders"):
        baskets = read(list(files), **reading.options())
    if level is None:
        return baskets
    from basket.analysis.categories import roll_up

    return roll_up(baskets, level)


def check_spared(files: tuple[Path, ...], reading: ReadSettings, output: Path | None) -> None:
    """The result must not replace a file that is read, be it named or in a named folder."""
    if output is None or not output.exists():
        return
    side_files = map(Path, filter(None, [reading.catalogue, reading.customers, reading.orders]))
    if any(output.resolve().is_relative_to(path.resolve()) for path in (*files, *side_files)):
        raise SettingError(f"{output} is among the files to read; give another name for the result.")
