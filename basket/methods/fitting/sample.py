"""A bounded sample of whole customers, in one place, for work that needs them all in memory."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.inputs import LOT
from basket.data import AnyBaskets, Baskets
from basket.data.csr import starts

T = TypeVar("T")

_MOST_LINES = 20_000_000


def sample_share(baskets: AnyBaskets, lines: float = np.inf) -> float:
    """`lines` asks for a smaller sample than usual."""
    return min(min(lines, _MOST_LINES) / max(int(baskets.counts.sum()), 1), 1.0)


def on_sample(baskets: AnyBaskets, work: Callable[[Baskets], T], lines: float = np.inf) -> T:
    """Customers are drawn by their ids, so the sample is the same however the baskets are split."""
    share = sample_share(baskets, lines)
    if share == 1 and isinstance(baskets, Baskets) and baskets.places is None:
        return work(baskets)
    sample = baskets.partitions.regroup(
        lambda part: [(0, _drawn(part, share))], lambda _, drawn: _joined(drawn), 1
    )
    return sample.gather(work)[0]


def with_lots(baskets: Baskets) -> Baskets:
    """With each order's lot in the draw, and without its id, which takes far more memory."""
    if LOT in baskets.orders.columns:
        return baskets
    places = np.arange(len(baskets)) if baskets.places is None else baskets.places
    # Whoever has neither a customer nor an order id is drawn by their place.
    ids = [pl.col(name) for name in ("customer", "order") if name in baskets.orders.columns]
    hashes = [pl.when(each.is_not_null()).then(each.cast(pl.String).hash()) for each in ids]
    lot = (pl.coalesce(*hashes, pl.Series(places).hash()) / 2.0**64).cast(pl.Float32)
    return replace(baskets, orders=baskets.orders.with_columns(lot.alias(LOT)).drop("order", strict=False))


def _drawn(part: Baskets, share: float) -> Baskets:
    places = np.arange(len(part)) if part.places is None else part.places
    rows = np.flatnonzero(with_lots(part).orders[LOT].to_numpy() <= share)
    return replace(part, values={}, places=places, orders=part.orders.drop(LOT, strict=False)).take(rows)


def _joined(parts: list[Baskets]) -> Baskets:
    """In the order of the source."""
    if len(parts) == 1:
        whole = parts[0]
    else:
        offsets = starts(np.concatenate([part.sizes for part in parts]))
        codes = np.concatenate([part.codes for part in parts])
        orders = pl.concat(part.orders for part in parts)
        whole = Baskets(offsets, codes, parts[0].catalogue, orders)
    places = np.concatenate([part.places for part in parts if part.places is not None])
    return whole.take(np.argsort(places, kind="stable"))


def sample(rows: NDArray[np.int64], limit: int, random: np.random.Generator) -> NDArray[np.int64]:
    return rows if len(rows) <= limit else np.sort(random.choice(rows, limit, replace=False))
