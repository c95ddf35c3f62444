"""Spark DataFrames as partitions, and results as Spark DataFrames."""

from collections.abc import Iterator
from functools import partial

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from basket.data.split import SplitBaskets
from basket.errors import InputError
from basket.ingest.partitioned import InputSplit, read_partitioned
from basket.ingest.table import SAMPLE_ROWS
from basket.settings.reading import ReadSettings
from basket.spark.partitions import Batches, SparkPartitions
from basket.spark.session import blaming_spark, refuse_connect

_BLOCK_ROWS = 250_000
_PLAIN_ARROW = pl.CompatLevel.oldest()


def read_spark_frame(frame: DataFrame, settings: ReadSettings) -> SplitBaskets:
    """The driver sees the first rows, to recognise the columns. Each partition is an input split."""
    refuse_connect(frame)
    names = frame.columns
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The frame has two columns named {twice[0]!r}; rename or drop one.")
    # Spark would take a dot in a name for a path, and names that differ only in case for the same.
    frame = _with_clock_times(frame.toDF(*(f"c{number}" for number in range(len(names)))))
    if not (count := frame.rdd.getNumPartitions()):
        frame, count = frame.repartition(1), 1
    with blaming_spark():
        sample = pl.DataFrame(frame.limit(SAMPLE_ROWS).toArrow().rename_columns(names))
    return read_partitioned(
        SparkPartitions(frame, partial(_as_split, sample.clear()), count), sample, settings
    )


def _with_clock_times(frame: DataFrame) -> DataFrame:
    """A timestamp is read as the session shows it. Arrow would give it in UTC here and in a zone there."""
    zoned = {name: frame[name] for name, kind in frame.dtypes if kind == "timestamp"}
    return frame.withColumns({name: column.cast("timestamp_ntz") for name, column in zoned.items()})


def _as_split(empty: pl.DataFrame, number: int, batches: Batches) -> InputSplit:
    filled = list(batches)
    lines = pl.DataFrame(pa.Table.from_batches(filled).rename_columns(empty.columns)) if filled else empty
    return InputSplit(number, lines, table=0)


def as_spark_frame(table: pl.DataFrame, spark: SparkSession) -> DataFrame:
    """The rows travel in compressed blocks, and become Spark's rows on the executors."""
    schema = from_arrow_schema(table.clear().to_arrow(compat_level=_PLAIN_ARROW).schema)
    blocks = [
        [block.write_ipc_stream(None, compression="lz4", compat_level=_PLAIN_ARROW).getvalue()]
        for block in table.iter_slices(_BLOCK_ROWS)
    ]
    cells = spark.createDataFrame(pa.table({"block": pa.chunked_array(blocks, pa.binary())}))
    return cells.mapInArrow(partial(_unpacked, to_arrow_schema(schema)), schema)


def _unpacked(schema: pa.Schema, batches: Batches) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for block in batch["block"]:
            yield from pa.ipc.open_stream(block.as_buffer()).read_all().cast(schema).to_batches()
