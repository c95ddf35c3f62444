"""Rows and columns as a source holds them, before anything is known of their meaning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.errors import InputError

SAMPLE_ROWS = 2_000
MAX_COLUMNS = 100_000

# Columns that the reader adds. No export starts a header with a control character.
ROW = "\x01row"
"""The number of the source's row, where one row is a whole order."""
SURPLUS = "\x01surplus"
"""What a line of text holds beyond its last column."""


class Steps(NamedTuple):
    """Where lists are sequences, their steps are the baskets."""

    orders: pl.DataFrame
    """The `customer` and `time` of each step."""
    of_line: NDArray[np.int32] | None = None
    """None if each line is a step."""

    def numbers(self) -> NDArray[np.int32]:
        return np.arange(self.orders.height, dtype=np.int32) if self.of_line is None else self.of_line

    @property
    def sequences(self) -> int:
        return self.orders["customer"][-1] if self.orders.height else 0

    def followed_by(self, more: "Steps") -> "Steps":
        orders = [self.orders, more.orders.with_columns(pl.col("customer") + self.sequences)]
        of_line = np.append(self.numbers(), more.numbers() + self.orders.height)
        return Steps(pl.concat(orders, rechunk=True), of_line)


@dataclass(frozen=True, kw_only=True)
class SourceTable:
    name: str
    rows: pl.LazyFrame
    sample: pl.DataFrame
    """The first rows. All recognition looks at these alone."""
    has_header: bool = True
    in_memory: bool = False
    is_loaded: bool = False
    """Whether the rows are a frame that is at hand, so that they need not be streamed."""
    is_member: bool = False
    """Whether it was found in a folder, archive or workbook, beside tables that may hold no orders."""
    file: str | None = None
    """The file that holds it, perhaps beside other tables."""
    cut_short: bool = False
    """Whether that file stops in the middle of a row."""
    modified: float = 0.0
    inner: frozenset[str] | None = None
    """Where a row was a whole order: the columns that differ between its lines."""
    from_cells: bool = False
    """Whether the items stood side by side in the cells of a row, as the fields of a record would."""
    roles: dict[str, list[str]] = field(default_factory=dict)
    """The roles that follow from the table's shape or platform."""
    layout: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    reread: Callable[[], "SourceTable"] | None = None
    """Reads the source again, slowly and leniently, should its later rows break with the sample."""
    as_lists: Callable[[], "SourceTable"] | None = None
    """Reads a text file again with each line as one list, however long its later lines are."""
    steps: Steps | None = None

    @classmethod
    def of(cls, name: str, source: pl.LazyFrame | pl.DataFrame, **facts: Any) -> "SourceTable":
        rows, is_loaded = source.lazy(), isinstance(source, pl.DataFrame)
        schema = rows.collect_schema()
        check_width(name, len(schema))
        if renamed := {column: safe for column in schema if (safe := literal_name(column)) != column}:
            rows = rows.rename(renamed)
        if pl.Binary in schema.dtypes():
            rows = rows.with_columns(
                map(_bytes_as_text, rows.select(pl.col(pl.Binary)).head(SAMPLE_ROWS).collect())
            )
        if any(isinstance(dtype, pl.Duration | pl.Object) for dtype in schema.dtypes()):
            rows = rows.drop(pl.selectors.duration() | pl.selectors.object())  # no role is of these types
        if is_loaded:
            sample = rows.collect(engine="in-memory").head(SAMPLE_ROWS)
        else:  # Adding "" copies the text out of the file's pages, which many samples would keep in memory.
            sample = rows.head(SAMPLE_ROWS).with_columns(pl.col(pl.String) + "").collect()
        return cls(name=name, rows=rows, sample=sample, is_loaded=is_loaded, **facts)

    @property
    def columns(self) -> list[str]:
        return [column for column in self.sample.columns if column not in (ROW, SURPLUS)]

    def reshaped(self, change: Callable[[pl.LazyFrame], pl.LazyFrame], **facts: Any) -> "SourceTable":
        """The table after `change`, which must keep the order of the rows."""
        sample = change(self.sample.lazy()).head(SAMPLE_ROWS).collect()
        return replace(self, rows=change(self.rows), sample=sample, is_loaded=False, **facts)

    def read_as(self, again: "SourceTable") -> "SourceTable":
        """A second reading of the same file, which keeps what is known of that file."""
        return replace(again, file=self.file, modified=self.modified, is_member=self.is_member)

    def sampled_as(self, samples: Sequence[pl.DataFrame]) -> "SourceTable":
        """The table with the first of the samples that has its columns, if one does."""
        alike = (sample for sample in samples if sample.schema == self.sample.schema)
        return replace(self, sample=next(alike, self.sample))

    def noting(self, *notes: str, **layout: str) -> "SourceTable":
        return replace(self, notes=self.notes + notes, layout=self.layout | layout)


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has over {MAX_COLUMNS:,} columns; save it with one order line a row.")


def literal_name(header: str) -> str:
    """polars takes `*` and `^...$` for patterns."""
    return f"({header})" if header == "*" or (header.startswith("^") and header.endswith("$")) else header


def _bytes_as_text(sample: pl.Series) -> pl.Expr:
    """Some writers store text as bytes, and some a UUID."""
    try:
        sample.cast(pl.String)
    except pl.exceptions.ComputeError:
        return pl.col(sample.name).bin.encode("hex")
    return pl.col(sample.name).cast(pl.String)


def numbered_columns(width: int) -> list[str]:
    return [f"column_{number}" for number in range(1, width + 1)]


def as_text(dtype: Any) -> Any:
    """The same structure with text for every value, as ids from any text file are text."""
    if isinstance(dtype, pl.List):
        return pl.List(as_text(dtype.inner))
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: as_text(field.dtype) for field in dtype.fields})
    return pl.String
