"""`Partitions` on Spark: they are those of a DataFrame, and all work runs in `mapInArrow`."""

import itertools
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from math import ceil
from operator import add
from typing import Any, TypeVar
from uuid import uuid4

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession

from basket import __version__
from basket.data.partitions import Partitions
from basket.errors import BasketError, ClusterError
from basket.jit.environment import environment
from basket.spark import cells
from basket.spark.session import PARTITIONS, blaming_spark

T = TypeVar("T")
U = TypeVar("U")
P = TypeVar("P")
Batches = Iterable[pa.RecordBatch]
Load = Callable[[int, Batches], T]
"""A partition's number and its rows -> its value."""
Split = Callable[[T], Iterable[tuple[int, Any]]]

_FEWEST_LINES, _MOST_LINES = 20_000, 4_000_000
"""Lines in a partition. With fewer, a task costs more than its work; more would strain an executor."""
_FAN_IN = 8
"""The most results that are added up in one place."""


class SparkPartitions(Partitions[T]):
    def __init__(
        self, frame: DataFrame, load: Load[T], count: int, caches: tuple["_Cache", ...] = ()
    ) -> None:
        self._frame, self._load, self._count, self._caches = frame, load, count, caches

    @classmethod
    def of(cls, spark: SparkSession, values: Sequence[T]) -> "SparkPartitions[T]":
        """From small values of the driver, such as the names of files."""
        numbers = spark.range(len(values), numPartitions=len(values))
        return cls(numbers, lambda number, _: values[number], len(values))

    @property
    def session(self) -> SparkSession:
        return self._frame.sparkSession

    def __len__(self) -> int:
        return self._count

    def count_for(self, lines: int) -> int:
        if given := self.session.conf.get(PARTITIONS, None):
            return int(given)
        cores = self.session.sparkContext.defaultParallelism
        return max(min(cores, ceil(lines / _FEWEST_LINES)), ceil(lines / _MOST_LINES), 1)

    def gather(self, work: Callable[[T], U]) -> list[U]:
        with blaming_spark():
            batches = self._cells(partial(_to_own_partition, work), 1).toArrow().to_batches()
        return _values(batches)

    def total(self, work: Callable[[T], U]) -> U:
        """Many results are added up on the cluster first, so that the driver never holds them all."""
        sums = self.map(work)
        while len(sums) > _FAN_IN:
            sums = sums.regroup(_to_next_sum, lambda _, some: reduce(add, some), ceil(len(sums) / _FAN_IN))
        return reduce(add, sums.gather(lambda value: value))

    def map(self, work: Callable[[T], U]) -> "SparkPartitions[U]":
        return SparkPartitions(self._frame, partial(_after, self._load, work), len(self), self._caches)

    def kept(self) -> "SparkPartitions[T]":
        if isinstance(self._load, _FromCells):  # caching the blocks saves a further pass
            frame, load = self._frame, self._load
        else:
            frame = self._cells(partial(_to_own_partition, lambda value: value), 1)
            load = _FromCells(lambda _, values: values[0])
        return SparkPartitions(frame, load, len(self), (*self._caches, _Cache(frame)))

    def regroup(
        self, split: Callable[[T], Iterable[tuple[int, P]]], join: Callable[[int, list[P]], U], count: int
    ) -> "SparkPartitions[U]":
        frame = self._cells(split, count).repartitionById(count, "part")
        return SparkPartitions(frame, _FromCells(join), count, self._caches)

    def _cells(self, split: Split[T], count: int) -> DataFrame:
        task = partial(_task, __version__, self._load, split, count)
        # Spark answers a plan from the cache of any equal one, though the files behind it may have changed.
        vars(task)["unlike_any_other"] = uuid4()
        return self._frame.mapInArrow(task, cells.SCHEMA)


class _FromCells:
    """Loads a partition from cells."""

    def __init__(self, join: Callable[[int, list[Any]], Any]) -> None:
        self._join = join

    def __call__(self, number: int, batches: Batches) -> Any:
        return self._join(number, _values(batches))


class _Cache:
    """Spark keeps the frame, in memory or on disk, for as long as any partitions refer to this."""

    def __init__(self, frame: DataFrame) -> None:
        frame.persist()
        # On a thread of its own, as garbage may be collected in the middle of another call to the JVM.
        release = threading.Thread(target=_release, args=[frame], daemon=True)
        weakref.finalize(self, release.start).atexit = False


def _release(frame: DataFrame) -> None:
    with suppress(Exception):  # a session that has stopped keeps nothing
        frame.unpersist()


def _task(
    release: str, load: Load[T], split: Split[T], count: int, batches: Batches
) -> Iterator[pa.RecordBatch]:
    """What an executor runs.

    A user's error goes to all `count` partitions in place of their blocks. Were it raised, Spark would try
    again.
    """
    task, serials = _context(), itertools.count()
    try:
        if release != __version__:
            raise ClusterError(f"An executor has basket {__version__}; install {release}, as on the driver.")
        with environment({"BASKET_THREADS": str(task.cpus())}):
            for part, block in split(load(task.partitionId(), batches)):
                yield from cells.of(block, part, task.partitionId(), serials)
    except BasketError as error:
        for part in range(count):
            yield from cells.of(error, part, task.partitionId(), serials)


def _values(batches: Batches) -> list[Any]:
    values = cells.values(batches)
    for value in values:
        if isinstance(value, BasketError):
            raise value
    return values


def _context() -> TaskContext:
    task = TaskContext.get()
    assert task is not None, "only an executor runs this"
    return task


def _after(load: Load[T], work: Callable[[T], U], number: int, batches: Batches) -> U:
    return work(load(number, batches))


def _to_own_partition(work: Callable[[T], U], value: T) -> list[tuple[int, U]]:
    return [(_context().partitionId(), work(value))]


def _to_next_sum(value: T) -> list[tuple[int, T]]:
    return [(_context().partitionId() // _FAN_IN, value)]
