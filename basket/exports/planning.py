"""From an export's settings to the place of each table. What cannot work is refused before any long work."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from basket.errors import SettingError, unknown
from basket.exports.model_tables import MINED, TABLES, TAKE_USING
from basket.exports.writers import writer_for
from basket.exports.writers.base import Target
from basket.guard import check_outside_models
from basket.settings.exporting import Export
from basket.settings.lookup import Filters
from basket.settings.urls import shown


def plan(exports: Sequence[Export], other_files: Sequence[Path] = ()) -> list[Target]:
    """`other_files` are written in the same delivery."""
    targets = [target for export in exports for target in _targets(export)]
    places = [*(target.place for target in targets), *other_files]
    for place, times in Counter(str(p.resolve() if isinstance(p, Path) else p) for p in places).items():
        if times > 1:
            raise SettingError(f"Two exports would write {shown(place)}; give one another output or prefix.")
    for path in local_files(targets):
        check_outside_models(path)
    return targets


def local_files(targets: Sequence[Target]) -> list[Path]:
    return [file for target in targets if (file := target.writer.local_file(target))]


def _targets(export: Export) -> list[Target]:
    writer = writer_for(export)
    tables = list(dict.fromkeys(name.lower().replace("_", "-") for name in export.tables))
    for name in tables:
        if name not in TABLES:
            raise unknown("table", name, TABLES)
        if name not in writer.tables:
            kind = (*writer.formats, *writer.schemes)[0]
            raise SettingError(
                f"The format {kind} is for {', '.join(writer.tables)}; export {name} in another."
            )
    places = writer.places(export, tables)
    _check_options(export, list(places))
    return [Target(name, export, writer, place) for name, place in places.items()]


def _check_options(export: Export, tables: list[str]) -> None:
    if export.using and not set(tables) & set(TAKE_USING):
        raise SettingError("--using is for also-bought and for-customer; name one of them, or leave it out.")
    shapes_lists = export.k is not None or export.reasons or export.fields or export.filters != Filters()
    if shapes_lists and set(tables) <= set(MINED):
        raise SettingError(
            f"-k, --reasons, --fields and filters are for recommendations, not {tables[0]}; leave them out."
        )
