"""Each item's closest neighbours, by any four-count score."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from basket.baskets import Baskets
from basket.errors import TooManyRowsError
from basket.measures.scores import formula_named
from basket.native.jobs import side_by_side
from basket.settings.similarity import NeighbourSettings
from basket.similarity.groups import Groups, id_order
from basket.similarity.selection import background_size, prepare, select, subset


def similar_items(
    baskets: Baskets,
    score: str = "commonality",
    k: int = 50,
    min_count: int = 3,
    per: str = "basket",
    **options: Any,
) -> pl.DataFrame:
    """The table item, neighbour, score, count: each item's `k` best neighbours, best first.

    `since`, `until`, `days`, `segment` and `customers` pick the orders in which pairs are counted. A
    `background` (a dict of the same keys) narrows them further, and gives the neighbours' usual rates.
    The other options are those of `NeighbourSettings`.
    """
    options |= {"score": score, "k": k, "min_count": min_count, "per": per}
    baskets, settings = prepare(baskets, NeighbourSettings, options)
    formula = formula_named(settings.score)
    counted, background = _counted_and_background(baskets, settings)
    lefts, rights = counted.counts.astype(np.float64), background.counts.astype(np.float64)
    total, order = background_size(settings, len(background)), id_order(baskets)

    from basket.similarity.pairs import PairCounter, Pairs

    as_they_are = baskets.ids.dtype in (pl.Int32, pl.Int64)  # such ids are filled in on all threads
    ids = baskets.ids.to_numpy() if as_they_are else np.arange(baskets.n_items, dtype=np.uint32)
    rows: list[int] = []

    def best(pairs: Pairs) -> tuple[np.ndarray, ...]:
        values = pairs.score(formula, lefts, rights, total, settings.negatives)
        sizes, places = pairs.best(values, settings.k, order)
        rows.append(len(places))
        _check_size(sum(rows), settings, counted)
        items, neighbours = ids[pairs.seeds].repeat(sizes), ids.take(pairs.neighbours.take(places))
        return items, neighbours, values.take(places), pairs.counts.take(places).astype(np.int64)

    columns = list(zip(*PairCounter(counted, settings.min_count).map(best), strict=True))
    joined = side_by_side(*(partial(np.concatenate, blocks) for blocks in columns))
    table = pl.DataFrame(dict(zip(("item", "neighbour", "score", "count"), joined, strict=True)))
    return (
        table
        if as_they_are
        else table.with_columns(baskets.ids.gather(table[n]).alias(n) for n in table.columns[:2])
    )


def _counted_and_background(baskets: Baskets, settings: NeighbourSettings) -> tuple[Groups, Groups]:
    passes = select(baskets, settings)
    if settings.background is None:
        counted = Groups.of(subset(baskets, passes), settings.per)
        return counted, counted
    usual = select(baskets, settings.background)
    return Groups.of(subset(baskets, passes & usual), settings.per), Groups.of(
        subset(baskets, usual), settings.per
    )


def _check_size(rows: int, settings: NeighbourSettings, counted: Groups) -> None:
    if rows > settings.max_rows:
        fits = settings.max_rows // int((counted.counts >= settings.min_count).sum())
        fix = f"use k={fits}" if fits else "raise min_count"
        raise TooManyRowsError(f"The table would pass {settings.max_rows:,} rows; {fix}, or raise max_rows.")
