"""The best candidates of held-out carts, on which the blend's factors are fitted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from basket.data.chunking import row_chunks
from basket.data.csr import CSR, CSRArrays, row_numbers, starts
from basket.jit.decorators import kernel
from basket.jit.threads import parallel_map
from basket.similarity.pairs import Pairs

_SHARPNESS = 1.5  # a candidate's chance is taken to grow with this power of its score
_SMALL = 0.01  # below this score the power gives way to a straight line, so that a score may be 0 or less
_AT_ONCE = 1 << 19  # scores


def as_matrix(offsets: NDArray[np.int64], columns: NDArray[Any], values: Any, width: int) -> Any:
    """A SciPy matrix that keeps the entries in their order."""
    values = np.broadcast_to(values, len(columns)).astype(np.float32)
    return sparse.csr_array((values, columns.astype(np.int32), offsets), shape=(len(offsets) - 1, width))


@dataclass(frozen=True)
class Shortlists:
    """The carts whose hidden item is among their best candidates. The others could not teach much."""

    carts: NDArray[np.int64]
    candidates: CSR
    hidden: NDArray[np.int64]
    """Each cart's hidden item, as a position in `candidates.codes`."""

    @classmethod
    def of(
        cls,
        sources: Any,
        table: Any,
        hidden: NDArray[np.int32],
        active: NDArray[np.bool_],
        id_order: NDArray[np.uint32],
        length: int,
    ) -> "Shortlists":
        """`sources` has a row for each cart. Its first columns are the items, which are no candidates.

        As in `BatchScorer`, but in single precision and by a kernel, since tuning does this many times.
        """
        n_items, carts, rows = len(active), _arrays(sources), _arrays(table)
        reach = starts(np.diff(rows[0])[carts[1]])[carts[0]]
        room = starts(np.minimum(np.diff(reach), n_items))

        def best(block: tuple[slice, slice]) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
            some, entries = block
            numbers = np.arange(some.start, some.stop, dtype=np.uint32)
            bounds, totals = np.zeros(len(numbers) + 1, np.int64), np.zeros(table.shape[0], np.float32)
            items, scores = (np.empty(entries.stop - entries.start + 1, kind) for kind in (np.uint32, float))
            _add_rows(numbers, *carts, sources.data, *rows, table.data, active, totals, bounds, items, scores)
            sizes, places = Pairs(numbers, bounds, items, items).best(scores[: bounds[-1]], length, id_order)
            return sizes, items[places]

        blocks = parallel_map(best, row_chunks(room, _AT_ONCE))
        sizes, candidates = (np.concatenate(each) for each in zip(*blocks, strict=True))
        found = row_numbers(sizes)[candidates == hidden.repeat(sizes)]
        kept = CSR(starts(sizes), candidates.view(np.int32), n_items).take(found)
        return cls(found, kept, np.flatnonzero(kept.codes == hidden[found].repeat(kept.sizes)))

    def __len__(self) -> int:
        return len(self.carts)

    def ranks(self) -> NDArray[np.int64]:
        return self.hidden - self.candidates.offsets[:-1] + 1

    def contributions(self, sources: Any, table: Any) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Pairs of a candidate's position and an entry of the table that adds to its score."""
        carts = sources[self.carts]
        # A row names a neighbour twice at most: once for it and once against.
        room = 2 * int(np.diff(carts.indptr).astype(np.int64) @ self.candidates.sizes) + 1
        places, entries = np.empty(room, np.int64), np.empty(room, np.int64)
        slots = np.full(table.shape[1], -1)
        found = _find_contributions(
            *_arrays(carts), *_arrays(table), *self.candidates.arrays, slots, places, entries
        )
        return places[:found], entries[:found]

    def loss(self, scores: NDArray[np.float32]) -> tuple[float, NDArray[np.float32]]:
        """Minus the log-likelihood of the hidden items, and its slope for each candidate's score."""
        logits = _SHARPNESS * np.arcsinh(scores / _SMALL)
        chances = np.exp(logits)
        sums = np.add.reduceat(chances, self.candidates.offsets[:-1])
        slope = chances / sums.repeat(self.candidates.sizes)
        slope[self.hidden] -= 1
        loss = (np.log(sums) - logits[self.hidden]).sum(dtype=np.float64)
        return float(loss), slope * _SHARPNESS / np.sqrt(scores * scores + _SMALL**2)


def _arrays(matrix: Any) -> CSRArrays:
    return CSRArrays(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32))


@kernel
def _add_rows(
    numbers: NDArray[np.uint32],
    cart_offsets: NDArray[np.int64],
    carts: NDArray[np.uint32],
    scales: NDArray[np.float32],
    table_offsets: NDArray[np.int64],
    neighbours: NDArray[np.uint32],
    weights: NDArray[np.float32],
    active: NDArray[np.bool_],
    totals: NDArray[np.float32],
    bounds: NDArray[np.int64],
    items: NDArray[np.uint32],
    scores: NDArray[np.float64],
) -> None:
    """List each cart's candidates that score above 0. `totals` is all zero before and after."""
    end = np.uint64(0)
    for row in range(len(numbers)):
        first, last, met = cart_offsets[numbers[row]], cart_offsets[numbers[row] + 1], end
        for place in range(first, last):
            totals[carts[place]] = -np.inf
        for place in range(first, last):
            source, scale = carts[place], scales[place]
            for entry in range(np.uint64(table_offsets[source]), np.uint64(table_offsets[source + 1])):
                item = neighbours[entry]
                items[met] = item
                met += np.uint64(totals[item] == 0)
                total = totals[item] + scale * weights[entry]
                totals[item] = total if total else np.float32(-1e-30)  # or it would be listed twice
        for slot in range(end, met):
            item = items[slot]
            items[end], scores[end] = item, totals[item]
            end += np.uint64((totals[item] > 0) & active[item])
            totals[item] = 0
        for place in range(first, last):
            totals[carts[place]] = 0
        bounds[row + 1] = end


@kernel
def _find_contributions(
    cart_offsets: NDArray[np.int64],
    carts: NDArray[np.uint32],
    table_offsets: NDArray[np.int64],
    neighbours: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    candidates: NDArray[np.uint32],
    slots: NDArray[np.int64],
    out_candidates: NDArray[np.int64],
    out_entries: NDArray[np.int64],
) -> int:
    """List which table entries add to which candidate of each cart. `slots` is all -1 before and after."""
    found = 0
    for cart in range(len(bounds) - 1):
        for place in range(bounds[cart], bounds[cart + 1]):
            slots[candidates[place]] = place
        for source in carts[cart_offsets[cart] : cart_offsets[cart + 1]]:
            for entry in range(table_offsets[source], table_offsets[source + 1]):
                out_candidates[found], out_entries[found] = slots[neighbours[entry]], entry
                found += slots[neighbours[entry]] >= 0
        for place in range(bounds[cart], bounds[cart + 1]):
            slots[candidates[place]] = -1
    return found
