"""The null model: how often items would meet by chance, given the sizes of the baskets.

In a large basket everything meets everything, so a shop with mixed sizes shows lift between items that
have nothing to do with each other. Baskets are therefore compared within *strata* of like size.
"""

from math import expm1, floor, log1p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.data import AnyBaskets, Baskets
from basket.jit.decorators import kernel, step
from basket.measures.fisher import log_tail

Floats = NDArray[np.float64]

_EXACT_SIZES, _GROWTH = 16, 1.1
"""Each size up to 16 is a stratum; above, a stratum spans a tenth."""
_HEADROOM = 2.0


class Strata:
    def __init__(self, baskets: AnyBaskets) -> None:
        sizes = np.flatnonzero(baskets.size_counts)
        of_size = baskets.size_counts[sizes]
        bands = np.ceil(np.log(np.maximum(sizes / _EXACT_SIZES, 1)) / np.log(_GROWTH)).astype(np.int64)
        _, strata = np.unique(np.minimum(sizes, _EXACT_SIZES) + bands, return_inverse=True)
        self._of_size = np.zeros(len(baskets.size_counts), np.int64)
        self._of_size[sizes] = strata
        self.baskets = np.bincount(strata, of_size)
        self.size = np.maximum(np.bincount(strata, sizes * of_size) / self.baskets, 1.0)
        self.total = len(baskets)

        # Were items drawn at random, a basket would hold one with chance 1 - exp(-its appeal * exposure).
        # The exposure of a stratum is that which gives its mean size.
        counts, repeats = np.unique(baskets.counts, return_counts=True)
        exposures = np.geomspace(1e-3, 1e6, 200)
        sizes_at = -np.expm1(-np.outer(exposures, self._appeal(counts))) @ repeats
        self._exposure = np.interp(self.size, sizes_at, exposures)

    def __len__(self) -> int:
        return len(self.baskets)

    def of(self, baskets: Baskets) -> NDArray[np.int64]:
        """Basket -> its stratum."""
        return self._of_size[baskets.sizes]

    def rates(self, histogram: Floats, rarest: NDArray[np.int64]) -> Floats:
        """By itemset and stratum, the chance that a basket holds it. `rarest` is its rarest item's count.

        This is the observed rate, but at most what random draws would give with twice the exposure.
        Without that cap, a bundle that alone makes baskets large would explain itself away.
        """
        cap = -np.expm1(-_HEADROOM * np.outer(self._appeal(rarest), self._exposure))
        return np.minimum(histogram / self.baskets, cap)

    def meetings_among(self, histograms: Floats, places: NDArray[np.int64]) -> Floats:
        """By row, the `meetings` of two sides within some baskets only, at `rates` for those.

        A row of `places` points to three `histograms`: of the left side there, the baskets, and the right.
        """
        expected = np.zeros(len(places))
        _add_meetings(histograms, np.ascontiguousarray(places), self._exposure, expected)
        return expected

    def _appeal(self, counts: NDArray[np.int64]) -> Floats:
        return -np.log1p(-counts / (self.total + 0.5))


@step
def meetings(left: Any, right: Any, left_rate: Any, right_rate: Any, size: Any) -> Any:
    """How many baskets of a stratum would hold both sides by chance, from their counts and rates there.

    A capped rate counts only if that of the other side is capped too. One side takes up a place in the
    basket; the discount for that is Hájek's (1964), made a little smaller to err on the high side.
    """
    independent = np.maximum(left * right_rate, right * left_rate)
    return independent * (1 - 0.9 * (1 - left_rate) * (1 - right_rate) / size)


@kernel
def _add_meetings(histograms: Floats, places: NDArray[np.int64], exposure: Floats, expected: Floats) -> None:
    for row in range(len(places)):
        one, within, two = places[row, 0], places[row, 1], places[row, 2]
        lefts = baskets = rights = exposed = 0.0
        for n in range(len(exposure)):
            lefts += histograms[one, n]
            rights += histograms[two, n]
            baskets += histograms[within, n]
            exposed += histograms[within, n] * exposure[n]
        left_appeal = -log1p(-lefts / (baskets + 0.5)) * baskets / exposed
        right_appeal = -log1p(-rights / (baskets + 0.5)) * baskets / exposed
        for n in range(len(exposure)):
            left, among, right = histograms[one, n], histograms[within, n], histograms[two, n]
            if left and right:
                left_rate = _capped(left / among, _HEADROOM * left_appeal * exposure[n])
                right_rate = _capped(right / among, _HEADROOM * right_appeal * exposure[n])
                expected[row] += meetings(left, right, left_rate, right_rate, np.inf)


@step
def _capped(rate: float, draws: float) -> float:
    """At most 1 - exp(-draws). That is above draws / (1 + draws), which settles most cases."""
    return rate if rate * (1 + draws) < draws or rate < -expm1(-draws) else -expm1(-draws)


@step
def log_p_value(both: float, left: float, right: float, total: float, expected: float) -> float:
    """ln of the p-value of meeting `both` times or more, when the strata lead one to expect `expected`.

    This is Fisher's test among just as many baskets as give that expectation, and never more than there
    are. With one stratum it is Fisher's test itself.
    """
    return log_tail(both, left, right, min(total, float(floor(left * right / max(expected, 1e-9) + 1e-6))))


@kernel
def log_p_values(counts: Floats, result: Floats) -> None:
    for row in range(len(result)):
        result[row] = log_p_value(
            counts[0, row], counts[1, row], counts[2, row], counts[3, row], counts[4, row]
        )
