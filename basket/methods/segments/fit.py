"""The significant terms of each segment, and the segments of each customer."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from basket.analysis.inputs import MANY_GUESTS, is_place, segment_columns
from basket.measures.scores import jlh, llr
from basket.methods.base import Fitted
from basket.methods.fitting.purchases import Purchases
from basket.methods.fitting.training_set import TrainingSet
from basket.ranking.tables import pack
from basket.settings.building import BuildSettings
from basket.similarity.pairs import Pairs

_ALPHA = 0.05  # the most that a segment like any other risks to be taken for a special one
_KEYS = ["column", "value"]


def fit(training: TrainingSet, settings: BuildSettings, earlier: Fitted) -> Fitted:
    """In a place, a guest's order counts as one customer. Any other column may hold a name or an address,
    which all of one guest's orders share.
    """
    columns = sorted(set(training.partitions.total(lambda part: segment_columns(part.baskets))))
    if not columns:
        return Fitted()
    customers, min_customers = earlier.customers, settings.min_customers
    sizes, owners = zip(*training.partitions.gather(partial(_sizes, columns)), strict=True)
    segments = pl.concat(sizes).group_by(_KEYS).sum().sort(_KEYS)
    total, known = pl.col("total"), pl.col("known")
    guests_count = pl.col("column").is_in(list(filter(is_place, columns))) | (total - known >= MANY_GUESTS)
    segments = segments.filter(pl.when(guests_count).then(total).otherwise(known) >= min_customers)
    segments = segments.drop("known").with_row_index("segment")
    if segments.is_empty():
        return Fitted()
    buyers = training.total_by_chunk(partial(_buyers, columns, segments))
    seeds = np.arange(segments.height, dtype=np.uint32)
    pairs = Pairs(seeds, buyers.indptr.astype(np.int64), buyers.indices.astype(np.uint32), buyers.data)
    pairs, totals = pairs.keeping(pairs.counts >= min_customers), segments["total"].to_numpy()
    counts = totals.astype(np.float64), training.buyers.astype(np.float64), sum(owners)
    values = pairs.score(jlh, *counts)
    # Chance takes a log-likelihood ratio past x less often than exp(-x / 2), for each of the items.
    is_clear = pairs.score(llr, *counts) >= 2 * np.log(np.count_nonzero(training.buyers) / _ALPHA)
    segments = segments.with_columns(stands_out=pairs.keeping(is_clear).sizes > 0)
    lengths, best = pairs.best(values, settings.depth, training.pairing.id_order)
    entries = {"neighbour": pairs.neighbours[best].view(np.int32), "weight": values[best]}
    table = pack(
        "segments", lengths, entries | {"count": pairs.counts[best]}, **segments.drop("segment").to_dict()
    )
    rows = pl.DataFrame({"who": customers.cast(pl.String)}).with_row_index("row")
    members = pl.concat(training.partitions.gather(partial(_members, columns, segments)))
    members = members.join(rows, "who").sort("row", "segment")
    per_customer = np.bincount(members["row"].to_numpy(), minlength=len(customers))
    return Fitted(table | pack("segments.members", per_customer, {"segment": members["segment"]}))


def _sizes(columns: list[str], part: Purchases) -> tuple[pl.DataFrame, int]:
    """The owners in each segment, with the known customers among them; and the owners in all."""
    members = _values(part.baskets.orders.select(columns), pl.Series(part.owners))
    is_known = pl.col("who") < len(part.customers)
    return members.group_by(_KEYS).agg(total=pl.len(), known=is_known.sum()), len(part)


def _buyers(columns: list[str], segments: pl.DataFrame, purchases: Purchases) -> Any:
    """A sparse matrix: by segment and code, the owners who bought the item."""
    members = _values(purchases.baskets.orders.select(columns), pl.Series(purchases.owners))
    members = members.join(segments, _KEYS)
    belongs = sparse.csr_array(
        (np.ones(members.height, np.uint32), (members["segment"].to_numpy(), members["who"].to_numpy())),
        shape=(segments.height, len(purchases)),
    )
    return belongs @ purchases.by_customer.matrix(np.uint32(1))


def _members(columns: list[str], segments: pl.DataFrame, part: Purchases) -> pl.DataFrame:
    """who, segment: each customer's id as text, with each of their segments."""
    baskets = part.baskets
    listed = [baskets.orders] if baskets.newcomers is None else [baskets.orders, baskets.newcomers]
    people = pl.concat(listed, how="diagonal_relaxed").drop_nulls("customer")
    values = _values(people.select(columns), people["customer"].cast(pl.String))
    return values.join(segments, _KEYS).select("who", "segment")


def _values(columns: pl.DataFrame, who: pl.Series) -> pl.DataFrame:
    """who, column, value: each one's last value in each column."""
    latest = (
        pl.DataFrame({"who": who, "value": column.cast(pl.String)})
        .drop_nulls()
        .filter(pl.col("who").is_last_distinct())
        .with_columns(column=pl.lit(column.name))
        for column in columns
    )
    return pl.concat(latest)
