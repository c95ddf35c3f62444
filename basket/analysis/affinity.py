"""Affinity: how often two categories meet, against a shop where each mixes as much but has no favourites.

In a weekly shop everything meets everything, so plain lift is high for all pairs.
"""

import numpy as np
from numpy.typing import NDArray

from basket.analysis.differences import Floats

FEWEST = 10
"""A pair has an affinity if it meets this often, or is expected to."""


def pulls(orders: NDArray[np.integer], meetings: NDArray[np.number]) -> Floats:
    """Two categories are expected to meet as often as the product of their pulls.

    `meetings` sums each one's orders with each other one. This is the model of quasi-independence (Goodman,
    1968). With under four categories it would fit any counts exactly, so one factor for all pairs stands in.
    """
    if len(orders) < 4:
        return orders * np.sqrt(meetings.sum() / max(orders.sum() ** 2 - orders @ orders, 1))
    pull = meetings / np.sqrt(max(meetings.sum(), 1))
    for _ in range(200):
        pull = np.sqrt(pull * meetings / np.maximum(pull.sum() - pull, 1e-12))
    return pull
