"""What `knowledge/platforms.toml` says of an export, applied to its table."""

from dataclasses import replace
from functools import cache
from typing import Any

import polars as pl

from basket.ingest import knowledge
from basket.ingest.table import Table


def with_platform(table: Table) -> Table:
    present = {knowledge.fold(column): column for column in table.columns}

    def find(*names: str) -> list[str]:
        return [present[key] for name in names if (key := knowledge.fold(name)) in present]

    for name, entry in _platforms().items():
        if len(find(*entry["has"])) < len(entry["has"]):
            continue
        roles = {role: find(*names.split("+")) for role, names in entry.get("columns", {}).items()}
        roles = {role: found for role, found in roles.items() if found or entry["columns"][role] == "none"}
        changes = [
            pl.col(column).cast(pl.Float64, strict=False) / 100 for column in find(*entry.get("cents", []))
        ]
        for header, words in entry.get("words", {}).items():
            changes += [pl.col(column).cast(pl.String).replace(words) for column in find(header)]
        return _changed(replace(table, roles=table.roles | roles), changes).noting(platform=name)
    return table


def _changed(table: Table, changes: list[pl.Expr]) -> Table:
    return table.reshaped(lambda rows: rows.with_columns(changes)) if changes else table


@cache
def _platforms() -> dict[str, Any]:
    return knowledge.load("platforms.toml")
