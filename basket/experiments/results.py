"""An experiment's results, from its stored events."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import numpy as np
import polars as pl
from msgspec import Meta

from basket.experiments import statistics
from basket.experiments.events import ADD, CLICK, SHOWN
from basket.experiments.state import DAY, NO_EXPERIMENT, Experiment, ExperimentState, now
from basket.experiments.statistics import MIN_BUYERS, SMALL_CHANGE, LogRatio

if TYPE_CHECKING:
    from basket.experiments.store import EventStore

_MOST_LOOKS = 60
_MOST_SLOTS = 50
_MOST_WITHOUT_MONEY = 0.2

Verdict = Literal["win", "loss", "no difference", "too early", "inconclusive", "broken split", "no money"]


class RelativeChange(msgspec.Struct):
    """Against the control arm: 0.05 is 5% more. The 95% interval allows for any number of looks."""

    change: float | None = None
    low: float | None = None
    high: float | None = None


class DailyLift(RelativeChange, kw_only=True):
    """The change in revenue per visitor, from the start until the end of this day."""

    day: float


class ArmResults(msgspec.Struct):
    """One arm. `revenue` is whole; in the averages, the largest 1% are capped."""

    arm: str
    visitors: int
    orders: int
    revenue: float
    revenue_per_visitor: float | None
    conversion: float | None
    order_size: float | None


class SlotCounts(msgspec.Struct):
    """What visitors did with one list."""

    slot: str
    arm: str
    shown: int
    clicks: int
    adds: int


class ExperimentResults(msgspec.Struct, kw_only=True):
    """The latest experiment. Where there has been none, only `slots` has figures."""

    verdict: Verdict | None = None
    summary: str = "No experiment has been started; `basket experiment start` does that."
    title: str = "No experiment"
    simulated: bool = False
    started: datetime | None = None
    stopped: datetime | None = None
    days: float = 0
    predicted_days: float | None = None
    visitors: int = 0
    orders: int = 0
    lift: Annotated[float | None, Meta(description="The relative change in revenue per visitor.")] = None
    lift_low: float | None = None
    lift_high: float | None = None
    conversion: RelativeChange = msgspec.field(default_factory=RelativeChange)
    order_size: RelativeChange = msgspec.field(default_factory=RelativeChange)
    arms: list[ArmResults] = []
    holdout: Annotated[float | None, Meta(description="The control arm's planned share.")] = None
    split_ok: bool = True
    orders_without_money: int = 0
    attributed_revenue: Annotated[
        float, Meta(description="Of the shown arm's orders after a click or an add. It overstates the gain.")
    ] = 0
    history: list[DailyLift] = []
    slots: list[SlotCounts] = []
    notes: list[str] = []


def results(store: "EventStore", state: ExperimentState, experiment: Experiment | None) -> ExperimentResults:
    if experiment is None:
        return ExperimentResults(slots=_slots(store, None))
    found = ExperimentResults(
        title=_title(experiment),
        simulated=experiment.simulated,
        started=_moment(experiment.started),
        stopped=_moment(experiment.stopped),
        days=((experiment.stopped or now()) - experiment.started) / DAY,
        predicted_days=experiment.predicted_days,
        holdout=experiment.holdout,
    )
    if state.has_expired(experiment):
        found.summary = f"Its events were deleted {state.retention_days} days after it stopped."
        return found
    exposures = store.select("exposures", "visitor, control, time AS exposed", experiment.started)
    reported = _counted_orders(store.purchases(experiment.started), exposures)
    orders = reported.filter(pl.col("money") > 0)
    entered = [np.sort(exposures.filter(control=arm)["exposed"].to_numpy()) for arm in (0, 1)]
    visitors = len(entered[0]), len(entered[1])

    found.visitors, found.orders = sum(visitors), orders.height
    found.orders_without_money = reported["money"].null_count()
    found.split_ok = statistics.split_holds(visitors[1], sum(visitors), experiment.holdout)
    found.lift, found.lift_low, found.lift_high = msgspec.structs.astuple(_lift(orders, visitors))
    _add_arms(found, experiment, orders, visitors)
    for day in np.unique(
        np.ceil(np.linspace(0, found.days, _MOST_LOOKS + 1)[1:]).clip(max=found.days)
    ).tolist():
        end = now() if day == found.days else experiment.started + int(day * DAY)
        shown, control = (int(np.searchsorted(times, end, "right")) for times in entered)
        lift = _lift(orders.filter(pl.col("time") <= end), (shown, control))
        found.history.append(DailyLift(lift.change, lift.low, lift.high, day=day))
    found.slots, found.attributed_revenue = _slots(store, experiment), _attributed(store, experiment, orders)
    found.verdict, found.summary = _verdict(found)
    if found.orders_without_money and found.verdict != "no money":
        found.notes.append(
            f"Orders that have no money yet, and do not count: {found.orders_without_money:,}."
        )
    if store.megabytes() >= state.max_mb:
        found.notes.append("The event store is full, so no new visitor counts; raise its --max-mb.")
    return found


def _counted_orders(purchases: pl.DataFrame, exposures: pl.DataFrame) -> pl.DataFrame:
    """Those after the visitor's exposure. Of several claims to an order, a keyed one wins, then the first."""
    ranked = purchases.sort("keyed", "time", "visitor", descending=[True, False, False])
    money = pl.coalesce(pl.col("exported").max().over("order_id"), "revenue")
    orders = ranked.with_columns(money=money).unique("order_id", keep="first", maintain_order=True)
    joined = orders.join(exposures, on="visitor", maintain_order="left")
    return joined.filter(pl.col("time") >= pl.col("exposed"))


def _buyers(orders: pl.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each buyer: their money, their number of orders, and whether they are in the control arm."""
    buyers = orders.group_by("visitor", "control", maintain_order=True).agg(pl.col("money").sum(), pl.len())
    return (
        buyers["money"].to_numpy(),
        buyers["len"].to_numpy().astype(float),
        buyers["control"].to_numpy() == 1,
    )


def _fewest(is_control: np.ndarray) -> int:
    return int(min(is_control.sum(), (~is_control).sum()))


def _change(ratio: LogRatio, is_control: np.ndarray) -> RelativeChange:
    bounds = ratio.interval() if _fewest(is_control) >= MIN_BUYERS else ()
    return RelativeChange(float(np.expm1(ratio.value)), *map(float, bounds))


def _lift(orders: pl.DataFrame, visitors: tuple[int, int]) -> RelativeChange:
    money, _, is_control = _buyers(orders)
    if not _fewest(is_control):
        return RelativeChange()
    return _change(statistics.per_visitor(statistics.capped(money), is_control, visitors), is_control)


def _add_arms(
    found: ExperimentResults, experiment: Experiment, orders: pl.DataFrame, visitors: tuple[int, int]
) -> None:
    money, placed, is_control = _buyers(orders)
    sizes, *_ = _buyers(orders.with_columns(money=statistics.capped(orders["money"].to_numpy())))
    for arm, count in enumerate(visitors):
        own = is_control == arm
        found.arms.append(
            ArmResults(
                experiment.arm(bool(arm)),
                count,
                int(placed[own].sum()),
                round(float(money[own].sum()), 4),
                _ratio(statistics.capped(money)[own].sum(), count),
                _ratio(own.sum(), count),
                _ratio(sizes[own].sum(), placed[own].sum()),
            )
        )
    if _fewest(is_control):
        found.conversion = _change(
            statistics.per_visitor(np.ones(len(money)), is_control, visitors), is_control
        )
        found.order_size = _change(statistics.per_order(sizes, placed, is_control), is_control)


def _verdict(found: ExperimentResults) -> tuple[Verdict, str]:
    low, high, control = found.lift_low, found.lift_high, found.arms[1]
    if not found.split_ok:
        return "broken split", (
            f"The {control.arm} arm has {control.visitors / found.visitors:.1%} of the visitors where "
            f"{found.holdout:.1%} were planned, so the arms cannot be compared. Check that no page or cache "
            "treats them differently, and start again."
        )
    if found.orders_without_money > _MOST_WITHOUT_MONEY * (found.orders + found.orders_without_money):
        return "no money", (
            f"Orders that have no money yet: {found.orders_without_money:,}. Give the shop's latest order "
            "export to `basket experiment results`, or send purchases with the key."
        )
    undecided: Verdict = "inconclusive" if found.stopped else "too early"
    if low is None or high is None:
        return undecided, f"Each arm needs {MIN_BUYERS} buyers before anything can be said."
    measured = (
        f"Revenue per visitor is {found.lift:+.1%} against the {control.arm} arm ({low:+.1%} to {high:+.1%})."
    )
    if low > 0 or high < 0:
        return "win" if low > 0 else "loss", measured
    if max(-low, high) < SMALL_CHANGE:
        return "no difference", f"{measured} Any effect is under {SMALL_CHANGE:.0%}."
    return undecided, f"{measured} That could be a gain, a loss or nothing."


def _slots(store: "EventStore", experiment: Experiment | None) -> list[SlotCounts]:
    keys = "action, slot, control"
    number = experiment.started if experiment else NO_EXPERIMENT
    counts: dict[tuple[str, int], list[int]] = {}
    for action, slot, control, count in store.select(
        "interactions", f"{keys}, count(*) AS count", number, f"GROUP BY {keys}"
    ).iter_rows():
        counts.setdefault((slot, control), [0, 0, 0])[action] = count
    busiest = sorted(counts, key=lambda key: (-counts[key][SHOWN], key))[:_MOST_SLOTS]
    return [
        SlotCounts(slot, experiment.arm(bool(control)) if experiment else "shown", *counts[slot, control])
        for slot, control in busiest
    ]


def _attributed(store: "EventStore", experiment: Experiment, orders: pl.DataFrame) -> float:
    clicks = store.select(
        "interactions", "visitor, time AS clicked", experiment.started, f"AND action IN ({CLICK}, {ADD})"
    )
    after = orders.filter(control=0).join(clicks.group_by("visitor").min(), on="visitor")
    return round(float(after.filter(pl.col("time") >= pl.col("clicked"))["money"].sum()), 4)


def _title(experiment: Experiment) -> str:
    if experiment.using is None:
        return "Recommendations against none"
    return f"{experiment.using} against {experiment.against or 'the usual method'}"


def _ratio(total: float, count: float) -> float | None:
    return float(total / count) if count else None


def _moment(time: int | None) -> datetime | None:
    return None if time is None else datetime.fromtimestamp(time // 1_000_000, UTC)
