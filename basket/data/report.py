"""What `read` understood of its source."""

from datetime import datetime

import msgspec


class Report(msgspec.Struct, kw_only=True):
    """Every choice made while reading. `lines_read` is `lines_kept` plus all that `dropped` counts."""

    sources: list[str] = []
    files: list[str] = []
    """The full paths or URLs of the orders and side files, which no output may replace."""
    catalogue_files: list[str] = []
    """Those of the catalogue, from which a shop's import file is made."""
    empty_files: list[str] = []
    """Those with no rows."""
    passed_over: list[str] = []
    """Files with rows, none of which is an order line."""
    cut_short: list[str] = []
    """Text files that stop in the middle of a row."""
    layout: dict[str, str] = {}
    """Setting -> the value taken for it, such as `shape`, `separator` or `dates`."""
    columns: dict[str, str] = {}
    """Role -> the column taken for it; several are joined with `+`."""
    unused: list[str] = []
    """The columns that have no role."""
    fields: dict[str, str] = {}
    """For records: column -> how it was read, or why it was left out."""
    bins: dict[str, list[float]] = {}
    """For records: column -> the edges of its ranges. `read` takes this back, to cut other rows alike."""
    lines_read: int = 0
    lines_kept: int = 0
    dropped: dict[str, int] = {}
    """Reason -> number of lines."""
    examples: dict[str, list[str]] = {}
    """Reason -> a few of the items dropped for it."""
    baskets: int = 0
    items: int = 0
    customers: int = 0
    first: datetime | None = None
    last: datetime | None = None
    revenue: float | None = None
    """Net money of the kept lines, in `currency`."""
    returned: float | None = None
    """The money that returns took off `revenue`."""
    currency: str | None = None
    catalogue_match: float | None = None
    """The share of sold items that the catalogue file lists."""
    checks: dict[str, bool] = {}
    """What should hold of a right reading -> whether it did. One that failed was overruled by an option."""
    notes: list[str] = []
    """Sentences on each choice that could have gone another way."""

    def summary(self) -> list[str]:
        """The short form, a sentence a line."""
        found = f"{_some(self.baskets, 'basket')} of {_some(self.items, 'item')}"
        noun = "row" if self.fields else "line"
        if self.fields:
            used = _some(len(self.fields) - len(self.unused), "column")
            found = f"{_some(self.items, 'item')} in {used}"
        if self.customers:
            found += f" from {_some(self.customers, 'customer')}"
        if self.first and self.last:
            found += f", {self.first:%Y-%m-%d} to {self.last:%Y-%m-%d}"
        lines = [f"Read {_some(self.lines_read, noun)}: {found}."]
        if self.columns:
            taken = ", ".join(f"{role} = {column}" for role, column in self.columns.items())
            lines.append(f"Columns: {taken}.")
        if self.dropped:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
            lines.append(f"Dropped {_some(self.lines_read - self.lines_kept, noun)}: {reasons}.")
        return ["".join(c if c.isprintable() else " " for c in line) for line in lines + self.notes]

    def __str__(self) -> str:
        return "\n".join(self.summary())


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
