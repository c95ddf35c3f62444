"""How commands speak: results on stdout or in a file, and everything else on stderr.

Product text is printed as it is, never read as markup, and control characters are spelt out.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from basket.errors import SettingError
from basket.settings.ids import ID_COLUMNS

if TYPE_CHECKING:
    import polars as pl

OUTPUT = Parameter(name=["--output", "-o", "--out"])

_PRINTED_ROWS = 25
_MONEY_COLUMNS = {
    "given_away",
    "gain",
    "plausible_gain",
    "net_gain",
    "earned",
    "basket_earned",
    "at_risk",
    "price",
    "revenue",
    "at_stake",
    "utility",
}
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True, kw_only=True)
class Output:
    """Where a result table goes."""

    output: Annotated[Path | None, OUTPUT] = None
    """Write the rows to this .csv, .parquet, .json or .jsonl file."""
    json: bool = False
    """Print the rows as JSON."""
    top: int | None = None
    """Give only the first rows. Without it a printed table shows 25, and a file or JSON holds all."""
    names: bool = False
    """Add the products' names to a file or JSON, which otherwise hold ids alone."""

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise SettingError(f"--top is {self.top}; give a number of rows of 1 or more.")
        if self.output is not None:
            from basket.exports import check_destination

            if self.json:
                raise SettingError("--json prints and --output writes a file; give one of them.")
            check_destination(self.output)

    @property
    def wanted(self) -> int | None:
        """How many rows `show` gives; None for all."""
        return self.top or (_PRINTED_ROWS if self.is_printed else None)

    @property
    def is_printed(self) -> bool:
        """Whether the rows go out as a table for people to read."""
        return not (self.json or self.output)

    def show(
        self,
        frame: pl.DataFrame,
        catalogue: pl.DataFrame | None = None,
        total: int | None = None,
        unprinted: tuple[str, ...] = (),
    ) -> None:
        """A printed table has the catalogue's names beside the ids.

        `total` is the number of rows in all, where the frame holds only the first. A printed table goes
        without the columns whose names start with one of `unprinted`.
        """
        rows, total = frame[: self.wanted], total or frame.height
        if self.names and catalogue is not None and not self.is_printed:
            from basket.exports.names import with_names

            rows = with_names(rows, catalogue)
        if self.output is not None:
            from basket.exports import write_table

            write_table(rows, self.output)
            say(f"Wrote {rows.height:,} rows to {self.output}.")
        elif self.json:
            from basket.exports import write_json

            write_json(rows, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            print_table(rows.drop(name for name in rows.columns if name.startswith(unprinted)), catalogue)
            if rows.height < total:
                say(f"{rows.height:,} of {total:,} rows; --top N shows more, -o FILE saves all.")


Showing = Annotated[Output, Parameter(name="*", group=Group("Output", sort_key=1))]


def print_json(value: Any) -> None:
    from basket.model.store_format import as_json

    print(as_json(value).decode(), end="")


def say(text: str = "") -> None:
    """One line on stderr."""
    print(plain(text), file=sys.stderr, flush=True)


def plain(text: str) -> str:
    """Text that cannot move the cursor, or otherwise command a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


@contextmanager
def progress(activity: str) -> Iterator[None]:
    """A spinner and a clock while the block runs, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    import logging

    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    handlers = [h for h in logging.getLogger("basket").handlers if isinstance(h, logging.StreamHandler)]
    streams = [handler.stream for handler in handlers]
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
        display.add_task(plain(activity), total=None)
        for handler in handlers:
            handler.setStream(sys.stderr)  # rich's stand-in, which prints above the spinner
        try:
            yield
        finally:
            for handler, stream in zip(handlers, streams, strict=True):
                handler.setStream(stream)


def print_table(frame: pl.DataFrame, catalogue: pl.DataFrame | None = None, title: str | None = None) -> None:
    """Every row of the frame. A terminal gets wrapped cells; a pipe gets one line a row."""
    names = _names(catalogue)
    columns = {
        plain(column.name): [plain(_cell(column.name, value, names)) for value in column.to_list()]
        for column in frame
    }
    numeric = [dtype.is_numeric() and name not in ID_COLUMNS for name, dtype in frame.schema.items()]
    if title:
        print(plain(title))
    (_print_wrapped if sys.stdout.isatty() else _print_lines)(columns, numeric)
    sys.stdout.flush()


def _print_wrapped(columns: Mapping[str, list[str]], numeric: list[bool]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, right in zip(columns, numeric, strict=True):
        table.add_column(Text(name), justify="right" if right else "left", no_wrap=right, overflow="fold")
    for row in zip(*columns.values(), strict=True):
        table.add_row(*map(Text, row))
    Console().print(table)


def _print_lines(columns: Mapping[str, list[str]], numeric: list[bool]) -> None:
    padded = []
    for (name, cells), right in zip(columns.items(), numeric, strict=True):
        width = max(map(len, [name, *cells]))
        padded.append([cell.rjust(width) if right else cell.ljust(width) for cell in [name, *cells]])
    sys.stdout.writelines("  ".join(row).rstrip() + "\n" for row in zip(*padded, strict=True))


def _names(catalogue: pl.DataFrame | None) -> dict[Any, str]:
    from basket.data.names import names_of

    if catalogue is None:
        return {}
    return dict(catalogue.select("item", names_of(catalogue)).drop_nulls().iter_rows())


def _cell(column: str, value: Any, names: Mapping[Any, str]) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        between = " -> " if value and isinstance(value[0], list) else " + "  # a sequence's steps, or items
        return between.join(_cell(column, member, names) for member in value)
    if column in ID_COLUMNS:
        name = names.get(value)
        return f"{name} ({value})" if name and name != str(value) else str(value)
    if isinstance(value, float):
        return f"{value:,.2f}" if column in _MONEY_COLUMNS or abs(value) >= 10 else f"{value:#.3g}"
    return f"{value:,}" if type(value) is int else str(value)
