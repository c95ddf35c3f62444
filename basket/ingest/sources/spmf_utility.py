"""SPMF's utility files. A line is `3 5 1:9:1 3 5`: the items, their total, and the utility of each.

The total is not read: beside negative utilities, some files add up the gains alone. Nor is a further
field, such as a period.
"""

import re

import polars as pl

from basket.errors import InputError
from basket.ingest.sources.dialect import REMARKS, item_names
from basket.ingest.sources.text_file import TextFile
from basket.ingest.table import ROW, SourceTable

_NUMBER = r"-?[\d.]+(?:[eE][-+]?\d+)?"
_LINE = re.compile(rf"([\d\s]+):\s*({_NUMBER})\s*:([^:]+)(?::[\d\s]*)?")
_GLANCE = 50


def utility_table(text: TextFile) -> SourceTable | None:
    """The file's order lines, with the utilities as their totals. None for a file of another kind."""
    if not _holds_utilities(text.head):
        return None
    content = text.whole().read_text("utf-8").removeprefix("\ufeff")
    line = pl.col("line").str.strip_chars().str.replace_all("\t", " ", literal=True)
    fields = pl.col("line").str.splitn(":", 4).struct
    baskets = (
        pl.LazyFrame({"line": content.split("\n")})
        .select(line)
        .with_row_index(ROW)
        .filter((pl.col("line") != "") & ~pl.col("line").str.head(1).is_in(REMARKS))
        .select(ROW, item=_words(fields[0]), total=_words(fields[2]).cast(pl.List(pl.Float64), strict=False))
        .collect(engine="streaming")
    )
    amounts = pl.col("total").list.eval(pl.element().is_finite().fill_null(False)).list
    is_whole = (
        (amounts.len() == pl.col("item").list.len()) & amounts.all() & (pl.col("item").list.first() != "")
    )
    if len(broken := baskets.filter(~is_whole.fill_null(False))):
        raise InputError(
            f"Line {broken[ROW][0] + 1} of {text.name} does not give a utility for each item; "
            "write it as items:total:utilities, as in 3 5:9:4 5."
        )
    rows = baskets.lazy().explode("item", "total", empty_as_null=True)
    if names := item_names(content):
        rows = rows.with_columns(name=pl.col("item").replace_strict(names, default=None))
    roles = {role: [role] for role in ("item", "total", "name")[: 3 if names else 2]}
    # As a list in memory is, they are taken as given: a negative utility is no return.
    table = SourceTable.of(text.name, rows, in_memory=True, inner=frozenset(roles), roles=roles)
    return table.noting(format="SPMF utility", encoding=text.encoding, shape="baskets")


def _words(field: pl.Expr) -> pl.Expr:
    return field.str.strip_chars().str.replace_all("  +", " ").str.split(" ")


def _holds_utilities(head: str) -> bool:
    lines = [line for line in map(str.strip, head.split("\n")) if line and not line.startswith(REMARKS)]
    return 2 * sum(map(_is_utility_line, lines[:_GLANCE])) > len(lines[:_GLANCE])


def _is_utility_line(line: str) -> bool:
    """A time such as 12:30:45 is none: a lone item's utility is the total, unless it is a loss."""
    if not (found := _LINE.fullmatch(line)):
        return False
    items, utilities = found[1].split(), found[3].split()
    is_alone = len(items) == 1 and utilities != [found[2]] and not found[3].strip().startswith("-")
    return len(items) == len(utilities) and not is_alone
