"""How much more often an item follows a pattern than chance would have it, and how sure that is.

The share of an item's *buyers* who go on to another is no measure of that: an item in many orders has many
chances to be followed. So each *order* with the item is one trial, a hit if the later item follows it. Its
chance is the rate of hits in its stratum: the orders of like size and date that as many others follow.
For a longer antecedent, the trials are the orders that complete it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from basket.analysis.differences import Floats
from basket.analysis.shorter_rules import lifts_to_beat
from basket.data.csr import CSR, CSRArrays, starts
from basket.jit.decorators import inline, kernel
from basket.jit.threads import parallel_map, per_thread, thread_count
from basket.mining.sequences.ends import ends_of
from basket.mining.sequences.histories import DAY, Histories, Numbers, Places
from basket.mining.sequences.search import Paths

_SHORTEST_RUN = 128
"""Like orders are cut by date into strata of this many at least."""
_ITEMS_OF_A_SHAPE = 3
"""Antecedents that put their last so many items into steps alike share their rates."""
_TRIALS_A_CALL = 50_000_000


class _RuleTrials(NamedTuple):
    by_later: CSRArrays
    """Item -> the rules with that consequent."""
    ranges: Numbers
    """Rule -> the part of `orders` at which its antecedent ends."""
    orders: NDArray[np.uint32]


class _Trials(NamedTuple):
    """By order."""

    owner: Places
    time: Numbers
    stratum: Numbers
    weight: Floats
    """A customer's n trials weigh the root of n together, so that a few regulars do not decide the lift."""
    exposure: Floats
    """The weight times the ways to complete an antecedent: a larger order, after larger ones, is likelier to
    complete any, so it sets more of the rate."""
    after: Numbers
    """The order follows the orders from this one up to itself."""
    end: Numbers
    """Once an item is bought here, it is not new to the orders from here up to `end`. Those are none unless
    later items must be new."""


class _LiftScratch(NamedTuple):
    """A thread's scratch arrays."""

    outcome: NDArray[np.int32]
    """Order -> the later item's code plus 1 if it is a hit, and minus that if it is no trial."""
    wait: Floats
    """For a hit, in microseconds."""
    rate: Floats
    exposure: Floats
    """Both by stratum."""


class Lifts:
    def __init__(self, histories: Histories, earlier: CSRArrays, later: CSRArrays, first_time: bool) -> None:
        """`earlier` and `later` give each item's orders, in an antecedent and as a consequent."""
        owner, stop, sizes = histories.owner, histories.stop, histories.events.sizes
        places = np.arange(len(owner))
        following = stop - places - 1
        is_trial = following > 0
        weight = is_trial / np.sqrt(np.maximum(np.bincount(owner, is_trial), 1))[owner]
        after = np.searchsorted(stop, places, side="right")
        end = histories.bounds[owner + 1].astype(np.int64) if first_time else places
        stratum = _strata(following, sizes, histories.time)
        self._trials = _Trials(owner, histories.time, stratum, weight, weight, after, end)
        self._earlier, self._later, self._stop, self._sizes = earlier, later, stop, sizes

    def of(self, antecedents: Paths, later: Places) -> tuple[Floats, Floats, Floats, Floats]:
        """For each rule: the customers who came back after the antecedent, the days that those who bought the
        consequent waited in all, the lift, and ln of the chance of so many hits if the rule is no
        better than a shorter one."""
        sums, shapes = np.empty((6, len(later))), _shapes(antecedents)
        for shape in np.flatnonzero(np.bincount(shapes)).tolist():
            trials = self._trials._replace(exposure=self._trials.weight * self._ways(shape))
            rules = np.flatnonzero(shapes == shape)
            for rows, ranges, orders in ends_of(antecedents.take(rules), self._earlier, self._stop):
                sums[:, rules[rows]] = self._sums(trials, ranges, orders, later[rules[rows]]).T
        customers, wait, weights, hits, expected, squares = sums
        lift = hits / expected
        log_p = _log_p(weights, hits, expected, squares, lifts_to_beat(antecedents, later, lift))
        return customers, wait / DAY, lift, log_p

    def _ways(self, shape: int) -> Floats:
        """Order -> how likely it is to complete an antecedent of this shape, by the sizes of orders."""
        sizes, after, places = self._sizes, self._trials.after, np.arange(len(self._sizes))
        ways = sizes.astype(np.float64)
        for joins in bin(shape)[3:]:
            if joins == "1":
                ways *= np.maximum(sizes - 1, 0)
            else:
                before = np.append(0, ways.cumsum())
                ways = sizes * (before[places] - before[after]) / np.maximum(places - after, 1)
        return ways

    def _sums(self, trials: _Trials, ranges: Numbers, orders: NDArray[np.uint32], later: Places) -> Floats:
        exposure = np.bincount(trials.stratum, trials.exposure).astype(np.float64)
        by_later = CSR(np.arange(len(later) + 1), later, len(self._later.offsets) - 1).inverted()
        sums, wanted = np.zeros((len(later), 6)), np.flatnonzero(np.diff(by_later.offsets))
        batches = max(8 * thread_count(), int(np.diff(ranges).sum()) // _TRIALS_A_CALL)
        rules = _RuleTrials(by_later, ranges, orders)

        @per_thread
        def scratch() -> _LiftScratch:
            size = len(trials.owner)
            return _LiftScratch(np.zeros(size, np.int32), np.zeros(size), *np.zeros((2, len(exposure))))

        def add_up(batch: int) -> None:
            some = wanted[batch::batches].copy()
            _sum_trials(some, rules, self._later, trials, exposure, scratch(), sums)

        parallel_map(add_up, range(min(batches, len(wanted))))
        return sums


def _shapes(antecedents: Paths) -> Numbers:
    """A 1, and then a bit for each of the last items but the first of them: whether it joins a step."""
    stops, lengths = antecedents.offsets[1:], np.diff(antecedents.offsets)
    shapes = np.ones(len(stops), np.int64)
    for back in range(min(lengths.max(initial=0), _ITEMS_OF_A_SHAPE) - 1, 0, -1):
        longer = lengths > back
        shapes[longer] = 2 * shapes[longer] + (antecedents.entries[stops[longer] - back] & 1)
    return shapes


def _strata(following: Numbers, sizes: Numbers, time: Numbers) -> Numbers:
    """Order -> its stratum. The more orders there are, the more alike those of a stratum can be."""
    trials = max(int(np.count_nonzero(following)), 1)
    growth, run = max(16 / trials**0.25, 1.5), max(_SHORTEST_RUN, int(trials**0.5))
    size_band, following_band = (
        np.where(number > 0, np.log(np.maximum(number, 1)) // np.log(growth) + 1, 0).astype(np.int64)
        for number in (sizes, following)
    )
    _, kind, orders = np.unique(size_band << 8 | following_band, return_inverse=True, return_counts=True)
    rank = np.empty(len(kind), np.int64)
    rank[np.lexsort((time, kind))] = np.arange(len(kind)) - starts(orders)[:-1].repeat(orders)
    runs = np.maximum(orders // run, 1)
    return starts(runs)[kind] + rank * runs[kind] // orders[kind]


def _log_p(trials: Floats, hits: Floats, expected: Floats, squares: Floats, to_beat: Floats) -> Floats:
    """The binomial tail, with the counts divided by the design effect (Rao and Scott, 1992): the squared
    residuals of customers, over those that as many independent trials would have."""
    rate, misses = np.minimum(expected / trials, 1 - 1e-9), np.maximum(trials - hits, 0)
    effect = np.maximum(squares / (hits * (1 - rate) ** 2 + misses * rate**2), 1e-9)
    rate = np.minimum(rate * to_beat, 1 - 1e-9)
    p = np.where(
        hits > expected * to_beat * (1 + 1e-9), betainc(hits / effect, misses / effect + 1, rate), 1.0
    )
    return np.log(np.maximum(p, np.finfo(float).tiny))


@kernel
def _sum_trials(
    wanted: Numbers,
    rules: _RuleTrials,
    later: CSRArrays,
    trials: _Trials,
    exposure: Floats,
    scratch: _LiftScratch,
    sums: Floats,
) -> None:
    """Fill the row of `sums` of each rule whose consequent is `wanted`."""
    for other in wanted:
        _mark(
            later.codes[later.offsets[other] : later.offsets[other + 1]], other + 1, trials, exposure, scratch
        )
        for rule in rules.by_later.codes[rules.by_later.offsets[other] : rules.by_later.offsets[other + 1]]:
            customer, customers, waits = -1, 0, True
            wait = weights = hits = expected = squares = residual = 0.0
            for order in rules.orders[rules.ranges[rule, 0] : rules.ranges[rule, 1]]:
                is_new = trials.owner[order] != customer  # no branch could foresee it
                customer, customers, waits = int(trials.owner[order]), customers + is_new, waits | is_new
                squares, residual = squares + is_new * residual * residual, residual * (1.0 - is_new)
                is_hit = scratch.outcome[order] == other + 1
                wait, waits = wait + (is_hit & waits) * scratch.wait[order], waits & (not is_hit)
                weight = trials.weight[order] * (scratch.outcome[order] != -other - 1)
                hit, chance = weight * is_hit, weight * scratch.rate[np.uint64(trials.stratum[order])]
                weights, hits, expected = weights + weight, hits + hit, expected + chance
                residual += hit - chance
            row = sums[rule]
            row[0], row[1], row[2], row[3], row[4] = customers, wait, weights, hits, expected
            row[5] = squares + residual * residual


@inline
def _mark(
    orders: NDArray[np.uint32], stamp: int, trials: _Trials, exposure: Floats, scratch: _LiftScratch
) -> None:
    """Set the outcomes and rates for the later item that these orders hold."""
    for stratum in range(len(exposure)):
        scratch.rate[stratum], scratch.exposure[stratum] = 0.0, exposure[stratum]
    seen = 0  # orders before it are marked already
    for order in orders:
        for hit in range(max(trials.after[order], seen), order):
            scratch.outcome[hit], scratch.wait[hit] = stamp, trials.time[order] - trials.time[hit]
            scratch.rate[trials.stratum[hit]] += trials.exposure[hit]
        seen = int(order)
        for spent in range(seen, trials.end[order]):
            scratch.outcome[spent] = -stamp
            scratch.exposure[trials.stratum[spent]] -= trials.exposure[spent]
    for stratum in range(len(exposure)):
        scratch.rate[stratum] /= max(scratch.exposure[stratum], 1e-9)
