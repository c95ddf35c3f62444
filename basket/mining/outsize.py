"""An order of n items makes n(n - 1)/2 pairs, so a few wholesale ones can make most of the rules."""

from typing import NamedTuple

import numpy as np

from basket.data import AnyBaskets

_NEVER_OUTSIZE = 20
_SWAMPING = 0.25
"""The share of all pairs at which outsize orders are a problem."""


class Outsize(NamedTuple):
    """The orders with more items than `largest`."""

    largest: int
    orders: int
    total: int
    share_of_pairs: float

    def __str__(self) -> str:
        return (
            f"Orders of over {self.largest:,} items ({self.orders:,} of {self.total:,}) "
            f"make {self.share_of_pairs:.0%} of all pairs"
        )


def outsize_orders(baskets: AnyBaskets, largest: int | None = None) -> Outsize | None:
    """Those above `largest`, if any; without it, those that stand out, if they swamp the rest."""
    orders, fence = baskets.size_counts, largest
    if fence is None:
        ranks = np.floor((len(baskets) - 1) * np.array([0.25, 0.75, 0.95]))
        lower, upper, most = orders.cumsum().searchsorted(ranks, "right")
        fence = int(max(upper + 3 * (upper - lower), most, _NEVER_OUTSIZE))  # Tukey's outer fence
    sizes = np.arange(len(orders))
    pairs, above = orders * sizes * (sizes - 1.0), sizes > fence
    share = pairs[above].sum() / max(pairs.sum(), 1)
    if not above.any() or (largest is None and share < _SWAMPING):
        return None
    return Outsize(fence, int(orders[above].sum()), len(baskets), share)
