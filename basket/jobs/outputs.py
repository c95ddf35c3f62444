"""What a job writes beside its model: exports, the report and the evaluation."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import polars as pl

from basket.errors import BasketError, ModelError, SettingError
from basket.exports import check_destination, delivery, write_table
from basket.exports.email_feed import EMAIL
from basket.exports.model_tables import PER_CUSTOMER
from basket.exports.planning import local_files, plan
from basket.exports.writers.base import Frames
from basket.guard import protect
from basket.jobs.sources import check_apart, urls_of
from basket.model import Model
from basket.model.store import check_place, check_writable
from basket.settings.job import Job
from basket.settings.urls import scheme_of


class OutputError(BasketError):
    """The job and its orders are sound, but a destination cannot be written."""

    exit_status = 5


class Outputs:
    """Making one checks the job's side of things. Then `check_access`, `prepare` and `write` follow."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._reports = [_path(place) for place in job.report.output] if job.report else []
        self._evaluation = _path(job.evaluation_output) if job.evaluation_output else None
        others = [*self._reports, *filter(None, [self._evaluation])]
        check_apart(job, [*others, Path(job.model)])
        protect(urls_of(job))
        self._targets = plan(job.export, others)
        self._files = [*local_files(self._targets), *others]
        self._frames: Frames = {}
        self._others: dict[Path, Callable[[Path], object]] = {}
        self._check_job()

    def _check_job(self) -> None:
        job, folder = self._job, Path(self._job.model)
        for path in self._reports:
            from basket.reporting.shop_report import check_report_name

            check_report_name(path)
        if self._evaluation:
            check_destination(self._evaluation)
        check_apart(job, local_files(self._targets))
        with writing():
            check_place(folder, "the model")
        check_writable(folder)
        for target in self._targets:
            if target.table in (*PER_CUSTOMER, EMAIL) and job.build.histories == "none":
                raise SettingError(f"The table {target.table} needs histories; leave it out, or store them.")

    def check_access(self) -> None:
        for path in self._files:
            check_place(path.parent, path.name)
        delivery.check_access(self._targets)

    def prepare(self, model: Model, evaluation: pl.DataFrame | None) -> None:
        self._frames = delivery.make_tables(model, self._targets)
        if self._evaluation and evaluation is not None:
            self._others[self._evaluation] = partial(write_table, evaluation)
        if self._job.report:
            from basket.reporting import report

            made = report(model, title=self._job.report.title, evaluation=evaluation)
            self._others |= dict.fromkeys(self._reports, made.save)

    def rehearse(self, model: Model) -> None:
        """Meet what writing the exports would, and change nothing."""
        frames = delivery.make_tables(model, self._targets)
        with writing():
            delivery.rehearse(model, frames)

    def write(self, model: Model) -> dict[str, int | None]:
        """Each place -> its number of rows."""
        rows = delivery.deliver(model, self._frames, self._others)
        for path in self._others:
            logging.getLogger("basket").info("Wrote %s.", path)
        return {**rows, **dict.fromkeys(map(str, self._others))}


@contextmanager
def writing() -> Iterator[None]:
    """What fails in the block is the destination's fault."""
    try:
        yield
    except (SettingError, ModelError, OSError) as error:
        raise OutputError(str(error)) from None


def _path(place: str) -> Path:
    if not isinstance(place, str) or scheme_of(place):
        raise SettingError("A report or an evaluation is written to a file; give its path as the output.")
    return Path(place)
