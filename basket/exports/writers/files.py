"""Tables as files: one file, or a folder with a file for each table."""

from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

import polars as pl

from basket.errors import BasketError, SettingError
from basket.exports.drafts import FileWrites, drafted, rehearse
from basket.exports.files import check_destination, read_table, write_table
from basket.exports.writers.base import Frames, Target, Writer
from basket.guard import check_output
from basket.model import Model
from basket.settings.exporting import Export


def format_of(export: Export) -> str:
    return export.format or _named_format(Path(export.output)) or "csv"


def _named_format(output: Path) -> str | None:
    """None for a folder."""
    is_file = not output.is_dir() and output.suffix[1:].isalpha()
    return output.suffix[1:].lower().replace("ndjson", "jsonl") if is_file else None


def file_names(writer: Writer, tables: list[str], output: Path, suffix: str) -> dict[str, Path]:
    """A single file holds the table that it is named after, unless another is asked for."""
    if _named_format(output) is None:
        return {name: output / f"{name}.{suffix}" for name in tables or writer.usual_tables}
    if len(tables) > 1:
        raise SettingError(f"{output} is one file, for {len(tables)} tables; give a folder.")
    named = [name for name in writer.tables if name in output.stem.lower().replace("_", "-")]
    return {(tables or named or writer.usual_tables)[0]: output}


class FileWriter(Writer):
    """A new format of files needs `formats` and `write` alone."""

    suffix: str | None = None
    """Of the files in a folder; by default the format's name."""

    def write(self, model: Model, target: Target, frame: pl.DataFrame, path: Path) -> None:
        """`path` is a draft, which later takes the target's place."""
        write_table(frame, path)

    def places(self, export: Export, tables: list[str]) -> dict[str, Path]:
        paths = file_names(self, tables, Path(export.output), self.suffix or format_of(export))
        for path in paths.values():
            check_output(path)
        return paths

    def staged(self, model: Model, frames: Frames) -> AbstractContextManager[object]:
        return drafted(self.writes(model, frames))

    def rehearse(self, model: Model, frames: Frames) -> None:
        rehearse(self.writes(model, frames))

    def writes(self, model: Model, frames: Frames) -> FileWrites:
        """Every file that the targets need."""
        return {target.place: partial(self.write, model, target, frame) for target, frame in frames.items()}


class TableFiles(FileWriter):
    formats: tuple[str, ...] = ("csv", "parquet", "json", "jsonl")

    def places(self, export: Export, tables: list[str]) -> dict[str, Path]:
        if _named_format(Path(export.output)) not in (None, format_of(export)):
            raise SettingError(
                f"The name {export.output} does not fit --format {export.format}; change one of them."
            )
        paths = super().places(export, tables)
        for name, path in paths.items():
            check_destination(path)
            _spare_own_catalogue(name, path)
        return paths

    def staged(self, model: Model, frames: Frames) -> AbstractContextManager[object]:
        for target in frames:  # again, as the file may have come during a build
            _spare_own_catalogue(target.table, target.place)
        return super().staged(model, frames)


class PmmlFiles(TableFiles):
    formats = ("pmml",)
    tables = ("rules", "itemsets")


def _spare_own_catalogue(table: str, path: Path) -> None:
    """A shop's own product file may well have the name that the exported catalogue gets."""
    if table == "catalogue" and path.is_file():
        with suppress(BasketError):
            if {"item", "count"} <= set(read_table(path).columns):
                return
        raise SettingError(f"{path} is not an earlier export; move it, or export to another folder.")
