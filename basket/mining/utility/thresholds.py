"""Find a utility threshold by trying some, from the highest down.

A count that is too low shows at once, by its many rows. A utility that is too low may instead lead to an
endless search that finds next to nothing. So each try aims at only a few times the work of the last.
"""

from collections.abc import Callable
from math import log
from typing import NamedTuple

from basket.mining.search.worker import Found
from basket.mining.utility.search import Outcome

_GROWTH = 4
_QUICK = 3_000_000
"""Steps that take no time worth saving."""
_WIDEST_STRIDE = 4.0


class Reached(NamedTuple):
    min_utility: int
    """The lowest threshold that was found to fit."""
    found: Found
    is_too_long: bool
    """Whether the descent ended at a search that took too many steps."""


def descend(
    probe: Callable[[int, int], Outcome], high: int, floor: int, enough: int, max_steps: int, slack: float
) -> Reached:
    """Lower the threshold from `high`, which nothing reaches, until there are `enough` rows.

    It ends sooner at `floor`, or within `slack` of a threshold that does not fit. With no slack, it also
    ends at the first search that is too long.
    `probe` takes a threshold, and the most steps that it may take.
    """
    found, steps, low = Found.nothing(), 0, floor - 1
    stride, allowed = 1.0, 8 * _GROWTH * _QUICK  # a stride of 1 halves the threshold
    while found.rows < enough and high - low > max(1, slack * high if found.rows and low >= floor else 0):
        guess = int(high / 2**stride) if high > 1 else floor
        guess = _rounded(guess if low < floor else max(guess, (low + high) // 2), low, high)
        outcome = probe(guess, min(allowed, max_steps))
        if outcome.found:
            growth = (outcome.steps + _QUICK) / (steps + _QUICK)
            stride = min(stride * min(log(_GROWTH) / log(max(growth, 1.01)), 1.5), _WIDEST_STRIDE)
            high, found, steps = guess, outcome.found, outcome.steps
            allowed = 8 * _GROWTH * (steps + _QUICK)
        elif outcome.steps > max_steps and not slack:
            return Reached(high, found, True)
        elif allowed < outcome.steps <= max_steps:
            stride, allowed = stride / 2, _GROWTH * allowed
        else:
            low = guess
    return Reached(high, found, False)


def _rounded(guess: int, low: int, high: int) -> int:
    """A number near the guess and between the two others, with three digits if there is one."""
    guess = min(max(guess, low + 1), high - 1)
    short = round(guess, 3 - len(str(abs(guess))))
    return short if low < short < high and guess > low + 1 else guess
