"""An item's typical price: the median over its lines, of the unit prices above 0."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import map_chunks
from basket.data.csr import starts
from basket.ingest.numbering import Numbers, run_starts
from basket.ingest.passes import Mask, look_up


class Prices(NamedTuple):
    """How many lines sold an item at a price, in the order of items and then of prices."""

    item: NDArray[np.integer]
    price: NDArray[np.float64]
    lines: NDArray[np.int64]

    def medians(self, items: int) -> NDArray[np.float64]:
        """The lower of two middle prices; NaN for an item without any."""
        before = starts(self.lines)
        bounds = before[np.searchsorted(self.item, np.arange(items + 1))]
        middle = np.searchsorted(before, (bounds[:-1] + bounds[1:] - 1) // 2, "right") - 1
        return np.where(np.diff(bounds) > 0, np.append(self.price, np.nan)[middle].round(6), np.nan)


def count_prices(
    item: Numbers, value_row: Numbers, kept: Mask, unit: NDArray[np.float64], items: int
) -> Prices:
    """`item` is that of each kept line, and `unit` the price in each row of the line values."""
    prices, rank = np.unique(np.where(unit > 0, unit, np.inf), return_inverse=True)
    bits = len(prices).bit_length()
    kind: Any = np.int32 if items.bit_length() + bits < 32 else np.int64
    keys = look_up(rank.astype(kind), value_row, kept)
    map_chunks(
        lambda p: np.bitwise_or(keys[p], np.left_shift(item[p], bits, dtype=kind), out=keys[p]), len(keys)
    )
    keys.sort()
    firsts = run_starts(keys)
    keys, lines = keys[firsts], np.diff(firsts, append=len(keys))
    price = prices[keys & (1 << bits) - 1]
    priced = np.isfinite(price)
    return Prices(keys[priced] >> bits, price[priced], lines[priced])


def add_prices(parts: list[Prices]) -> Prices:
    item, price, lines = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((price, item))
    return Prices(item[order], price[order], lines[order])
