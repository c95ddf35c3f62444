"""Write out the itemsets that a trail stands for, straight into the result's buffers."""

from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.csr import starts
from basket.jit.decorators import inline, kernel
from basket.jit.machine import OVERRUN, copy, float64s, int32s, int64s, popcount
from basket.jit.memory import address, allocate
from basket.jit.threads import parallel_map, threads_for
from basket.mining.columns import ListColumn, RawListColumn
from basket.mining.search import Found
from basket.mining.search.trail import HEADER

_TABLED = 8
"""The subsets of this many perfect extensions are kept ready, `OVERRUN` bytes each."""
_ROWS_A_THREAD = 20_000


def itemset_frame(found: Found, ids: pl.Series, total: int, valued: str | None = None) -> pl.DataFrame:
    """The columns `items`, `count` and `support`, which is the count over `total`.

    In a `valued` trail an int64 follows each record. That, over `total`, makes a last column of this name.
    """
    rows = found.rows
    items = ListColumn(ids, rows, int(found.tasks["cells"].sum()))
    counts, supports = allocate(rows, np.int64), allocate(rows, np.float64)
    n_tasks = threads_for(rows, _ROWS_A_THREAD)
    cuts = _even_cuts(found.tasks, n_tasks)

    def write(ends: tuple[int, int]) -> None:
        scratch = allocate(4 * (len(ids) + 80) + (OVERRUN << _TABLED) // 8, np.int64)
        numbers = address(counts), address(supports), total, bool(valued)
        _expand(found.tasks, ends[0], ends[1], items.lists, *numbers, address(scratch), len(ids) + 80)

    parallel_map(write, pairwise(cuts))
    last = pl.Series(valued or "support", supports)
    return pl.DataFrame([items.finish("items"), pl.Series("count", counts), last])


def _even_cuts(tasks: NDArray[Any], n_tasks: int) -> list[int]:
    """Rows at which to split the work. A byte of trail takes about a third as long as a row."""
    if n_tasks == 1:
        return [0, int(tasks["rows"].sum())]
    rows = starts(tasks["rows"])
    work = starts(tasks["stop"] - tasks["start"]) + 3 * rows
    return [
        0,
        *np.interp(work[-1] * np.arange(1, n_tasks) / n_tasks, work, rows).astype(int).tolist(),
        int(rows[-1]),
    ]


@kernel
def _expand(
    tasks: NDArray[Any],
    first: int,
    last: int,
    lists: RawListColumn,
    counts: int,
    supports: int,
    total: int,
    valued: bool,
    scratch: int,
    longest: int,
) -> None:
    """Write the blocks that start in the rows `first` to `last`.

    A row is a *head*, the fixed items of the path, and a *tail*, a subset of its first perfect extensions.
    A block is one head with every tail; each subset of any further extensions makes another head.
    """
    head, extensions, fixed_before, tails = (
        scratch,
        scratch + 8 * longest,
        scratch + 16 * longest,
        scratch + 32 * longest,
    )
    width, row, cell = lists.width, 0, 0
    int32s(fixed_before)[0] = 0
    for task in tasks:
        if row + task.rows <= first or row >= last:
            row, cell = row + task.rows, cell + task.cells
            continue
        position = task.start
        while position < task.stop and row < last:
            record = int32s(position)
            count, length = record[0], record[1]
            position += 4 * (HEADER + record[2])
            fixed = int32s(fixed_before)[length]
            for entry in range(HEADER, HEADER + record[2]):
                item = record[entry]
                if item >= 0:
                    int64s(head + width * fixed)[0] = int64s(lists.labels)[item]
                    fixed += 1
                else:
                    _add_extension(tails, extensions, length - fixed, int64s(lists.labels)[~item], width)
                length += 1
                int32s(fixed_before)[length] = fixed

            tabled, support = min(length - fixed, _TABLED), (int64s(position)[0] if valued else count) / total
            position += 8 * valued
            for subset in range(1 << length - fixed - tabled):
                size = _extend_head(head, fixed, extensions, subset, width)
                if first <= row < last:
                    roomy = row + (1 << tabled) + OVERRUN <= last  # never overrun another thread's rows
                    end = cell
                    for tail in range(1 << tabled):
                        copy(lists.values + width * end, head, width * size, roomy)
                        end += size
                        copy(
                            lists.values + width * end, tails + OVERRUN * tail, width * popcount(tail), roomy
                        )
                        end += popcount(tail)
                        int64s(lists.offsets)[row + tail + 1] = end
                        int64s(counts)[row + tail], float64s(supports)[row + tail] = count, support
                row, cell = row + (1 << tabled), cell + ((2 * size + tabled) << tabled >> 1)


@inline
def _add_extension(tails: int, extensions: int, known: int, label: int, width: int) -> None:
    """Double the table of tails: tail t holds the extensions whose bits are set in t."""
    int64s(extensions)[known] = label
    if known < _TABLED:
        for tail in range(1 << known):
            doubled = tails + OVERRUN * (tail + (1 << known))
            copy(doubled, tails + OVERRUN * tail, OVERRUN, True)
            int64s(doubled + width * popcount(tail))[0] = label


@inline
def _extend_head(head: int, size: int, extensions: int, subset: int, width: int) -> int:
    extension = _TABLED
    while subset:
        int64s(head + width * size)[0] = int64s(extensions)[extension]
        size, subset, extension = size + (subset & 1), subset >> 1, extension + 1
    return size
