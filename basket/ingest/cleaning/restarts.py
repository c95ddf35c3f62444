"""Order numbers that start again: with another store, day, file or customer, it is another order."""

from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from basket.ingest.context import Context
from basket.ingest.lines import POSITION, SOURCE, of_role, role_of
from basket.ingest.numbering import Numbers, changes, number_rows
from basket.ingest.passes import Mask, shared

_ONE_VISIT = 4 * 3_600_000_000
"""In microseconds: no order is entered over a longer time."""
_MOST_COMPARISONS = 2_000_000
_ENOUGH_HEADERS = 200_000

Pair = tuple[int, int]


class OrderKeys(NamedTuple):
    """For each order header: the parts of its id, the given number last, and a number for the whole id."""

    parts: pl.DataFrame
    number: Numbers

    def with_part(self, values: pl.Series) -> "OrderKeys":
        parts = self.parts.clone().insert_column(self.parts.width - 1, values)
        return OrderKeys(parts, number_rows(parts)[0])


def run_starts(headers: pl.DataFrame, number: Numbers) -> Mask:
    """Whether an order header has another number than the one before it in the source."""
    opens = changes(number) | changes(headers[SOURCE].to_numpy())
    if POSITION in headers.columns:  # the order headers between are in other partitions
        opens |= changes(headers[POSITION].to_numpy() - np.arange(headers.height))
    return opens


def tell_apart(headers: pl.DataFrame, orders: OrderKeys, is_sale: Mask, context: Context) -> OrderKeys:
    """`is_sale` marks the order headers that can show a restart. A named order restarts only with a file."""
    is_free = context.clean and context.settings.order is None
    is_sale = is_sale & orders.parts[:, -1].is_not_null().to_numpy()
    is_alone = not shared(orders.number).any()  # as is usual: each order has one order header
    opens = run_starts(headers, orders.number)
    scopes = {name: pl.col(name) for name in of_role(headers, "store", "till")} | {
        "day": pl.col("time").dt.date()
    }
    for name, scope in scopes.items() if is_free else ():
        number = orders.number
        if name == "day" and len(context.modified) > 1 and not is_alone:  # between files, `_series` decides
            number = number_rows(pl.DataFrame({"number": number, "file": headers[SOURCE]}))[0]
        splits = _splits(headers, scope, number, opens, is_sale & shared(number))
        if context.decide(f"restart by {name}", splits, partial(_restarts, name == "day")):
            orders = orders.with_part(_for_each_run(headers.select(scope).to_series(), opens).alias(name))
            context.note(
                f"Order numbers restart with each {role_of(name)}, so that is part of the order; "
                "--order overrides."
            )
    if len(context.modified) > 1:
        orders = _by_series(headers, orders, is_sale & shared(orders.number), context)
    if is_free:
        orders = _by_visit(headers, orders, is_sale & shared(orders.number), opens, context)
    return orders


def _splits(headers: pl.DataFrame, scope: pl.Expr, number: Numbers, opens: Mask, chosen: Mask) -> list[int]:
    """How many orders there are; how many have several values of the scope; how many of those are not one
    known customer's; and how many of those are not on neighbouring lines."""
    orders = int(number.max(initial=-1)) + 1
    if not chosen.any():
        return [orders, 0, 0, 0]
    rows = headers.filter(chosen).select(
        "customer", scope=scope, number=number[chosen], run=np.cumsum(opens, dtype=np.int32)[chosen]
    )
    hashes = pl.col("scope", "run", "customer").hash()
    varying = (
        rows.drop_nulls("scope")
        .group_by("number")
        .agg(hashes.min() != hashes.max(), guest=pl.col("customer").is_null().all())
    )
    split = varying.filter("scope")
    return [
        orders,
        split.height,
        int((split["customer"] | split["guest"]).sum()),
        int(split["run"].sum()),
    ]


def _restarts(by_day: bool, parts: list[list[int]]) -> bool:
    """An order may be served by two stores, or over two days; but then its customer stays the same."""
    orders, split, of_several, apart = map(sum, zip(*parts, strict=True))
    if not split or 2 * of_several < split:
        return False
    # A few orders run past midnight, on neighbouring lines, and a few lines have a mistyped date.
    return (
        not by_day
        or (split > 0.3 * orders and (split > 2 or orders < 5))
        or apart > max(0.01 * orders, orders > 20)
    )


def _for_each_run(values: pl.Series, opens: Mask) -> pl.Series:
    """A blank takes the value of the other order headers of its run, the earlier ones first."""
    if not values.has_nulls():
        return values
    rows = pl.DataFrame({"value": values, "run": np.cumsum(opens, dtype=np.int32)})
    return rows.select(pl.col("value").forward_fill().backward_fill().over("run")).to_series()


def _occurrences(headers: pl.DataFrame, number: Numbers, chosen: Mask, place: np.ndarray) -> pl.DataFrame:
    """A row for each number in each `place`, with what is known of that order there."""
    store = pl.col("store").cast(pl.String) if "store" in headers.columns else pl.lit(None, pl.String)
    rows = headers.filter(chosen).select(
        "customer",
        SOURCE,
        store=store,
        time=pl.col("time").to_physical(),
        number=number[chosen],
        place=place[chosen],
    )
    found = rows.group_by("number", "place", maintain_order=True).agg(
        pl.col("customer", "store", SOURCE).first(ignore_nulls=True), pl.col("time").min()
    )
    return found.filter(pl.col("number").is_duplicated())


def _are_two(suffix: str) -> pl.Expr:
    """Whether two occurrences of a number are two orders; null if nothing tells."""
    customer, store = (pl.col(name) != pl.col(name + suffix) for name in ("customer", "store"))
    time = (pl.col("time") - pl.col("time" + suffix)).abs()
    has_clock = pl.col("time") % 86_400_000_000 != 0
    is_one_instant = (time == 0) & has_clock  # a later export may give a guest an account
    # One customer's order may ship on two days, or be exported with the clock of another zone.
    return pl.coalesce(
        pl.when(is_one_instant).then(False), customer, pl.when(store).then(True), time > _ONE_VISIT
    )


def _by_series(headers: pl.DataFrame, orders: OrderKeys, chosen: Mask, context: Context) -> OrderKeys:
    """Each store's files have a series of numbers of their own."""
    found = _occurrences(headers, orders.number, chosen, headers[SOURCE].to_numpy())
    comparisons = found.select(pl.len().cast(pl.Int64).over("number").sum()).item()
    found = found.filter(pl.col("number").hash() % (comparisons // _MOST_COMPARISONS + 1) == 0)
    pairs = found.join(found, on="number", suffix=" 2").filter(pl.col("place") < pl.col("place 2"))
    gap = pl.col("time") - pl.col("time 2")
    is_shift = (
        (gap.abs() <= 24 * 3_600_000_000) & (gap % 900_000_000 == 0) & (pl.col("time") % 86_400_000_000 != 0)
    )
    is_zone = is_shift & (pl.col("customer") == pl.col("customer 2")).fill_null(True)
    two = _are_two(" 2") & ~is_zone.fill_null(False)
    votes = pairs.group_by("place", "place 2").agg(two=two.sum(), one=(~two).sum())
    evidence = {(a, b): (two, one) for a, b, two, one in votes.iter_rows()}
    if not (series := context.decide("series of numbers", evidence, _series)):
        return orders
    context.note("The files number their orders each on their own, so each series is part of the order.")
    return orders.with_part(
        headers[SOURCE].replace_strict(series, default=1, return_dtype=pl.Int32).alias("series")
    )


def _series(parts: list[dict[Pair, tuple[int, int]]]) -> dict[int, int]:
    """File -> the number of its series; nothing, if there is just one."""
    margins: Counter[Pair] = Counter()
    for part in parts:
        margins.update({pair: one - two for pair, (two, one) in part.items()})
    others: dict[int, set[int]] = defaultdict(set)
    for a, b in (pair for pair, margin in margins.items() if margin < 0):
        others[a].add(b)
        others[b].add(a)
    if not others:
        return {}
    members = {file: {file} for pair in margins for file in pair}
    for a, b in sorted(
        (pair for pair in margins if margins[pair] >= 0), key=lambda pair: (-margins[pair], pair)
    ):
        if members[a] is not members[b] and all(others[file].isdisjoint(members[b]) for file in members[a]):
            members.update(dict.fromkeys(joined := members[a] | members[b], joined))
    firsts = sorted({min(files) for files in members.values()})
    return {file: firsts.index(min(files)) + 1 for file, files in members.items()}


def _by_visit(
    headers: pl.DataFrame, orders: OrderKeys, chosen: Mask, opens: Mask, context: Context
) -> OrderKeys:
    """Within a file, where no column tells the stores or tills apart: the customer and the time do."""
    run = np.cumsum(opens, dtype=np.int32)
    evidence = 0, 0
    if chosen.any():
        chosen = chosen & (orders.number % (np.count_nonzero(chosen) // _ENOUGH_HEADERS + 1) == 0)
        found = _occurrences(headers, orders.number, chosen, run)
        before = pl.col("customer", "store", "time", SOURCE).shift().over("number").name.suffix(" 0")
        two = (
            found.with_columns(before).filter(pl.col(SOURCE) == pl.col(f"{SOURCE} 0")).select(_are_two(" 0"))
        )
        evidence = int(two.to_series().sum()), int((~two.to_series()).sum())
    if not context.decide("numbers used again", evidence, _are_used_again):
        return orders
    rows = headers.select(
        customer=_for_each_run(headers["customer"], opens).hash(),
        time=pl.col("time").min().over(pl.Series(run)),
        number=orders.number,
    )
    # A return is later than its order, so only the customer tells whose it is.
    visit = pl.when(pl.lit(headers["customer"].is_null())).then(pl.col("time").hash()).otherwise("customer")
    firsts = rows.with_columns(first=pl.int_range(pl.len()), visit=visit).with_columns(
        pl.col("first").min().over("number", "visit")
    )
    turn = firsts.select(pl.col("first").rank("dense").over("number"))
    context.note("Order numbers come again with other customers or times, and those are other orders.")
    return orders.with_part(turn.to_series().alias("turn"))


def _are_used_again(parts: list[tuple[int, int]]) -> bool:
    """Where an order's lines lie scattered, most of them agree, and a few that do not are typos."""
    two, one = map(sum, zip(*parts, strict=True))
    return two > 0.3 * one
