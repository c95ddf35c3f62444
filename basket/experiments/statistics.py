"""Relative changes between two arms, with intervals that hold however often they are looked at.

The intervals are a normal-mixture confidence sequence (the mixture test of Johari et al., 2017) on the
logarithm of the ratio of the arms' means, with its variance by the delta method. Arrays have an entry for
each buyer on their last axis; further axes hold independent experiments.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ALPHA = 0.05
SPLIT_ALPHA = 0.001
SMALL_CHANGE = 0.05
"""The change that a length is predicted for, and below which an effect counts as none."""
CAP_QUANTILE = 0.99
MIN_BUYERS = 20
"""With fewer in an arm, its variance is too unsure for an interval."""
_MIXING_VARIANCE = 0.1**2  # intervals are tightest for changes of about this size

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class LogRatio(NamedTuple):
    """Of the shown arm's mean to the control arm's."""

    value: Any
    variance: Any

    def interval(self) -> tuple[Any, Any]:
        """As relative changes: 0.05 is 5% more than the control arm."""
        half = radius(self.variance)
        return np.expm1(self.value - half), np.expm1(self.value + half)


def radius(variance: Any, alpha: float = ALPHA) -> Any:
    """With probability 1 - alpha, an estimate is within this of the truth at every look."""
    variance = np.maximum(variance, 1e-12)
    growth = 1 + _MIXING_VARIANCE / variance
    return np.sqrt(variance * growth / (growth - 1) * np.log(growth / alpha**2))


def capped(money: Floats) -> Floats:
    """The cap comes from both arms together, so it favours neither."""
    return (
        np.minimum(money, np.quantile(money, CAP_QUANTILE, axis=-1, keepdims=True)) if money.size else money
    )


def per_visitor(values: Floats, is_control: Flags, visitors: tuple[Any, Any]) -> LogRatio:
    """`values` has each buyer's total, and other visitors have 0. `visitors` is (shown, control)."""
    logs, variance = [], 0.0
    for members, count in zip((~is_control, is_control), visitors, strict=True):
        own = values * members
        total = own.sum(axis=-1)
        logs.append(np.log(total / count))
        variance += (own**2).sum(axis=-1) / total**2 - 1 / count
    return LogRatio(logs[0] - logs[1], variance)


def per_order(money: Floats, orders: Floats, is_control: Flags) -> LogRatio:
    """From each buyer's money and number of orders, since one buyer's orders are not independent."""
    logs, variance = [], 0.0
    for members in (~is_control, is_control):
        spent, placed = money[members], orders[members]
        logs.append(np.log(spent.sum() / placed.sum()))
        variance += ((spent / spent.sum() - placed / placed.sum()) ** 2).sum()
    return LogRatio(logs[0] - logs[1], variance)


def split_holds(control: int, visitors: int, planned: float) -> bool:
    """False on a sample ratio mismatch: the control arm's share is not the planned one."""
    if not visitors:
        return True
    return bool(abs(control / visitors - planned) <= radius(planned * (1 - planned) / visitors, SPLIT_ALPHA))


def variance_to_detect(change: float, margin: float = 0.0) -> float:
    """The variance at which a true change stands `margin` standard errors beyond the radius."""
    variances = np.geomspace(1e-9, 1, 20_000)
    return float(variances[radius(variances) + margin * np.sqrt(variances) <= np.log1p(change)][-1])
