"""A job's orders. Queries and objects are streamed into scratch files, and read as any export is."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from basket.baskets import Baskets
from basket.errors import BasketError, SettingError
from basket.exports.databases import Database
from basket.exports.object_stores import download
from basket.ingest import read
from basket.jobs.job_file import SIDE_FILES
from basket.settings.job import OrdersJob
from basket.settings.urls import is_database, scheme_of, shown


def read_orders(job: OrdersJob) -> Baskets:
    with tempfile.TemporaryDirectory(prefix="basket-") as folder:
        scratch = _Scratch(job, Path(folder))
        files = [scratch.query(job.source.query)] if job.source.query else map(scratch.file, job.source.files)
        sides = {name: scratch.file(place) for name, place in _side_files(job).items()}
        sides |= {name: scratch.query(query) for name, query in job.source.side_queries.items()}
        with scratch.speaking_of_origins():
            baskets = read(list(files), **job.read.options() | sides)
    report = baskets.report
    report.sources, report.notes = (
        [*map(scratch.renamed, texts)] for texts in (report.sources, report.notes)
    )
    return baskets


def inputs(job: OrdersJob) -> list[str]:
    """All that the job reads."""
    return [*job.source.files, *filter(None, [job.source.database]), *_side_files(job).values()]


def check_apart(job: OrdersJob, outputs: list[Path]) -> None:
    """An output must not replace the orders, nor lie where the next run would take it for orders."""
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


class _Scratch:
    """Local copies, and what each is a copy of."""

    def __init__(self, job: OrdersJob, folder: Path) -> None:
        self._source, self._folder = job.source, folder
        self._origins: dict[str, str] = {}

    def query(self, query: str) -> str:
        database = Database(self._source.database or "")
        database.copy_query(query, copy := self._place_for(f"The query on {database}"))
        return str(copy)

    def file(self, place: str) -> str:
        if scheme_of(place) is None:
            return place
        if is_database(place):
            raise SettingError(f"{shown(place)} is no file; name it with database, beside a query.")
        download(place, self._source.storage, copy := self._place_for(shown(place)))
        return str(copy)

    def renamed(self, text: str) -> str:
        for copy, origin in self._origins.items():
            text = text.replace(copy, origin)
        return text

    @contextmanager
    def speaking_of_origins(self) -> Iterator[None]:
        try:
            yield
        except BasketError as error:
            error.args = (self.renamed(str(error)),)
            raise

    def _place_for(self, origin: str) -> Path:
        copy = self._folder / f"{len(self._origins):05}"
        self._origins[str(copy)] = origin
        return copy
