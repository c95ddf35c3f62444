"""From a source to its lines: each table is given a shape and roles, and streamed."""

from dataclasses import replace
from typing import Any, NamedTuple

from basket.baskets import Report
from basket.errors import InputError
from basket.ingest.cleaning.selection import Condition
from basket.ingest.lines import Lines, collect, join
from basket.ingest.roles import NoOrdersError, Roles, find_column, find_roles, with_platform
from basket.ingest.sample import Column
from basket.ingest.shapes import to_lines
from basket.ingest.sources import blaming, open_tables, with_second_try
from basket.ingest.table import Table
from basket.settings.reading import ReadSettings

_MAIN = ("order", "item", "name", "customer", "time", "quantity", "price", "total", "rating")


class Gathered(NamedTuple):
    lines: Lines
    clean: bool
    """Whether to drop fees and cancellations, and merge spellings."""
    keeps_empty: bool
    """Whether a basket without items counts, as an empty list does."""
    modified: list[float]
    """When each table's file was written."""


class _Plan(NamedTuple):
    table: Table
    roles: Roles
    clean: bool


def gather(source: Any, settings: ReadSettings, report: Report) -> Gathered:
    with open_tables(source, settings) as tables:
        found = [
            _stream(table, plan, number, settings)
            for number, (table, plan) in enumerate(_plans(tables, settings, report))
        ]
    plans = [plan for plan, _ in found]
    report.sources = [plan.table.name for plan in plans]
    for plan in {id(plan.roles): plan for plan in plans}.values():
        _record(plan, report)
    keeps_empty = all(plan.table.in_memory and plan.table.inner is not None for plan in plans)
    modified = [plan.table.modified for plan in plans]
    return Gathered(join([lines for _, lines in found]), plans[0].clean, keeps_empty, modified)


def _stream(table: Table, plan: _Plan, number: int, settings: ReadSettings) -> tuple[_Plan, Lines]:
    def read(version: Table) -> tuple[_Plan, Lines]:
        fitting = plan if version is table else _plan(version, settings)
        return fitting, collect(fitting.table, fitting.roles, number)

    with blaming(table.name):
        return with_second_try(table, read)


def _plans(tables: list[Table], settings: ReadSettings, report: Report) -> list[tuple[Table, _Plan]]:
    """A folder or workbook may hold other things beside orders: notes, products, a summary."""
    plans: list[tuple[Table, _Plan]] = []
    failures: list[tuple[Table, InputError]] = []
    models: dict[tuple[Any, ...], _Plan] = {}
    for table in sorted(tables, key=lambda table: -table.sample.height):
        try:
            plans.append(_planned(table, models, settings))
        except NoOrdersError as error:
            if not table.is_member and table.sample.height:
                raise
            failures.append((table, error))
    if not plans:
        raise max(failures, key=lambda failure: failure[0].sample.height * failure[0].sample.width)[1]
    standings = [_standing(plan) if len(plans) > 1 else 0 for _, plan in plans]
    best = {
        frozenset(table.columns)
        for (table, _), each in zip(plans, standings, strict=True)
        if each == max(standings)
    }
    plans = [
        (table, plan) for table, plan in plans if frozenset(table.columns) in best or not table.is_member
    ]
    kept = {table.name: (table, plan) for table, plan in plans}
    if passed := [table.name for table in tables if table.name not in kept]:
        report.notes.append(f"No orders were found in {', '.join(passed[:5])}{', ...' * (len(passed) > 5)}.")
    return [kept[table.name] for table in tables if table.name in kept]


def _planned(
    table: Table, models: dict[tuple[Any, ...], _Plan], settings: ReadSettings
) -> tuple[Table, _Plan]:
    """Order lines with the same columns share one plan, so that all are read alike."""
    columns = tuple(table.sample.schema.items())
    if columns in models:
        plan = models[columns]
        alike = replace(table, sample=plan.table.sample, notes=plan.table.notes).noting(shape="lines")
        return table, plan._replace(table=alike)
    with blaming(table.name):  # a matrix is read whole to be planned
        table, plan = with_second_try(table, lambda version: (version, _plan(version, settings)))
    if table.has_header and plan.table.rows is table.rows and table.inner is None:
        models[columns] = plan
    return table, plan


def _standing(plan: _Plan) -> int:
    """How surely a table holds orders. Any text reads as a list of baskets, so that counts for least."""
    table, roles = plan.table, plan.roles
    if "order" in roles and (
        table.inner or "quantity" in roles or Column(table.sample[roles["order"][0]]).repeats
    ):
        return 3
    return 2 if table.layout["shape"] != "baskets" else int(Column(table.sample[roles["item"][0]]).repeats)


def _plan(table: Table, settings: ReadSettings) -> _Plan:
    table = to_lines(table, settings)
    is_list = table.layout.get("shape") in ("baskets", "matrix")
    as_given = table.in_memory and (is_list or settings.order is not None or settings.item is not None)
    clean = not as_given if settings.clean is None else settings.clean
    if clean:
        table = with_platform(table)
    roles, notes = find_roles(table, settings, clean)
    for name in settings.segments:
        if column := find_column(name, table.columns):
            roles[f"segment:{name}"] = [column]
    for condition in map(Condition.parse, settings.where):
        if column := find_column(condition.column, table.columns):
            level = "head" if _is_of_order(column, table, roles) else "line"
            roles[f"{level}:{condition.column}"] = [column]
    return _Plan(table.noting(*notes), roles, clean)


def _is_of_order(name: str, table: Table, roles: Roles) -> bool:
    """Whether a column has one value an order, which may stand on its first line alone."""
    if table.inner is not None or "order" not in roles:
        return False
    column, groups = Column(table.sample[name]), Column(table.sample[roles["order"][0]]).groups
    return bool(groups) and all(column.values[row] is None for group in groups for row in group[1:])


def _record(plan: _Plan, report: Report) -> None:
    table = plan.table
    report.layout = table.layout | report.layout
    report.notes += [note for note in table.notes if note not in report.notes]
    made = table.inner or () if table.layout.get("shape") in ("baskets", "matrix") else ()
    taken = {name for names in plan.roles.values() for name in names}
    report.unused += [name for name in table.columns if name not in taken and name not in report.unused]
    for role, names in sorted(plan.roles.items(), key=lambda entry: (*_MAIN, entry[0]).index(entry[0])):
        if names[0] in made:  # no column of the source
            continue
        filled = [name for name in names if role != "item" or Column(table.sample[name]).filled] or names
        if role == "item" and len(filled) > 1:
            report.columns.setdefault("item", filled[0])
            report.columns.setdefault("aliases", "+".join(filled[1:]))
        elif ":" not in role:
            report.columns.setdefault(role, "+".join(filled))
