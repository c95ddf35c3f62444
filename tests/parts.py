"""Baskets in several parts, as on a cluster, but in memory."""

import pickle

import numpy as np

from basket.baskets.indexes import owners
from basket.baskets.parts import Parts
from basket.baskets.split import SplitBaskets


def in_parts(baskets, count=3):
    owner = owners(baskets)
    parts = [pickle.loads(pickle.dumps(baskets.take(np.flatnonzero(owner % count == n)))) for n in range(count)]
    return SplitBaskets(Parts(parts), baskets.catalogue, len(baskets), baskets.has_amounts, baskets.report)
