"""What is counted while the baskets are packed, and the catalogue and the report that follow from it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Report
from basket.data.packing import best_sellers
from basket.data.product_types import STATED_TYPE
from basket.data.series import frame_of, repeated, take
from basket.errors import InputError
from basket.ingest.cleaning.items import Items
from basket.ingest.cleaning.selection import matches
from basket.ingest.context import Context
from basket.ingest.numbering import Numbers
from basket.ingest.passes import Mask
from basket.ingest.prices import Prices, add_prices

NO_MONEY = pl.lit(None, pl.Float64)

_EXAMPLES = 3
_ENOUGH_LINES = 30
# A reason to drop a line -> the flag of the column that gives it.
_OF_NO_SALE = dict.fromkeys(("cancelled", "refunded", "voided"), "--status")
_OF_NO_SALE |= dict.fromkeys(("returns", "with quantity 0"), "--quantity")
_OF_NO_SALE |= {"without an order": "--order", "with more fields than the header": "--separator"}
_OF_NO_ORDER = ("blank", "views", "other events", "older copies of an order")
_LEADING = ("item", "count", "name", "price", "revenue")


@dataclass(kw_only=True)
class ReadStatistics:
    """Arrays are by item. The statistics of partitions add up, as no customer is in two."""

    lines: int
    dropped: dict[str, NDArray[np.int64]]
    """Reason -> lines. The last entry is for lines with a blank item."""
    counts: NDArray[np.int64]
    shown: Mask
    """Whether the catalogue has the item even if it never sold."""
    baskets: int
    customers: int
    first: datetime | None
    last: datetime | None
    sums: dict[str, NDArray[np.float64]]
    """Of the `revenue`, if there is any; and of the `cost` and `quantity`, if there are costs."""
    prices: Prices | None
    returned: float | None


def add_statistics(all_stats: list[ReadStatistics], numbers: list[Numbers], items: int) -> ReadStatistics:
    """Item `i` of `all_stats[n]` is item `numbers[n][i]` of the sum."""

    def added(columns: list[NDArray[Any] | None], size: int, kind: type) -> NDArray[Any]:
        total: NDArray[Any] = np.zeros(size, kind)
        for column, number in zip(columns, numbers, strict=True):
            if column is not None:
                np.add.at(total, np.append(number, -1)[: len(column)], column)
        return total

    reasons = {reason for stats in all_stats for reason in stats.dropped}
    prices = [
        t.prices._replace(item=n[t.prices.item]) for t, n in zip(all_stats, numbers, strict=True) if t.prices
    ]
    returned = [stats.returned for stats in all_stats if stats.returned is not None]
    return ReadStatistics(
        lines=sum(stats.lines for stats in all_stats),
        dropped={why: added([t.dropped.get(why) for t in all_stats], items + 1, np.int64) for why in reasons},
        counts=added([stats.counts for stats in all_stats], items, np.int64),
        shown=added([stats.shown for stats in all_stats], items, bool),
        baskets=sum(stats.baskets for stats in all_stats),
        customers=sum(stats.customers for stats in all_stats),
        first=min((stats.first for stats in all_stats if stats.first), default=None),
        last=max((stats.last for stats in all_stats if stats.last), default=None),
        sums={
            name: added([t.sums[name] for t in all_stats], items, np.float64) for name in all_stats[0].sums
        },
        prices=add_prices(prices) if prices else None,
        returned=sum(returned) if returned else None,
    )


def make_catalogue(
    items: Items, stats: ReadStatistics, context: Context
) -> tuple[pl.DataFrame, NDArray[np.int32]]:
    """The catalogue, and each item's row in it (or 0).

    It has the sold items from the best seller down, and then in the order of their ids those that are
    rated or in the catalogue file.
    """
    table, revenue = items.table, stats.sums.get("revenue")
    no_money = repeated(None, pl.Float64, table.height)
    price = (
        no_money if stats.prices is None else pl.Series(stats.prices.medians(table.height), nan_to_null=True)
    )
    figures = {
        "price": table["price"].fill_null(price) if "price" in table.columns else price,
        "revenue": no_money if revenue is None else revenue.round(6) + 0.0,
        "count": stats.counts,
        "number": np.arange(table.height, dtype=np.uint32),
    }
    table = frame_of(**table.to_dict() | figures)
    if "cost" in stats.sums:
        paid = pl.Series(stats.sums["cost"], nan_to_null=True)
        each = (paid / pl.Series(stats.sums["quantity"])).round(6).fill_nan(None)
        table = table.with_columns(
            cost=pl.coalesce("^cost$", each), margin=(pl.col("revenue") - paid).round(6)
        )
    sold = take(table, best_sellers(stats.counts)[: np.count_nonzero(stats.counts)])
    never_sold = np.flatnonzero(stats.shown & (stats.counts == 0))
    others = take(table, never_sold) if len(never_sold) else table.clear()
    if (unsold := items.unsold) is not None:
        for name in {"item", "name"} & set(unsold.columns):
            unsold = unsold.filter(~matches(unsold[name], context.settings.exclude_items))
        unsold = unsold.with_columns(
            count=pl.lit(0, pl.Int64), revenue=NO_MONEY if revenue is None else 0.0, listed=True
        )
        unsold = unsold.with_columns(margin=0.0) if "margin" in table.columns else unsold
        others = pl.concat([others, unsold], how="diagonal").sort("item")
    catalogue = pl.concat([sold, others], rechunk=True) if others.height else sold
    code_of = np.zeros(table.height + 1, np.int32)
    number = catalogue["number"] if unsold is None else catalogue["number"].fill_null(table.height)
    code_of[number.to_numpy()] = np.arange(catalogue.height)
    _remark_on_items(sold, context)
    if STATED_TYPE not in catalogue.columns:
        catalogue = catalogue.hstack([repeated(None, pl.String, catalogue.height).alias(STATED_TYPE)])
    further = [name for name in catalogue.columns if name not in (*_LEADING, "number")]
    return pl.DataFrame([catalogue[name] for name in (*_LEADING, *further)]), code_of[:-1]


def finish_report(items: Items, stats: ReadStatistics, context: Context) -> None:
    """Refuses a source of which nothing is left."""
    report = context.report
    totals = {reason: int(lines.sum()) for reason, lines in stats.dropped.items()}
    report.dropped = dict(sorted(totals.items(), key=lambda entry: (-entry[1], entry[0])))
    report.lines_read, report.lines_kept = stats.lines, stats.lines - sum(totals.values())
    report.baskets, report.items = stats.baskets, int(np.count_nonzero(stats.counts))
    report.customers, report.first, report.last = stats.customers, stats.first, stats.last
    if "revenue" in stats.sums:
        report.revenue = round(float(stats.sums["revenue"].round(6).sum()), 6)
        report.returned = None if stats.returned is None else round(stats.returned, 6)
    _give_examples(items.table, stats, report)
    if not report.lines_kept and not context.keeps_empty:
        reasons = (
            ", ".join(f"{count:,} {reason}" for reason, count in report.dropped.items()) or "it has none"
        )
        source = report.sources[0].replace("The input", "the input")
        hint = next(
            (note for note in report.notes if note.startswith("--")), "check the export and the options."
        )
        raise InputError(f"No line of {source} is left ({reasons}); {hint}")
    if context.clean and stats.lines >= _ENOUGH_LINES:
        _check_cleaning(report, is_overruled=context.settings.clean is not None)


def _check_cleaning(report: Report, is_overruled: bool) -> None:
    """Where a shop seems to have sold next to nothing, a column is more likely to be misread."""
    lost = {reason: lines for reason, lines in report.dropped.items() if reason in _OF_NO_SALE}
    others = report.lines_read - sum(lost.values()) - sum(report.dropped.get(why, 0) for why in _OF_NO_ORDER)
    report.checks["cleaning keeps most of the lines"] = held = sum(lost.values()) <= 2 * others
    if not held and not is_overruled:
        reason = max(lost, key=lost.__getitem__)
        raise InputError(
            f"Cleaning would drop {sum(lost.values()):,} of {report.lines_read:,} lines, most of them as "
            f"{reason!r}; name the right column with {_OF_NO_SALE[reason]}, or confirm it with --clean."
        )


def _give_examples(table: pl.DataFrame, stats: ReadStatistics, report: Report) -> None:
    for reason in report.dropped:
        lines = stats.dropped[reason][:-1]
        named = np.flatnonzero(lines)
        for number in named[np.argsort(-lines[named], kind="stable")[:_EXAMPLES]].tolist():
            item, name = table["item"][number], table["name"][number]
            example = f"{item}" if name in (None, item) else f"{item} {name}"
            report.examples.setdefault(reason, []).append(example[:80])


def _remark_on_items(sold: pl.DataFrame, context: Context) -> None:
    if "name" in context.report.columns:
        uncoded = sold["name"].filter(sold["item"].cast(pl.String) == sold["name"])
        if 0 < len(uncoded) < sold.height:
            context.note(f"Items without a code go by their name: {len(uncoded):,}.")
    if "listed" in sold.columns and sold.height:
        found = sold.filter("listed").height
        context.report.catalogue_match = found / sold.height
        share = found * 100 // sold.height
        context.note(f"The catalogue lists {found:,} of the {sold.height:,} sold items ({share}%).")
