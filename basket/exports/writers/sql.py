"""Tables in SQLite or PostgreSQL. All those of one database are replaced in one transaction."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from basket.errors import SettingError
from basket.exports.sql import Database, TableName, database_at
from basket.exports.sql.tables import check_replaceable, rehearse, replacing
from basket.exports.writers.base import Frames, Target, Writer
from basket.model import Model
from basket.settings.exporting import Export
from basket.settings.urls import DATABASES


class _Destination(NamedTuple):
    database: Database
    name: TableName

    def __str__(self) -> str:
        return f"{self.name} in {self.database}"


class SqlTables(Writer):
    schemes = DATABASES

    def places(self, export: Export, tables: list[str]) -> dict[str, _Destination]:
        if export.format is not None:
            raise SettingError("A database has no format; leave that out.")
        database, places = database_at(export.output), {}
        for table in tables or self.usual_tables:
            places[table] = _Destination(
                database, TableName(export.schema, export.prefix + table.replace("-", "_"))
            )
            database.check_name(places[table].name)
        return places

    def local_file(self, target: Target) -> Path | None:
        return target.place.database.file

    def check_access(self, targets: Sequence[Target]) -> None:
        for database, own in _by_database(targets):
            check_replaceable(database, [target.place.name for target in own])

    def rehearse(self, model: Model, frames: Frames) -> None:
        for database, own in _by_database(frames):
            rehearse(database, {target.place.name: frames[target] for target in own})

    @contextmanager
    def staged(self, model: Model, frames: Frames) -> Iterator[None]:
        with ExitStack() as transactions:
            for database, own in _by_database(frames):
                tables = {target.place.name: frames[target] for target in own}
                transactions.enter_context(replacing(database, tables, model.version.id))
            yield


def _by_database(targets: Iterable[Target]) -> list[tuple[Database, list[Target]]]:
    """Two spellings of an SQLite file's name are one database, or it would wait for its own lock."""
    groups: dict[object, list[Target]] = {}
    for target in targets:
        file = target.place.database.file
        groups.setdefault(file.resolve() if file else target.export.output, []).append(target)
    return [(own[0].place.database, own) for own in groups.values()]
