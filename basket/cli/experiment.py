"""Each subcommand runs or reads an experiment in a model folder. A running service follows at once."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import App

from basket.cli.flags import Folder, Reading
from basket.cli.orders import read_orders
from basket.cli.output import plain, print_json, print_table, say
from basket.errors import BasketError, SettingError
from basket.settings.reading import ReadSettings

if TYPE_CHECKING:
    from basket.data import Baskets
    from basket.experiments.forecast import Forecast
    from basket.experiments.results import ExperimentResults, RelativeChange
    from basket.model import Model

experiment = App(name="experiment", help="Measure what recommendations earn, against a holdout.")


@experiment.command
def start(
    folder: Folder,
    /,
    *files: Path,
    holdout: float | None = None,
    using: str | None = None,
    against: str | None = None,
    dry_run: bool = False,
    reading: Reading = ReadSettings(),
) -> None:
    """Split the visitors into two arms, and say how long it will take to see a 5% change.

    Parameters
    ----------
    files
        The order exports to predict the length from; by default those that the model was built from.
    holdout
        The control arm's share of visitors; 0.2, or 0.5 with --using.
    using
        A method to try against another. Without it, the control arm sees no recommendations.
    against
        The control arm's method; by default the one that each request asks for.
    dry_run
        Only predict the length.
    """
    from msgspec.structs import replace

    from basket.experiments import lifecycle
    from basket.experiments.state import Experiment, now
    from basket.model import load

    model = load(folder)
    share = (0.5 if using else 0.2) if holdout is None else holdout
    design = Experiment(started=0, holdout=share, using=using, against=against)
    lifecycle.check_design(model, design)
    if length := _forecast(model, _read(files, reading), share):
        print(
            f"A 5% change in revenue per visitor will take about {length.days:,.0f} days to show, and "
            f"{length.days_to_be_sure:,.0f} in four experiments of five. One of 10% takes a quarter as long."
        )
        say(
            "That holds if every buyer meets a recommendation. An even split, --holdout 0.5, is the quickest."
        )
    if not dry_run:
        lifecycle.start(
            folder, replace(design, started=now(), predicted_days=length.days if length else None)
        )
        sees = f"get {against or 'the usual method'}, and the others {using}" if using else "see nothing"
        print(plain(f"Started: {share:.0%} of the visitors {sees}. Lookups must name their `visitor`."))


@experiment.command
def stop(folder: Folder, /) -> None:
    """End the running experiment. Every visitor sees the usual recommendations again."""
    from basket.experiments import lifecycle

    days = lifecycle.stop(folder).retention_days
    print(f"Stopped. `basket experiment results` can read its events for {days} more days.")


@experiment.command
def results(
    folder: Folder, /, *files: Path, back: int = 0, json: bool = False, reading: Reading = ReadSettings()
) -> None:
    """Compare the arms, and give a verdict. It is safe to look every day.

    Parameters
    ----------
    files
        The shop's order exports. Their money is joined to the reported purchases by order id, and is kept.
    back
        Show an earlier experiment: 1 is the one before the latest.
    json
        Print the results as JSON.
    """
    from basket.experiments.orders import join_export
    from basket.experiments.results import results
    from basket.experiments.state import experiments_file
    from basket.experiments.store import EventStore
    from basket.model.store import current_id

    current_id(folder)
    state = experiments_file(folder).read()
    if not state.secret or (files and not state.experiments):
        raise SettingError("This folder has had no experiment; begin one with `basket experiment start`.")
    if back and not 0 < back < len(state.experiments):
        raise SettingError(f"--back is {back}; give a number from 0 to {max(len(state.experiments) - 1, 0)}.")
    chosen = state.experiments[-1 - back] if state.experiments else None
    with EventStore(folder, state.url) as store:
        if (baskets := _read(files, reading)) is not None and chosen:
            joined = join_export(store, state, chosen, baskets)
            say(f"The export has {joined.matched:,} of the {joined.reported:,} reported orders.")
        found = results(store, state, chosen)
    (print_json if json else _print)(found)


@experiment.command
def store(
    folder: Folder, /, *, url: str | None = None, retention_days: int | None = None, max_mb: int | None = None
) -> None:
    """Show or change where events are kept, and for how long.

    Parameters
    ----------
    url
        postgresql://USER@HOST/NAME for several hosts, with the password in PGPASSWORD; or sqlite.
    retention_days
        Days after an experiment's end, or after an event outside any, until it is deleted; at first 90.
    max_mb
        The size from which only events with the key are stored; at first 2000.
    """
    from basket.experiments import lifecycle
    from basket.experiments.store import EventStore, sqlite_file

    given = {"url": url, "retention_days": retention_days, "max_mb": max_mb}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    state = lifecycle.configure(folder, **changes | ({"url": None} if url == "sqlite" else {}))
    with EventStore(folder, state.url) as events:
        size = f"{events.megabytes():,.1f} of {state.max_mb:,} MB"
    print(plain(f"{state.url or sqlite_file(folder)}: {size}, kept for {state.retention_days} days."))


def _read(files: tuple[Path, ...], reading: ReadSettings) -> Baskets | None:
    if not files and reading != ReadSettings():
        raise SettingError("No order export is named; give it after the model folder, with no flag.")
    return read_orders(files, reading, None) if files else None


def _forecast(model: Model, baskets: Baskets | None, holdout: float) -> Forecast | None:
    from basket.experiments.forecast import forecast_from_orders
    from basket.experiments.orders import order_values

    try:
        orders = order_values(_source_of(model) if baskets is None else baskets)
    except BasketError:
        if baskets is not None:
            raise
        say("The model's orders are gone or have no money, so the length is unknown; name an export for it.")
        return None
    if (length := forecast_from_orders(orders, holdout)) is None:
        say("The orders have no dates, so the length is unknown.")
    return length


def _source_of(model: Model) -> Baskets:
    """The orders that the model was built from, with the columns that the build took."""
    report = model.version.info["report"]
    names = {Path(source).name for source in report["sources"]}
    files = [
        path for file in report.get("files", ()) if (path := Path(file)).name in names and path.is_file()
    ]
    if not files:
        raise SettingError("The model's orders are gone.")
    roles = ("order", "item", "customer", "time", "quantity", "price", "total")
    columns = {role: column for role, column in report["columns"].items() if role in roles}
    return read_orders(tuple(files), ReadSettings(**columns), None)


def _print(found: ExperimentResults) -> None:
    import polars as pl
    from msgspec import to_builtins

    from basket.experiments.results import RelativeChange

    if found.simulated:
        print("SIMULATED SHOPPERS: these figures say nothing about a real shop.")
    if found.started:
        state = "stopped after" if found.stopped else "running for"
        predicted = f"; a 5% change needs about {found.predicted_days:,.0f}" if found.predicted_days else ""
        period = f"from {found.started:%Y-%m-%d}, {state} {found.days:.1f} days"
        print(plain(f"{found.title}: {period}{predicted}."))
    if found.arms:
        lift = RelativeChange(found.lift, found.lift_low, found.lift_high)
        rows = [
            (
                name.replace("_", " "),
                *(_shown(getattr(arm, name), form) for arm in found.arms),
                _interval(change),
            )
            for name, form, change in (
                ("visitors", ",", RelativeChange()),
                ("orders", ",", RelativeChange()),
                ("revenue_per_visitor", ",.2f", lift),
                ("conversion", ".2%", found.conversion),
                ("order_size", ",.2f", found.order_size),
            )
        ]
        print()
        print_table(
            pl.DataFrame(rows, ["measure", *(arm.arm for arm in found.arms), "change (95%)"], orient="row")
        )
    if found.slots:
        print()
        print_table(pl.DataFrame(to_builtins(found.slots)))
    if found.attributed_revenue:
        print(
            f"\nOrders after a click or an add came to {found.attributed_revenue:,.2f}. That is not the "
            "gain, as many would have come anyway."
        )
    for note in found.notes:
        say(note)
    print(f"\nVerdict: {found.verdict}. {found.summary}" if found.verdict else f"\n{found.summary}")


def _shown(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _interval(found: RelativeChange) -> str:
    bounds = "" if found.low is None else f" ({found.low:+.1%} to {found.high:+.1%})"
    return _shown(found.change, "+.1%") + bounds
