"""Whether `01/02/03` has the day, the month or the year first. Each file may have its own order."""

from collections import Counter, defaultdict
from typing import NamedTuple

import polars as pl

ORDERS = ("dmy", "mdy", "ymd")

_DAY = 86_400e6


class Evidence(NamedTuple):
    """What speaks for each order, in one file or a part of it."""

    read: Counter[str]
    """How many values give a date."""
    travel: Counter[str]
    """The days from each date to the next, added up. Dates that are read right follow the orders."""
    days: int
    """How many differ."""
    example: str | None
    """A value that two orders read differently."""


class DateOrder(NamedTuple):
    usual: str
    doubt: tuple[str, str] | None = None
    """Where the dates leave it open: a value, and another order that reads them all."""
    exceptions: tuple[tuple[int, str], ...] = ()
    """The files that have another order."""


def weigh(text: pl.Series, times: dict[str, pl.Series], numbers: pl.Series | None = None) -> Evidence:
    """`times` is what each order makes of the text. `numbers` are those of the orders, if they count up."""
    read = Counter({order: values.count() for order, values in times.items()})
    tied = [order for order in ORDERS if order in read and read[order] == max(read.values())]
    if len(tied) < 2:
        return Evidence(read, Counter(), 0, None)
    days = pl.DataFrame({order: times[order].to_physical() // _DAY for order in tied})
    differing = days.select(pl.any_horizontal(pl.col(tied[1:]) != pl.col(tied[0]))).to_series().arg_true()
    if numbers is not None and not numbers.has_nulls():
        days = days.sort(numbers, maintain_order=True)
    travel = days.drop_nulls().select(pl.all().diff().abs().sum().cast(pl.Int64)).row(0, named=True)
    example = str(text[differing[0]]) if len(differing) else None
    return Evidence(read, Counter(travel), days[tied[0]].n_unique(), example)


def choose_order(parts: list[dict[int, Evidence]]) -> DateOrder:
    """The order that suits the whole input, but for files whose own dates clearly speak for another."""
    by_file = defaultdict(list)
    for part in parts:
        for file, evidence in part.items():
            by_file[file].append(evidence)
    files = {file: _added(each) for file, each in sorted(by_file.items())}
    whole = _added(list(files.values()))
    usual, *others = _ranked(whole)
    exceptions = []
    for file, own in files.items():
        best = _ranked(own)[0]
        is_steadier = own.days > 2 and 5 * own.travel[best] < own.travel[usual]
        if own.read[usual] < 0.95 * own.read[best] or is_steadier:
            exceptions.append((file, best))
    # With dots, the day comes first wherever they are used.
    is_open = others and whole.example and not (usual == "dmy" and whole.example[:6].count(".") == 2)
    is_open = is_open and not (others == ["ymd"] and whole.travel["ymd"] >= whole.travel[usual])
    return DateOrder(usual, (whole.example or "", others[0]) if is_open else None, tuple(exceptions))


def _ranked(evidence: Evidence) -> list[str]:
    """The orders that read the most values, the likeliest first. A year first is rare."""
    tied = [order for order in ORDERS if evidence.read[order] == max(evidence.read.values())]
    is_dotted = (evidence.example or "")[:6].count(".") == 2

    def travel(order: str) -> float:
        if order == "ymd":
            return 2 * evidence.travel[order] + 1 if evidence.days > 2 else float("inf")
        return float("inf") if order == "mdy" and is_dotted else evidence.travel[order]

    return sorted(tied, key=travel)


def _added(found: list[Evidence]) -> Evidence:
    read: Counter[str] = Counter()
    travel: Counter[str] = Counter()
    for evidence in found:
        read.update(evidence.read)
        travel.update(evidence.travel)
    example = next((evidence.example for evidence in found if evidence.example), None)
    return Evidence(read, travel, max(evidence.days for evidence in found), example)
