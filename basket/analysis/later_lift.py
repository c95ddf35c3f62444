"""How much more often one item follows another than chance would have it, and how sure that is.

The share of an item's *buyers* who go on to another is no measure of that: an item in many orders has many
chances to be followed. So each *order* with the item is one trial, a hit if the later item follows it. Its
chance is the rate of hits in its stratum: the orders of like size and date that as many others follow.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from basket.analysis.differences import Floats
from basket.analysis.sequence import Histories, Numbers, ends_of_runs
from basket.data.csr import CSRArrays, starts
from basket.jit.decorators import inline, kernel
from basket.jit.threads import parallel_map, per_thread, thread_count

_SHORTEST_RUN = 128
"""Like orders are cut by date into strata of this many at least."""
_TRIALS, _HITS, _EXPECTED, _SQUARES = range(4)


class _Trials(NamedTuple):
    """By order."""

    owner: Numbers
    stratum: Numbers
    weight: Floats
    """A customer's n trials weigh the root of n together, so that a few regulars do not decide the lift."""
    exposure: Floats
    """The weight times the size: a larger order is likelier to hold any item, so it sets more of the rate."""
    after: Numbers
    before: Numbers
    """The order follows the orders from `after` up to `before`."""
    end: Numbers
    """Once an item is bought here, it is not new to the orders from `before` up to `end`. Equal to `before`
    unless later items must be new."""


class _LiftScratch(NamedTuple):
    """A thread's scratch arrays."""

    outcome: NDArray[np.int32]
    """Order -> the later item's code plus 1 if it is a hit, and minus that if it is no trial."""
    rate: Floats
    exposure: Floats
    """Both by stratum."""


class Lifts:
    def __init__(
        self, histories: Histories, sizes: Numbers, earlier: CSRArrays, later: CSRArrays, first_time: bool
    ) -> None:
        """`earlier` and `later` give each item's orders, as the first and as the second of a pair."""
        owner, _, first, stop = histories
        places, is_trial = np.arange(len(owner)), first < stop
        weight = is_trial / np.sqrt(np.maximum(np.bincount(owner, is_trial), 1))[owner]
        after, before = (np.searchsorted(bound, places, side="right") for bound in (stop, first))
        end = ends_of_runs(owner) if first_time else before
        self._trials = _Trials(owner, _strata(histories, sizes), weight, weight * sizes, after, before, end)
        self._exposure = np.bincount(self._trials.stratum, self._trials.exposure).astype(np.float64)
        self._earlier, self._later = earlier, later

    def of(self, item: Numbers, later: Numbers) -> tuple[Floats, Floats]:
        """Each pair's lift, and ln of the chance of so many hits."""
        order = np.argsort(later, kind="stable")
        bounds = starts(np.bincount(later, minlength=len(self._later.offsets) - 1))
        sums, partners = np.zeros((len(item), 4)), CSRArrays(bounds, item[order].astype(np.uint32))
        wanted, batches = np.flatnonzero(np.diff(bounds)), 8 * thread_count()

        @per_thread
        def scratch() -> _LiftScratch:
            return _LiftScratch(
                np.zeros(len(self._trials.owner), np.int32), *np.zeros((2, len(self._exposure)))
            )

        def add_up(batch: int) -> None:
            some = wanted[batch::batches].copy()
            _sum_trials(
                some, partners, self._earlier, self._later, self._trials, self._exposure, scratch(), sums
            )

        parallel_map(add_up, range(batches))
        lift, log_p = np.empty((2, len(item)))
        lift[order], log_p[order] = sums[:, _HITS] / sums[:, _EXPECTED], _log_p(*sums.T)
        return lift, log_p


def _strata(histories: Histories, sizes: Numbers) -> Numbers:
    """Order -> its stratum. The more orders there are, the more alike those of a stratum can be."""
    following = histories.stop - histories.first
    trials = max(int(np.count_nonzero(following)), 1)
    growth, run = max(16 / trials**0.25, 1.5), max(_SHORTEST_RUN, int(trials**0.5))
    size_band, following_band = (
        np.where(number > 0, np.log(np.maximum(number, 1)) // np.log(growth) + 1, 0).astype(np.int64)
        for number in (sizes, following)
    )
    _, kind, orders = np.unique(size_band << 8 | following_band, return_inverse=True, return_counts=True)
    rank = np.empty(len(kind), np.int64)
    rank[np.lexsort((histories.time, kind))] = np.arange(len(kind)) - starts(orders)[:-1].repeat(orders)
    runs = np.maximum(orders // run, 1)
    return starts(runs)[kind] + rank * runs[kind] // orders[kind]


def _log_p(trials: Floats, hits: Floats, expected: Floats, squares: Floats) -> Floats:
    """The binomial tail, with the counts divided by the design effect (Rao and Scott, 1992): the squared
    residuals of customers, over those that as many independent trials would have."""
    rate, misses = np.minimum(expected / trials, 1 - 1e-9), np.maximum(trials - hits, 0)
    effect = np.maximum(squares / (hits * (1 - rate) ** 2 + misses * rate**2), 1e-9)
    p = np.where(hits > expected * (1 + 1e-9), betainc(hits / effect, misses / effect + 1, rate), 1.0)
    return np.log(np.maximum(p, np.finfo(float).tiny))


@kernel
def _sum_trials(
    wanted: Numbers,
    partners: CSRArrays,
    earlier: CSRArrays,
    later: CSRArrays,
    trials: _Trials,
    exposure: Floats,
    scratch: _LiftScratch,
    sums: Floats,
) -> None:
    """Fill a row of `sums` for each of the `partners` that come before the `wanted` later items."""
    for other in wanted:
        orders = later.codes[later.offsets[other] : later.offsets[other + 1]]
        _mark(orders, other + 1, trials, exposure, scratch)
        for pair in range(partners.offsets[other], partners.offsets[other + 1]):
            item, customer = partners.codes[pair], -1
            weights = hits = expected = squares = residual = 0.0
            for order in earlier.codes[earlier.offsets[item] : earlier.offsets[item + 1]]:
                if trials.owner[order] != customer:
                    customer, squares, residual = int(trials.owner[order]), squares + residual * residual, 0.0
                weight = trials.weight[order] * (scratch.outcome[order] != -other - 1)
                hit = weight * (scratch.outcome[order] == other + 1)
                chance = weight * scratch.rate[trials.stratum[order]]
                weights, hits, expected = weights + weight, hits + hit, expected + chance
                residual += hit - chance
            sums[pair, _TRIALS], sums[pair, _HITS], sums[pair, _EXPECTED] = weights, hits, expected
            sums[pair, _SQUARES] = squares + residual * residual


@inline
def _mark(
    orders: NDArray[np.uint32], stamp: int, trials: _Trials, exposure: Floats, scratch: _LiftScratch
) -> None:
    """Set the outcomes and rates for the later item that these orders hold."""
    for stratum in range(len(exposure)):
        scratch.rate[stratum], scratch.exposure[stratum] = 0.0, exposure[stratum]
    seen = 0  # orders before it are marked already
    for order in orders:
        for hit in range(max(trials.after[order], seen), trials.before[order]):
            scratch.outcome[hit] = stamp
            scratch.rate[trials.stratum[hit]] += trials.exposure[hit]
        seen = trials.before[order]
        for spent in range(seen, trials.end[order]):
            scratch.outcome[spent] = -stamp
            scratch.exposure[trials.stratum[spent]] -= trials.exposure[spent]
    for stratum in range(len(exposure)):
        scratch.rate[stratum] /= max(scratch.exposure[stratum], 1e-9)
