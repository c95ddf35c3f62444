"""What a version holds of single customers, and how that is hashed, left out or erased.

`histories.rows` alone names them. Each table of `_PER_CUSTOMER` has one row for each of its rows.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets.indexes import take_rows
from basket.model.store_format import Version
from basket.recommenders.customer_key import CustomerKey
from basket.recommenders.histories import Histories
from basket.recommenders.tables import Rows, pack

_PER_CUSTOMER = ("histories", "disliked", "ratings", "segments.members")


def protected(version: Version, histories: str) -> Version:
    """The version as the build's setting `histories` wants it stored."""
    if histories == "plain":
        return version
    ids = version.tables["histories.rows"]["text"]
    version = _without_notes_on(version, None)
    if histories == "none":
        return _keeping(version, np.arange(0))
    key = CustomerKey()
    hashes = pl.Series(map(key.hash, ids), dtype=pl.String)
    rows = version.tables["histories.rows"].with_columns(customer=hashes, text=hashes)
    tables, info = (
        {**version.tables, "histories.rows": rows},
        {**version.info, "customer_key": key.fingerprint},
    )
    return _keeping(replace(version, tables=tables, info=info), hashes.arg_sort().to_numpy())


def without_customers(version: Version, customers: Collection[str]) -> Version | None:
    """None if the version knows none of them."""
    histories = Histories(version.tables, version.info.get("customer_key"))
    spellings = {*customers, *(customer.lower() for customer in customers if "@" in customer)}
    found = [row for row in map(histories.find, spellings) if row is not None]
    changed = _without_notes_on(version, spellings)
    if not found and changed.info == version.info:
        return None
    return _keeping(changed, np.delete(np.arange(len(histories.customers)), found))


def _keeping(version: Version, kept: NDArray[np.integer]) -> Version:
    """Only these customers, in this order. Entries move too, as their order would hint at the ids."""
    tables = dict(version.tables)
    for name in tables.keys() & _PER_CUSTOMER:
        table = Rows(tables, name)
        offsets, *columns = take_rows(table.offsets, kept, *(column.to_numpy() for column in table.entries))
        entries, per_row = zip(table.entries.columns, columns, strict=True), table.rows.drop("start", "end")
        tables |= pack(name, np.diff(offsets), dict(entries), **per_row[kept].to_dict())
    return replace(version, tables=tables)


def _without_notes_on(version: Version, customers: Iterable[str] | None) -> Version:
    """The reader's note on the ids that stand for guests quotes them. None means any customer."""

    def names_one(note: str) -> bool:
        return "--keep-customers" in note and (customers is None or any(repr(c) in note for c in customers))

    report = version.info["report"]
    notes = [note for note in report["notes"] if not names_one(note)]
    return replace(version, info={**version.info, "report": report | {"notes": notes}})
