"""EASE (Steck, 2019): each item is regressed on all others, in closed form.

With G the weighted co-occurrence matrix and P the inverse of G plus a ridge, item i weighs -P[i, j] / P[j, j]
for item j. Unlike a count, that weight discounts what other items already explain, and may be negative.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import CSR
from basket.jit.decorators import kernel
from basket.jit.threads import parallel_map
from basket.methods.fitting.purchases import Floats, Purchases
from basket.methods.fitting.training_set import Pairing, TrainingSet
from basket.similarity.pairs import Pairs

Matrix = NDArray[np.float32]
Codes = NDArray[np.uint32]
Statistic = Callable[[CSR, Floats], NDArray[Any]]
"""From groups, and a value for each of their entries, to something that adds up."""

_TILE = 256


@dataclass(frozen=True)
class Gram:
    """The weighted co-occurrences among the best sellers, in a lower triangle."""

    head: Codes
    """The best sellers, ascending."""
    squares: Floats
    """The sum of each one's squared values."""
    matrix: Matrix
    id_order: Codes

    @classmethod
    def of(cls, total: Callable[[Statistic], NDArray[Any]], pairing: Pairing, size: int) -> "Gram":
        """`total` sums a statistic over all groups."""
        squares, counts = total(_squares_and_counts)
        squares *= counts >= pairing.min_customers
        best = np.lexsort((pairing.id_order, -squares))[:size]
        head = np.sort(best[squares[best] > 0]).astype(np.uint32)
        return cls(head, squares[head], total(partial(_products, head)), pairing.id_order)

    @classmethod
    def of_training_set(
        cls, training: TrainingSet, valued: Callable[[Purchases], tuple[CSR, Floats]], size: int
    ) -> "Gram":
        """Summing chunk by chunk also keeps single precision from stalling on tens of millions of orders."""
        return cls.of(
            lambda statistic: training.total_by_chunk(lambda each: statistic(*valued(each))),
            training.pairing,
            size,
        )


def _squares_and_counts(groups: CSR, values: Floats) -> Floats:
    return np.array([np.bincount(groups.codes, values**2, groups.n_items), groups.counts], np.float64)


def _products(head: Codes, groups: CSR, values: Floats) -> Matrix:
    places = _places(head, groups.n_items)[groups.codes]
    kept, gram = (places >= 0) & (values > 0), np.zeros((len(head),) * 2, np.float32)
    offsets = groups.keeping(kept).offsets
    _add_gram(offsets, places[kept].view(np.uint32), values[kept].astype(np.float32), gram)
    return gram


@kernel
def _add_gram(offsets: NDArray[np.int64], codes: Codes, values: NDArray[np.float32], gram: Matrix) -> None:
    """Add the products of each group's values to the lower triangle. A group's codes ascend."""
    for group in range(len(offsets) - 1):
        start = np.uint64(offsets[group])
        for entry in range(start, np.uint64(offsets[group + 1])):
            row, value = gram[codes[entry]], values[entry]
            for other in range(start, entry + np.uint64(1)):
                row[codes[other]] += value * values[other]


def _places(head: Codes, n_items: int) -> NDArray[np.int32]:
    """Code -> its place in the head, or -1."""
    places = np.full(n_items, -1, np.int32)
    places[head] = np.arange(len(head))
    return places


class Ease:
    """The weights among the best sellers. Time grows with the cube of their number."""

    def __init__(self, gram: Gram, ridge: float, growth: float = 0.0) -> None:
        """An item's ridge grows by `growth` with each sale."""
        self.head, self._id_order = gram.head, gram.id_order
        self._place = _places(gram.head, len(gram.id_order))
        self.weights = gram.matrix.copy()
        self.weights[np.diag_indices(len(self.head))] += ridge * (1 + growth * gram.squares)
        invert_negated(self.weights)
        self.weights /= -self.weights.diagonal().copy()
        np.fill_diagonal(self.weights, 0)

    def covers(self, items: NDArray[np.integer]) -> NDArray[np.bool_]:
        return self._place[items] >= 0

    def of(self, items: NDArray[np.integer], neighbours: NDArray[np.integer]) -> Matrix:
        """The weight of each pair; 0 where an item is not among the best sellers."""
        if not len(self.head):
            return np.zeros(len(items), np.float32)
        rows, columns = self._place[items], self._place[neighbours]
        return self.weights[rows, columns] * ((rows >= 0) & (columns >= 0))

    def within(self, pairs: Pairs) -> tuple[NDArray[np.int64], Matrix]:
        """The positions of the pairs of two best sellers, and their weights."""
        rows = self._place[pairs.seeds]
        if (rows < 0).all():
            return np.zeros(0, np.int64), np.zeros(0, np.float32)
        rows, columns = pairs.per_pair(rows), self._place.take(pairs.neighbours)
        places = np.flatnonzero((rows >= 0) & (columns >= 0))
        return places, self.weights[rows[places], columns[places]]

    def most_negative(self, k: int) -> tuple[Codes, Codes, Matrix]:
        """Each item's `k` lowest weights below 0: the items, their neighbours and the weights."""
        items, neighbours = [self.head[:0]], [self.head[:0]]
        for first in range(0, len(self.head), 32):
            seeds = self.head[first : first + 32]
            columns = np.tile(self.head, len(seeds))
            block = Pairs(seeds, np.arange(len(seeds) + 1) * len(self.head), columns, columns)
            values = np.negative(self.weights[first : first + 32].ravel(), dtype=np.float64)
            sizes, places = block.best(values, k, self._id_order)
            items.append(seeds.repeat(sizes))
            neighbours.append(columns[places])
        pairs = np.concatenate(items), np.concatenate(neighbours)
        return *pairs, self.of(*pairs)

    def hits(self, known: Any, wanted: Any, length: int) -> Floats:
        """For each row of two SciPy matrices: how many wanted items are among the best new ones."""
        if len(self.head) <= length:
            return np.zeros(known.shape[0])
        known, wanted = (each[:, self.head].toarray().astype(np.float32) for each in (known, wanted))
        lists = np.argpartition(np.where(known > 0, np.inf, -(known @ self.weights)), length)[:, :length]
        return np.take_along_axis(wanted * (known == 0), lists, axis=1).sum(axis=1, dtype=np.float64)


def invert_negated(matrix: Matrix) -> None:
    """Turn the lower triangle of a positive definite matrix into minus its whole inverse, in place.

    This is the sweep operator, a tile at a time. LAPACK would round differently on each number of threads;
    here the tiles are fixed, so the result is the same to the bit.
    """
    tiles = [slice(first, min(first + _TILE, len(matrix))) for first in range(0, len(matrix), _TILE)]
    for pivot in tiles:
        _sweep(matrix, pivot, tiles)
    for tile in tiles:
        matrix[: tile.start, tile] = matrix[tile, : tile.start].T
        matrix[tile, tile] = _mirrored(matrix[tile, tile])


def _sweep(matrix: Matrix, pivot: slice, tiles: list[slice]) -> None:
    corner = _mirrored(matrix[pivot, pivot])
    inverse = np.linalg.inv(corner.astype(np.float64)).astype(np.float32)
    column = np.concatenate((matrix[pivot, : pivot.start].T, corner, matrix[pivot.stop :, pivot]))

    def update(tile: slice) -> None:
        scaled = column[tile] @ inverse
        matrix[tile, : tile.stop] -= scaled @ column[: tile.stop].T
        if tile.start < pivot.start:
            matrix[pivot, tile] = scaled.T
        else:
            matrix[tile, pivot] = scaled

    parallel_map(update, [tile for tile in reversed(tiles) if tile != pivot])
    matrix[pivot, pivot] = -inverse


def _mirrored(square: Matrix) -> Matrix:
    return np.tril(square) + np.tril(square, -1).T
