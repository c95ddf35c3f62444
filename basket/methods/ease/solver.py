"""EASE (Steck, 2019): each item is regressed on all others, in closed form.

With G the weighted co-occurrence matrix and P the inverse of G plus a ridge, item i weighs -P[i, j] / P[j, j]
for item j. Unlike a count, that weight discounts what other items already explain, and may be negative.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import chunks
from basket.data.csr import CSR, spans
from basket.jit.decorators import kernel
from basket.jit.threads import parallel_map
from basket.methods.fitting.purchases import Floats, Purchases
from basket.methods.fitting.training_set import TrainingSet
from basket.similarity.pairs import Pairs

Matrix = NDArray[np.float32]
Codes = NDArray[np.uint32]

_TILE = 256


@dataclass(frozen=True)
class Gram:
    """The weighted co-occurrences among the best sellers, in a lower triangle."""

    head: Codes
    """The best sellers, ascending."""
    matrix: Matrix
    id_order: Codes

    @classmethod
    def of(
        cls, products: Callable[[Codes], Matrix], sales: NDArray[Any], id_order: Codes, size: int
    ) -> "Gram":
        """Of the `size` items with the most `sales` above 0."""
        sold = np.flatnonzero(sales > 0)
        head = np.sort(sold[np.lexsort((id_order[sold], -sales[sold]))[:size]]).astype(np.uint32)
        return cls(head, products(head), id_order)

    @classmethod
    def of_training_set(
        cls,
        training: TrainingSet,
        valued: Callable[[Purchases], tuple[CSR, Floats]],
        sales: NDArray[Any],
        size: int,
    ) -> "Gram":
        """Summing chunk by chunk also keeps single precision from stalling on tens of millions of orders."""
        return cls.of(
            lambda head: training.total_by_chunk(lambda each: products_of(*valued(each), head)),
            sales * (training.baskets.counts >= training.pairing.min_customers),
            training.pairing.id_order,
            size,
        )


def products_of(groups: CSR, values: Floats, head: Codes) -> Matrix:
    """The lower triangle of a Gram matrix. There is a value for each entry of the groups."""
    gram, places = np.zeros((len(head),) * 2, np.float32), _places(head, groups.n_items)
    _add_gram(
        *groups.arrays, values, places, np.empty(len(head), np.uint32), np.empty(len(head), np.float32), gram
    )
    return gram


@kernel
def _add_gram(
    offsets: NDArray[np.int64],
    codes: Codes,
    values: Floats,
    places: NDArray[np.int32],
    columns: Codes,
    factors: Matrix,
    gram: Matrix,
) -> None:
    """Add the products of each group's values. Its codes ascend. `columns` and `factors` are scratch."""
    for group in range(len(offsets) - 1):
        size = np.uint64(0)
        for entry in range(np.uint64(offsets[group]), np.uint64(offsets[group + 1])):
            place, value = places[codes[entry]], np.float32(values[entry])
            if place >= 0 and value > 0:
                columns[size], factors[size] = place, value
                size += np.uint64(1)
                for other in range(size):
                    gram[np.uint32(place), columns[other]] += value * factors[other]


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
        self.weights[np.diag_indices(len(self.head))] += ridge * (1 + growth * gram.matrix.diagonal())
        invert_negated(self.weights)
        self.weights /= -self.weights.diagonal().copy()
        np.fill_diagonal(self.weights, 0)

    def covers(self, items: NDArray[np.integer]) -> NDArray[np.bool_]:
        return self._place[items] >= 0

    def of(self, items: NDArray[np.integer], neighbours: NDArray[np.integer]) -> Matrix:
        """The weight of each pair of best sellers."""
        return self.weights[self._place[items], self._place[neighbours]]

    def within(self, pairs: Pairs) -> tuple[NDArray[np.int64], Matrix]:
        """The positions of the pairs of two best sellers, and their weights."""
        rows = self._place[pairs.seeds]
        firsts, ends = pairs.bounds[:-1][rows >= 0], pairs.bounds[1:][rows >= 0]
        places, rows = spans(firsts, ends), rows[rows >= 0].repeat(ends - firsts)
        columns = self._place.take(pairs.neighbours.take(places))
        both = np.flatnonzero(columns >= 0)
        return places[both], self.weights[rows[both], columns[both]]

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

    def gains(self, known: Any, wanted: Any, length: int) -> Floats:
        """By row of two SciPy matrices: the discounted gain of wanted items among the best new ones."""
        known, wanted = (each[:, self.head].astype(np.float32) for each in (known, wanted))
        scores = known @ self.weights
        scores[known.nonzero()] = -np.inf
        rows, columns = wanted.nonzero()
        ranks = np.zeros(len(rows))
        for some in chunks(len(rows), _TILE):
            ranks[some] = (scores[rows[some]] >= scores[rows[some], columns[some], None]).sum(axis=1)
        found = (ranks <= length) & (scores[rows, columns] > 0)
        return np.bincount(rows, found / np.log2(ranks + 1), len(scores)).astype(np.float64)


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
