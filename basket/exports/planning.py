"""From an export's settings to the place of each table. What cannot work is refused before any long work."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from basket.errors import BasketError, SettingError, unknown
from basket.exports.databases import Database, TableName
from basket.exports.elasticsearch import check_index_name
from basket.exports.files import check_destination, read_table
from basket.exports.model_tables import MINED, PER_CUSTOMER, PER_ITEM, TABLES
from basket.exports.object_stores import check_url
from basket.settings.exporting import Export
from basket.settings.lookup import Filters
from basket.settings.urls import is_database, scheme_of, shown

TAKE_USING = ("also-bought", "for-customer")
_USUAL_TABLES = ("rules", "itemsets", "catalogue", "also-bought", "bought-together")


class Target(NamedTuple):
    table: str
    export: Export
    place: Path | TableName | str
    """A file, a table in the export's database, or an object's URL."""

    def __str__(self) -> str:
        if isinstance(self.place, TableName):
            return f"{self.place} in {shown(self.export.output)}"
        return shown(str(self.place))


def plan(exports: Sequence[Export], model_folder: Path) -> list[Target]:
    targets = [target for export in exports for target in _targets(export)]
    for place, times in Counter(map(str, targets)).items():
        if times > 1:
            raise SettingError(f"Two exports would write {place}; give one another output or prefix.")
    for path in local_files(targets):
        check_outside(path, model_folder)
    for target in targets:
        spare_own_catalogue(target)
    return targets


def local_files(targets: Sequence[Target]) -> list[Path]:
    databases = [Database(t.export.output).file for t in targets if isinstance(t.place, TableName)]
    return [place for place in [*(t.place for t in targets), *databases] if isinstance(place, Path)]


def check_outside(path: Path, model_folder: Path) -> None:
    if path.resolve().is_relative_to(model_folder.resolve()):
        raise SettingError(
            f"{path} is inside the model folder, which holds nothing else; give another place."
        )


def spare_own_catalogue(target: Target) -> None:
    """A shop's own product file may well have the name that the exported catalogue gets."""
    path = target.place
    if target.table != "catalogue" or target.export.format == "elasticsearch":
        return
    if isinstance(path, Path) and path.is_file():
        with suppress(BasketError):
            if {"item", "count"} <= set(read_table(path).columns):
                return
        raise SettingError(f"{path} is not an earlier export; move it, or export to another folder.")


def _targets(export: Export) -> list[Target]:
    tables = list(dict.fromkeys(name.lower().replace("_", "-") for name in export.tables))
    for name in tables:
        if name not in TABLES:
            raise unknown("table", name, TABLES)
    places = _in_database(export, tables) if is_database(export.output) else _in_files(export, tables)
    _check_options(export, list(places))
    return [Target(name, export, place) for name, place in places.items()]


def _in_database(export: Export, tables: list[str]) -> dict[str, TableName]:
    if export.format is not None:
        raise SettingError("A database has no format; leave that out.")
    names = {
        n: TableName(export.schema, export.prefix + n.replace("-", "_")) for n in tables or _USUAL_TABLES
    }
    for name in names.values():
        Database(export.output).check_name(name)
    return names


def _in_files(export: Export, tables: list[str]) -> dict[str, Path] | dict[str, str]:
    if export.schema is not None:
        raise SettingError("schema is for PostgreSQL; leave it out, or give a database's URL as the output.")
    if scheme_of(export.output) is None:
        paths = _paths(tables, Path(export.output), export.format, "csv")
        for path in paths.values():
            if export.format == "elasticsearch":
                check_index_name(export.index)
            else:
                check_destination(path)
        return paths
    check_url(export.output, writing=True)
    parent, _, last = export.output.rstrip("/").rpartition("/")
    is_bucket = parent.endswith("/")  # whose name may end like a file's
    paths = _paths(tables, Path("/" if is_bucket else last), export.format, "parquet")
    if any(path.suffix != ".parquet" for path in paths.values()):
        raise SettingError("An object store is written as Parquet; leave out format, or end in .parquet.")
    base = f"{parent}/{last}" if is_bucket else f"{parent}/"
    return {name: base + path.as_posix() for name, path in paths.items()}


def _paths(tables: list[str], output: Path, format: str | None, usual_format: str) -> dict[str, Path]:
    is_file = not output.is_dir() and output.suffix[1:].isalpha()
    by_name = output.suffix[1:].lower().replace("ndjson", "jsonl") if is_file else usual_format
    format = format or by_name
    fitting = {"pmml": ("rules", "itemsets"), "elasticsearch": PER_ITEM + PER_CUSTOMER}.get(format, TABLES)
    for name in tables:
        if name not in fitting:
            raise SettingError(f"The format {format} is for {', '.join(fitting)}; export {name} in another.")
    usual = [name for name in _USUAL_TABLES if name in fitting]
    if not is_file:
        suffix = "ndjson" if format == "elasticsearch" else format
        return {name: output / f"{name}.{suffix}" for name in tables or usual}
    if len(tables) > 1:
        raise SettingError(f"{output} is one file, for {len(tables)} tables; give a folder.")
    if format not in (by_name, "elasticsearch"):
        raise SettingError(f"The name {output} does not fit --format {format}; change one of them.")
    named = [name for name in fitting if name in output.stem.lower().replace("_", "-")]
    return {(tables or named or usual)[0]: output}


def _check_options(export: Export, tables: list[str]) -> None:
    if export.using and not set(tables) & set(TAKE_USING):
        raise SettingError("--using is for also-bought and for-customer; name one of them, or leave it out.")
    if (export.k is not None or export.reasons or export.filters != Filters()) and set(tables) <= set(MINED):
        raise SettingError(
            f"-k, --reasons and filters are for recommendations, not {tables[0]}; leave them out."
        )
