"""How each table of a source is to be read: its shape and its roles, or not at all."""

from dataclasses import replace
from typing import Any, NamedTuple

from basket.data import Report
from basket.errors import BasketError, SettingError
from basket.ingest.context import Context
from basket.ingest.headers import MAIN_ROLES
from basket.ingest.roles import NoOrdersError, Roles, find_column
from basket.ingest.sample import SampleColumn
from basket.ingest.sources import blaming, with_second_try
from basket.ingest.sources.memory import ListTable
from basket.ingest.table import SourceTable
from basket.ingest.weighing import best_reading
from basket.settings.conditions import Condition
from basket.settings.reading import ReadSettings


class Plan(NamedTuple):
    table: SourceTable
    roles: Roles
    clean: bool
    checks: dict[str, bool]


def plan_tables(tables: list[SourceTable], context: Context) -> list[tuple[SourceTable, Plan]]:
    """A folder or workbook may hold other things beside orders: notes, products, a summary."""
    if context.settings.shape == "sequences":  # which one machine has turned into another shape by now
        raise SettingError("The shape sequences cannot be read on a cluster; read it on one machine.")
    planned: list[tuple[SourceTable, Plan]] = []
    failures: list[BasketError] = []
    models: dict[tuple[Any, ...], Plan] = {}
    for table in sorted(tables, key=lambda table: -table.sample.height):
        try:
            planned.append(_planned(table, models, context.settings))
        except (NoOrdersError, SettingError) as error:
            if not table.is_member and table.sample.height:
                raise
            failures.append(error)
    if not planned:
        raise failures[0]
    kept = {table.name: (table, plan) for table, plan in _likeliest(planned)}
    if passed := [table.name for table in tables if table.name not in kept]:
        context.note(f"No orders were found in {', '.join(passed[:5])}{', ...' * (len(passed) > 5)}.")
    _record_files(tables, {table.file for table, _ in kept.values()}, context.report)
    for name in context.report.cut_short:
        context.note(f"{name} stops in the middle of a row, so the export may be incomplete.")
    return [kept[table.name] for table in tables if table.name in kept]


def _record_files(tables: list[SourceTable], read: set[str | None], report: Report) -> None:
    filled = {table.file for table in tables if any(column.count() for column in table.sample)}
    files = dict.fromkeys(table.file for table in tables if table.file)
    report.empty_files = [file for file in files if file not in filled]
    report.cut_short = [table.name for table in tables if table.cut_short and table.file in read]
    report.passed_over = [file for file in files if file in filled and file not in read]


def plan_table(table: SourceTable, settings: ReadSettings) -> Plan:
    if given := _given_plan(table, settings):
        return given
    choice, clean, checks = best_reading(table, settings)
    table, notes = choice.table, choice.notes
    roles = {role: columns for role, columns in choice.roles.items() if columns}
    is_list = table.layout.get("shape") in ("baskets", "matrix")
    if not clean and not is_list and settings.clean is None and len(table.columns) > 2:
        notes.append("A frame with named columns is taken as clean; clean=True drops fees and cancellations.")
    for name in settings.segments:
        if column := find_column(name, table.columns):
            roles[f"segment:{name}"] = [column]
    for condition in map(Condition.parse, settings.where):
        if column := find_column(condition.column, table.columns):
            level = "head" if _is_of_order(column, table, roles) else "line"
            roles[f"{level}:{condition.column}"] = [column]
    return Plan(table.noting(*notes), roles, clean, checks)


def _given_plan(table: SourceTable, settings: ReadSettings) -> Plan | None:
    """Lists leave nothing to choose. Nor does a frame of just the order and item that the caller names."""
    if not table.in_memory or not {"order", "item"}.issuperset(settings.given):
        return None
    names = [name for name in (settings.order, settings.item) if name is not None]
    if isinstance(table, ListTable):
        return None if names else Plan(table, table.roles, False, {})
    if table.inner is not None or len(names) < 2 or sorted(names) != sorted(table.columns):
        return None
    if not all(column.count() and not column.dtype.is_nested() for column in table.sample):
        return None
    return Plan(table.noting(shape="lines"), {"order": names[:1], "item": names[1:]}, False, {})


def record_plans(plans: list[Plan], context: Context) -> None:
    """What follows from the plans of the tables that were read, in their order."""
    context.clean = plans[0].clean
    context.keeps_empty = all(_counts_empty_rows(plan.table) for plan in plans)
    context.modified = {number: plan.table.modified for number, plan in enumerate(plans)}
    context.report.sources = [plan.table.name for plan in plans]
    for plan in {id(plan.roles): plan for plan in plans}.values():  # tables may share their roles
        _record_roles(plan, context.report)
    encodings = {plan.table.layout.get("encoding", "utf-8") for plan in plans}
    guessed = sorted(name for name in encodings if not name.startswith("utf"))
    if guessed and context.settings.encoding is None:
        context.note(f"The text is read as {', '.join(guessed)}; if letters look wrong, give --encoding.")


def _counts_empty_rows(table: SourceTable) -> bool:
    """An empty list is a basket, and so is a matrix's row of zeros. An empty line of a file is none."""
    return (table.in_memory and table.inner is not None) or table.layout.get("shape") == "matrix"


def _record_roles(plan: Plan, report: Report) -> None:
    table = plan.table
    report.layout = table.layout | report.layout
    report.notes += [note for note in table.notes if note not in report.notes]
    report.checks |= {claim: held and report.checks.get(claim, True) for claim, held in plan.checks.items()}
    made = table.inner or () if table.layout.get("shape") in ("baskets", "matrix") else ()
    taken = {name for names in plan.roles.values() for name in names}
    report.unused += [name for name in table.columns if name not in taken and name not in report.unused]
    for role, names in sorted(plan.roles.items(), key=lambda entry: (*MAIN_ROLES, entry[0]).index(entry[0])):
        if names[0] in made:  # no column of the source
            continue
        has_rivals = role == "item" and len(names) > 1
        filled = [name for name in names if has_rivals and SampleColumn(table.sample[name]).filled] or names
        if role == "item" and len(filled) > 1:
            report.columns.setdefault("item", filled[0])
            report.columns.setdefault("aliases", "+".join(filled[1:]))
        elif ":" not in role:
            report.columns.setdefault(role, "+".join(filled))


def _planned(
    table: SourceTable, models: dict[tuple[Any, ...], Plan], settings: ReadSettings
) -> tuple[SourceTable, Plan]:
    """Order lines with the same columns share one plan, so that all are read alike."""
    columns = tuple(table.sample.schema.items())
    if columns in models:
        plan = models[columns]
        alike = replace(table, sample=plan.table.sample, notes=plan.table.notes).noting(shape="lines")
        return table, plan._replace(table=alike)
    with blaming(table.name):  # a matrix is read whole to be planned
        table, plan = with_second_try(table, lambda version: (version, plan_table(version, settings)))
    if table.has_header and plan.table.rows is table.rows and table.inner is None:
        models[columns] = plan
    return table, plan


def _likeliest(planned: list[tuple[SourceTable, Plan]]) -> list[tuple[SourceTable, Plan]]:
    """The tables that the caller named, and those with the columns of one that most surely holds orders."""
    if len(planned) == 1:
        return planned
    standing = {frozenset(table.columns): _standing(plan) for table, plan in reversed(planned)}
    best = max(standing.values())
    return [(t, plan) for t, plan in planned if not t.is_member or standing[frozenset(t.columns)] == best]


def _standing(plan: Plan) -> int:
    """How surely a table holds orders. Any text reads as a list of baskets, so that counts for least."""
    table, roles = plan.table, plan.roles
    if "order" in roles and (
        table.inner or "quantity" in roles or SampleColumn(table.sample[roles["order"][0]]).repeats
    ):
        return 3
    return (
        2 if table.layout["shape"] != "baskets" else int(SampleColumn(table.sample[roles["item"][0]]).repeats)
    )


def _is_of_order(name: str, table: SourceTable, roles: Roles) -> bool:
    """Whether a column has one value an order, which may stand on its first line alone."""
    if table.inner is not None or "order" not in roles:
        return False
    column, groups = SampleColumn(table.sample[name]), SampleColumn(table.sample[roles["order"][0]]).groups
    return bool(groups) and all(column.values[row] is None for group in groups for row in group[1:])
