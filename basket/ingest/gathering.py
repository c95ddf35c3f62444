"""From a source to its lines: each table is planned, then streamed."""

from typing import Any, NamedTuple

from basket.baskets import Report
from basket.ingest.headers import MAIN_ROLES
from basket.ingest.lines import Lines, collect, join
from basket.ingest.planning import Plan, plan_table, plan_tables
from basket.ingest.sample import Column
from basket.ingest.sources import blaming, open_tables, with_second_try
from basket.ingest.table import Table
from basket.settings.reading import ReadSettings


class Gathered(NamedTuple):
    lines: Lines
    clean: bool
    """Whether to drop fees and cancellations, and merge spellings."""
    keeps_empty: bool
    """Whether a basket without items counts, as an empty list does."""
    modified: list[float]
    """When each table's file was written."""


def gather(source: Any, settings: ReadSettings, report: Report) -> Gathered:
    with open_tables(source, settings) as tables:
        found = [
            _stream(table, plan, number, settings)
            for number, (table, plan) in enumerate(plan_tables(tables, settings, report))
        ]
    plans = [plan for plan, _ in found]
    report.sources = [plan.table.name for plan in plans]
    for plan in {id(plan.roles): plan for plan in plans}.values():  # tables may share their roles
        _record(plan, report)
    encodings = {plan.table.layout.get("encoding", "utf-8") for plan in plans}
    if settings.encoding is None and (
        guessed := sorted(name for name in encodings if not name.startswith("utf"))
    ):
        report.notes.append(
            f"The text is read as {', '.join(guessed)}; if letters look wrong, give --encoding."
        )
    keeps_empty = all(plan.table.in_memory and plan.table.inner is not None for plan in plans)
    modified = [plan.table.modified for plan in plans]
    return Gathered(join([lines for _, lines in found]), plans[0].clean, keeps_empty, modified)


def _stream(table: Table, plan: Plan, number: int, settings: ReadSettings) -> tuple[Plan, Lines]:
    def read(version: Table) -> tuple[Plan, Lines]:
        fitting = plan if version is table else plan_table(version, settings)
        return fitting, collect(fitting.table, fitting.roles, number)

    with blaming(table.name):
        return with_second_try(table, read)


def _record(plan: Plan, report: Report) -> None:
    table = plan.table
    report.layout = table.layout | report.layout
    report.notes += [note for note in table.notes if note not in report.notes]
    made = table.inner or () if table.layout.get("shape") in ("baskets", "matrix") else ()
    taken = {name for names in plan.roles.values() for name in names}
    report.unused += [name for name in table.columns if name not in taken and name not in report.unused]
    for role, names in sorted(plan.roles.items(), key=lambda entry: (*MAIN_ROLES, entry[0]).index(entry[0])):
        if names[0] in made:  # no column of the source
            continue
        filled = [name for name in names if role != "item" or Column(table.sample[name]).filled] or names
        if role == "item" and len(filled) > 1:
            report.columns.setdefault("item", filled[0])
            report.columns.setdefault("aliases", "+".join(filled[1:]))
        elif ":" not in role:
            report.columns.setdefault(role, "+".join(filled))
