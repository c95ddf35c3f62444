import logging
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from basket.cli.flags import Orders, Reading
from basket.cli.orders import read_orders
from basket.cli.output import plain, print_json, print_table, say
from basket.settings.reading import ReadSettings

if TYPE_CHECKING:
    from basket.data import Baskets, Report

_BEST_SELLERS = 10
_SHOWN_NAMES = 20
_SHOWN_TYPES = 10
_SHOWN_VALUES = 5
_FLAGS = {field.name: f"--{field.name}" for field in fields(ReadSettings)}


def inspect(
    *files: Orders,
    json: bool = False,
    job: Path | None = None,
    reading: Reading = ReadSettings(),
) -> None:
    """Show how an order export is understood, and the flag that overrides each choice.

    Parameters
    ----------
    json
        Print the same as JSON.
    job
        Write the choices to this new job file, for `basket run`.
    """
    import msgspec

    from basket.data.product_types import type_examples

    logging.getLogger("basket").setLevel(logging.WARNING)  # the short form would say it all twice
    baskets = read_orders(files, reading, output=None, or_records=True)
    if job is not None:
        from basket.jobs.first_job import write_job

        write_job(job, files, reading, baskets)
        say(f"Wrote the job {job}.")
    report = baskets.report
    best = baskets.catalogue.select("item", "name", "count", "price", "revenue").head(
        min(_BEST_SELLERS, report.items)
    )
    types = type_examples(baskets.catalogue, _SHOWN_TYPES)
    if json:
        found = msgspec.to_builtins(report) | {"sizes": _sizes(baskets), "best_sellers": best.to_dicts()}
        print_json(found | {"types": types.to_dicts()})
        return
    if baskets.are_records:
        _print_records(baskets)
        return
    _print_overview(baskets)
    _print_choices(report)
    _print_lines(report)
    _print_checks(report)
    print()
    print_table(best.select(column for column in best if column.count()), title="Best sellers")
    _print_types(baskets, types.rows())
    _print_notes(report)


def _print_records(baskets: "Baskets") -> None:
    report = baskets.report
    rows: list[tuple[object, ...]] = []
    print(
        plain(f"Source: {_some_of(report.sources)}"),
        *report.summary()[: -len(report.notes) or None],
        sep="\n",
    )
    by_column = baskets.catalogue.partition_by("column", as_dict=True)
    for name, reading in report.fields.items():
        if (items := by_column.get((name,))) is None:
            rows.append((name, reading, None, None, None))
            continue
        missing = len(baskets) - int(items["count"].sum())
        rows.append((name, reading, items.height, missing, "; ".join(items["value"].head(_SHOWN_VALUES))))
    _print_rows("Columns", ("column", "read", "values", "missing", "commonest"), rows)
    print("--bins and --outcome set the ranges; --exclude-items leaves out a column, --keep-items keeps one.")
    _print_layout(report)
    _print_notes(report)


def _print_notes(report: "Report") -> None:
    if report.notes:
        print("\nNotes", *(plain(f"- {note}") for note in report.notes), sep="\n")


def _sizes(baskets: "Baskets") -> dict[str, Any]:
    import numpy as np

    sizes = baskets.sizes
    median, most = np.quantile(sizes, [0.5, 0.95], method="lower").tolist()
    single = int(np.count_nonzero(sizes == 1))
    return {
        "mean": float(sizes.mean()),
        "median": median,
        "p95": most,
        "largest": int(sizes.max()),
        "single": single,
    }


def _print_overview(baskets: "Baskets") -> None:
    report, sizes = baskets.report, _sizes(baskets)
    facts = {
        "Source": _some_of(report.sources),
        "Baskets": f"{report.baskets:,}, with {report.items:,} different items",
        "Basket size": "median {median}, mean {mean:.1f}, 95% up to {p95}, largest {largest:,}".format(
            **sizes
        )
        + f"; {sizes['single'] / report.baskets:.0%} hold one item",
    }
    if report.customers:
        guests = baskets.orders["customer"].null_count()
        facts["Customers"] = f"{report.customers:,}, and {guests:,} guest orders"
    if report.first and report.last:
        facts["Dates"] = f"{report.first:%Y-%m-%d} to {report.last:%Y-%m-%d}"
    if report.revenue is not None:
        facts["Revenue"] = f"{report.revenue:,.2f} {report.currency or ''}".strip()
        if report.returned:
            facts["Revenue"] += f", after {report.returned:,.2f} in returns that match a sale"
    if report.revenue and "margin" in baskets.catalogue.columns:
        margin, revenue = baskets.catalogue.drop_nulls("margin").select("margin", "revenue").sum().row(0)
        facts["Margin"] = f"{margin:,.2f}, on the {revenue / report.revenue:.0%} of revenue with a known cost"
    if baskets.views is not None:
        facts["Visits"] = f"{len(baskets.views):,} with product views"
    for label, fact in facts.items():
        print(plain(f"{label:12} {fact}"))


def _print_choices(report: "Report") -> None:
    by_role = _FLAGS | dict.fromkeys(("till", "store"), "--order") | {"aliases": "--item", "clock": "--time"}
    by_role |= dict.fromkeys(("cancelled", "voided", "returned", "kind", "event"), "--no-clean")
    _print_rows(
        "Columns", ("role", "column", "override"), [(r, c, by_role.get(r)) for r, c in report.columns.items()]
    )
    if report.unused:
        print(plain(f"Not used: {_some_of(report.unused)}; --segments keeps one with the orders."))
    _print_layout(report)


def _print_layout(report: "Report") -> None:
    _print_rows(
        "Layout", ("choice", "taken", "override"), [(k, v, _FLAGS.get(k)) for k, v in report.layout.items()]
    )


def _print_lines(report: "Report") -> None:
    rows: list[tuple[Any, ...]] = [(report.lines_read, "read", None), (report.lines_kept, "kept", None)]
    for reason, count in report.dropped.items():
        rows.append((count, f"dropped: {reason}", "; ".join(report.examples.get(reason, []))))
    _print_rows("Lines", ("lines", "what", "examples"), rows)
    if report.dropped:
        print("--keep-items keeps a product that was taken for a charge; --no-clean keeps cancellations too.")


def _print_checks(report: "Report") -> None:
    rows = [("held" if held else "overruled", claim) for claim, held in report.checks.items()]
    _print_rows("Checks on this reading", ("outcome", "check"), rows)


def _print_types(baskets: "Baskets", examples: list[tuple[Any, ...]]) -> None:
    from basket.data.product_types import NO_TYPES

    if not examples:
        print(f"\n{NO_TYPES}")
        return
    title = f"Product types ({baskets.catalogue['type'].drop_nulls().n_unique():,} in all)"
    rows = [(kind, products, "; ".join(names)) for kind, products, names in examples]
    _print_rows(title, ("type", "products", "examples"), rows)
    print("A type is the finest category, or inferred from names; a --catalogue column `type` corrects it.")


def _print_rows(title: str, names: tuple[str, ...], rows: list[tuple[Any, ...]]) -> None:
    import polars as pl

    if rows:
        print()
        print_table(pl.DataFrame(rows, schema=names, orient="row", infer_schema_length=None), title=title)


def _some_of(names: list[str]) -> str:
    more = len(names) - _SHOWN_NAMES
    return ", ".join(names[:_SHOWN_NAMES]) + (f" and {more:,} more" if more > 0 else "")
