"""Proposes which column is the order, the item, the customer and so on, from headers and values together.

`checks` then asks whether that reading explains the data.
"""

from basket.errors import InputError, unknown
from basket.ingest import headers, lexicon
from basket.ingest.roles.choice import Amendments, Choice, NoOrdersError, Roles, sampled_columns
from basket.ingest.roles.items import choose_items, guess_items
from basket.ingest.roles.money import choose_money, choose_quantity, guess_line_values
from basket.ingest.roles.orders import choose_order, choose_time, guess_customer, guess_visitor
from basket.ingest.roles.platforms import with_platform
from basket.ingest.roles.statuses import choose_statuses
from basket.ingest.table import ROW, SourceTable
from basket.settings.reading import COLUMN_ROLES, ReadSettings

__all__ = ["NoOrdersError", "Roles", "choose_roles", "find_column", "find_order_roles", "with_platform"]


def choose_roles(choice: Choice, settings: ReadSettings, clean: bool) -> None:
    """Without `clean`, no status or type is read."""
    table = choice.table
    if not choice.rows and table.inner is None:
        raise NoOrdersError(f"{table.name} has no rows; check where it comes from.")
    _take_named(choice, settings)
    choice.named = set(choice.roles)
    for role, columns in table.roles.items():
        choice.take(role, *(name for name in columns if name in choice.free))
    for role, name in sorted(choice.amendments.forced):
        if headers.tier(name, role) == headers.DOUBTFUL:
            choice.take_by_values(role, choice.columns[name])
        choice.take(role, name)
    _choose_order_facts(choice, clean)
    if settings.rating is not None:
        choice.take("order")
    choose_order(choice)
    guess_visitor(choice)
    if choice["event"]:
        choice.roles["session"] = headers.fitting(table.columns, "session")[:1]
    choose_items(choice)
    choose_quantity(choice)
    if clean and choice["quantity"]:
        choice.take_all("returned", headers.SURE)
    guess_line_values(choice)
    guess_items(choice)
    guess_customer(choice)
    choose_money(choice, settings)
    if choice["order"] or not choice["customer"] or table.inner is not None:
        choice.roles["rating"] = choice["rating"] if settings.rating else []
    choice.take_best("rating", lambda column: column.is_number)
    for role in headers.PRODUCT_FACTS:
        choice.take_best(
            role, lambda column: bool(column.filled) and choice.describes_item(column), headers.SURE
        )
    _require_orders(choice)


def find_order_roles(table: SourceTable, settings: ReadSettings) -> Roles:
    """The same for a side file of orders, which has no items."""
    choice = Choice(table, sampled_columns(table), Amendments())
    for role in ("customer", "time", "status"):
        if (name := getattr(settings, role)) in (*table.columns, "none"):
            choice.take(role, *([] if name == "none" else [name]))
    _choose_order_facts(choice, settings.clean is not False)
    return {role: columns for role, columns in choice.roles.items() if columns}


def find_column(name: str, columns: list[str]) -> str | None:
    """The column that a user means, whatever its letter case and spacing."""
    if name in columns:
        return name
    folded = lexicon.fold(headers.without_table(name))
    alike = [
        column for column in columns if folded in (lexicon.fold(column), lexicon.fold(column.split(".")[-1]))
    ]
    if len(alike) == 1:
        return alike[0]
    return f"column_{name}" if f"column_{name}" in columns else None


def _take_named(choice: Choice, settings: ReadSettings) -> None:
    columns = choice.table.columns
    for role in COLUMN_ROLES:
        if (value := getattr(settings, role)) is None:
            continue
        if value == "none" and value not in columns:
            choice.take(role)
            continue
        names = [value] if value in columns else value.split("+")
        found = [find_column(name.strip(), columns) for name in names]
        if None not in found:
            choice.take(role, *filter(None, found))
        elif (
            role == "item"
            and choice.table.inner is not None
            and any(c.startswith(f"{value}.") for c in columns)
        ):
            continue  # it names the list of lines
        elif settings.orders is None or role not in ("customer", "time", "status"):
            hint = "; --item names the column of products, and --containing picks one" * (role == "item")
            raise unknown("column", names[found.index(None)], columns, hint)
    if settings.price is not None or settings.total is not None:
        choice.take("price")
        choice.take("total")


def _choose_order_facts(choice: Choice, clean: bool) -> None:
    choose_time(choice)
    choice.take_best(
        "customer", lambda column: bool(column.filled) and not column.mostly("(?i)true|false|yes|no")
    )
    choice.take_best("customer", lambda column: not column.filled, headers.SURE)
    choice.take_best("currency", lambda column: not column.is_number, headers.SURE)
    for role in ("store", "country", "channel"):
        choice.take_best(role, lambda column: bool(column.filled), headers.SURE)
    if clean:
        choice.take_best("updated", lambda column: column.is_date, headers.SURE)
        choice.take_best("till", lambda column: column.repeats, headers.SURE)
        choose_statuses(choice)


def _require_orders(choice: Choice) -> None:
    table = choice.table
    shown = ", ".join(table.columns[:15]) + (
        f" and {len(table.columns) - 15:,} more" if len(table.columns) > 15 else ""
    )
    if not choice["item"] and not choice["name"]:
        raise NoOrdersError(
            f"{table.name} has no column of products among {shown}; "
            "export the order lines, name the column with --item, or give --shape records."
        )
    if choice["rating"] and not choice["customer"]:
        raise InputError(
            f"{table.name} has ratings but no customers among {shown}; name them with --customer."
        )
    timed = choice["time"] and choice.column("time").repeats
    if not (choice["order"] or choice["customer"] or timed or ROW in table.sample.columns):
        raise NoOrdersError(
            f"{table.name} has no column of orders or customers among {shown}; "
            "name it with --order, or read one basket a row with --shape baskets."
        )
