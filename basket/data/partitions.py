"""Work on data that comes in partitions, written once for one machine and for a cluster."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import add
from typing import Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")
P = TypeVar("P")


class Partitions(Generic[T]):
    """Values that are worked on one at a time. These are in memory; `spark` keeps them on Spark.

    On a cluster, work is pickled with all that it refers to, and may run more than once. So it must not
    change its partition or anything else, hold other `Partitions`, or name a kernel other than through a
    function of some module.
    """

    def __init__(self, values: Sequence[T]) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def count_for(self, lines: int) -> int:
        """How many partitions this many order lines should make."""
        return len(self)

    def gather(self, work: Callable[[T], U]) -> list[U]:
        """Each partition's result, in order. All come to the caller, so they must not grow with the lines."""
        return [work(value) for value in self._values]

    def total(self, work: Callable[[T], U]) -> U:
        """The sum of the partitions' results."""
        return reduce(add, self.gather(work))

    def map(self, work: Callable[[T], U]) -> "Partitions[U]":
        """The results as partitions. On a cluster they are worked out anew for each use, unless `kept`."""
        return Partitions(self.gather(work))

    def kept(self) -> "Partitions[T]":
        """The same partitions, for several uses."""
        return self

    def regroup(
        self, split: Callable[[T], Iterable[tuple[int, P]]], join: Callable[[int, list[P]], U], count: int
    ) -> "Partitions[U]":
        """A shuffle into `count` partitions. `split` yields blocks, each with its new partition's number.

        `join` gets that number and its blocks, in the order of the partitions that they come from; maybe
        none.
        """
        blocks: list[list[P]] = [[] for _ in range(count)]
        for value in self._values:
            for number, block in split(value):
                blocks[number].append(block)
        return Partitions([join(number, each) for number, each in enumerate(blocks)])
