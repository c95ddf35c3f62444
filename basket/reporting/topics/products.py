"""The product view: each product's sales, and its neighbours by two scores."""

import polars as pl

from basket.data.csr import spans
from basket.ranking.one_offs import WITHHELD
from basket.ranking.tables import NeighbourTable
from basket.reporting.shop import Shop
from basket.reporting.table import Column, Table
from basket.reporting.topics.missions import Mission
from basket.reporting.wording import some
from basket.settings.mining import SIDES

SCORES = {"commonality": "Commonality", "jlh": "Significant terms"}
_PRODUCTS, _NEIGHBOURS = 5000, 6


def product_table(shop: Shop, missions: list[Mission]) -> Table:
    """If not all products fit, those in a rule come before the other best sellers."""
    withheld = shop.tables[WITHHELD]["code"].cast(pl.Int64)
    sold = shop.products.filter(pl.col("orders") > 0, ~pl.col("code").is_in(withheld.implode()))
    in_rules = pl.concat(shop.rules[side].explode() for side in SIDES).implode()
    rows = sold.sort(pl.col("code").is_in(in_rules), "orders", descending=True, maintain_order=True)
    mission_of = {code: mission.name for mission in missions for code in mission.members}
    rows = rows.head(_PRODUCTS).with_columns(
        product=pl.concat_list("code"),
        share=pl.col("orders") / shop.orders,
        mission=pl.col("code").replace_strict(mission_of, default=None, return_dtype=pl.String),
        status=pl.when(~pl.col("active")).then(pl.lit("stopped selling")),
    )
    note = f"All {sold.height:,} products that sold."
    if rows.height < sold.height:
        note = f"{rows.height:,} of {sold.height:,} products: those in a rule, then the best sellers."
    if len(withheld):
        note += f" Not counted or shown: {some(len(withheld), 'one-off item')} without a code."
    return Table.of(
        "Products",
        note,
        rows.sort("orders", "code", descending=[True, False]),
        Column("product", "Product", "products"),
        Column("orders", "Orders", "count"),
        Column("share", "Of all orders", "share"),
        Column("price", "Price", "price"),
        Column("revenue", "Revenue", "money"),
        Column("category", "Category"),
        Column("mission", "Mission"),
        Column("status", "Status"),
    )


def counted_unit(shop: Shop) -> str:
    """What the neighbour tables count: "orders with" or "customers who bought"."""
    return shop.info["neighbours"]["commonality"]["what"]


def neighbour_table(shop: Shop, products: Table) -> Table:
    codes = products.rows["code"]
    rows = pl.concat(_neighbours(shop, codes, score) for score in SCORES if score in shop.info["neighbours"])
    if rows.is_empty():
        return Table("Also bought", f"No two products share {shop.min_customers} customers.")
    return Table.of(
        "Also bought",
        f"The top {_NEIGHBOURS} on sale by each score for the listed products, counted among the "
        f"{counted_unit(shop)} the product.",
        rows.sort(-shop.fact("orders", "code"), "code", maintain_order=True).with_columns(
            product=pl.concat_list("code"), neighbour=pl.concat_list("other")
        ),
        Column("product", "Product", "products"),
        Column("method", "Method"),
        Column("neighbour", "Also bought", "products"),
        Column("count", "Together", "count"),
        Column("total", "Out of", "count"),
        Column("score", "Score", "number"),
    )


def _neighbours(shop: Shop, codes: pl.Series, score: str) -> pl.DataFrame:
    """As in `also_bought`, none has stopped selling or is a variant of the product."""
    table = NeighbourTable(shop.tables, f"neighbours.{score}")
    starts, ends = table.starts[codes], table.ends[codes]
    code = codes.to_numpy().repeat(ends - starts)
    counted = table.entries[spans(starts, ends)].select(
        code=code,
        method=pl.lit(SCORES[score]),
        other=pl.col("neighbour").cast(pl.Int64),
        count=pl.col("count").cast(pl.Int64),
        total=table.rows["total"].gather(code).cast(pl.Int64),
        score=pl.col("weight").cast(pl.Float64).round_sig_figs(3),
    )
    is_variant = (shop.fact("parent", "code") == shop.fact("parent", "other")).fill_null(False)
    offered = counted.filter(shop.on_sale("other"), ~is_variant)
    return offered.filter(pl.int_range(pl.len()).over("code") < _NEIGHBOURS)
