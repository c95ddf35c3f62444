"""EASE (Steck, 2019): each item is regressed on all others, in closed form.

With G the weighted co-occurrence matrix and P the inverse of G plus a ridge, item i weighs -P[i, j] / P[j, j]
for item j. Unlike a count, that weight discounts what other items already explain, and may be negative.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.native.threads import in_parallel, thread_count
from basket.similarity.groups import Groups
from basket.similarity.pairs import Pairs
from basket.training import kernels
from basket.training.purchases import Floats, Purchases

Matrix = NDArray[np.float32]

_TILE = 256


class Ease:
    """The weights among the `size` best sellers. Time grows with the cube of that size."""

    def __init__(
        self, purchases: Purchases, groups: Groups, values: Floats, size: int, ridge: float, growth: float
    ) -> None:
        """`values` has one for each entry of the groups. An item's ridge grows by `growth` with each sale."""
        self._id_order = purchases.id_order
        counts = np.bincount(groups.codes, values**2, groups.n_items) * (
            groups.counts >= purchases.min_customers
        )
        best = np.lexsort((purchases.id_order, -counts))[:size]
        self.head = np.sort(best[counts[best] > 0]).astype(np.uint32)
        self._place = np.full(groups.n_items, -1, np.int32)
        self._place[self.head] = np.arange(len(self.head))
        self.weights = self._gram(groups, values)
        self.weights[np.diag_indices(len(self.head))] += ridge * (1 + growth * counts[self.head])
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

    def most_negative(self, k: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        """The pairs of each item's `k` lowest weights below 0."""
        items, neighbours = [self.head[:0]], [self.head[:0]]
        for first in range(0, len(self.head), 32):
            seeds = self.head[first : first + 32]
            columns = np.tile(self.head, len(seeds))
            block = Pairs(seeds, np.arange(len(seeds) + 1) * len(self.head), columns, columns)
            values = np.negative(self.weights[first : first + 32].ravel(), dtype=np.float64)
            sizes, places = block.best(values, k, self._id_order)
            items.append(seeds.repeat(sizes))
            neighbours.append(columns[places])
        return np.concatenate(items), np.concatenate(neighbours)

    def hits(self, known: Any, wanted: Any, length: int) -> Floats:
        """For each row of two SciPy matrices: how many wanted items are among the best new ones."""
        if len(self.head) <= length:
            return np.zeros(known.shape[0])
        known, wanted = (each[:, self.head].toarray().astype(np.float32) for each in (known, wanted))
        lists = np.argpartition(np.where(known > 0, np.inf, -(known @ self.weights)), length)[:, :length]
        return np.take_along_axis(wanted * (known == 0), lists, axis=1).sum(axis=1, dtype=np.float64)

    def _gram(self, groups: Groups, values: Floats) -> Matrix:
        kept = self.covers(groups.codes) & (values > 0)
        groups, gram = groups.keeping(kept), np.zeros((len(self.head),) * 2, np.float32)
        kernels.add_gram(
            groups.offsets, self._place[groups.codes].view(np.uint32), values[kept].astype(np.float32), gram
        )
        return gram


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

    _for_each(update, [tile for tile in reversed(tiles) if tile != pivot])
    matrix[pivot, pivot] = -inverse


def _mirrored(square: Matrix) -> Matrix:
    return np.tril(square) + np.tril(square, -1).T


def _for_each(work: Callable[[slice], None], tiles: list[slice]) -> None:
    waiting = iter(tiles)
    in_parallel(lambda _: list(map(work, waiting)), min(thread_count(), len(tiles)))
