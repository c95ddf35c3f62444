"""Orders as sparse matrices, whose products are counts and sums."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from basket.analysis.differences import Floats
from basket.data import Baskets


def incidence(baskets: Baskets, values: Floats | None = None) -> csr_array:
    """Orders by items, with 1 or the given value for each line."""
    cells = np.ones(len(baskets.codes)) if values is None else values
    return csr_array((cells, baskets.codes, baskets.offsets), shape=(len(baskets), baskets.n_items))


def one_hot(labels: NDArray[np.integer], width: int) -> csr_array:
    """A row for each label, with a 1 in its column."""
    return csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), shape=(len(labels), width))
