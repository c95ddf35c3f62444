"""From ratings to baskets: a customer's basket is what they liked."""

from dataclasses import replace

import polars as pl

from basket.data.baskets import Baskets

_ROUND_OFF = 1e-9  # so that equal ratings are never above their own mean


def is_liked(rule: float | str) -> pl.Expr:
    """For a frame of ratings. The rule is the lowest liked rating, `customer_mean` or `item_mean`."""
    rating = pl.col("rating")
    if isinstance(rule, str):
        return rating > rating.mean().over("customer" if rule == "customer_mean" else "code") + _ROUND_OFF
    return rating >= rule


def with_ratings(baskets: Baskets, ratings: pl.DataFrame) -> Baskets:
    """The baskets of other ratings of the same products. Customers keep their dates and segments."""
    liked = Baskets.from_ratings(ratings.filter("liked"), baskets.catalogue)
    orders = liked.orders.select("customer").join(baskets.orders, "customer", "left", maintain_order="left")
    return replace(liked, orders=orders, ratings=ratings)
