"""What `lexicon/platforms.toml` says of an export, applied to its table."""

import re
from dataclasses import replace
from functools import cache, reduce
from operator import mul
from typing import Any

import polars as pl

from basket.ingest import lexicon
from basket.ingest.minor_units import number, per_unit
from basket.ingest.roles.cents import with_cents_by_name, with_cents_by_size
from basket.ingest.roles.fields import Fields
from basket.ingest.roles.own_names import with_own_names
from basket.ingest.sample import SampleColumn
from basket.ingest.table import ROW, SourceTable

_STATUS = "sale status"
"""A column that is added, under a header that is read as a status."""

Entry = dict[str, Any]


def with_platform(table: SourceTable, clean: bool = True) -> SourceTable:
    """Without `clean`, only money in minor units is changed."""
    fields = Fields(table)
    for name, entry in _platforms().items():
        if not entry.get("general") and _fits(entry, fields):
            if not clean:
                return _changed(table, _Formulas(entry, fields).in_whole_units())
            return with_own_names(_applied(entry, fields)).noting(platform=name.partition(" (")[0])
    for entry in _platforms().values() if clean else ():
        if entry.get("general") and _fits(entry, fields):
            fields = Fields(_applied(entry, fields))
    return with_cents_by_size(with_own_names(with_cents_by_name(fields.table)))


def _fits(entry: Entry, fields: Fields) -> bool:
    if entry.get("nested") and not fields.is_nested:
        return False
    if not all(fields.find(*either.split("|")) for either in entry["has"]):
        return False
    in_cents = (SampleColumn(fields.table.sample[column]) for column in fields.find(*entry.get("cents", [])))
    return not any(column.is_fraction for column in in_cents)


def _applied(entry: Entry, fields: Fields) -> SourceTable:
    table, roles = fields.table, {}
    for role, names in entry.get("columns", {}).items():
        found = fields.find(*re.split(r"[+|]", names))
        if found or names == "none":
            roles[role] = found[:1] if "|" in names else found
    figures = _Formulas(entry, fields)
    changes = figures.in_whole_units()
    for role, formulas in entry.get("figures", {}).items():
        if computed := figures.first_of(formulas):
            changes[computed[0]], roles[role] = computed[1], [computed[0]]
    if "total" in roles and "figures" in entry:
        roles = {"discount": []} | roles
    for header, words in entry.get("words", {}).items():
        changes |= {column: pl.col(column).cast(pl.String).replace(words) for column in fields.find(header)}
    if unsold := _unsold(entry, fields):
        changes[_STATUS] = (
            pl.when(pl.any_horizontal(unsold)).then(pl.lit("cancelled")).otherwise(pl.lit("sold"))
        )
    table = _changed(table, changes)
    for column in fields.find(entry.get("part_of", "none")):
        table = _without_parts(table, column)
    return replace(table, roles=table.roles | roles)


def _changed(table: SourceTable, changes: dict[str, pl.Expr]) -> SourceTable:
    if not changes:
        return table
    inner = table.inner and table.inner | (changes.keys() - {_STATUS, *table.columns})
    return table.reshaped(lambda rows: rows.with_columns(**changes), inner=inner)


def _unsold(entry: Entry, fields: Fields) -> list[pl.Expr]:
    marks = [
        pl.all_horizontal(fields.says(name, words) for name, words in signs.items())
        for signs in entry.get("unsold", [])
    ]
    # Whoever exports nothing but test orders means them.
    live = fields.says(entry.get("live", "none"), "true")
    if "live" in entry and fields.table.sample.select(live.any()).item():
        marks.append(fields.says(entry["live"], "false"))
    return marks


def _parent(column: str) -> pl.Expr:
    """A blank, `NULL` or 0 names no line."""
    text = pl.col(column).cast(pl.String)
    return pl.when(text.str.contains("[1-9]")).then(text.str.strip_suffix(".0"))


def _without_parts(table: SourceTable, column: str) -> SourceTable:
    """The shopper chose the bundle or the configured product, and its line has the money."""
    if table.sample.select(_parent(column).count()).item():
        table = table.noting(
            f"Lines with a value in {column} are parts of another line, and are not counted."
        )
    return table.reshaped(lambda rows: rows.filter(_parent(column).is_null()))


class _Formulas:
    """Works out an entry's formulas, such as `price * quantity - discount?`."""

    def __init__(self, entry: Entry, fields: Fields) -> None:
        self.entry, self.fields = entry, fields
        schema = fields.table.sample.schema
        self.in_cents = [
            name for name in fields.find(*entry.get("cents", [])) if not schema[name].is_nested()
        ]
        currency = fields.find(*re.split(r"[+|]", entry.get("columns", {}).get("currency", "none")))
        self.unit = per_unit(pl.col(currency[0]) if currency else None, entry.get("decimals"))

    def in_whole_units(self) -> dict[str, pl.Expr]:
        return {column: number(pl.col(column)) / self.unit for column in self.in_cents}

    def first_of(self, formulas: list[str]) -> tuple[str, pl.Expr] | None:
        """For each line, the first of the formulas that has a value; and the name of the first of all."""
        found = list(filter(None, map(self._sum, formulas)))
        if not found:
            return None
        # The rounding takes off what binary fractions add, as in 0.1 * 3.
        return found[0][0], pl.coalesce(value for _, value in found).round(9)

    def _sum(self, formula: str) -> tuple[str, pl.Expr] | None:
        words, total = ["+", *re.split(r" ([-+]) ", formula)], pl.lit(0.0)
        shown = ""
        for sign, term in zip(words[::2], words[1::2], strict=True):
            factors = {name: self._factor(name) for name in term.removesuffix("?").split(" * ")}
            values = [value for value in factors.values() if value is not None]
            if len(values) < len(factors):
                if term.endswith("?"):
                    continue
                return None
            product = reduce(mul, values)
            product = product.fill_null(0) if term.endswith("?") else product
            total = total + product if sign == "+" else total - product
            shown += f" {sign} " + " * ".join([*self.fields.find(name), name][0] for name in factors)
        return shown[3:], total

    def _factor(self, name: str) -> pl.Expr | None:
        if name[0].isdigit():
            return pl.lit(float(name))
        if name.startswith("abs("):
            size = self._factor(name[4:-1])
            return None if size is None else size.abs()
        if (value := self.fields.figure(name)) is None:
            return None
        if name in self.entry.get("cents", []) or value.meta.output_name() in self.in_cents:
            value = value / self.unit
        if name in self.entry.get("on_parts", []):
            value = self._with_parts(value)
        return value

    def _with_parts(self, value: pl.Expr) -> pl.Expr:
        """A line's own figure or, if that is 0, the sum over its parts."""
        links = self.fields.find(self.entry["part_of"], self.entry["line"])
        if len(links) < 2:
            return value
        family = [
            pl.coalesce(_parent(links[0]), _parent(links[1])),
            *{ROW} & set(self.fields.table.sample.columns),
        ]
        return pl.when(value != 0).then(value).otherwise(value.sum().over(family))


@cache
def _platforms() -> dict[str, Entry]:
    return lexicon.load("platforms.toml")
