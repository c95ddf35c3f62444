"""The kept lines become baskets. They are freed on the way, so that both are never in memory at once."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.data.chunking import count_codes, map_chunks
from basket.data.packing import Packed, pack, pack_apart
from basket.data.series import frame_of
from basket.ingest.cleaning.currency import in_one_currency
from basket.ingest.cleaning.drop_log import KEPT
from basket.ingest.cleaning.line_values import deduct, line_values
from basket.ingest.cleaning.order_headers import SEGMENT_ROLES
from basket.ingest.cleaning.reasons import DISLIKED, VIEWS, Drops
from basket.ingest.cleaning.refunds import Returns
from basket.ingest.cleaning.sales import Sales
from basket.ingest.cleaning.segments import for_whole_orders
from basket.ingest.cleaning.values import first_of_group
from basket.ingest.lines import LABEL, POSITION, Lines, of_role
from basket.ingest.numbering import Numbers, count_distinct, number_rows
from basket.ingest.passes import Mask, look_up
from basket.ingest.prices import count_prices
from basket.ingest.statistics import NO_MONEY, ReadStatistics


class Assembled(NamedTuple):
    packed: Packed
    orders: pl.DataFrame
    stats: ReadStatistics


def find_returns(sales: Sales, drops: Drops) -> Returns | None:
    """Settles the currency, and matches the returns that name an order. None if the lines have no money."""
    lines = sales.lines
    if not sales.context.decide("money", bool(lines.values["money"].count()), any):
        return None
    in_one_currency(lines, sales.context)
    return Returns(sales, drops, _value_column(lines, "money"))


def assemble(sales: Sales, drops: Drops, refunds: pl.DataFrame | None) -> Assembled:
    """`refunds` is None if the lines have no money."""
    lines, items = sales.lines, sales.items.table.height
    kept = drops.reason_codes == KEPT
    total, dropped, shown = len(lines), _dropped(sales, drops), _shown(sales, drops)
    orders, basket_of_header = _orders(sales, drops, kept)
    first, last, customers = orders["time"].min(), orders["time"].max(), _customers(orders["customer"])
    if steps := sales.context.steps:
        orders, customers = steps.orders, steps.sequences
        basket = steps.numbers()[kept] if dropped else steps.of_line
    elif not dropped and (basket_of_header == np.arange(len(basket_of_header), dtype=np.int32)).all():
        basket = lines.order_header
    else:
        basket = look_up(basket_of_header, lines.order_header, kept)
    del lines.order_header, basket_of_header
    item, number_of = lines.product, sales.items.of_product
    if dropped or refunds is not None:  # or else packing looks the items up on its way
        item, number_of = look_up(number_of, item, kept), np.arange(items, dtype=np.int32)
    del lines.product
    prices = returned = None
    values: dict[str, NDArray[Any]] = {}
    if refunds is not None:
        prices = count_prices(item, lines.value_row, kept, _value_column(lines, "unit"), items)
        values = line_values(sales, item, kept)
        returned = deduct(refunds, values, kept) if "returns" in dropped else None
    del lines.value_row, kept
    summed = ["revenue", "cost", "quantity"] if "cost" in values else ["revenue"] * bool(values)
    sums = {name: count_codes(item, items, values.get(name)).astype(np.float64) for name in summed}
    values = {name: values.pop(name).astype(np.float32, copy=False) for name in list(values)}
    if basket is None:
        packed = pack_apart(item, items, number_of)
    else:
        packed = pack(basket, item, orders.height, items, number_of, **values)
    del basket, item, values
    counts = np.empty_like(packed.counts)
    counts[packed.ranking] = packed.counts
    stats = ReadStatistics(
        lines=total,
        dropped=dropped,
        counts=counts,
        shown=shown,
        baskets=orders.height,
        customers=customers,
        first=first,  # type: ignore[arg-type]
        last=last,  # type: ignore[arg-type]
        sums=sums,
        prices=prices,
        returned=returned,
    )
    return Assembled(packed, orders, stats)


def gather_views(sales: Sales, drops: Drops) -> Baskets | None:
    """What was viewed together. A visit is a session, or else a customer's day."""
    if not sales.events.views.any():
        return None
    lines, headers = sales.lines, sales.lines.order_headers
    session = pl.col("session") if "session" in headers.columns else pl.lit(None, pl.String)
    day = pl.when(session.is_null()).then(pl.col("time").dt.date())
    visits = headers.select("customer", session=session, day=day)
    known = (visits["session"].is_not_null() | visits["customer"].is_not_null()).to_numpy()
    rows = drops.rows(VIEWS)
    rows = rows[known[lines.order_header[rows]] & (drops.filters.reason_codes()[rows] == KEPT)]
    if not len(rows):
        return None
    header, item = lines.order_header[rows], sales.items.of_product[lines.product[rows]]
    visit, firsts = number_rows(visits[header])
    packed = pack(visit, item, len(firsts), sales.items.table.height)
    table = sales.items.table[packed.ranking].with_columns(count=packed.counts).filter(pl.col("count") > 0)
    catalogue = table.select("item", "count", "name", price=NO_MONEY, revenue=NO_MONEY)
    return Baskets(
        packed.offsets, packed.codes, catalogue, headers.select("customer", "time")[header[firsts]]
    )


def gather_ratings(sales: Sales, drops: Drops) -> pl.DataFrame | None:
    """Every rating. Its `code` is as yet the number of the item."""
    lines = sales.lines
    if not lines.has_ratings:
        return None
    liked = drops.reason_codes == KEPT
    rows = np.concatenate((np.flatnonzero(liked), drops.rows(DISLIKED)))
    columns = {
        "customer": lines.order_headers["customer"].gather(lines.order_header[rows]),
        "code": sales.items.of_product[lines.product[rows]],
        "rating": lines.values["rating"].cast(pl.Float64).gather(lines.value_row[rows]),
        "liked": liked[rows],
    }
    return pl.DataFrame(columns)


def _customers(ids: pl.Series) -> int:
    return count_distinct(ids.drop_nulls().hash().to_numpy()) if ids.count() else 0


def _value_column(lines: Lines, name: str) -> NDArray[np.float64]:
    return lines.values[name].fill_null(0).to_numpy()


def _dropped(sales: Sales, drops: Drops) -> dict[str, NDArray[np.int64]]:
    found: dict[str, NDArray[np.int64]] = {}
    items, reason_codes = sales.items.table.height, drops.reason_codes
    for code in drops.log.given():
        if len(products := sales.lines.product[reason_codes == code]):
            of_item = count_codes(look_up(sales.items.of_product % (items + 1), products), items + 1)
            reason = drops.log.reasons[code]
            found[reason] = found.get(reason, 0) + of_item
    return found


def _shown(sales: Sales, drops: Drops) -> Mask:
    table, of_product = sales.items.table, sales.items.of_product
    shown = np.zeros(table.height + 1, bool)  # the last place is for blanks
    if "listed" in table.columns:
        shown[of_product[drops.log.is_kept("product", len(of_product))]] = True
        shown[:-1] &= table["listed"].to_numpy()
    shown[of_product[sales.lines.product[drops.rows(DISLIKED)]]] = True
    return shown[:-1]


def _orders(sales: Sales, drops: Drops, kept: Mask) -> tuple[pl.DataFrame, Numbers]:
    """One row for each basket that counts, and each order header's row. Frees the order headers."""
    lines, basket, baskets = sales.lines, sales.lines.basket, sales.lines.baskets
    if sales.context.keeps_empty or not drops.log.given():
        counting = drops.log.is_kept("order_header", len(basket))
    else:
        counting = np.zeros(len(basket), bool)
        map_chunks(lambda chunk: counting.put(lines.order_header[chunk][kept[chunk]], True), len(kept))
    size, row = baskets, basket
    if not counting.all():
        used = np.zeros(baskets, bool)
        used[basket[counting]] = True
        size = int(np.count_nonzero(used))
        row = np.where(counting, (np.cumsum(used, dtype=np.int32) - 1)[basket], -1)
    columns = _order_columns(lines.order_headers, sales.context.report.columns)
    del lines.order_headers
    for name in [name for name in columns if name not in ("order", "customer", "time", POSITION)]:
        columns[name] = for_whole_orders(columns[name], row, sales.context)
    if lines.has_ratings:  # a customer is as recent as their last rating
        columns["time"] = columns["time"].to_frame().select(pl.first().max().over(pl.Series(row))).to_series()
    for name in columns:  # one at a time, as each is copied
        if baskets < len(basket):
            columns[name] = first_of_group(columns[name], row, size)
        elif size < baskets:
            columns[name] = columns[name].filter(counting)
    return frame_of(**columns), row


def _order_columns(headers: pl.DataFrame, roles: dict[str, str]) -> dict[str, pl.Series]:
    columns = {"order": headers[LABEL]} if LABEL in headers.columns else {}
    columns |= {
        name: headers[name] for name in ("customer", "time", *SEGMENT_ROLES, POSITION) if name in headers
    }
    for name in of_role(headers, "segment"):
        short = name.removeprefix("segment:")
        taken = short in columns and roles.get(short) != short
        columns[f"customer_{short}" if taken else short] = headers[name]
    return columns
