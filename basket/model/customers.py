"""What a version holds of single customers, and how that is hashed, left out or erased.

`histories.rows` alone names them. Each of a method's `customer_tables` has one row for each of its rows.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.csr import take_rows
from basket.methods.registry import METHODS
from basket.model.store_format import Version
from basket.ranking.customer_key import CustomerKey
from basket.ranking.histories import CustomerHistories
from basket.ranking.info import Info
from basket.ranking.tables import StoredRows, pack


def usual_spelling(customer: str) -> str:
    """As the reader tidies an id."""
    text = customer.strip()
    return text.lower() if "@" in text else text


def with_histories(version: Version, histories: str) -> Version:
    """The version with no more of its customers than the setting `histories` allows; itself if it is so."""
    if histories == "plain" or (histories == "hashed" and "customer_key" in version.info):
        return version
    rows = version.tables["histories.rows"]
    if rows.is_empty():
        return version
    info: Info = {**version.info, "settings": {**version.info["settings"], "histories": histories}}
    if histories == "none":
        info.pop("customer_key", None)
        return _keeping(replace(version, info=info), np.arange(0))
    key = CustomerKey()
    hashes = pl.Series(map(key.hash, rows["text"]), dtype=pl.String)
    tables = {**version.tables, "histories.rows": rows.with_columns(customer=hashes, text=hashes)}
    hashed = replace(version, tables=tables, info=info | {"customer_key": key.fingerprint})
    return _keeping(hashed, hashes.arg_sort().to_numpy())


def without_customers(version: Version, customers: Collection[str]) -> tuple[Version, set[str]]:
    """And those of them that it knew, in their usual spelling. If it knew none, the version is itself."""
    histories = CustomerHistories(version.tables, version.info.get("customer_key"))
    usual = set(map(usual_spelling, customers))
    # A frame that was taken as clean keeps an address's capitals.
    ids = version.tables["histories.rows"]["text"]
    alike = ids.filter(ids.str.contains("@", literal=True) & ids.str.to_lowercase().is_in(usual))
    rows = {text: row for text in {*customers, *usual, *alike} if (row := histories.find(text)) is not None}
    if rows:
        version = _keeping(version, np.delete(np.arange(len(ids)), list(rows.values())))
    return version, set(map(usual_spelling, rows))


def _keeping(version: Version, kept: NDArray[np.integer]) -> Version:
    """Only these customers, in this order. Entries move too, as their order would hint at the ids."""
    tables = dict(version.tables)
    for name in tables.keys() & {name for method in METHODS for name in method.customer_tables}:
        table = StoredRows(tables, name)
        offsets, *columns = take_rows(table.offsets, kept, *(column.to_numpy() for column in table.entries))
        entries, per_row = zip(table.entries.columns, columns, strict=True), table.rows.drop("start", "end")
        tables |= pack(name, np.diff(offsets), dict(entries), **per_row[kept].to_dict())
    return replace(version, tables=tables)
