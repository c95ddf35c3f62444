"""The record of each run, published or not, in the model folder's `runs/`."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

import msgspec

from basket import __version__
from basket.model.redaction import redacted_record, redacted_settings
from basket.model.store import Folder, as_json, new_id
from basket.model.store_files import replacing
from basket.settings.job import OrdersJob
from basket.settings.reading import SIDE_FILES
from basket.settings.urls import scheme_of, shown

_KEPT_RECORDS = 1000
_log = logging.getLogger("basket")


class Run(msgspec.Struct, kw_only=True):
    """What went in, what came of it, and how long that took. It holds no secret."""

    id: str
    started: datetime
    release: str
    status: Literal["unfinished", "published", "exported", "studied", "checked", "refused", "failed"] = (
        "unfinished"
    )
    """A run that was killed stays unfinished."""
    version: str | None = None
    error: str | None = None
    failed_gates: list[str] = []
    forced: bool = False
    """Whether `--force` let it past those."""
    inputs: list[dict[str, Any]] = []
    settings: dict[str, Any] = {}
    rows: dict[str, int] = {}
    newest_order: datetime | None = None
    months: dict[str, int] = {}
    """The orders of each calendar month."""
    quality: dict[str, Any] | None = None
    outputs: dict[str, int | None] = {}
    """Each place that was written -> its rows."""
    seconds: dict[str, float] = {}

    @classmethod
    def of(cls, job: OrdersJob) -> Self:
        started = datetime.now(UTC)
        return cls(id=new_id(started), started=started, release=__version__, settings=_settings(job))

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        _log.info("Step %s starts.", name)
        start = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[name] = round(time.perf_counter() - start, 2)

    def save(self, folder: Path) -> None:
        """A record that cannot be written must not hide the outcome of its run."""
        try:
            (folder / "runs").mkdir(exist_ok=True)
            with replacing(folder / "runs" / f"{self.id}.json") as file:
                file.write(as_json(redacted_record(msgspec.structs.asdict(self))))
            for old in _files(folder)[:-_KEPT_RECORDS]:
                old.unlink()
        except OSError as error:
            _log.warning("Cannot write the run's record in %s (%s).", folder, error.strerror)


def read_runs(folder: Folder) -> list[Run]:
    """Newest first."""
    runs = []
    for path in _files(Path(folder)):
        with suppress(OSError, ValueError):
            runs.append(msgspec.json.decode(path.read_bytes(), type=Run))
    return sorted(runs, key=lambda run: run.started, reverse=True)


def describe_input(place: str) -> dict[str, Any]:
    described: dict[str, Any] = {"name": shown(place)}
    if scheme_of(place) is None:
        path = Path(place)
        with suppress(OSError, ValueError):  # reading it says what is wrong
            found = (
                path.rglob("*") if path.is_dir() else path.parent.glob(path.name) if "*" in place else [path]
            )
            files = [file.stat() for file in found if file.is_file()]
            modified = datetime.fromtimestamp(max(file.st_mtime for file in files), UTC)
            described |= {
                "files": len(files),
                "bytes": sum(file.st_size for file in files),
                "modified": modified,
            }
    return described


def _files(folder: Path) -> list[Path]:
    return sorted((folder / "runs").glob("[0-9]*.json"))


def _settings(job: OrdersJob) -> dict[str, Any]:
    read = job.read.options()
    read |= {name: read[name] and shown(read[name]) for name in SIDE_FILES}
    queries = {"orders": job.source.query, **job.source.side_queries} if job.source.database else {}
    own = {
        name: getattr(job, name)
        for name in ("build", "gates", "study", "threads", "engine")
        if hasattr(job, name)
    }
    return redacted_settings({"queries": queries, "read": read, **own})
