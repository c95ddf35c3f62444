"""The three table functions, which answer a Spark DataFrame with a Spark DataFrame."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec

import polars as pl

from basket.data import AnyBaskets
from basket.data.split import SplitBaskets
from basket.errors import SettingError
from basket.mining import itemsets, rules
from basket.similarity import neighbours
from basket.spark import is_spark_frame

P = ParamSpec("P")


def _on_either_engine(
    function: Callable[Concatenate[AnyBaskets, P], pl.DataFrame],
) -> Callable[Concatenate[Any, P], Any]:
    @wraps(function)
    def table(baskets: Any, *arguments: P.args, **options: P.kwargs) -> Any:
        if is_spark_frame(baskets):
            from basket.spark.reading import read

            if reading := sorted(options.keys() & {"order", "item", "customer", "time"}):
                raise SettingError(
                    f"{reading[0]} is a setting of reading; pass basket.read(frame, {reading[0]}=...)."
                )
            baskets = read(baskets)
        result = function(baskets, *arguments, **options)
        if (
            not isinstance(baskets, SplitBaskets)
            or (spark := getattr(baskets.partitions, "session", None)) is None
        ):
            return result
        from basket.spark.frames import as_spark_frame

        return as_spark_frame(result, spark)

    return table


frequent_itemsets = _on_either_engine(itemsets.frequent_itemsets)
association_rules = _on_either_engine(rules.association_rules)
similar_items = _on_either_engine(neighbours.similar_items)
