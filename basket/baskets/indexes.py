"""Other ways into the baskets: by customer, and by row sizes."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets.baskets import Baskets


def owners(baskets: Baskets) -> NDArray[np.int64]:
    """Basket -> the number of its customer, in the order of their ids. Each guest's order follows alone."""
    customer = baskets.orders["customer"]
    guest = customer.is_null().to_numpy()
    if guest.all():
        return np.arange(len(baskets))
    owner = customer.rank("dense").fill_null(0).cast(pl.Int64).to_numpy() - 1
    owner[guest] = owner.max() + 1 + np.arange(guest.sum())
    return owner


def starts(sizes: NDArray[np.integer] | NDArray[np.bool_]) -> NDArray[np.int64]:
    """The offsets of rows with these sizes."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets
