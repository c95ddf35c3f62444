"""Baskets in several parts, as on a cluster, but in memory."""

import pickle
from dataclasses import replace

import numpy as np
from numba import cloudpickle

from basket.baskets.indexes import owners
from basket.baskets.parts import Parts
from basket.baskets.split import SplitBaskets


class ShippedParts(Parts):
    """Work is pickled on its way, and so may not refer to any parts."""

    def gather(self, work):
        return super().gather(shipped(work))

    def map(self, work):
        return ShippedParts(self.gather(work))

    def regroup(self, split, join, count):
        return ShippedParts(super().regroup(shipped(split), shipped(join), count).gather(lambda part: part))

    def __reduce__(self):
        raise TypeError("Work for the parts refers to parts.")


def shipped(value):
    return pickle.loads(cloudpickle.dumps(value))


def in_parts(baskets, count=3):
    owner, numbered = owners(baskets), replace(baskets, places=np.arange(len(baskets)), views=None)
    parts = ShippedParts([shipped(numbered.take(np.flatnonzero(owner % count == n))) for n in range(count)])
    return SplitBaskets(parts, baskets.catalogue, len(baskets), baskets.has_amounts, baskets.report)
