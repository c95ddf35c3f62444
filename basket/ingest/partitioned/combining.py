"""The finished partitions get one catalogue, one report and the same codes."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.data.csr import starts
from basket.data.packing import recoded
from basket.data.partitions import Partitions
from basket.data.product_types import with_types
from basket.data.split import SplitBaskets
from basket.ingest.cleaning.items import Items
from basket.ingest.cleaning.sales import find_items
from basket.ingest.context import Context
from basket.ingest.lines import POSITION, stack
from basket.ingest.partitioned.decisions import ReadState
from basket.ingest.partitioned.steps import Finished
from basket.ingest.statistics import ReadStatistics, add_statistics, finish_report, make_catalogue


class Summary(NamedTuple):
    """What the caller gets of a finished partition."""

    stats: ReadStatistics
    ids: pl.Series
    guests_return: bool
    state: ReadState

    @classmethod
    def of(cls, part: Finished) -> "Summary":
        return cls(part.assembled.stats, part.ids, part.guests_return, part.state)


def combine(
    finished: Partitions[Finished], summaries: list[Summary], items: Items | None, context: Context
) -> SplitBaskets:
    """`items` is None where each partition has found its own."""
    state = ReadState.merged(summary.state for summary in summaries)
    state.conclude(context)
    items = items or _all_items(summaries, context)
    ids = items.table["item"]
    numbers = [_numbers(summary.ids, ids) for summary in summaries]
    stats = add_statistics([summary.stats for summary in summaries], numbers, len(ids))
    finish_report(items, stats, context)
    catalogue, code_of = make_catalogue(items, stats, context)
    catalogue = with_types(catalogue)  # here, as a partition knows only its own counts
    sizes = state.split_sizes
    firsts = starts(np.array([sizes.get(number, 0) for number in range(max(sizes) + 1)]))
    partitions = finished.map(partial(_as_baskets, catalogue, ids, code_of, firsts))
    return SplitBaskets(partitions, catalogue, stats.baskets, "revenue" in stats.sums, context.report)


def _all_items(summaries: list[Summary], context: Context) -> Items:
    found = [summary.ids.to_frame() for summary in summaries]
    products = stack([ids for ids in found if ids.height] or found).unique()
    return find_items(products, partial(np.ones, products.height, np.int64), context)


def _numbers(some: pl.Series, ids: pl.Series) -> NDArray[np.int32]:
    """The places of some ids among all, which are in order."""
    if not len(some) or (len(some) == len(ids) and some.dtype == ids.dtype):
        return np.arange(len(some), dtype=np.int32)
    return ids.search_sorted(some.cast(ids.dtype)).to_numpy().astype(np.int32)


def _as_baskets(
    catalogue: pl.DataFrame,
    ids: pl.Series,
    code_of: NDArray[np.int32],
    firsts: NDArray[np.int64],
    part: Finished,
) -> Baskets:
    """`firsts` counts the order headers before each input split."""
    packed, orders, _ = part.assembled
    new_code = code_of[_numbers(part.ids, ids)][packed.ranking]
    codes, values = recoded(packed, new_code)
    counts = np.bincount(new_code, packed.counts, catalogue.height).astype(np.int64)
    position = orders[POSITION].to_numpy()
    return Baskets(
        packed.offsets,
        codes,
        catalogue.with_columns(count=counts[: catalogue.height]),
        orders.drop(POSITION),
        values,
        newcomers=part.newcomers,
        places=firsts[position >> 32] + (position & 0xFFFFFFFF),
    )
