"""Tables with a row of entries for each item, customer or rule.

One is stored as two frames: `<name>` has the entries, and `<name>.rows` each row's `start` and `end`. Columns
are read as views, so that processes which map the same files share them.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.csr import row_numbers, spans
from basket.ranking.recommendation import Reason

Tables = Mapping[str, pl.DataFrame]
ByRow = Sequence[Any] | Mapping[int, Any]


def pack(
    name: str, sizes: NDArray[np.integer], entries: Mapping[str, Any], **per_row: Any
) -> dict[str, pl.DataFrame]:
    """The frames of a table whose rows have these sizes."""
    ends = np.cumsum(sizes, dtype=np.int64)
    rows = pl.DataFrame({"start": ends - sizes, "end": ends, **per_row})
    return {name: pl.DataFrame(dict(entries)), f"{name}.rows": rows}


def rows_by(table: pl.DataFrame, column: str) -> Iterable[tuple[str, list[int]]]:
    """Each value of the column, or of its lists, and the rows that have it, ascending."""
    if column not in table.columns:
        return ()
    rows = table.select(value=column).with_row_index("row")
    if rows.schema["value"] == pl.List:
        rows = rows.explode("value")
    return rows.drop_nulls().group_by(pl.col("value").cast(pl.String), maintain_order=True).agg("row").rows()


def picker(places: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    """What takes the values at these places from a column. `itemgetter` alone gives no tuple for one."""
    return itemgetter(*places) if len(places) > 1 else lambda column: [column[place] for place in places]


def joined(column: memoryview, spans: list[slice]) -> NDArray[Any]:
    """These slices of a column, end to end and read-only. Short ones join quicker as bytes than as arrays."""
    return np.frombuffer(b"".join(picker(spans)(column)), column.format)


class StoredRows:
    def __init__(self, tables: Tables, name: str) -> None:
        self.entries, self.rows = tables[name], tables[f"{name}.rows"]
        self.starts, self.ends = self.rows["start"].to_numpy(), self.rows["end"].to_numpy()
        self._starts, self._ends = self.starts.data, self.ends.data  # these yield plain ints, quickly

    def span(self, row: int) -> slice:
        return slice(self._starts[row], self._ends[row])

    def spans_of(self, rows: Collection[int]) -> list[slice]:
        starts, ends = self._starts, self._ends
        return [slice(starts[row], ends[row]) for row in rows]

    def entries_of(
        self, rows: NDArray[np.integer] | list[int]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each entry of these rows: its row's place in `rows`, and its own in the table."""
        starts, ends = self.starts[rows], self.ends[rows]
        return row_numbers(ends - starts), spans(starts, ends)

    @property
    def sizes(self) -> NDArray[np.int64]:
        return self.ends - self.starts

    @property
    def offsets(self) -> NDArray[np.int64]:
        return np.append(0, self.ends)


class NeighbourTable(StoredRows):
    """Item -> [(neighbour, weight)]. A neighbour was in `count` of the item's `total` orders or histories."""

    def __init__(self, tables: Tables, name: str, lead: str = "in", what: str = "orders with") -> None:
        super().__init__(tables, name)
        self.neighbours = self.entries["neighbour"].to_numpy()
        self.weights = self.entries["weight"].to_numpy()
        self.views = self.neighbours.data, self.weights.data
        self._counts, self._totals = self.entries["count"].to_numpy().data, self.rows["total"].to_numpy().data
        self._lead, self._what = lead, f"{what} "
        self.names: tuple[list[str], list[Any]] | None = None
        """The rows' labels and ids, where the rows are not items."""
        self.uncounted: Callable[[int], Reason] | None = None
        """Row -> the reason for an entry whose count is 0, where that has another meaning."""

    @cached_property
    def evidence(self) -> memoryview:
        """Row -> the orders or histories that its neighbours were learned from; 0 if it has none."""
        counted = self.rows.get_column("counted", default=self.rows["total"])
        return (counted.to_numpy() * (self.sizes > 0)).data

    def reasons(self, rows: list[int], entries: list[int], labels: ByRow, ids: ByRow) -> list[Reason]:
        """For entries of the table, each of which is in the row beside it."""
        lead, totals, what, uncounted = self._lead, self._totals, self._what, self.uncounted
        return [
            Reason(lead, count, totals[row], what + labels[row], ids[row])
            if count or uncounted is None
            else uncounted(row)
            for row, count in zip(rows, picker(entries)(self._counts))  # noqa: B905 (strict is slower)
        ]
