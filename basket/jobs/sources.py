"""A job's orders. Queries and objects are streamed into scratch files, and read as any export is."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import Self

from basket.data import Baskets, Report
from basket.errors import BasketError, SettingError
from basket.exports.sql import database_at
from basket.exports.sql.queries import copy_query
from basket.guard import check_outside_models, protect
from basket.ingest import read
from basket.ingest.inputs import input_files
from basket.jobs.objects import Objects
from basket.settings.job import Job, OrdersJob, Source
from basket.settings.reading import SIDE_FILES
from basket.settings.urls import is_database, scheme_of, shown


def read_orders(job: OrdersJob) -> Baskets:
    with Scratch.open(job.source) as scratch:
        files = [scratch.query(job.source.query)] if job.source.query else map(scratch.file, job.source.files)
        baskets = read(list(files), **job.read.options() | scratch.side_files(job))
    scratch.name_origins(baskets.report, job)
    baskets.require_orders(job.read.asks_for_records)
    return baskets


def inputs(job: OrdersJob) -> list[str]:
    """All that the job reads."""
    return [*job.source.files, *filter(None, [job.source.database]), *_side_files(job).values()]


def urls_of(job: OrdersJob) -> list[str]:
    return [shown(place) for place in inputs(job) if scheme_of(place) and not is_database(place)]


def check_apart(job: OrdersJob, outputs: list[Path]) -> None:
    """An output must not replace the orders, nor lie where the next run would take it for orders."""
    for output in outputs:
        check_outside_models(output, Path(job.model) if isinstance(job, Job) else None)
    for source in (Path(place).resolve() for place in inputs(job) if scheme_of(place) is None):
        for output in map(Path.resolve, outputs):
            if any(
                p.parent == source.parent and _matches(p.name, source.name) for p in (output, *output.parents)
            ):
                raise SettingError(f"{output} is among what the job reads ({source}); give another place.")


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or ("*" in pattern and fnmatch(name, pattern))


def _side_files(job: OrdersJob) -> dict[str, str]:
    return {name: place for name in SIDE_FILES if (place := getattr(job.read, name))}


class Scratch:
    """Local copies, and what each is a copy of."""

    def __init__(self, source: Source, folder: Path) -> None:
        self._source, self._folder = source, folder
        self.origins: dict[str, str] = {}
        self._prefixes: dict[str, str] = {}

    @classmethod
    @contextmanager
    def open(cls, source: Source) -> Iterator[Self]:
        """The copies last as long as the block. An error in it speaks of their origins."""
        with tempfile.TemporaryDirectory(prefix="basket-") as folder:
            scratch = cls(source, Path(folder))
            try:
                yield scratch
            except BasketError as error:
                error.args = (scratch._renamed(str(error)),)
                raise

    def query(self, query: str, limit: int | None = None) -> str:
        database = database_at(self._source.database or "")
        copy_query(database, query, copy := self._place_for(f"The query on {database}"), limit)
        return str(copy)

    def file(self, place: str, rows: slice = slice(None)) -> str:
        if scheme_of(place) is None:
            return place
        if is_database(place):
            raise SettingError(f"{shown(place)} is no file; name it with database, beside a query.")
        objects, copy = Objects(place, self._source.storage), self._place_for(shown(place))
        self._prefixes[f"{copy}{os.sep}"] = objects.prefix
        objects.copy(copy, rows)
        return str(copy)

    def side_files(self, job: OrdersJob) -> dict[str, str]:
        files = {name: self.file(place) for name, place in _side_files(job).items()}
        return files | {name: self.query(query) for name, query in job.source.side_queries.items()}

    def name_origins(self, report: Report, job: OrdersJob) -> None:
        """Make the report speak of what the job names, and not of the copies."""
        paths = [place for place in job.source.files if scheme_of(place) is None]
        report.files = [*input_files(paths, job.read, report.passed_over), *urls_of(job)]
        protect(report.files)
        for texts in (report.sources, report.notes, report.empty_files, report.passed_over, report.cut_short):
            texts[:] = map(self._renamed, texts)

    def _renamed(self, text: str) -> str:
        for copy, origin in (self._prefixes | self.origins).items():
            text = text.replace(copy, origin)
        return text

    def _place_for(self, origin: str) -> Path:
        copy = self._folder / f"{len(self.origins):05}"
        self.origins[str(copy)] = origin
        return copy
