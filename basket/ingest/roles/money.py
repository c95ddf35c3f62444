"""Quantities, ratings and money. A unit price stays the same whatever the quantity; a total grows with it."""

from itertools import pairwise
from math import isclose

from basket.ingest import headers
from basket.ingest.roles.choice import Choice
from basket.ingest.sample import Column


def choose_quantity(choice: Choice) -> None:
    def counts(column: Column) -> bool:
        if headers.meaning(column.name).concepts == {"amount"}:
            return column.mostly(r"-?\d{1,3}") and column.usual == 1
        return column.is_number and not _belongs_to_order(column, choice, unless_steady=True)

    choice.take_best("quantity", counts, headers.SURE)
    choice.take_best("quantity", counts)
    if "quantity" not in choice.roles:  # `Quantity less refunds` reads like a refunded quantity
        for column in choice.candidates("returned")[:1]:
            if column.fill > 0.9 and column.is_number and column.usual > 0:
                choice.take("quantity", column.name)
    if choice.is_blind:
        _guess_figures(choice)


def choose_money(choice: Choice) -> None:
    found = {role: choice.candidates(role) for role in ("price", "total")}
    for tier in (headers.SURE, headers.DOUBTFUL, headers.PARTIAL):
        for role, columns in found.items():
            for column in columns:
                if (
                    headers.tier(column.name, role) == tier
                    and column.name in choice.free
                    and column.is_number
                ):
                    _take_money(choice, column, role, sure=tier == headers.SURE)
    if choice.is_blind:
        for column in choice.unknown("price"):
            if column.is_fraction:
                _take_money(choice, column, "price", sure=False)
    if not choice["total"]:
        choice.take_best("discount", lambda column: column.is_number, headers.SURE)


def _take_money(choice: Choice, column: Column, role: str, sure: bool) -> None:
    if (role == "total" or not sure) and _belongs_to_order(column, choice):
        return
    shown = None if sure else _role_by_values(column, choice)
    if shown not in (None, role) and shown not in choice.roles:
        what = "whole line" if shown == "total" else "unit"
        choice.notes.append(f"The values of {column.name} are money for the {what}; --{role} overrides.")
    choice.take(shown or role, column.name)


def _belongs_to_order(column: Column, choice: Choice, unless_steady: bool = False) -> bool:
    """An order's total stands on its first line, or alike on all, and differs for one item."""
    groups = choice.groups
    if choice.table.inner is not None or not groups or column.steadiness(groups) < 0.9:
        return False
    if unless_steady:
        return len(groups) > 2 and all(column.numbers[group[0]] == len(group) for group in groups)
    if all(column.values[row] is None for group in groups for row in group[1:]):
        return True
    return len(column.distinct) > 1 and (len(groups) > 2 or not choice.describes_item(column))


def _role_by_values(column: Column, choice: Choice) -> str | None:
    """Compares the lines of one item that differ in quantity."""
    item = "item" if choice["item"] else "name"
    if not choice["quantity"] or not choice[item]:
        return None
    money, quantity = column.numbers, choice.column("quantity").numbers
    unit = total = 0
    for group in choice.column(item).groups:
        lines = [(abs(m), abs(q)) for row in group if (m := money[row]) and (q := quantity[row])]
        for (one, units), (other, other_units) in pairwise(lines):
            if units != other_units:
                unit += isclose(one, other, rel_tol=0.1)
                total += isclose(one / units, other / other_units, rel_tol=0.1)
    return "price" if unit > 2 * total else "total" if total > 2 * unit else None


def _guess_figures(choice: Choice) -> None:
    """Past the first two columns, small numbers are quantities if mostly low, and ratings if mostly high."""
    columns = choice.table.columns
    last = choice.columns[columns[-1]]
    for column in choice.unknown("quantity"):
        if column.name in columns[:2] or not column.mostly(r"-?[0-9]{1,3}([.,][05]0*)?"):
            continue
        values = [number for number in column.numbers if number is not None]
        are_stars = min(values) > 0 and max(values) <= 5 and sum(values) / len(values) > 2.5
        if (
            are_stars
            and not choice.table.has_header
            and column.name == columns[2]
            and (column is last or last.mostly(r"\d{9,10}"))
        ):
            return _take_ratings(choice, column, last)
        is_low = column.usual == 1 or (column.usual <= 12 and len(choice.unknown("item")) > 2)
        if is_low and column.is_whole and not column.counts_lines(choice.groups):
            return choice.take_by_values("quantity", column)
    return None


def _take_ratings(choice: Choice, rating: Column, stamp: Column) -> None:
    """Customer, item, rating and perhaps a time, as MovieLens has them."""
    customer, item = choice.table.columns[:2]
    if choice["order"] and not choice.notes:
        return  # the caller named the order
    choice.roles |= {"order": [], "customer": [customer], "item": [item], "rating": [rating.name]}
    if stamp is not rating:
        choice.take("time", stamp.name)
    choice.free = []
    choice.notes[:] = ["The columns are read as customer, item and rating; --order and --quantity override."]
