"""The same work as on one machine, run on Spark.

`partitions` runs `Partitions` on a cluster, `frames` takes DataFrames in and out, and `session` starts a
job's Spark. `reading` and `tables` are the public functions that take a DataFrame; they import pyspark only
for one.
"""

import sys
from typing import TYPE_CHECKING, TypeGuard

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def is_spark_frame(source: object) -> "TypeGuard[DataFrame]":
    sql = sys.modules.get("pyspark.sql")
    return sql is not None and isinstance(source, sql.DataFrame)
