"""Money in minor units, in an export of no known platform."""

import re
from dataclasses import replace

import polars as pl

from basket.ingest import headers
from basket.ingest.minor_units import number, per_unit
from basket.ingest.sample import SampleColumn
from basket.ingest.table import SourceTable

_UNIT = re.compile(
    r"(?:[ _.(]+(?i:in[ _])?|(?<=[a-z])(?:In)?(?=[A-Z]))(?i:(cents|pence|minor(?:[ _]?units?)?)|(micros))\)?$"
)
_MONEY = ("price", "total", "discount")
# In these, few products cost hundreds, and fewer shops have no price with a fraction.
_DEAR_CURRENCIES = {"USD", "EUR", "GBP", "CAD", "AUD", "NZD", "CHF", "SGD"}
_LEAST_USUAL_CENTS = 200


def with_cents_by_name(table: SourceTable) -> SourceTable:
    """`price_cents` gives a column `price`. `Price (cents)` has a role already, and is changed in place."""
    named = {
        column: found
        for column in table.columns
        if (found := _UNIT.search(column))
        and headers.meaning(column[: found.start()]).concepts & {*_MONEY, "amount"}
    }
    plain, inner = {}, table.inner
    for column, found in named.items():
        currency = _currency_of(column, table)
        unit = 1e6 if found[2] else per_unit(pl.col(currency) if currency else None)
        name = column if headers.meaning(column).whole else column[: found.start()]
        if name == column or name not in table.columns:
            plain[name] = number(pl.col(column)) / unit
            inner = inner | {name} if inner and column in inner else inner
    if not plain:
        return table
    table = table.reshaped(lambda rows: rows.with_columns(**plain), inner=inner)
    return table.noting(*(f"{name} is worked out from minor units." for name in plain))


def with_cents_by_size(table: SourceTable) -> SourceTable:
    """`{"amount": 1250, "currency": "USD"}` is how APIs write 12.50. A bare 1250 may be either."""
    if table.layout.get("format") != "JSON":
        return table
    names = [name for name in table.columns if name in (table.inner or table.columns)]
    fitting = dict.fromkeys(
        name for role in _MONEY for name in (*table.roles.get(role, ()), *headers.fitting(names, role))
    )
    money = [column for name in fitting if (column := SampleColumn(table.sample[name])).is_number]
    if not money or money[0].series.dtype != pl.String or not all(_is_whole(column) for column in money):
        return table
    first, currency = money[0], _currency_of(money[0].name, table)
    if currency and _DEAR_CURRENCIES.isdisjoint(
        map(str.upper, SampleColumn(table.sample[currency]).distinct)
    ):
        return table
    sizes = sorted(abs(float(value)) for value in first.filled)
    if sizes[len(sizes) // 2] < _LEAST_USUAL_CENTS:
        return table
    sign = f"{first.name} holds only whole numbers such as {first.filled[0]}"
    if currency is None:
        return table.noting(f"{sign} and has no currency; it is read as it stands, not as cents.")
    if not first.name.lower().endswith(("amount", ".value")):
        return replace(table, roles=table.roles | {role: [] for role in _MONEY}).noting(
            f"{sign}, which may be cents, so no money is counted; "
            "--price or --total reads a column as it stands."
        )
    scaled = [number(pl.col(column.name)) / per_unit(pl.col(currency)) for column in money]
    return table.reshaped(lambda rows: rows.with_columns(scaled)).noting(f"{sign}, and is read as cents.")


def _is_whole(column: SampleColumn) -> bool:
    """JSON's `12.0` is money in whole units, but a sum that was worked out has a point anyway."""
    pattern = r"-?\d+" if column.series.dtype == pl.String else r"-?\d+\.0"
    return all(re.fullmatch(pattern, value) for value in column.distinct)


def _currency_of(column: str, table: SourceTable) -> str | None:
    """The currency that stands beside a sum, or else the order's."""
    flat = [name for name in table.columns if not table.sample.schema[name].is_nested()]
    found = [name for name in flat if "currency" in headers.meaning(name.rpartition(".")[2]).concepts]
    beside = [name for name in found if name.rpartition(".")[0] == column.rpartition(".")[0]]
    return next(iter(beside or headers.fitting(found, "currency") or found), None)
