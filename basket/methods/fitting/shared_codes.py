"""Bring view events into the vocabulary of the orders."""

from dataclasses import replace

import numpy as np
import polars as pl

from basket.data import Baskets
from basket.data.csr import CSR


def with_shared_codes(baskets: Baskets) -> Baskets:
    """Items that were viewed and never bought join the catalogue's end, and the views take its codes."""
    if (views := baskets.views) is None:
        return baskets
    catalogue = baskets.catalogue
    viewed = views.catalogue.with_columns(pl.col("item").cast(catalogue.schema["item"], strict=False))
    ids = viewed["item"]
    if "variants" in catalogue.columns:
        products = (
            catalogue.select("item", "aliases")
            .explode("aliases")
            .drop_nulls()
            .unique("aliases", keep="first")
        )
        ids = ids.replace(products["aliases"], products["item"])
    unsold = viewed.filter(~ids.is_in(catalogue["item"].implode())).with_columns(count=0)
    unsold = unsold.select(
        pl.col(n).cast(kind) for n, kind in catalogue.schema.items() if n in unsold.columns
    )
    catalogue = pl.concat([catalogue, unsold], how="diagonal")
    code = ids.replace_strict(catalogue["item"], np.arange(catalogue.height), default=-1).fill_null(-1)
    seen = CSR.of(views).recoded(code.to_numpy(), catalogue.height)
    views = Baskets(seen.offsets, seen.codes, catalogue.with_columns(count=seen.counts), views.orders)
    return replace(baskets, catalogue=catalogue, views=views)
