"""`delisting`: what a shop would lose without a product, and where its buyers would turn."""

import logging
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from basket.analysis.assortment import launched_and_ended
from basket.analysis.categories import at_level, level_names, levels
from basket.analysis.differences import Floats
from basket.analysis.money import earnings
from basket.data import Baskets, check_baskets
from basket.data.csr import row_numbers
from basket.data.product_types import groups_at, has_types
from basket.mining.constraints import codes_of
from basket.settings.decisions import DelistingSettings
from basket.settings.ids import id_text
from basket.settings.lookup import several

_TRIES = 4
"""A buyer would switch as surely as one of this many of their purchases in the type is of a rival."""
_FEWEST_BUYERS = 3
_PRIOR_BUYERS = 2
"""The type's mean counts as this many further buyers, which steadies the figure of a rare product."""
_log = logging.getLogger("basket")


def delisting(baskets: Baskets, items: Any = None, level: str = "item", **options: Any) -> pl.DataFrame:
    """For each product, what is at risk if it goes, by a rule of thumb; the least first.

    `transferable` scores, from 0 to 1, how readily its buyers take others of its type today, and
    `replacement` is the one they take most. Both go by its `repeat_buyers`, who bought the type more than
    once, and are null with under three. `loyal_buyers` never bought a rival in its place. `at_risk` supposes
    that the share `transferable` of `earned` moves: it is the rest, and `basket_loss` of what else the loyal
    buyers' orders with it earned. Neither figure is a forecast, so try a cut before making it.

    items: delist these together, by id or name, so that none of them replaces another.
    level: "item", or a level of the catalogue such as "brand" or "category".
    within: the level that rivals share; by default the type, or else the next broader level.
    basket_loss: the share of a loyal buyer's baskets with the product that are taken to leave with it.
    """
    settings = DelistingSettings.of(options)
    check_baskets(baskets)
    products, product_of = at_level(baskets, level)
    is_new, is_ended = launched_and_ended(products)
    leaving = np.zeros(products.n_items, bool)
    leaving[list(codes_of(products, tuple(map(id_text, several(items)))))] = True
    shown = leaving if leaving.any() else products.counts > 0

    lines = _lines(
        baskets, product_of, _rivals_level(baskets, level, settings.within), stays=~leaving & ~is_ended
    )
    buyers = _buyers(lines)
    basis, money = earnings(products)
    order, n = row_numbers(products.sizes), products.n_items
    rest = np.bincount(order, np.nan_to_num(money))[order] - money
    exposed = _exposed(products, money, buyers.filter("loyal"), leaving)

    table = pl.DataFrame({"item": products.ids, "orders": products.counts}).with_columns(
        product=np.arange(n),
        earned=np.bincount(products.codes, money, n),
        basket_earned=np.bincount(products.codes, rest, n),
        exposed=np.bincount(products.codes, exposed, n),
        status=pl.when(pl.Series(is_ended)).then(pl.lit("ended")).when(pl.Series(is_new)).then(pl.lit("new")),
    )
    table = table.filter(shown).join(_transferable(buyers), on="product", how="left")
    table = table.join(_replacements(lines, buyers, n), on="product", how="left")
    at_risk = pl.col("earned") * (1 - pl.col("transferable")) + settings.basket_loss * pl.col("exposed")
    is_known = pl.col("transferable").is_not_null()
    table = table.select(
        "item",
        "orders",
        pl.col("earned", "basket_earned").fill_nan(None).round(2),
        pl.col("repeat_buyers").fill_null(0),
        pl.when(is_known).then("loyal_buyers"),
        "transferable",
        pl.when(is_known).then(products.ids.gather(table["replacement"])).alias("replacement"),
        (pl.col("share") * pl.col("transferable")).alias("to_replacement"),
        at_risk.fill_nan(None).round(2).alias("at_risk"),
        "status",
        basis=pl.lit(basis, pl.String),
    )
    lost_orders = pl.col("orders") * (1 - pl.col("transferable"))
    return table.sort(pl.col("status").is_not_null(), "at_risk", lost_orders, "item", nulls_last=True)


def _rivals_level(items: Baskets, level: str, within: str | None) -> str | None:
    """The level that rivals share: the type, or for types and categories the next broader one."""
    if within is not None:
        return level_names(items, within)[0]
    catalogue, level, tree = items.catalogue, level.strip().lower(), ["type", *levels(items)]
    if level not in tree and has_types(catalogue):
        return "type"
    for name in tree[tree.index(level) + 1 :] if level in tree else ():
        both = catalogue.select(level, name).drop_nulls()
        if both[name].n_unique() < both[level].n_unique():
            return name
    lacking = f"level above {level}" if level in tree else "types"
    _log.warning(f"The products have no {lacking}, so no rivals; give a catalogue, and do not roll up.")
    return None


def _lines(
    items: Baskets, product_of: NDArray[np.int64], within: str | None, stays: NDArray[np.bool_]
) -> pl.DataFrame:
    """Purchases that can show switching: `order`, `owner`, `type`, `product`, and whether that `stays`."""
    catalogue, is_known = items.catalogue, items.orders["customer"].is_not_null().to_numpy()
    if within and not is_known.any():
        _log.warning("The orders have no customers, so no switching shows; name them with --customer.")
    is_typed = catalogue[within].is_not_null().to_numpy() if within else np.zeros(items.n_items, bool)
    order, product = row_numbers(items.sizes), product_of[items.codes]
    kind = groups_at(catalogue, within or "type")[items.codes]
    lines = pl.DataFrame({"order": order, "owner": items.owners[order], "type": kind, "product": product})
    lines = lines.with_columns(stays=np.append(stays, False)[product])
    lines = lines.filter(is_known[order] & is_typed[items.codes] & (product >= 0))
    return lines.unique(maintain_order=True)


def _buyers(lines: pl.DataFrame) -> pl.DataFrame:
    """A row for each product and repeat buyer of its type: their `own` purchases, those of `rivals` in orders
    without it, and the chance that they would `switch`."""
    stays, own, rivals = pl.col("stays"), pl.col("own"), pl.col("rivals")
    lines = lines.with_columns(
        rivals=stays.sum().over("owner", "type"),
        beside=stays.sum().over("order", "type"),
        visits=pl.col("order").n_unique().over("owner", "type"),
    )
    buyers = (
        lines.filter(pl.col("visits") > 1)
        .group_by("owner", "type", "product", maintain_order=True)
        .agg(own=pl.len().cast(pl.Int64), rivals=(rivals.first() - pl.col("beside").sum()).cast(pl.Int64))
    )
    return buyers.with_columns(switch=1 - (own / (own + rivals)) ** _TRIES, loyal=rivals == 0)


def _exposed(products: Baskets, money: Floats, loyal: pl.DataFrame, leaving: NDArray[np.bool_]) -> Floats:
    """Line -> what the rest of its order earned, if its buyer is loyal. Leaving products share that."""
    order, goes = row_numbers(products.sizes), leaving[products.codes]
    purchase = pl.Series(products.owners[order] << 32 | products.codes)
    is_loyal = purchase.is_in((loyal["owner"] * 2**32 + loyal["product"]).implode()).to_numpy()
    staying = np.nan_to_num(money) * ~goes
    rest = np.bincount(order, staying)[order] - staying
    return rest * is_loyal / np.maximum(np.bincount(order, is_loyal & goes), 1)[order]


def _transferable(buyers: pl.DataFrame) -> pl.DataFrame:
    switching = (pl.col("own") * pl.col("switch")).sum() / pl.col("own").sum()
    products = (
        buyers.with_columns(usual=switching.over("type"))
        .group_by("product")
        .agg(
            pl.mean("usual"),
            switching=switching,
            repeat_buyers=pl.col("owner").n_unique().cast(pl.Int64),
            loyal_buyers=pl.col("owner").filter("loyal").n_unique().cast(pl.Int64),
        )
    )
    n, own = pl.col("repeat_buyers"), pl.col("switching")
    steadied = (n * own + _PRIOR_BUYERS * pl.col("usual") * (own > 0)) / (n + _PRIOR_BUYERS)
    return products.with_columns(transferable=pl.when(n >= _FEWEST_BUYERS).then(steadied.round(6)))


def _replacements(lines: pl.DataFrame, buyers: pl.DataFrame, n: int) -> pl.DataFrame:
    """Each `product`'s best `replacement`, and its `share` of the sales that move.

    A buyer's switching purchases are spread over the rivals as those in their orders without the product are.
    """
    weight = pl.col("own") * pl.col("switch") / pl.col("rivals").clip(1)
    keys = ["owner", "type", "product"]
    lines = lines.join(buyers.select(*keys, "own", weight=weight), on=keys, maintain_order="left")

    def meetings(group: str, weights: pl.Series) -> csr_array:
        row = lines.select(((pl.col(group) * 2**31) + pl.col("type")).rank("dense")).to_series().to_numpy()
        cells, shape = (row, lines["product"].to_numpy()), (row.max(initial=0) + 1, n)
        left, right = (
            csr_array((v.cast(pl.Float64).to_numpy(), cells), shape) for v in (weights, lines["stays"])
        )
        return left.T @ right

    moves = (meetings("owner", lines["weight"] / lines["own"]) - meetings("order", lines["weight"])).tocoo()
    table = pl.DataFrame({"product": moves.row, "replacement": moves.col, "moves": moves.data.round(6)})
    moved = pl.col("moves")
    table = table.filter(moved > 0).sort(-moved, "replacement").cast({"product": pl.Int64})
    return table.group_by("product").agg(pl.first("replacement"), share=moved.first() / moved.sum())
