"""Checks on how the lines are grouped into orders."""

from basket.errors import for_shell
from basket.ingest import headers
from basket.ingest.checks.fault import Fault
from basket.ingest.roles.choice import Choice
from basket.ingest.roles.orders import orders_shown_by
from basket.ingest.sample import EXPORT_AGAIN, ROUNDED, Groups, SampleColumn, rows_in

_ENOUGH_ORDERS = 3
_OF_NO_ORDER = {
    "date",
    "clock",
    "quantity",
    "price",
    "amount",
    "total",
    "product",
    "sku",
    "category",
    "store",
}


def ids_are_whole(choice: Choice) -> Fault | None:
    order = choice.column("order")
    if not order.mostly(ROUNDED):
        return None
    return Fault(f"a spreadsheet has rounded the order numbers in {order.name}", ("order",), EXPORT_AGAIN)


def have_one_customer(choice: Choice) -> Fault | None:
    customer, groups = choice.column("customer"), choice.groups
    if len(groups) < _ENOUGH_ORDERS or customer.steadiness(groups) >= 0.5:
        return None
    if _restarts(choice) and customer.steadiness(_by_day(choice)) >= 0.5:
        return None
    cause = f"most orders by {choice.column('order').name} have several customers in {customer.name}"
    return Fault(cause, ("order", "customer"))


def have_one_day(choice: Choice) -> Fault | None:
    time, groups = choice.column("time"), choice.groups
    if len(groups) < _ENOUGH_ORDERS or time.days.steadiness(groups) >= 0.5 or _restarts(choice):
        return None
    cause = f"most orders by {choice.column('order').name} have lines of several days in {time.name}"
    return Fault(cause, ("order", "time"))


def are_visits(choice: Choice) -> Fault | None:
    """Without an order, a customer or a time of day, a basket would be all that the shop sold on a day."""
    is_known = any(choice[role] and choice.column(role).filled for role in ("order", "customer", "clock"))
    if is_known or not choice["time"] or choice.named & {"order", "time"}:
        return None
    time = choice.column("time")
    if (time.times != time.times.dt.truncate("1d")).any():
        return None
    return Fault(
        "no column tells one shopper's lines from the rest of the day's",
        ("order",),
        "name the order's column with --order, "
        f"or make a basket of each day with --order {for_shell(time.name)}",
    )


def have_no_better(choice: Choice) -> Fault | None:
    """Without an order, baskets go by customer or time; but a column of any name may number the orders."""
    if choice["order"]:
        return None
    for name in choice.free:
        column, concepts = choice.columns[name], headers.meaning(name).concepts
        is_open = ("order", name) not in choice.amendments.barred and concepts.isdisjoint(_OF_NO_ORDER)
        if is_open and not column.is_wordy and column.counts_on and orders_shown_by(column, choice):
            return Fault(f"{name} numbers the orders", ("order",), better=name)
    return None


def _restarts(choice: Choice) -> bool:
    """Numbers that restart each day leave orders of several lines within the days."""
    is_named = choice["time"] and choice.tier("order") < headers.DOUBTFUL
    return bool(is_named) and 2 * rows_in(_by_day(choice)) > rows_in(choice.groups)


def _by_day(choice: Choice) -> Groups:
    return choice.orders_by(SampleColumn.joining(choice.order, choice.column("time").days))
