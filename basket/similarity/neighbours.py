"""Each item's closest neighbours, by any four-count score."""

from typing import Any

import numpy as np
import polars as pl

from basket.baskets import Baskets
from basket.errors import TooManyRowsError
from basket.measures.scores import formula_named
from basket.native.threads import side_by_side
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

    rows: list[int] = []

    def best(pairs: Pairs) -> tuple[np.ndarray, ...]:
        values = pairs.score(formula, lefts, rights, total, settings.negatives)
        sizes, places = pairs.best(values, settings.k, order)
        rows.append(len(places))
        _check_size(sum(rows), settings, counted)
        return sizes, pairs.neighbours.take(places), values.take(places), pairs.counts.take(places)

    sizes, neighbours, values, counts = zip(*PairCounter(counted, settings.min_count).map(best), strict=True)
    columns = {
        "item": lambda: _ids(
            baskets, np.arange(baskets.n_items, dtype=np.uint32).repeat(np.concatenate(sizes))
        ),
        "neighbour": lambda: _ids(baskets, np.concatenate(neighbours)),
        "score": lambda: np.concatenate(values),
        "count": lambda: np.concatenate(counts, dtype=np.int64),
    }
    return pl.DataFrame(dict(zip(columns, side_by_side(*columns.values()), strict=True)))


def _ids(baskets: Baskets, codes: np.ndarray) -> pl.Series:
    """NumPy fills a long column of plain numbers sooner than polars does."""
    ids = baskets.ids
    return pl.Series(ids.to_numpy()[codes]) if ids.dtype in (pl.Int32, pl.Int64) else ids.gather(codes)


def _counted_and_background(baskets: Baskets, settings: NeighbourSettings) -> tuple[Groups, Groups]:
    passes = select(baskets, settings)
    if settings.background is None:
        counted = Groups.of(subset(baskets, passes), settings.per)
        return counted, counted
    usual = select(baskets, settings.background)
    counted = Groups.of(subset(baskets, passes & usual), settings.per)
    return counted, Groups.of(subset(baskets, usual), settings.per)


def _check_size(rows: int, settings: NeighbourSettings, counted: Groups) -> None:
    if rows > settings.max_rows:
        fits = settings.max_rows // int((counted.counts >= settings.min_count).sum())
        fix = f"use k={fits}" if fits else "raise min_count"
        raise TooManyRowsError(f"The table would pass {settings.max_rows:,} rows; {fix}, or raise max_rows.")
