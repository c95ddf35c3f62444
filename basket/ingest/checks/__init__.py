"""What holds of the first rows when a table is read right. Headers propose a reading; these checks decide.

A new check is a function that gives a `Fault` or None, and a line in `CHECKS`.
"""

from collections.abc import Callable
from typing import NamedTuple

from basket.ingest.checks import items, money, orders, rows
from basket.ingest.checks.fault import Fault
from basket.ingest.roles.choice import Choice

__all__ = ["Fault", "run_checks"]


class Check(NamedTuple):
    claim: str
    applies: Callable[[Choice], object]
    test: Callable[[Choice], Fault | None]


def _having(*roles: str) -> Callable[[Choice], bool]:
    return lambda choice: all(choice[role] and choice.column(role).filled for role in roles)


def _of_lines(*roles: str) -> Callable[[Choice], bool]:
    """For a table of order lines, which are no events or ratings."""
    return lambda choice: (
        choice.table.inner is None
        and not choice["event"]
        and not choice["rating"]
        and _having(*roles)(choice)
    )


def _is_matrix(choice: Choice) -> bool:
    return choice.table.layout.get("shape") == "matrix"


CHECKS = (
    Check("a row is a list of items, and no record", lambda choice: choice.table.from_cells, rows.are_lists),
    Check("the columns are products", _is_matrix, rows.columns_are_products),
    Check("rows with one order number agree", rows.are_numbered, rows.ids_name_orders),
    Check("order numbers are whole", _having("order"), orders.ids_are_whole),
    Check("items are products, and no flags or lists", lambda choice: choice.product, items.are_products),
    Check("an order has one customer", _of_lines("order", "customer"), orders.have_one_customer),
    Check("an order has one day", _of_lines("order", "time"), orders.have_one_day),
    Check("no unused column is a better order", _of_lines(), orders.have_no_better),
    Check("a basket is one shopper's", _of_lines(), orders.are_visits),
    Check("the item changes within an order", _of_lines(), items.change_within_orders),
    Check("an item has one name", _having("item", "name"), items.have_one_name),
    Check("no unused column is a better item", _of_lines(), items.have_no_better),
    Check("quantity times price is about the total", _having("quantity", "price", "total"), money.adds_up),
)


def run_checks(choice: Choice) -> dict[str, Fault | None]:
    """The claim of each check that applies -> what speaks against it."""
    return {check.claim: check.test(choice) for check in CHECKS if check.applies(choice)}
