"""The significant terms of each segment, and the segments of each customer."""

import numpy as np
import polars as pl
from scipy import sparse

from basket.analysis.inputs import segment_columns
from basket.measures.scores import jlh
from basket.recommenders.tables import pack
from basket.similarity.pairs import Pairs
from basket.training.purchases import Purchases
from basket.training.shortlists import as_matrix


def segment_tables(purchases: Purchases, customers: pl.Series, depth: int) -> dict[str, pl.DataFrame]:
    """`customers` are those of the model, in its order. A guest's order counts as one customer."""
    baskets, histories = purchases.baskets, purchases.by_customer
    columns = segment_columns(baskets)
    if not columns:
        return {}
    orders = baskets.orders.select(columns)
    members = _values(orders, pl.Series(purchases.owners))
    segments = members.group_by("column", "value").len("total").sort("column", "value")
    segments = segments.filter(pl.col("total") >= purchases.min_customers).with_row_index("segment")
    if segments.is_empty():
        return {}
    members = members.join(segments, ["column", "value"])
    belongs = sparse.csr_array(
        (np.ones(members.height, np.float32), (members["segment"].to_numpy(), members["who"].to_numpy())),
        shape=(segments.height, len(histories)),
    )
    buyers = belongs @ as_matrix(histories.offsets, histories.codes, 1, purchases.n_items)
    seeds, counts = np.arange(segments.height, dtype=np.uint32), buyers.data.astype(np.uint32)
    pairs = Pairs(seeds, buyers.indptr.astype(np.int64), buyers.indices.astype(np.uint32), counts)
    pairs, totals = pairs.keeping(counts >= purchases.min_customers), segments["total"].to_numpy()
    values = pairs.score(jlh, totals.astype(np.float64), histories.counts.astype(np.float64), len(histories))
    sizes, best = pairs.best(values, depth, purchases.id_order)
    entries = {"neighbour": pairs.neighbours[best].view(np.int32), "weight": values[best]}
    table = pack(
        "segments", sizes, entries | {"count": pairs.counts[best]}, **segments.drop("segment").to_dict()
    )
    return table | _members(purchases, columns, segments, customers)


def _members(
    purchases: Purchases, columns: list[str], segments: pl.DataFrame, customers: pl.Series
) -> dict[str, pl.DataFrame]:
    baskets = purchases.baskets
    listed = [baskets.orders] if baskets.newcomers is None else [baskets.orders, baskets.newcomers]
    people = pl.concat(listed, how="diagonal_relaxed").drop_nulls("customer")
    rows = pl.DataFrame({"who": customers.cast(pl.String)}).with_row_index("row")
    values = _values(people.select(columns), people["customer"].cast(pl.String))
    found = values.join(rows, "who").join(segments, ["column", "value"])
    found = found.sort("row", "segment")
    sizes = np.bincount(found["row"].to_numpy(), minlength=len(customers))
    return pack("segments.members", sizes, {"segment": found["segment"]})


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
