"""The first screen's key figures, and a line on each of the later sections."""

from collections import Counter
from collections.abc import Iterator, Mapping
from math import hypot
from typing import NamedTuple

import polars as pl
from scipy.special import gammainc

from basket.reporting.shop import Shop
from basket.reporting.table import Table
from basket.reporting.topics.change import TRENDS
from basket.reporting.wording import Name, Sentence, percent, some, times


class Pointer(NamedTuple):
    section: str
    title: str
    text: Sentence


def key_figures(shop: Shop) -> dict[str, str]:
    products, revenue = shop.products, shop.reading["revenue"]
    figures = {
        "Orders": f"{shop.orders:,}",
        "Customers": f"{shop.info['customers']:,}" if shop.info["customers"] else None,
        "Products": f"{(products['orders'] > 0).sum():,}",
        "Products an order": f"{products['orders'].sum() / shop.orders:.1f}",
        "Revenue": shop.money(revenue) if revenue else None,
    }
    return {name: value for name, value in figures.items() if value}


def pointers(shop: Shop, tables: Mapping[str, Table]) -> Iterator[Pointer]:
    if missions := tables["missions"]:
        largest = missions.rows.row(0, named=True)
        text = Sentence.of(
            "The largest is {name}: {products} products in {lines} of all order lines, around {anchor}.",
            name=Name(largest["mission"]),
            products=largest["products"],
            lines=percent(largest["lines"]),
            anchor=shop.names(largest["anchor"]),
        )
        yield Pointer("map", some(len(missions), "shopping mission"), text)
    if (categories := tables["categories"]) and (text := _closest_categories(categories.rows)).parts:
        yield Pointer("categories", "Categories to place together", text)
    if change := tables["change"]:
        yield _change(change, tables["new_and_gone"])
    if methods := tables["methods"]:
        yield Pointer("trust", "Tested on unseen orders", _hit_rates(methods.rows))


def _change(judged: Table, new_and_gone: Table) -> Pointer:
    counts = Counter(trend for table in (judged, new_and_gone) if table for trend in table.rows["trend"])
    pattern = "From earlier to later orders, {rose} rose and {fell} fell; for {unclear} it is unclear."
    if new_and_gone:
        pattern += " Besides these, {new} came and {gone} went with their products or the season."
    text = Sentence.of(pattern, **{trend: counts[trend] or "none" for trend in (*TRENDS, "new", "gone")})
    return Pointer(
        "change", f"{percent(counts['held'] / len(judged))} of {some(len(judged), 'rule')} held", text
    )


def _closest_categories(pairs: pl.DataFrame) -> Sentence:
    top = pairs.row(0, named=True)
    # Of many pairs, one always leads. It is named only if chance (Poisson's) would seldom bring any so far.
    chance = gammainc(top["count"] / top["design_effect"], top["expected"] / top["design_effect"])
    if (top["affinity"] or 0) < 1.15 or chance * pairs.height > 0.001:
        return Sentence()
    return Sentence.of(
        "{one} and {other} meet in {count} orders, {affinity} times as many as expected.",
        one=Name(top["category"]),
        other=Name(top["other"]),
        count=top["count"],
        affinity=times(top["affinity"]),
    )


def _hit_rates(methods: pl.DataFrame) -> Sentence:
    rates = dict(methods.select("key", "hit_rate").iter_rows())
    if not {"blend", "best_sellers"} <= rates.keys():
        return Sentence.of("{methods} of suggesting products were compared.", methods=some(len(rates), "way"))
    margins = dict(methods.select("key", "margin").iter_rows())
    is_close = abs(rates["blend"] - rates["best_sellers"]) < hypot(margins["blend"], margins["best_sellers"])
    return Sentence.of(
        "Suggestions drawn from these patterns found a cart's missing product {ours} of the time; a list of "
        "best sellers found it {theirs} of the time{doubt}.",
        doubt=", which is too close to call" if is_close else "",
        ours=percent(rates["blend"]),
        theirs=percent(rates["best_sellers"]),
    )
