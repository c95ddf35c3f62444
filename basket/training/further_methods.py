"""The tables beyond the blend and the four-count scores, as far as the data and the settings go."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from basket.baskets import Baskets
from basket.errors import SettingError
from basket.recommenders.methods import lacking
from basket.recommenders.ranking import best_places
from basket.recommenders.rating_matrix import Side, similarities
from basket.recommenders.tables import Rows, pack
from basket.settings.building import BuildSettings
from basket.settings.methods import ITEM_ITEM, USER_USER
from basket.training.description import WORDING
from basket.training.segments import segment_tables
from basket.training.taste import taste_tables
from basket.training.whole_shop import WholeShop
from basket.training.words import word_tables

_CONFIDENCE, _ITERATIONS = 4.0, 15


@dataclass
class Further:
    tables: dict[str, pl.DataFrame]
    neighbours: dict[str, dict[str, str]] = field(default_factory=dict)
    """The wording of each neighbour table among them."""
    info: dict[str, Any] = field(default_factory=dict)
    choices: list[str] = field(default_factory=list)


def check_wanted(shop: WholeShop, settings: BuildSettings) -> None:
    """Refuse what the data cannot support, before the build takes its time."""
    if not isinstance(shop.baskets, Baskets):
        for name in sorted(settings.wanted & {*USER_USER, *ITEM_ITEM, "als"}):
            raise SettingError(f"The method {name} needs all orders on one machine; leave it out on Spark.")
        return
    has_ratings, has_customers = shop.baskets.ratings is not None, shop.n_customers > 0
    for name in sorted(settings.wanted & {*USER_USER, *ITEM_ITEM}):
        if (name.endswith("pearson") and not has_ratings) or (name in USER_USER and not has_customers):
            raise lacking(name, has_ratings, has_customers) or AssertionError(name)
    if "als" in settings.wanted and find_spec("implicit") is None:
        raise SettingError("The method als needs the library implicit; install basket's extra `factors`.")


def further_methods(shop: WholeShop, customers: pl.Series, settings: BuildSettings) -> Further:
    """`customers` are those of the stored histories, in their order."""
    baskets = shop.baskets
    further = Further(word_tables(baskets.catalogue) | segment_tables(shop, customers, settings.depth))
    if not isinstance(baskets, Baskets):
        return further
    if baskets.ratings is not None:
        tables, ridge = taste_tables(shop, baskets.ratings, settings.tune)
        further.tables |= tables | rating_table(baskets.ratings, customers)
        further.choices.append(
            f"For a customer: the blend reads liked and disliked items; ridge {ridge:.0f}."
        )
    for name in ITEM_ITEM:
        if name in settings.wanted:
            further.tables |= _item_table(name, _by_customer(shop, further.tables), shop, settings)
            further.neighbours[name] = WORDING["customer" if baskets.ratings is None else "rater"]
    if "als" in settings.wanted:
        ridge = settings.factor_ridge or float(shop.purchases.by_customer.sizes.mean()) / 2
        further.tables["factors"] = _factors(shop, settings.factors, ridge)
        further.info["als"] = {"ridge": ridge, "confidence": _CONFIDENCE}
    return further


def rating_table(ratings: pl.DataFrame, customers: pl.Series) -> dict[str, pl.DataFrame]:
    row = pl.col("customer").replace_strict(customers, np.arange(len(customers)))
    entries = ratings.select("rating", "liked", item="code", row=row).sort("row", "item")
    sizes = np.bincount(entries["row"].to_numpy(), minlength=len(customers))
    return pack("ratings", sizes, entries.drop("row").to_dict())


def _by_customer(shop: WholeShop, tables: dict[str, pl.DataFrame]) -> Side:
    if "ratings" in tables:
        rows = Rows(tables, "ratings")
        return Side(
            rows.starts, rows.ends, rows.entries["item"].to_numpy(), rows.entries["rating"].to_numpy()
        )
    groups = shop.purchases.by_customer
    return Side(groups.offsets[:-1], groups.offsets[1:], groups.codes, np.ones(len(groups.codes)))


def _item_table(
    name: str, by_customer: Side, shop: WholeShop, settings: BuildSettings
) -> dict[str, pl.DataFrame]:
    by_item, measure = by_customer.transposed(shop.n_items), name.removeprefix("item_")
    sizes = np.zeros(len(by_item), np.int64)
    rows = [(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int64))]
    for code in np.flatnonzero(by_item.sizes >= settings.min_customers).tolist():
        similar, counts = similarities(
            measure, *by_item.row(code), by_item, by_customer, settings.min_customers, settings.shrinkage
        )
        similar[code] = 0
        best = np.flatnonzero(similar > 0)
        best = best[best_places(best, similar[best], settings.depth, shop.pairing.id_order)]
        sizes[code] = len(best)
        rows.append((best, similar[best], counts[best]))
    neighbours, weights, counts = map(np.concatenate, zip(*rows, strict=True))
    entries = {"neighbour": neighbours.astype(np.int32), "weight": weights, "count": counts.astype(np.uint32)}
    return pack(f"neighbours.{name}", sizes, entries, total=by_item.sizes)


def _factors(shop: WholeShop, factors: int, ridge: float) -> pl.DataFrame:
    """An item with too few buyers gets factors of 0, so that it neither leads anywhere nor is suggested."""
    from implicit.cpu.als import AlternatingLeastSquares  # type: ignore[import-untyped]

    groups = shop.purchases.by_customer
    common = groups.counts >= shop.pairing.min_customers
    bought = groups.keeping(common[groups.codes]).matrix(np.float32(1))
    als = AlternatingLeastSquares(factors, ridge, _CONFIDENCE, iterations=_ITERATIONS, random_state=0)
    als.fit(sparse.csr_matrix(bought), show_progress=False)
    return pl.DataFrame({"value": (als.item_factors * common[:, None]).ravel()})
