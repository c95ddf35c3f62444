"""The kept lines become baskets. They are used up on the way, so that both are never in memory at once."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.data.chunking import count_codes, map_chunks
from basket.data.packing import Packed, pack
from basket.ingest.cleaning.currency import in_one_currency
from basket.ingest.cleaning.drop_log import KEPT
from basket.ingest.cleaning.line_values import deduct, line_values
from basket.ingest.cleaning.order_headers import SEGMENT_ROLES
from basket.ingest.cleaning.reasons import DISLIKED, VIEWS, Verdict
from basket.ingest.cleaning.refunds import Returns
from basket.ingest.cleaning.sales import Sales
from basket.ingest.cleaning.segments import for_whole_orders
from basket.ingest.cleaning.values import first_of_group
from basket.ingest.lines import LABEL, POSITION, Lines, of_role
from basket.ingest.numbering import Numbers, count_distinct, number_rows
from basket.ingest.passes import Mask, look_up
from basket.ingest.prices import count_prices
from basket.ingest.statistics import NO_MONEY, Tally


class Assembled(NamedTuple):
    packed: Packed
    orders: pl.DataFrame
    tally: Tally


def find_returns(sales: Sales, verdict: Verdict) -> Returns | None:
    """Settles the currency, and matches the returns that name an order. None if the lines have no money."""
    lines = sales.lines
    if not sales.context.decide("money", bool(lines.figures["money"].count()), any):
        return None
    in_one_currency(lines, sales.context)
    return Returns(sales, verdict, _of_figure(lines, "money"))


def assemble(sales: Sales, verdict: Verdict, refunds: pl.DataFrame | None) -> Assembled:
    """`refunds` is None if the lines have no money."""
    lines, items = sales.lines, sales.items.table.height
    kept = verdict.fates == KEPT
    total, dropped, shown = len(lines), _dropped(sales, verdict), _shown(sales, verdict)
    orders, basket_of_head = _orders(sales, verdict, kept)
    basket = look_up(basket_of_head, lines.head, kept)
    del lines.head, basket_of_head
    item = look_up(sales.items.of_product, lines.product, kept)
    del lines.product
    prices = returned = None
    values: dict[str, NDArray[Any]] = {}
    if refunds is not None:
        prices = count_prices(item, lines.figure, kept, _of_figure(lines, "unit"), items)
        values = line_values(sales, item, kept)
        returned = deduct(refunds, values, kept) if "returns" in dropped else None
    del lines.figure
    packed = pack(basket, item, orders.height, items, **values)
    summed = ["revenue", "cost", "quantity"] if "cost" in values else ["revenue"] * bool(values)
    sums = {name: count_codes(item, items, values.get(name)).astype(np.float64) for name in summed}
    del basket, item, values
    first, last = orders["time"].min(), orders["time"].max()
    tally = Tally(
        lines=total,
        dropped=dropped,
        counts=packed.counts[np.argsort(packed.ranking)],
        shown=shown,
        baskets=orders.height,
        customers=count_distinct(orders["customer"].drop_nulls().hash().to_numpy()),
        first=first,  # type: ignore[arg-type]
        last=last,  # type: ignore[arg-type]
        sums=sums,
        prices=prices,
        returned=returned,
    )
    return Assembled(packed, orders, tally)


def gather_views(sales: Sales, verdict: Verdict) -> Baskets | None:
    """What was viewed together. A visit is a session, or else a customer's day."""
    if not sales.events.views.any():
        return None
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
    catalogue = table.select("item", "count", "name", price=NO_MONEY, revenue=NO_MONEY)
    return Baskets(packed.offsets, packed.codes, catalogue, heads.select("customer", "time")[head[firsts]])


def gather_ratings(sales: Sales, verdict: Verdict) -> pl.DataFrame | None:
    """Every rating. Its `code` is as yet the number of the item."""
    lines = sales.lines
    if not lines.has_ratings:
        return None
    liked = verdict.fates == KEPT
    rows = np.concatenate((np.flatnonzero(liked), verdict.rows(DISLIKED)))
    columns = {
        "customer": lines.heads["customer"].gather(lines.head[rows]),
        "code": sales.items.of_product[lines.product[rows]],
        "rating": lines.figures["rating"].cast(pl.Float64).gather(lines.figure[rows]),
        "liked": liked[rows],
    }
    return pl.DataFrame(columns)


def _of_figure(lines: Lines, name: str) -> NDArray[np.float64]:
    return lines.figures[name].fill_null(0).to_numpy()


def _dropped(sales: Sales, verdict: Verdict) -> dict[str, NDArray[np.int64]]:
    found: dict[str, NDArray[np.int64]] = {}
    items, fates = sales.items.table.height, verdict.fates
    for fate in verdict.ledger.given():
        if len(products := sales.lines.product[fates == fate]):
            of_item = count_codes(look_up(sales.items.of_product % (items + 1), products), items + 1)
            reason = verdict.ledger.reasons[fate]
            found[reason] = found.get(reason, 0) + of_item
    return found


def _shown(sales: Sales, verdict: Verdict) -> Mask:
    table, of_product = sales.items.table, sales.items.of_product
    shown = np.zeros(table.height + 1, bool)  # the last place is for blanks
    if "listed" in table.columns:
        shown[of_product[verdict.ledger.is_kept("product", len(of_product))]] = True
        shown[:-1] &= table["listed"].to_numpy()
    shown[of_product[sales.lines.product[verdict.rows(DISLIKED)]]] = True
    return shown[:-1]


def _orders(sales: Sales, verdict: Verdict, kept: Mask) -> tuple[pl.DataFrame, Numbers]:
    """One row for each basket that counts, and each head's row. The heads are used up."""
    lines, basket, baskets = sales.lines, sales.lines.basket, sales.lines.baskets
    if sales.context.keeps_empty:
        counting = verdict.ledger.is_kept("head", len(basket))
    elif kept.all():
        counting = np.ones(len(basket), bool)
    else:
        counting = np.zeros(len(basket), bool)
        map_chunks(lambda chunk: counting.put(lines.head[chunk][kept[chunk]], True), len(kept))
    used = np.zeros(baskets, bool)
    used[basket[counting]] = True
    size = int(np.count_nonzero(used))
    row = np.where(counting, (np.cumsum(used, dtype=np.int32) - 1)[basket], -1)
    columns = _order_columns(lines.heads, sales.context.report.columns)
    del lines.heads
    for name in [name for name in columns if name not in ("order", "customer", "time", POSITION)]:
        columns[name] = for_whole_orders(columns[name], row, sales.context)
    if lines.has_ratings:  # a customer is as recent as their last rating
        columns["time"] = columns["time"].to_frame().select(pl.first().max().over(pl.Series(row))).to_series()
    for name in columns:  # one at a time, as each is copied
        if baskets < len(basket):
            columns[name] = first_of_group(columns[name], row, size)
        elif size < baskets:
            columns[name] = columns[name].filter(counting)
    return pl.DataFrame(columns), row


def _order_columns(heads: pl.DataFrame, roles: dict[str, str]) -> dict[str, pl.Series]:
    columns = {"order": heads[LABEL]} if LABEL in heads.columns else {}
    columns |= {name: heads[name] for name in ("customer", "time", *SEGMENT_ROLES, POSITION) if name in heads}
    for name in of_role(heads, "segment"):
        short = name.removeprefix("segment:")
        taken = short in columns and roles.get(short) != short
        columns[f"customer_{short}" if taken else short] = heads[name]
    return columns
