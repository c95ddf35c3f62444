"""mlxtend's metrics. An itemset frame holds shares, not counts, and may have been mined around gaps, so the
four-count formulas do not apply. Each is rounded in mlxtend's steps, so that sorts and filters agree too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_ROUND_OFF = 1e-12
_SMALL = ("support", "antecedent support", "consequent support", "leverage")


class Gaps(NamedTuple):
    """Rows with a missing value on either side of a rule, on the left and on the right; then those that hold
    the left with a gap on the right, and the reverse.
    """

    either: Floats | int = 0
    left: Floats | int = 0
    right: Floats | int = 0
    after_left: Floats | int = 0
    after_right: Floats | int = 0


NO_GAPS = Gaps()


@dataclass
class Supports:
    both: Floats
    left: Floats
    right: Floats
    rows: int
    gaps: Gaps

    @cached_property
    def confidence(self) -> Floats:
        return self._share(self.left, self.gaps.left, self.gaps.after_left)

    @property
    def reverse_confidence(self) -> Floats:
        return self._share(self.right, self.gaps.right, self.gaps.after_right)

    @cached_property
    def leverage(self) -> Floats:
        return self.both - self.left * self.right

    def _share(self, side: Floats, gaps: Floats | int, gaps_after: Floats | int) -> Floats:
        if self.rows == 1 and self.gaps is NO_GAPS:  # the other steps would change nothing
            return self.both / side
        return self.both * (self.rows - self.gaps.either) / (side * (self.rows - gaps) - gaps_after)


def _conviction(s: Supports) -> Floats:
    return np.where(s.confidence < 1, (1 - s.right) / (1 - s.confidence), np.inf)


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.where(below == 0, 0.0, above / below)


def _zhang(s: Supports) -> Floats:
    return _ratio(s.leverage, np.maximum(s.both * (1 - s.left), s.left * (s.right - s.both)))


METRICS: dict[str, Callable[[Supports], Floats]] = {
    "antecedent support": lambda s: s.left,
    "consequent support": lambda s: s.right,
    "support": lambda s: s.both,
    "confidence": lambda s: s.confidence,
    "lift": lambda s: s.confidence / s.right,
    "representativity": lambda s: np.ones_like(s.both) * (s.rows - s.gaps.either) / s.rows,
    "leverage": lambda s: s.leverage,
    "conviction": _conviction,
    "zhangs_metric": _zhang,
    "jaccard": lambda s: s.both / (s.left + s.right - s.both),
    "certainty": lambda s: _ratio(s.confidence - s.right, 1 - s.right),
    "kulczynski": lambda s: (s.confidence + s.reverse_confidence) / 2,
}


def score(metric: str, supports: Supports) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return METRICS[metric](supports)


def reaches(metric: str, supports: Supports, threshold: float) -> NDArray[np.bool_]:
    """Also where round-off alone puts a score below the threshold, as it does 0.6 / 0.75 below 0.8."""
    scale = supports.both if metric in _SMALL else max(abs(threshold), 1.0)
    slack = _ROUND_OFF * scale if np.isfinite(threshold) else 0.0
    return score(metric, supports) >= threshold - slack
