"""The kept lines become `Baskets`, and the dropped ones a part of the report."""

import numpy as np
import polars as pl

from basket.baskets import Baskets
from basket.baskets.packing import pack
from basket.ingest.cleaning.heads import SEGMENT_ROLES
from basket.ingest.cleaning.ledger import KEPT
from basket.ingest.cleaning.money import count_money
from basket.ingest.cleaning.reasons import DISLIKED, VIEWS, Verdict
from basket.ingest.cleaning.sales import Sales
from basket.ingest.cleaning.selection import matches
from basket.ingest.cleaning.values import first_of_group
from basket.ingest.lines import of_role
from basket.ingest.numbering import Numbers, Rows, count_distinct, number_rows
from basket.ingest.pieces import Mask, by_piece, look_up

_EXAMPLES = 3
_LEADING = ("item", "count", "name", "price", "revenue")
_NO_MONEY = pl.lit(None, pl.Float64)


def assemble(sales: Sales, verdict: Verdict, keeps_empty: bool) -> Baskets:
    """With `keeps_empty`, an order counts even if none of its items does."""
    lines, report, table = sales.lines, sales.report, sales.items.table
    kept = verdict.fates == KEPT
    _record_dropped(sales, verdict, np.flatnonzero(~kept))
    counting = verdict.ledger.is_kept("head", lines.heads.height) if keeps_empty else _heads_of(sales, kept)
    orders, basket_of_head = _orders(sales, counting)
    item = look_up(sales.items.of_product, lines.product, kept)

    money = count_money(sales, verdict, kept, item) if lines.figures["money"].count() and len(item) else None
    price = pl.Series(money.price, nan_to_null=True) if money else _NO_MONEY
    table = table.with_columns(
        price=pl.coalesce("price", price) if "price" in table.columns else price,
        revenue=money.revenue if money else _NO_MONEY,
    )
    basket = look_up(basket_of_head, lines.head, kept)
    packed = pack(basket, item, orders.height, table.height, money.of_line if money else None)
    table = table.with_row_index("number")[packed.ranking].with_columns(count=packed.counts)
    _record_kept(sales, orders, table.filter(pl.col("count") > 0))

    catalogue = _catalogue(table, sales, verdict)
    views = _views(sales, verdict) if sales.events.views.any() else None
    ratings = _ratings(sales, verdict, catalogue["number"]) if sales.has_ratings else None
    catalogue = catalogue.drop("number")
    return Baskets(
        packed.offsets,
        packed.codes,
        catalogue,
        orders,
        packed.amounts,
        views,
        report,
        ratings,
        sales.newcomers,
    )


def _heads_of(sales: Sales, kept: Mask) -> Mask:
    marked = np.zeros(sales.lines.heads.height, bool)
    by_piece(lambda piece: marked.put(sales.lines.head[piece][kept[piece]], True), len(kept))
    return marked


def _orders(sales: Sales, counting: Mask) -> tuple[pl.DataFrame, Numbers]:
    """One row for each basket of the heads that count, and each head's row."""
    heads, grouping = sales.lines.heads, sales.grouping
    used = np.zeros(grouping.baskets, bool)
    used[grouping.basket[counting]] = True
    row = (np.cumsum(used, dtype=np.int32) - 1)[grouping.basket]
    columns = {} if grouping.label is None else {"order": grouping.label}
    columns |= {role: heads[role] for role in ("customer", "time", *SEGMENT_ROLES) if role in heads.columns}
    for name in of_role(heads, "segment"):
        short = name.removeprefix("segment:")
        taken = short in columns and sales.report.columns.get(short) != short
        columns[f"customer_{short}" if taken else short] = heads[name]
    orders = pl.DataFrame(columns).filter(counting)
    if grouping.baskets < heads.height:
        if sales.has_ratings:  # a customer is as recent as their last rating
            orders = orders.with_columns(pl.col("time").max().over(pl.Series(row[counting])))
        orders = pl.DataFrame([first_of_group(column, row[counting], int(used.sum())) for column in orders])
    return orders, row


def _catalogue(table: pl.DataFrame, sales: Sales, verdict: Verdict) -> pl.DataFrame:
    """The sold items, then in the order of their ids those that are rated or in the catalogue file."""
    of_product = sales.items.of_product
    wanted = np.zeros(table.height + 1, bool)  # the last place is for blanks
    if "listed" in table.columns:
        wanted[of_product[verdict.ledger.is_kept("product", len(of_product))]] = True
        wanted[:-1] &= sales.items.table["listed"].to_numpy()
    wanted[of_product[sales.lines.product[verdict.rows(DISLIKED)]]] = True
    others = table.filter(pl.col("count") == 0, wanted[table["number"].to_numpy()])
    if (unsold := sales.unsold) is not None:
        for name in {"item", "name"} & set(unsold.columns):
            unsold = unsold.filter(~matches(unsold[name], sales.settings.exclude_items))
        revenue = _NO_MONEY if sales.report.revenue is None else 0.0
        unsold = unsold.with_columns(count=pl.lit(0, pl.Int64), revenue=revenue)
        others = pl.concat([others, unsold], how="diagonal").sort("item")
    catalogue = pl.concat([table.filter(pl.col("count") > 0), others], rechunk=True)
    return catalogue.select(*_LEADING, pl.exclude(*_LEADING, "listed"))


def _views(sales: Sales, verdict: Verdict) -> Baskets | None:
    """A visit is a session, or else a customer's day."""
    lines, heads = sales.lines, sales.lines.heads
    session = pl.col("session") if "session" in heads.columns else pl.lit(None, pl.String)
    day = pl.when(session.is_null()).then(pl.col("time").dt.date())
    visits = heads.select("customer", session=session, day=day)
    known = (visits["session"].is_not_null() | visits["customer"].is_not_null()).to_numpy()
    rows = verdict.rows(VIEWS)
    rows = rows[known[lines.head[rows]] & (verdict.choices.fates()[rows] == KEPT)]
    if not len(rows):
        return None
    head, item = lines.head[rows], sales.items.of_product[lines.product[rows]]
    visit, firsts = number_rows(visits[head])
    packed = pack(visit, item, len(firsts), sales.items.table.height)
    table = sales.items.table[packed.ranking].with_columns(count=packed.counts).filter(pl.col("count") > 0)
    catalogue = table.select("item", "count", "name", price=_NO_MONEY, revenue=_NO_MONEY)
    return Baskets(packed.offsets, packed.codes, catalogue, heads.select("customer", "time")[head[firsts]])


def _ratings(sales: Sales, verdict: Verdict, numbers: pl.Series) -> pl.DataFrame:
    lines, liked = sales.lines, verdict.fates == KEPT
    rows = np.concatenate((np.flatnonzero(liked), verdict.rows(DISLIKED)))
    code_of = np.zeros(sales.items.table.height, np.int32)
    code_of[numbers.drop_nulls().to_numpy()] = numbers.is_not_null().arg_true().to_numpy()
    columns = {
        "customer": lines.heads["customer"].gather(lines.head[rows]),
        "code": code_of[sales.items.of_product[lines.product[rows]]],
        "rating": lines.figures["rating"].cast(pl.Float64).gather(lines.figure[rows]),
        "liked": liked[rows],
    }
    return pl.DataFrame(columns).sort("customer", "code")


def _record_kept(sales: Sales, orders: pl.DataFrame, sold: pl.DataFrame) -> None:
    report = sales.report
    report.baskets, report.items = orders.height, sold.height
    report.customers = count_distinct(orders["customer"].drop_nulls().hash().to_numpy())
    report.first, report.last = orders.select(first=pl.col("time").min(), last=pl.col("time").max()).row(0)
    uncoded = sold.filter(pl.col("item").cast(pl.String) == pl.col("name"))["name"]
    if 0 < len(uncoded) < sold.height and "name" in report.columns:
        report.notes.append(f"Items without a code, such as {uncoded[0][:60]!r}, go by their name.")
    if "listed" in sold.columns and sold.height:
        found = sold.filter("listed").height
        report.catalogue_match = found / sold.height
        share = found * 100 // sold.height
        report.notes.append(f"The catalogue lists {found:,} of the {sold.height:,} sold items ({share}%).")


def _record_dropped(sales: Sales, verdict: Verdict, dropped: Rows) -> None:
    lines, items, report = sales.lines, sales.items, sales.report
    report.lines_read, report.lines_kept = len(lines), len(lines) - len(dropped)
    if not len(dropped):
        return
    found = pl.DataFrame({"fate": verdict.fates[dropped], "item": items.of_product[lines.product[dropped]]})
    found = found.group_by("fate", "item").agg(lines=pl.len().cast(pl.Int64))
    found = found.with_columns(reason=pl.Series(verdict.ledger.reasons).gather(found["fate"]))
    totals = found.group_by("reason").agg(pl.col("lines").sum())
    report.dropped = dict(totals.sort(-pl.col("lines"), "reason").iter_rows())
    named = found.filter(pl.col("item") >= 0).group_by("reason", "item").agg(pl.col("lines").sum())
    commonest = named.sort(-pl.col("lines"), "item", "reason").group_by("reason", maintain_order=True)
    for reason, number, _ in commonest.head(_EXAMPLES).iter_rows():
        item, name = items.table["item"][number], items.table["name"][number]
        report.examples.setdefault(reason, []).append(
            (f"{item}" if name in (None, item) else f"{item} {name}")[:80]
        )
