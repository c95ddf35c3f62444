"""Input splits: the files, or ranges of their rows, that workers read one each."""

import gzip
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from basket.data.chunking import chunks
from basket.errors import InputError
from basket.ingest.context import Context
from basket.ingest.planning import Plan, plan_tables
from basket.ingest.sources import blaming, open_tables
from basket.ingest.sources.listing import File, list_files
from basket.settings.reading import ReadSettings

SPLIT_ROWS = 4_000_000
_FULL_SAMPLE = 1 << 20


class InputSplit(NamedTuple):
    number: int
    """Its place in the input, from 0."""
    source: Any
    table: int
    """Input splits of one table share this number: none holds older copies of another's orders."""


def list_splits(paths: Any, settings: ReadSettings) -> tuple[list[InputSplit], list[File]]:
    """The input splits of the files that `read` would take, and a sample: one file of each layout."""
    if (files := list_files(paths)) is None:
        raise InputError("The source names no files; give paths, patterns or folders.")
    layouts = defaultdict(list)
    for file in files:
        with blaming(str(file.path)):
            layouts[_layout(file)].append(file)
    sample = [
        max(alike, key=lambda file: min(file.path.stat().st_size, _FULL_SAMPLE)) for alike in layouts.values()
    ]
    with open_tables(sample, settings) as tables:
        planned = plan_tables(tables, Context(settings=settings))
    with_orders = {table.file for table, _ in planned}
    taken = {
        file.path
        for example, alike in zip(sample, layouts.values(), strict=True)
        if str(example.path) in with_orders
        for file in alike
    }
    may_cut = all(_names_each_order(plan) for _, plan in planned)
    found = [
        (source, table)
        for table, file in enumerate(file for file in files if file.path in taken)
        for source in (_cut(file) if may_cut else [file])
    ]
    return [InputSplit(number, *each) for number, each in enumerate(found)], sample


def _layout(file: File) -> Hashable:
    """What files with the same columns have in common, without opening them in full."""
    if _starts_with(file, b"PAR1"):
        return tuple(pl.scan_parquet(file.path, glob=False).collect_schema().items())
    with (gzip.open if _starts_with(file, b"\x1f\x8b") else open)(file.path, "rb") as data:
        return data.readline(1 << 16)


def _starts_with(file: File, magic: bytes) -> bool:
    with file.path.open("rb") as data:
        return data.read(len(magic)) == magic


def _names_each_order(plan: Plan) -> bool:
    """Where a blank means "as above", the lines after a cut would lose their order."""
    return not any(plan.table.sample[name].has_nulls() for name in plan.roles.get("order", ()))


def _cut(file: File) -> list[File]:
    if not _starts_with(file, b"PAR1"):
        return [file]
    rows = pl.scan_parquet(file.path, glob=False).select(pl.len()).collect().item()
    return [replace(file, rows=range(rows)[chunk]) for chunk in chunks(rows, SPLIT_ROWS)]
