"""Each subcommand looks after the versions of a model folder. A part of a version's id stands for it."""

from contextlib import suppress

from cyclopts import App

from basket.cli.flags import Folder
from basket.cli.output import Output, Showing, say
from basket.errors import ModelError

versions = App(name="versions", help="List, compare, roll back and prune a model's versions.")


@versions.command(name="list")
def list_versions(folder: Folder, /, *, output: Showing = Output()) -> None:
    """List the kept versions, newest first, and check each against its checksums."""
    from basket.model.versions import listing

    found = listing(folder)
    output.show(found)
    if damaged := (found["state"] != "whole").sum():
        raise ModelError(f"{damaged} of the {found.height} versions cannot be opened; see their state.")


@versions.command
def compare(
    folder: Folder, before: str | None = None, after: str | None = None, /, *, output: Showing = Output()
) -> None:
    """Set two versions side by side; by default the current one and the one before it.

    Parameters
    ----------
    before
        The earlier version: its id, or any part that fits only it.
    after
        The later version.
    """
    from basket.model import versions

    output.show(versions.compare(folder, before, after))


@versions.command
def rollback(folder: Folder, version: str | None = None, /) -> None:
    """Publish a kept version again; by default the one before the current one.

    Parameters
    ----------
    version
        Its id, or any part that fits only it.
    """
    from basket.model.versions import roll_back

    print(f"Version {roll_back(folder, version)} is current.")
    say("A running service follows by itself; `basket run JOB.toml --no-build` makes the exports follow.")


@versions.command
def prune(folder: Folder, /, *, keep: int) -> None:
    """Remove old versions.

    Parameters
    ----------
    keep
        How many stay: the current one, and the newest others.
    """
    from basket.model import versions

    print(f"Removed: {', '.join(versions.prune(folder, keep)) or 'nothing'}.")


@versions.command
def runs(folder: Folder, /, *, output: Showing = Output()) -> None:
    """List the runs of `basket run`, newest first, with those that published nothing."""
    import polars as pl

    from basket.jobs.records import read_runs
    from basket.model.store import open_version

    with suppress(ModelError):  # opening the model keeps the output off its orders
        open_version(folder, quick=True)
    rows = [
        (
            run.id,
            "forced" if run.forced and run.version else run.status,
            run.version,
            run.rows.get("orders"),
            run.quality and run.quality["guests"],
            sum(run.seconds.values()),
            " ".join(run.failed_gates) or run.error,
        )
        for run in read_runs(folder)
    ]
    if not rows:
        say(f"No job has run on {folder}.")
    names = "run", "status", "version", "orders", "hit_rate", "seconds", "reason"
    output.show(pl.DataFrame(rows, names, orient="row", infer_schema_length=None))
