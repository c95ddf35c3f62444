"""Work on data that comes in parts, written once for one machine and for a cluster."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import add
from typing import Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")
P = TypeVar("P")


class Parts(Generic[T]):
    """Values that are worked on one at a time. These are in memory; `distributed` keeps them on Spark.

    On a cluster, work is pickled with all that it refers to, and may run more than once. So it must not
    change its part or anything else, hold other `Parts`, or name a kernel other than through a function
    of some module.
    """

    def __init__(self, values: Sequence[T]) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def count_for(self, lines: int) -> int:
        """How many parts this many order lines should make."""
        return len(self)

    def gather(self, work: Callable[[T], U]) -> list[U]:
        """Each part's result, in order. These come to the caller, so they should not grow with the lines."""
        return [work(value) for value in self._values]

    def total(self, work: Callable[[T], U]) -> U:
        """The sum of the parts' results."""
        return reduce(add, self.gather(work))

    def map(self, work: Callable[[T], U]) -> "Parts[U]":
        """The results as parts. On a cluster they are worked out anew for each use, unless `kept`."""
        return Parts(self.gather(work))

    def kept(self) -> "Parts[T]":
        """The same parts, for several uses."""
        return self

    def regroup(
        self, split: Callable[[T], Iterable[tuple[int, P]]], join: Callable[[int, list[P]], U], count: int
    ) -> "Parts[U]":
        """`count` new parts. `split` cuts a part into pieces, each with the number of the part it goes to.

        `join` gets that number and its pieces, in the order of the parts that they come from; maybe none.
        """
        pieces: list[list[P]] = [[] for _ in range(count)]
        for value in self._values:
            for number, piece in split(value):
                pieces[number].append(piece)
        return Parts([join(number, each) for number, each in enumerate(pieces)])
