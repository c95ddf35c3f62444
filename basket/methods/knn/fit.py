"""Store the ratings, and the neighbour tables of item-item similarities."""

import numpy as np
import polars as pl

from basket.methods.base import Fitted
from basket.methods.fitting.training_set import TrainingSet
from basket.methods.knn.rating_matrix import RatingMatrix, similarities
from basket.methods.knn.serve import ItemKnn
from basket.ranking.info import WORDING
from basket.ranking.tables import StoredRows, pack
from basket.ranking.top_k import best_places
from basket.settings.building import BuildSettings


def fit_user_knn(training: TrainingSet, settings: BuildSettings, earlier: Fitted) -> Fitted:
    if training.ratings is None:
        return Fitted()
    customers = earlier.customers
    row = pl.col("customer").replace_strict(customers, np.arange(len(customers)))
    entries = training.ratings.select("rating", "liked", item="code", row=row).sort("row", "item")
    sizes = np.bincount(entries["row"].to_numpy(), minlength=len(customers))
    return Fitted(pack("ratings", sizes, entries.drop("row").to_dict()))


def fit_item_knn(training: TrainingSet, settings: BuildSettings, earlier: Fitted) -> Fitted:
    fitted, by_customer = Fitted(), _by_customer(training, earlier.tables)
    wording = WORDING["customer" if training.ratings is None else "rater"]
    for name in ItemKnn.using:
        if name in settings.wanted:
            fitted |= Fitted(
                _item_table(name, by_customer, training, settings), {"neighbours": {name: wording}}
            )
    return fitted


def _by_customer(training: TrainingSet, tables: dict[str, pl.DataFrame]) -> RatingMatrix:
    if "ratings" in tables:
        rows = StoredRows(tables, "ratings")
        items, ratings = (rows.entries[name].to_numpy() for name in ("item", "rating"))
        return RatingMatrix(np.append(0, rows.ends), items, training.n_items, ratings)
    groups = training.purchases.by_customer
    return RatingMatrix(groups.offsets, groups.codes, training.n_items, np.ones(len(groups.codes)))


def _item_table(
    name: str, by_customer: RatingMatrix, training: TrainingSet, settings: BuildSettings
) -> dict[str, pl.DataFrame]:
    by_item, measure = by_customer.transposed(), name.removeprefix("item_")
    sizes = np.zeros(len(by_item), np.int64)
    rows = [(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int64))]
    for code in np.flatnonzero(by_item.sizes >= settings.min_customers).tolist():
        similar, counts = similarities(
            measure, *by_item.row(code), by_item, by_customer, settings.min_customers, settings.shrinkage
        )
        similar[code] = 0
        best = np.flatnonzero(similar > 0)
        best = best[best_places(best, similar[best], settings.depth, training.pairing.id_order)]
        sizes[code] = len(best)
        rows.append((best, similar[best], counts[best]))
    neighbours, weights, counts = map(np.concatenate, zip(*rows, strict=True))
    entries = {"neighbour": neighbours.astype(np.int32), "weight": weights, "count": counts.astype(np.uint32)}
    return pack(f"neighbours.{name}", sizes, entries, total=by_item.sizes)
