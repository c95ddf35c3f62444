"""The reasons not to publish. Each check gives a sentence for each of its failures."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from itertools import accumulate
from math import sqrt
from typing import Any

import msgspec

from basket.data import AnyBaskets
from basket.errors import BasketError
from basket.jobs.order_checks import ENOUGH_ORDERS, LEEWAY, Timeline, breaks_with_the_past
from basket.settings.job import Job

Info = Mapping[str, Any]
"""A version's info. It is empty before the first version."""

_FIGURES = {
    "baskets": "Orders",
    "lines_kept": "Order lines",
    "items": "Products",
    "customers": "Customers",
    "revenue": "Revenue",
}
_FREE_LAYOUT = ("sheet", "catalogue")  # sheets are named after months, and catalogues gain columns
_STRAY_SHARE = 0.01  # of the orders may be older than the export's period
_STRAY_ORDERS = 10  # a quiet month may lose this many to cancellations
_MONTHS_AT_ONCE = 1.25
_STANDARD_ERRORS = 3  # a nightly test, so that two would cry wolf every few weeks


class GateError(BasketError):
    """The run was sound, but its input or model was not fit to be published."""

    exit_status = 3


def input_failures(job: Job, baskets: AnyBaskets, times: Timeline, published: Info) -> Iterator[str]:
    report, newest = msgspec.to_builtins(baskets.report), times.newest
    if report["baskets"] < job.gates.min_orders:
        yield f"There are {report['baskets']:,} orders, and min_orders is {job.gates.min_orders:,}."
    if (limit := job.gates.max_age_days) is not None:
        if newest is None:
            yield "No order has a date in the past, so max_age_days cannot be met."
        elif (age := (datetime.now() - newest) / timedelta(days=1)) > limit:
            yield f"The newest order ({newest:%Y-%m-%d}) is {age:,.1f} days old; max_age_days is {limit:g}."
    if job.gates.same_reading:
        for name in report["cut_short"]:
            yield f"{name} stops in the middle of a row, so the export is cut short."
    if published and job.gates.same_reading:
        yield from _read_differently(job, report, published["report"])
        yield from _left_unread(report, published["report"])
        yield from _new_and_unlike(baskets, times, published)
    if published and job.gates.max_drop < 1:
        shrunk = list(_shrunk(job.gates.max_drop, report, published["report"]))
        yield from shrunk or [
            *_holes(job.gates.max_drop, times.months, published),
            *_starts_later(times, published),
        ]
        yield from _ends_earlier(newest, published)
        yield from _inflated(job.gates.max_drop, report, times.months, published)


def quality_failures(job: Job, expected: Info | None, published: Info) -> Iterator[str]:
    """The hit rate is that for guests, which every model has."""
    if (least := job.gates.min_hit_rate) is not None:
        if expected is None:
            yield "There are too few orders to measure the hit rate, so min_hit_rate cannot be met."
        elif expected["guests"] < least:
            yield f"The held-out hit rate is {expected['guests']:.1%}; min_hit_rate is {least:g}."
    if not (before := published.get("expected")) or job.gates.max_quality_drop == 1:
        return
    if expected is None:
        if job.build.tune:
            yield "Too few orders hold several items to measure the hit rate, unlike before."
        return
    old, new = before["guests"], expected["guests"]
    noise = sqrt(old * (1 - old) / before["carts"] + new * (1 - new) / expected["carts"])
    if old - new > max(old * job.gates.max_quality_drop, _STANDARD_ERRORS * noise):
        yield (
            f"The held-out hit rate fell from {old:.1%} to {new:.1%}; "
            f"max_quality_drop is {job.gates.max_quality_drop:g}."
        )


def _shrunk(max_drop: float, report: Info, before: Info) -> Iterator[str]:
    for key, name in _FIGURES.items():
        old, new = before[key] or 0, report[key] or 0
        if old > 0 and new < old * (1 - max_drop):
            yield f"{name} fell from {old:,.0f} to {new:,.0f}; max_drop is {max_drop:g}."


def _holes(max_drop: float, months: dict[str, int], published: Info) -> Iterator[str]:
    """New orders can make up for a lost file. An export of a moving period rightly loses old months."""
    first = _first_month(months)
    for month, old in _months_of(published).items():
        new = months.get(month, 0)
        if first and month > first and old - new > max(old * max_drop, _STRAY_ORDERS):
            yield f"The orders of {month} fell from {old:,} to {new:,}; max_drop is {max_drop:g}."


def _starts_later(times: Timeline, published: Info) -> Iterator[str]:
    """Cut short, an export with the newest orders first loses its oldest. A moving period loses no more time
    than it gains, but for the month that it may let go at once."""
    before, ended = _months_of(published), _newest_of(published)
    was, now = _first_month(before), _first_month(times.months)
    if not (was and now and ended and times.newest):
        return
    lost = sum(1 - times.months.get(month, 0) / old for month, old in before.items() if was <= month <= now)
    if lost > (times.newest - ended) / timedelta(days=28) + _MONTHS_AT_ONCE:
        yield f"The orders start {lost:.1f} months later than the published model's, and look cut short."


def _inflated(max_drop: float, report: Info, months: dict[str, int], published: Info) -> Iterator[str]:
    """New orders raise the totals, but neither an order's size nor the past. A rise is refused where undoing
    it would be, as the next sound export could not be published."""
    before = published["report"]
    if min(before["baskets"], report["baskets"]) < ENOUGH_ORDERS:
        return
    figures = {
        f"{_FIGURES[key]} per order": [(each[key] or 0) / each["baskets"] for each in (before, report)]
        for key in ("revenue", "lines_kept")
    }
    earlier = _months_of(published)
    if whole := [month for month in list(earlier)[:-1] if month > (_first_month(earlier) or "")]:
        counts = [sum(each.get(month, 0) for month in whole) for each in (earlier, months)]
        figures[f"The orders of {whole[0]} to {whole[-1]}"] = counts
    for name, (old, new) in figures.items():
        if 0 < old < new * (1 - max_drop):
            yield f"{name} rose from {round(old, 2):,} to {round(new, 2):,}; max_drop is {max_drop:g}."


def _months_of(published: Info) -> dict[str, int]:
    return published.get("run", {}).get("months", {})


def _first_month(months: dict[str, int]) -> str | None:
    strays = _STRAY_SHARE * sum(months.values())
    up_to = zip(months, accumulate(months.values()), strict=True)
    return next((month for month, orders in up_to if orders > strays), None)


def _ends_earlier(newest: datetime | None, published: Info) -> Iterator[str]:
    """An export that is cut short may lose only a few of its orders, but those are the latest."""
    if newest and (before := _newest_of(published)) and newest + LEEWAY < before <= datetime.now():
        yield f"The orders end on {newest:%Y-%m-%d}, and those of the published model on {before:%Y-%m-%d}."


def _newest_of(published: Info) -> datetime | None:
    text = published["run"]["newest_order"] if "run" in published else published["last_order"]
    return datetime.fromisoformat(text) if text else None


def _left_unread(report: Info, before: Info) -> Iterator[str]:
    """A model that has no such list cannot tell which files are new."""
    known = before.get("passed_over", report["passed_over"])
    if files := [name for name in report["passed_over"] if name not in known]:
        yield f"No orders can be read from {', '.join(files[:5])}, which is new or has changed its layout."
    if files := [name for name in report["empty_files"] if name in before["sources"]]:
        yield f"{', '.join(files[:5])} is empty, and held orders before."


def _new_and_unlike(baskets: AnyBaskets, times: Timeline, published: Info) -> Iterator[str]:
    if times.newest and (since := _newest_of(published)) and times.newest > since:
        for difference in breaks_with_the_past(baskets, since):
            yield f"The orders after {since:%Y-%m-%d} look misread: {difference}."


def _read_differently(job: Job, report: Info, before: Info) -> Iterator[str]:
    """A layout choice that is made only now and then, such as a decimal mark, counts where both made it."""
    old, new = before["columns"], report["columns"]
    changes = {role: (old.get(role), new.get(role)) for role in old | new}
    old, new = before["layout"], report["layout"]
    changes |= {name: (old[name], new[name]) for name in old if name in new and name not in _FREE_LAYOUT}
    for name, (was, now) in changes.items():
        same_text = name == "encoding" and {was, now} <= {"utf-8", "utf-8-sig", "ascii"}
        if was != now and not same_text and getattr(job.read, name, None) is None:
            yield f"The export is read differently: {name} was {was or 'none'!r}, now {now or 'none'!r}."
