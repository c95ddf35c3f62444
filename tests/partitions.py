"""Baskets in several partitions, as on a cluster, but in memory."""

import pickle
from dataclasses import replace

import numpy as np
from numba import cloudpickle

from basket.data.ids import owners
from basket.data.partitions import Partitions
from basket.data.split import SplitBaskets


class ShippedPartitions(Partitions):
    """Work is pickled on its way, and so may not refer to any partitions."""

    def gather(self, work):
        return super().gather(shipped(work))

    def map(self, work):
        return ShippedPartitions(self.gather(work))

    def regroup(self, split, join, count):
        return ShippedPartitions(
            super().regroup(shipped(split), shipped(join), count).gather(lambda part: part)
        )

    def __reduce__(self):
        raise TypeError("Work for the parts refers to parts.")


def shipped(value):
    return pickle.loads(cloudpickle.dumps(value))


def partitioned(baskets, count=3):
    owner, numbered = owners(baskets), replace(baskets, places=np.arange(len(baskets)), views=None)
    partitions = ShippedPartitions(
        [shipped(numbered.take(np.flatnonzero(owner % count == n))) for n in range(count)]
    )
    return SplitBaskets(partitions, baskets.catalogue, len(baskets), baskets.has_amounts, baskets.report)
