"""Checks on the columns of money."""

from basket.ingest.checks.fault import Fault
from basket.ingest.roles.choice import Choice
from basket.ingest.roles.money import numeric_rows


def adds_up(choice: Choice) -> Fault | None:
    """Discounts and tax move a total somewhat."""
    quantity, price, total = map(choice.column, ("quantity", "price", "total"))
    lines = numeric_rows(quantity, price, total)
    fitting = sum(0.5 <= money / (units * each) <= 1.35 for units, each, money in lines)
    if len(lines) < 5 or fitting >= 0.6 * len(lines):
        return None
    return Fault(f"{quantity.name} times {price.name} is not {total.name}", ("price", "quantity", "total"))
