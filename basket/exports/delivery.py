"""Write many tables to many places, so that a failure replaces none of them.

All that may go wrong comes first: files are written under other names, and each database's tables in one
open transaction. Objects are then uploaded, the transactions committed, and the files renamed.
"""

import logging
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import polars as pl

from basket.errors import BasketError, SettingError
from basket.exports.databases import Database, TableName
from basket.exports.elasticsearch import write_bulk
from basket.exports.files import write_table
from basket.exports.model_tables import keys_of, model_table
from basket.exports.object_stores import upload
from basket.exports.planning import TAKE_USING, Target, spare_own_catalogue
from basket.model import Model
from basket.model.store_files import UNFINISHED, sync_folder

T = TypeVar("T")
Writers = Mapping[Path, Callable[[Path], object]]
"""A file -> what writes it, under the name that it is given."""


def make_tables(model: Model, targets: Sequence[Target]) -> list[pl.DataFrame]:
    as_built = Model(model.version)
    return [
        model_table(
            model if export.merchandising else as_built,
            name,
            export.k,
            using=export.using if name in TAKE_USING else None,
            reasons=export.reasons,
            **export.filters.options(),
        )
        for name, export, _ in targets
    ]


def check_databases(targets: Sequence[Target]) -> None:
    for url, tables in _by_database(targets, targets).items():
        Database(url).check_replaceable(list(tables))


def deliver(
    model: Model, targets: Sequence[Target], frames: Sequence[pl.DataFrame], others: Writers | None = None
) -> None:
    """Write each target's frame, and the `others`."""
    pairs = list(zip(targets, frames, strict=True))
    for target in targets:
        spare_own_catalogue(target)  # again, as it may have come since the plan was made
    files: Writers = {
        t.place: partial(_write, model, t, frame) for t, frame in pairs if isinstance(t.place, Path)
    }
    with ExitStack() as pending:
        pending.enter_context(drafted({**files, **(others or {})}))
        for url, tables in _by_database(targets, frames).items():
            pending.enter_context(Database(url).replacing(tables, model.version.id))
        for target, frame in pairs:
            if isinstance(target.place, str):
                upload(frame, target.place, target.export.storage)
    for target, frame in pairs:
        logging.getLogger("basket").info(f"Wrote {frame.height:,} rows of {target.table} to {target}.")


def _by_database(targets: Sequence[Target], values: Sequence[T]) -> dict[str, dict[TableName, T]]:
    databases: dict[str, dict[TableName, T]] = {}
    for target, value in zip(targets, values, strict=True):
        if isinstance(target.place, TableName):
            databases.setdefault(target.export.output, {})[target.place] = value
    return databases


def _write(model: Model, target: Target, frame: pl.DataFrame, path: Path) -> None:
    if target.export.format == "elasticsearch":
        index = target.export.index.replace("{table}", target.table)
        write_bulk(frame, path, keys=keys_of(model, target.table, frame), index=index)
    else:
        write_table(frame, path)


@contextmanager
def drafted(files: Writers) -> Iterator[None]:
    """Write the files now, and put them in place if the block ends without an error."""
    with ExitStack() as drafts:
        for path, write in files.items():
            drafts.enter_context(_draft(path, write))
        yield


@contextmanager
def _draft(path: Path, write: Callable[[Path], object]) -> Iterator[None]:
    """The draft's name is always the same, so that the next run clears up after a killed one."""
    final = path.resolve()
    draft = final.with_name(UNFINISHED + path.name)
    try:
        try:
            write(draft)
        except BasketError as error:
            raise SettingError(str(error).replace(str(draft), str(path))) from None
        if final.exists():
            shutil.copymode(final, draft)
        yield
        draft.replace(final)
        sync_folder(final.parent)
    except OSError as error:
        raise SettingError(f"Cannot write {path} ({error.strerror}); give another place.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
