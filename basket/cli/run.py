import logging
import signal
import sys
import time
from pathlib import Path

from basket.cli.output import plain, print_json
from basket.errors import BasketError
from basket.jit.allocator import tune_for_builds

_log = logging.getLogger("basket")


def run(
    job: Path,
    /,
    *,
    dry_run: bool = False,
    force: bool = False,
    build: bool = True,
    quiet: bool = False,
    json: bool = False,
) -> None:
    """Run a job file: read, build, check, and only then replace the model, tables and report.

    The exit status is 2 for a wrong job or unreadable orders, 3 for a failed gate, 4 if another job is at
    work on the model folder, 5 if an output cannot be written, and 6 if Spark fails.

    Parameters
    ----------
    job
        The job's TOML file. `basket inspect FILE --job JOB.toml` writes a first one.
    dry_run
        Try the orders, a quick build and the exports, and change nothing.
    force
        Publish although a gate fails. The run's record says so.
    build
        With --no-build, write the exports and the report from the published model, as after a rollback.
    quiet
        Log only warnings and errors.
    json
        Print the record of a run that succeeds as JSON.
    """
    tune_for_builds()
    from basket.jobs import run_job

    for handler in _log.handlers:
        handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ"))
    _log.setLevel(logging.WARNING if quiet else logging.INFO)
    usual = signal.signal(signal.SIGTERM, _stop)
    try:
        record = run_job(job, dry_run=dry_run, force=force, build=build)
    except BasketError as error:
        _log.error("%s", error)
        sys.exit(error.exit_status)
    finally:
        signal.signal(signal.SIGTERM, usual)
    steps = ", ".join(f"{step} {seconds:.1f} s" for step, seconds in record.seconds.items())
    _log.info("Done: %s (%s).", " ".join(filter(None, [record.status, record.version])), steps)
    if json:
        print_json(record)


def _stop(number: int, _frame: object) -> None:
    """Unwind, so that drafts and scratch copies are removed and the run is recorded."""
    _log.error("Stopping on SIGTERM.")
    sys.exit(128 + number)


class _OneLine(logging.Formatter):
    """In UTC. No product's name can forge a line of the log."""

    converter = staticmethod(time.gmtime)

    def format(self, record: logging.LogRecord) -> str:
        return plain(super().format(record))
