"""The kept lines become `Baskets`, and the dropped ones a part of the report."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Baskets, Report
from basket.baskets.packing import pack
from basket.ingest.cleaning import money as accounts
from basket.ingest.cleaning.heads import SEGMENT_ROLES
from basket.ingest.cleaning.ledger import KEPT
from basket.ingest.cleaning.sales import DISLIKED, RETURNS, VIEWS, Sales
from basket.ingest.cleaning.selection import matches
from basket.ingest.cleaning.values import first_of_group
from basket.ingest.lines import of_role
from basket.ingest.numbering import Numbers, number_rows
from basket.ingest.pieces import count, look_up

_EXAMPLES = 3
_LEADING = ("item", "count", "name", "price", "revenue")


def assemble(sales: Sales, keeps_empty: bool, report: Report) -> Baskets:
    lines, items = sales.lines, sales.items
    kept = sales.fates == KEPT
    _record_dropped(sales, np.flatnonzero(~kept), report)
    if keeps_empty:
        head_counts = sales.ledger.is_kept("head", lines.heads.height)
    else:
        head_counts = _marked(lines.head, kept, lines.heads.height)
    orders, basket_of_head = _orders(sales, head_counts)
    item = look_up(items.of_product, lines.product, kept)
    money, facts = _money(sales, kept, item, report)
    packed = pack(look_up(basket_of_head, lines.head, kept), item, orders.height, items.table.height, money)

    table = (
        items.table.with_columns(facts)
        .with_row_index("number")[packed.ranking]
        .with_columns(count=packed.counts)
    )
    if "listed" in table.columns and (sold := table.filter(pl.col("count") > 0)).height:
        report.catalogue_match = sold["listed"].sum() / sold.height
        report.notes.append(
            f"The catalogue lists {sold['listed'].sum():,} of the {sold.height:,} sold items ({report.catalogue_match:.0%})."
        )
    _note_uncoded(table.filter(pl.col("count") > 0), report)
    catalogue = _catalogue(table, sales)
    baskets = Baskets(
        packed.offsets, packed.codes, catalogue.drop("number"), orders, packed.amounts, _views(sales), report
    )
    if sales.has_ratings:
        baskets = replace(baskets, disliked=_disliked(sales, baskets, catalogue["number"]))
    report.baskets, report.items = len(baskets), int(np.count_nonzero(packed.counts))
    report.customers = orders["customer"].drop_nulls().n_unique()
    report.first, report.last = orders.select(first=pl.col("time").min(), last=pl.col("time").max()).row(0)
    return baskets


def _note_uncoded(sold: pl.DataFrame, report: Report) -> None:
    uncoded = sold.filter(pl.col("item").cast(pl.String) == pl.col("name"))["name"]
    if 0 < len(uncoded) < sold.height and "name" in report.columns:
        report.notes.append(f"Items without a code, such as {uncoded[0][:60]!r}, go by their name.")


def _marked(numbers: Numbers, chosen: NDArray[np.bool_], size: int) -> NDArray[np.bool_]:
    """For each number below `size`, whether a chosen line has it."""
    marked = np.zeros(size, bool)
    starts = np.concatenate(([True], (numbers[1:] != numbers[:-1]) | ~chosen[:-1]))[: len(numbers)]
    marked[numbers[starts & chosen]] = True
    return marked


def _orders(sales: Sales, counts: NDArray[np.bool_]) -> tuple[pl.DataFrame, Numbers]:
    """One row for each basket of the heads that count, and each head's row."""
    heads, grouping = sales.lines.heads, sales.grouping
    used = np.zeros(grouping.baskets, bool)
    used[grouping.basket[counts]] = True
    row = (np.cumsum(used, dtype=np.int32) - 1)[grouping.basket]
    columns = {} if grouping.label is None else {"order": grouping.label}
    columns |= {role: heads[role] for role in ("customer", "time", *SEGMENT_ROLES) if role in heads.columns}
    for name in of_role(heads, "segment"):
        short = name.removeprefix("segment:")
        taken = short in columns and sales.report.columns.get(short) != short
        columns[f"customer_{short}" if taken else short] = heads[name]
    orders = pl.DataFrame(columns).filter(counts)
    if orders.height > used.sum() or (np.diff(row[counts]) < 0).any():
        if sales.has_ratings:  # a customer is as recent as their last rating
            latest = orders.with_columns(row=row[counts]).select(pl.col("time").max().over("row"))
            orders = orders.with_columns(latest)
        orders = pl.DataFrame([first_of_group(column, row[counts], int(used.sum())) for column in orders])
    return orders, row


def _money(
    sales: Sales, kept: NDArray[np.bool_], item: Numbers, report: Report
) -> tuple[NDArray[Any] | None, list[pl.Series]]:
    """The net money of each kept line, and the items' `price` and `revenue`."""
    lines, size = sales.lines, sales.items.table.height
    table, figures = sales.items.table, lines.figures
    listed = table["price"] if "price" in table.columns else pl.Series("price", dtype=pl.Float64).clear(size)
    if not figures["money"].count() or not len(item):
        return None, [listed, pl.Series("revenue", dtype=pl.Float64).clear(size)]
    of_figure = np.append(figures["money"].fill_null(0).to_numpy(), 0.0)
    counts = accounts.in_one_currency(lines, figures["sign"], sales.settings, report)
    if counts is not None:  # the other currencies' lines point at an added figure that has no money
        lines = replace(lines, figure=np.where(counts, lines.figure, np.int32(figures.height)))
    money = look_up(of_figure, lines.figure, kept)
    returns = np.flatnonzero(sales.with_fate(RETURNS))
    if len(returns):
        sold = sales.fates >= sales.first_choice
        rows, taken = accounts.refunds(
            lines, sales.grouping.basket, sales.items.of_product, of_figure, sold, returns
        )
        rows, taken = rows[kept[rows]], taken[kept[rows]]
        np.subtract.at(money, rows - np.searchsorted(np.flatnonzero(~kept), rows), taken)
        report.returned = round(float(taken.sum()), 6)
    revenue = count(item, size, money).round(6) + 0.0
    report.revenue = round(float(revenue.sum()), 6)
    unit = np.append(figures["unit"].fill_null(0).to_numpy(), 0.0)
    prices = pl.Series(accounts.typical_prices(item, lines.figure[kept], unit, size), nan_to_null=True)
    return money, [listed.fill_null(prices), pl.Series("revenue", revenue)]


def _catalogue(table: pl.DataFrame, sales: Sales) -> pl.DataFrame:
    """The sold items, then in the order of their ids those that are rated or in the catalogue file."""
    wanted = np.zeros(table.height, bool)
    lines, of_product = sales.lines, sales.items.of_product
    if sales.has_ratings:
        wanted[of_product[lines.product[sales.with_fate(DISLIKED)]]] = True
    if "listed" in table.columns:
        is_product = np.zeros(table.height + 1, bool)
        is_product[of_product[sales.ledger.is_kept("product", len(of_product))]] = True
        wanted |= is_product[:-1] & sales.items.table["listed"].to_numpy()
    sold = table.filter(pl.col("count") > 0)
    others = table.filter(pl.col("count") == 0, wanted[table["number"].to_numpy()])
    if sales.unsold is not None:
        unsold = sales.unsold
        for name in {"item", "name"} & set(unsold.columns):
            unsold = unsold.filter(~matches(unsold[name], sales.settings.exclude_items))
        revenue = None if sales.report.revenue is None else 0.0
        others = pl.concat(
            [others, unsold.with_columns(count=pl.lit(0, pl.Int64), revenue=pl.lit(revenue, pl.Float64))],
            how="diagonal",
        ).sort("item")
    catalogue = pl.concat([sold, others], rechunk=True).drop("listed", strict=False)
    return catalogue.select(*_LEADING, pl.exclude(_LEADING))


def _views(sales: Sales) -> Baskets | None:
    """A visit is a session, or else a customer's day."""
    lines, heads = sales.lines, sales.lines.heads
    if not sales.events.views.any():
        return None
    viewed = sales.with_fate(VIEWS) & ~sales.unwanted()
    session = heads["session"] if "session" in heads.columns else heads["customer"].clear(heads.height)
    visits = heads.select(
        "customer", session=session, day=pl.when(session.is_null()).then(pl.col("time").dt.date())
    )
    known = (visits["session"].is_not_null() | visits["customer"].is_not_null()).to_numpy()
    rows = np.flatnonzero(viewed & known[lines.head])
    if not len(rows):
        return None
    head, item = lines.head[rows], sales.items.of_product[lines.product[rows]]
    visit, firsts = number_rows(visits[head])
    packed = pack(visit, item, len(firsts), sales.items.table.height)
    table = sales.items.table[packed.ranking].with_columns(count=packed.counts).filter(pl.col("count") > 0)
    catalogue = table.select(
        "item", "count", "name", price=pl.lit(None, pl.Float64), revenue=pl.lit(None, pl.Float64)
    )
    return Baskets(packed.offsets, packed.codes, catalogue, heads.select("customer", "time")[head[firsts]])


def _disliked(sales: Sales, liked: Baskets, numbers: pl.Series) -> Baskets:
    lines, rows = sales.lines, np.flatnonzero(sales.with_fate(DISLIKED))
    code_of = np.zeros(sales.items.table.height, np.int64)
    code_of[numbers.drop_nulls().to_numpy()] = numbers.is_not_null().arg_true().to_numpy()
    head = lines.head[rows]
    customer, firsts = number_rows(pl.DataFrame({"basket": sales.grouping.basket[head]}))
    pairs = np.sort(customer.astype(np.int64) << 32 | code_of[sales.items.of_product[lines.product[rows]]])
    offsets, codes = np.searchsorted(pairs >> 32, np.arange(len(firsts) + 1)), pairs.astype(np.int32)
    catalogue = liked.catalogue.with_columns(count=np.bincount(codes, minlength=liked.n_items))
    return Baskets(offsets, codes, catalogue, lines.heads.select("customer", "time")[head[firsts]])


def _record_dropped(sales: Sales, dropped: NDArray[np.intp], report: Report) -> None:
    lines, items = sales.lines, sales.items
    report.lines_read, report.lines_kept = len(lines), len(lines) - len(dropped)
    if not len(dropped):
        return
    found = pl.DataFrame({"fate": sales.fates[dropped], "item": items.of_product[lines.product[dropped]]})
    found = (
        found.group_by("fate", "item")
        .len()
        .with_columns(reason=pl.lit(pl.Series(sales.ledger.reasons)).gather("fate"))
    )
    totals = found.group_by("reason").agg(pl.col("len").cast(pl.Int64).sum())
    report.dropped = dict(totals.sort("len", "reason", descending=[True, False]).iter_rows())
    commonest = found.filter(pl.col("item") >= 0).sort("len", "item", descending=[True, False])
    for reason, number in (
        commonest.group_by("reason", maintain_order=True).head(_EXAMPLES).select("reason", "item").iter_rows()
    ):
        item, name = items.table["item"][number], items.table["name"][number]
        example = str(item) if name in (None, item) else f"{item} {name}"
        if example[:80] not in report.examples.setdefault(reason, []):
            report.examples[reason].append(example[:80])
