"""What the commands that ask a shop's questions have in common."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from basket.cli.mined import read_orders
from basket.cli.output import Output
from basket.settings.reading import ReadSettings

if TYPE_CHECKING:
    import polars as pl

    from basket.baskets import Baskets

Level = Annotated[str, Parameter(help="What counts as an item: item, or a level such as category or brand.")]
GivenRules = Annotated[Path | None, Parameter(help="A saved table of rules to compare, in place of mining.")]


def read_at(level: str, files: tuple[Path, ...], reading: ReadSettings, output: Path | None) -> Baskets:
    from basket.analysis.categories import roll_up

    return roll_up(read_orders(files, reading, output), level)


def read_rules(path: Path | None) -> pl.DataFrame | None:
    from basket.exports import read_table

    return None if path is None else read_table(path)


def narrowed(table: pl.DataFrame, output: Output, *spared: str) -> pl.DataFrame:
    """A printed table goes without the columns that start like this; files and JSON hold all."""
    if output.output is not None or output.json:
        return table
    return table.drop(name for name in table.columns if name.startswith(spared))
