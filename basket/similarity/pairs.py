"""The pairs of items that occur together, handed out a block at a time on all cores."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from basket.data.chunking import row_chunks
from basket.data.csr import CSR, starts
from basket.data.inverted_index import inverted_index
from basket.errors import SettingError
from basket.jit.threads import parallel_map, per_thread
from basket.measures import scores
from basket.similarity import kernels
from basket.similarity.weighing import HITS, weigh_pairs

T = TypeVar("T")

_BLOCK = 1 << 17  # pairs
_TASKS, _TASK_WORK, _TASK_SEEDS = 32, 1 << 23, 4096
"""Seeds are shared out in this many tasks, or more if those would have more work or seeds than this."""


@dataclass(frozen=True)
class Pairs:
    """Seed `seeds[r]` occurs with the items `neighbours[bounds[r]:bounds[r + 1]]`, `counts` times each.

    This is no `CSR`, for speed: its arrays are unsigned views of a thread's scratch, which kernels fill.
    """

    seeds: NDArray[np.uint32]
    bounds: NDArray[np.int64]
    neighbours: NDArray[np.uint32]
    counts: NDArray[np.uint32]

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.bounds)

    def per_pair(self, per_seed: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(per_seed, self.sizes)

    def keeping(self, kept: NDArray[np.bool_]) -> "Pairs":
        return Pairs(self.seeds, starts(kept)[self.bounds], self.neighbours[kept], self.counts[kept])

    def score(
        self,
        formula: scores.Formula,
        lefts: NDArray[np.float64],
        rights: NDArray[np.float64],
        total: float,
        negatives: bool = False,
    ) -> NDArray[np.float64]:
        """Each pair's score. `lefts` and `rights` give an item's count as a seed and as a neighbour."""
        lefts = lefts[self.seeds]
        if formula not in scores.BUILT_IN:
            both = self.counts.astype(np.float64)
            return _users_score(formula, both, self.per_pair(lefts), rights[self.neighbours], float(total))
        out = np.empty(len(self.counts))
        number, one_sided = scores.BUILT_IN.index(formula), formula in scores.TWO_SIDED and not negatives
        kernels.score_pairs(
            number, one_sided, self.bounds, self.counts, lefts, self.neighbours, rights, float(total), out
        )
        return out

    def best(
        self, values: NDArray[np.float64], k: int, id_order: NDArray[np.uint32]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """How many pairs each seed keeps, and their positions: its `k` highest above 0, best first."""
        k = min(k, len(id_order))
        sizes = np.empty(len(self.seeds), np.int64)
        places = np.empty(min(len(values), k * len(sizes)), np.int64)
        scratch = np.empty((4, self.sizes.max(initial=0) + kernels.RUN), np.int64)
        bits = values.view(np.int64)
        kept = kernels.keep_best(self.bounds, bits, self.neighbours, id_order, k, scratch, sizes, places)
        return sizes, places[:kept]


class PairCounter:
    """Counts the pairs that occur in at least `min_count` groups, and touches no others."""

    def __init__(self, groups: CSR, min_count: int, walked: CSR | None = None) -> None:
        """`walked` has the same groups with fewer items: only those count as a seed's neighbours there."""
        self.min_count = min(min_count, len(groups) + 1)
        counts = groups.counts
        rare = counts < min_count
        if counts[rare].sum() > len(groups.codes) / 200:  # enough of them to pay for a copy without
            groups, counts = groups.keeping(~rare[groups.codes]), counts * ~rare
        walked = groups if walked is None else walked
        self.offsets, self.codes = walked.offsets, walked.codes.view(np.uint32)
        self.item_offsets, self.item_groups = inverted_index(groups.offsets, groups.codes, counts)
        self.work = groups.per_item(walked.sizes).astype(np.int64)
        """Code -> the total size of the groups that hold the item."""

    def map(self, use: Callable[[Pairs], T], seeds: range, added: NDArray[np.int64] | int = 0) -> list[T]:
        """`use(block)` for each block of the seeds, in their order. A block's arrays are reused.

        `added` is by code, and says how many pairs `use` may add to a seed's.
        """
        n_counters = len(self.work) + -len(self.work) % 64
        size = int(np.clip(self.work[seeds.start : seeds.stop].sum() // _TASKS, _BLOCK, _TASK_WORK))
        costs = np.maximum(self.work + added * size // _BLOCK, size // _TASK_SEEDS)
        source = (self.item_offsets, self.item_groups, self.work, self.offsets, self.codes, self.min_count)

        @per_thread
        def scratch() -> list[NDArray[np.uint32]]:
            return [np.zeros(n_counters, np.uint32), *np.empty((2, _BLOCK + n_counters), np.uint32)]

        def count(rows: slice) -> list[T]:
            (counters, neighbours, counts), used = scratch(), list[T]()
            waiting = np.arange(seeds.start + rows.start, seeds.start + rows.stop, dtype=np.uint32)
            while len(waiting) or not used:
                bounds = np.zeros(len(waiting) + 1, np.int64)
                done = kernels.count_pairs(waiting, *source, counters, bounds, neighbours, counts)
                block, waiting, end = waiting[:done], waiting[done:], bounds[done]
                used.append(use(Pairs(block, bounds[: done + 1], neighbours[:end], counts[:end])))
            return used

        tasks = [rows for rows, _ in row_chunks(starts(costs[seeds.start : seeds.stop]), size)]
        return list(chain.from_iterable(parallel_map(count, tasks)))

    def weigh(
        self, pairs: Pairs, owners: NDArray[np.uint32], weights: NDArray[np.float64]
    ) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
        """Each pair's number of different owners, and its groups' total weight. `owners` must ascend."""
        scratch = np.zeros(len(self.work), np.uint32), np.empty(len(self.work) + HITS, np.uint64)
        weighted, (last_owner, buyers) = (
            np.zeros(len(pairs.counts)),
            np.zeros((2, len(pairs.counts)), np.uint32),
        )
        source = (self.item_offsets, self.item_groups, self.offsets, self.codes, owners, weights)
        weigh_pairs(
            pairs.seeds, *source, *scratch, pairs.bounds, pairs.neighbours, last_owner, buyers, weighted
        )
        return buyers, weighted


def _users_score(formula: scores.Formula, both: NDArray[np.float64], *others: Any) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        values = np.asarray(formula(both, *others), np.float64)
    if values.shape != both.shape:
        raise SettingError(
            f"The score {formula.__name__!r} must return one number for each pair it is given."
        )
    return np.where(np.isfinite(values), values, 0.0)
