"""The one search behind mlxtend's four miners."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from basket.compat.mlxtend import row_order
from basket.compat.mlxtend.frozensets import by_length, frozensets
from basket.compat.mlxtend.one_hot import OneHot, baskets_of
from basket.data import Baskets
from basket.errors import SettingError
from basket.jit.forks import needs_polars
from basket.mining.itemsets import frequent_itemsets
from basket.settings.mining import Support


class Asked(NamedTuple):
    min_support: float
    use_colnames: bool
    max_len: int | None
    max_rows: int
    null_values: bool = False
    kind: str = "all"


@needs_polars
def mine(frame: pd.DataFrame, asked: Asked, order: Callable[[row_order.Mined], NDArray]) -> pd.DataFrame:
    if not 0 < asked.min_support <= 1:
        raise SettingError(f"min_support is {asked.min_support}; give a share above 0 and at most 1.")
    one_hot = OneHot(frame, asked.null_values)
    supports = one_hot.item_supports()
    columns = np.flatnonzero(supports >= asked.min_support)
    # As in mlxtend, a gap counts as present in the search, and the supports are put right afterwards.
    found = _itemsets(baskets_of(one_hot.marked, columns), asked)
    lists = found["items"].to_arrow()
    offsets = lists.offsets.to_numpy()
    sizes, items = np.diff(offsets), lists.values.to_numpy()[offsets[0] :]
    levels = [(rows, np.sort(members)) for rows, members in by_length(sizes, items)]
    rows = order(row_order.Mined(found, levels, one_hot.marked, columns[supports[columns].argsort()]))

    support, has_gaps = found["support"].to_numpy(), len(one_hot.missing) > 0
    if has_gaps:
        support = one_hot.count(ones=found["items"]) / np.maximum(one_hot.count(known=found["items"]), 1)
    itemsets = frozensets(levels, frame.columns.tolist() if asked.use_colnames else range(one_hot.width))
    # An empty result of mlxtend's has two columns of floats.
    sets = pd.Series(itemsets.take(rows), dtype=object, copy=False) if len(rows) else np.zeros(0)
    table = pd.DataFrame({"support": support[rows], "itemsets": sets}, copy=False)
    return table[table["support"] >= asked.min_support] if has_gaps else table


def _itemsets(baskets: Baskets, asked: Asked) -> pl.DataFrame:
    min_count = Support(min_support=float(asked.min_support)).given_count(len(baskets))
    max_len = None if not asked.max_len or asked.max_len == np.inf else int(asked.max_len)
    return frequent_itemsets(
        baskets, min_count=min_count, max_len=max_len, kind=asked.kind, max_rows=asked.max_rows
    )
