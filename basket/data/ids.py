"""Numbers that put customers and items in the order of their ids."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

if TYPE_CHECKING:
    from basket.data import AnyBaskets, Baskets


def owners(baskets: "Baskets", by_text: bool = False) -> NDArray[np.int64]:
    """Basket -> the number of its customer, in the order of their ids. Each guest's order follows alone."""
    customer = baskets.orders["customer"]
    guest = customer.is_null().to_numpy()
    if guest.all():
        return np.arange(len(baskets))
    ids = customer.drop_nulls().unique()
    ids = ids.gather((ids.cast(pl.String) if by_text else ids).arg_sort())
    owner = customer.replace_strict(ids, np.arange(len(ids)), default=-1).to_numpy(writable=True)
    owner[guest] = len(ids) + np.arange(guest.sum())
    return owner


def id_order(baskets: "AnyBaskets") -> NDArray[np.uint32]:
    """Code -> the item's place among the sorted ids, by which ties break."""
    is_text = baskets.catalogue["item"].dtype == pl.String
    places = baskets.ids.to_physical().cast(pl.UInt32) + 1 if is_text else baskets.ids.rank("ordinal")
    return places.cast(pl.UInt32).to_numpy(writable=True)
