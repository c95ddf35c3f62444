"""What the writer of an export target does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from basket.exports.model_tables import TABLES, USUAL, exported_table
from basket.model import Model
from basket.settings.exporting import Export
from basket.settings.urls import shown


@dataclass(frozen=True, eq=False)
class Target:
    """One table of an export, and where it goes."""

    table: str
    export: Export
    writer: "Writer"
    place: Any
    """As the writer gave it: a path, a URL, or a table in a database."""

    def __str__(self) -> str:
        return shown(str(self.place))


Frames = dict[Target, pl.DataFrame]


class Writer(ABC):
    """Each call gets all of a delivery's targets for this writer, so that they can share a transaction."""

    schemes: tuple[str, ...] = ()
    """The kinds of URL that it writes to."""
    formats: tuple[str, ...] = ()
    """The values of `format` that choose it for a path."""
    tables: tuple[str, ...] = TABLES
    """Those that it can hold."""

    @property
    def usual_tables(self) -> list[str]:
        return [name for name in USUAL if name in self.tables] or [self.tables[0]]

    @abstractmethod
    def places(self, export: Export, tables: list[str]) -> dict[str, Any]:
        """Table -> its place; with no `tables`, for the usual ones. Refuses settings that cannot work."""

    @abstractmethod
    def staged(self, model: Model, frames: Frames) -> AbstractContextManager[object]:
        """On entry, do all that may fail. Show the new tables if the block ends without an error."""

    def table(self, model: Model, target: Target) -> pl.DataFrame:
        """What `staged` gets for the target."""
        return exported_table(model, target.table, target.export)

    def local_file(self, target: Target) -> Path | None:
        """The file on this machine that writing the target changes."""
        return target.place if isinstance(target.place, Path) else None

    def check_access(self, targets: Sequence[Target]) -> None:  # noqa: B027
        """Before a build, refuse what can be known without the tables. Changes nothing."""

    def rehearse(self, model: Model, frames: Frames) -> None:  # noqa: B027
        """For a dry run, refuse what `staged` would. Changes nothing."""
