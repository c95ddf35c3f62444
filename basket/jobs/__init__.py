"""The nightly job.

`job_file` reads a job, `sources` and `engines` fetch its orders, `gates` judges them and their model,
`outputs` writes what follows from it, `records` keeps account, and `running` takes those steps in turn.
`studying` runs the other kind of job, and `first_job` writes a job file.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from basket.errors import BasketError
from basket.jit.environment import environment
from basket.jobs.job_file import read_job
from basket.settings.job import StudyJob

if TYPE_CHECKING:
    from basket.jobs.records import Run

__all__ = ["run_job"]

_THREADS = ("BASKET_THREADS", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS")


def run_job(
    job_file: str | os.PathLike[str], *, dry_run: bool = False, force: bool = False, build: bool = True
) -> "Run":
    """Run a job file, and return the record of the run. A failure is a `BasketError`.

    A dry run tries the orders, a quick build and the exports, and changes nothing. `force` publishes past
    a failed gate. Without `build`, the report and exports are written from the published model.
    """
    job = read_job(job_file)
    threads = dict.fromkeys(_THREADS, str(job.threads)) if job.threads else {}
    with environment(threads), _naming_nobody(job.read.where):
        # Imported only now, as polars counts its threads when it is first imported.
        if isinstance(job, StudyJob):
            from basket.jobs.studying import run_study

            return run_study(job, dry_run=dry_run)
        from basket.jobs.running import run

        return run(job, dry_run=dry_run, force=force, build=build)


@contextmanager
def _naming_nobody(conditions: tuple[str, ...]) -> Iterator[None]:
    """A scheduler keeps a job's log and its error where no erasure reaches them."""
    from basket.model.redaction import redacted_message, redacted_note

    def redact(record: logging.LogRecord) -> bool:
        redacted = redacted_note if record.levelno <= logging.INFO else redacted_message
        record.msg, record.args = redacted(record.getMessage(), conditions), ()
        return True

    log = logging.getLogger("basket")
    log.addFilter(redact)
    try:
        yield
    except BasketError as error:
        error.args = (redacted_message(str(error), conditions),)
        raise
    finally:
        log.removeFilter(redact)
