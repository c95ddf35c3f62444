"""Numbers that put customers and items in the order of their ids."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

if TYPE_CHECKING:
    from basket.data import AnyBaskets, Baskets

_GLANCE = 1000


def owners(baskets: "Baskets", by_text: bool = False) -> NDArray[np.int64]:
    """Basket -> the number of its customer, in the order of their ids. Each guest's order follows alone."""
    customer = baskets.orders["customer"]
    guest = customer.is_null().to_numpy()
    if guest.all():
        return np.arange(len(baskets))
    # One id stands for each run of a customer's orders.
    is_first = customer.ne_missing(customer.shift()).to_numpy() & ~guest
    ids = customer.filter(is_first)
    owner = _ranks(ids if ids.dtype.is_numeric() and not by_text else ids.cast(pl.String))
    known, owner = owner.max() + 1, owner[is_first.cumsum() - 1]
    owner[guest] = known + np.arange(guest.sum())
    return owner


def _ranks(ids: pl.Series) -> NDArray[np.int64]:
    """Each id's place among the different ones. Only those are sorted, as text sorts slowly.

    As in the reader, texts are told apart by a 64-bit hash.
    """
    if ids.head(_GLANCE).is_sorted() and (ids[1:] > ids[:-1]).all():
        return np.arange(len(ids))
    if ids.dtype != pl.String:
        return ids.rank("dense").to_numpy().astype(np.int64) - 1
    number = (
        ids.to_frame().lazy().select(pl.first().hash().rank("dense") - 1).collect().to_series().to_numpy()
    )
    row, rank = np.empty((2, number.max() + 1), np.int64)
    row[number] = np.arange(len(ids))
    # Adding "" lays the texts side by side, where they are quicker to compare.
    rank[(ids.gather(row) + "").arg_sort().to_numpy()] = np.arange(len(row))
    return rank[number]


def id_order(baskets: "AnyBaskets") -> NDArray[np.uint32]:
    """Code -> the item's place among the sorted ids, by which ties break."""
    is_text = baskets.untyped_catalogue["item"].dtype == pl.String
    places = baskets.ids.to_physical().cast(pl.UInt32) + 1 if is_text else baskets.ids.rank("ordinal")
    return places.cast(pl.UInt32).to_numpy(writable=True)
