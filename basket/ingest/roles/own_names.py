"""The roles of a line's fields, where the path to them is in the way."""

from dataclasses import replace

from basket.ingest import headers
from basket.ingest.roles.fields import Fields
from basket.ingest.sample import SampleColumn
from basket.ingest.table import SourceTable

_MOST_IDS = 3


def with_own_names(table: SourceTable) -> SourceTable:
    """`transactions.sku` is a SKU and `items.totalPrice.amount` a total, though neither path says so."""
    fields = Fields(table)
    own = fields.of_lines()
    roles: dict[str, list[str]] = {}
    # Where a customer or an event holds the order, it has an `id` too.
    deep = [column for column in fields.find("/id") if fields.is_nested and column != "id"]
    if deep and "id" in table.columns and not headers.fitting(table.columns, "order", headers.SURE):
        roles["order"] = deep
    taken = {column for columns in table.roles.values() for column in columns}
    for role in ("item", "name", "quantity", "price", "total"):
        if role in table.roles or any(
            headers.meaning(c).whole for c in headers.fitting(list(own.values()), role)
        ):
            continue
        worst = headers.SURE if role in ("item", "quantity") else headers.DOUBTFUL
        names = [name for name in headers.fitting(list(own), role, worst) if headers.meaning(name).whole]
        columns = [SampleColumn(table.sample[own[name]]) for name in names if own[name] not in taken]
        found = [c.name for c in columns if c.filled and (role == "item" or c.is_number != (role == "name"))]
        if found:
            roles[role] = found[: _MOST_IDS if role == "item" else 1]
            taken.update(roles[role])
    off = fields.figure("discounts.amount") if fields.is_nested and "discounts" not in own else None
    if off is not None and table.inner and (name := off.meta.output_name()) not in table.columns:
        table = table.reshaped(lambda rows: rows.with_columns(off), inner=table.inner | {name})
    return replace(table, roles=roles | table.roles)
