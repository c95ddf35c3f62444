"""On a first run, a second process compiles some of a build's kernels, as numba uses one core for that.

The demo's own process starts on the miner, which takes longest. By then the others are in the cache.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from basket.demo.shop import generate_shop
from basket.ingest import read
from basket.ingest.numbering import numbered
from basket.jit.compiler import has_compiled
from basket.jit.threads import thread_count
from basket.methods.base import Fitted
from basket.methods.fitting.training_set import TrainingSet
from basket.model.building import fit_methods, methods_to_fit
from basket.settings.building import BuildSettings

_ORDERS = 2000


@contextmanager
def head_start() -> Iterator[None]:
    """Nothing depends on the other process: what it has not compiled, this one does."""
    numbered(np.zeros(1, np.uint64))  # the first kernel of any read shows whether the cache is empty
    if not has_compiled() or thread_count() == 1:
        yield
        return
    command, quiet = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as other:
        try:
            yield
        finally:
            other.kill()


def learn_without_mining() -> Fitted:
    shop, settings = generate_shop(_ORDERS), BuildSettings()
    training = TrainingSet(read(shop.lines, catalogue=shop.types), settings.min_customers)
    methods = [method for method in methods_to_fit(training, settings) if not method.mines]
    return fit_methods(methods, training, settings)


if __name__ == "__main__":
    learn_without_mining()
