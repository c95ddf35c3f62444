"""Quantities, ratings and money. A unit price stays the same whatever the quantity; a total grows with it."""

from itertools import pairwise, permutations
from math import isclose

from basket.ingest import headers
from basket.ingest.roles.choice import Choice
from basket.ingest.sample import Column
from basket.settings.reading import ReadSettings

_MOST_FIGURES = 8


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


def guess_figures(choice: Choice) -> None:
    """Under headers that say nothing, three columns of which two multiply to the third tell themselves."""
    numbers = [column for column in choice.unknown("total") if column.is_number][:_MOST_FIGURES]
    counts = [choice.column("quantity")] if choice["quantity"] else [c for c in numbers if c.usual <= 12]
    for quantity in counts if not (choice.candidates("price") or choice.candidates("total")) else ():
        for price, total in permutations([column for column in numbers if column is not quantity], 2):
            lines = [row for row in figure_rows(quantity, price, total) if row[0] != 1]
            if (
                quantity.is_whole
                and sum(isclose(q * p, t, rel_tol=0.01) for q, p, t in lines) > 0.8 * len(lines) > 1
            ):
                for role, column in (("quantity", quantity), ("price", price), ("total", total)):
                    choice.take_by_values(role, column)
                return
    if choice.is_blind:
        _guess_quantity(choice)


def figure_rows(*columns: Column) -> list[tuple[float, ...]]:
    """The rows in which each of the columns has a number other than 0, without the signs."""
    rows = zip(*(column.numbers for column in columns), strict=True)
    return [tuple(abs(number or 0) for number in row) for row in rows if all(row)]


def choose_money(choice: Choice, settings: ReadSettings) -> None:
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
    if settings.discount == "none":
        choice.roles["discount"] = []
    elif "total" not in choice.table.roles or not choice["total"]:  # a platform knows what its total holds
        is_given = settings.discount is not None
        choice.take_best(
            "discount",
            lambda column: column.is_number and (is_given or _is_due(column, choice)),
            headers.PARTIAL,
        )


def _is_due(discount: Column, choice: Choice) -> bool:
    """Whether the column is a line's discount that its price or total may not show yet."""
    role = "price" if choice["price"] else "total"
    if not choice[role] or _is_of_whole_order(discount, choice):
        return False
    money = choice.column(role).numbers
    units = (
        choice.column("quantity").numbers if role == "total" and choice["quantity"] else [1.0] * len(money)
    )
    same = lower = 0
    for group in choice.column(choice.product).groups if choice.product else ():
        lines = [
            (abs(discount.numbers[row] or 0), m / q)
            for row in group
            if (m := money[row]) and (q := units[row])
        ]
        for (less, full), (more, reduced) in map(sorted, pairwise(lines)):
            if less < more:
                same += isclose(full, reduced, rel_tol=0.005)
                lower += reduced < 0.995 * full
    if role == "price":
        return lower <= 5 * same + 2
    is_gross = "gross" in headers.meaning(choice.column("total").name).concepts
    return same > lower or (is_gross and not lower)


def _is_of_whole_order(discount: Column, choice: Choice) -> bool:
    """An order's discount stands on its first line, or alike on all. A rate holds for each line even so."""
    concepts = headers.meaning(discount.name).concepts
    if concepts & {"line", "product", "unit", "percent"} or choice.table.inner is not None:
        return False
    amounts = [[discount.numbers[row] or 0 for row in group] for group in choice.groups]
    amounts = [group for group in amounts if any(group)]
    once = sum(not any(group[1:]) for group in amounts)
    alike = sum(len(set(group)) == 1 and abs(group[0]) >= 1 for group in amounts)
    is_sum = "amount" in concepts or "total" in concepts or not discount.is_whole
    has_gaps = discount.fill < 0.9 or len(amounts) > 4
    return bool(amounts) and ((once == len(amounts) and has_gaps) or (alike == len(amounts) and is_sum))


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
    if not choice["quantity"] or (item := choice.product) is None:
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


def _guess_quantity(choice: Choice) -> None:
    """Small numbers are quantities if mostly low. In the third of three or four columns, ratings."""
    columns, groups = choice.table.columns, choice.groups
    last = choice.columns[columns[-1]]
    small = [c for c in choice.unknown("quantity") if c.mostly(r"-?[0-9]{1,3}([.,][05]0*)?")]
    for column in sorted(small, key=lambda column: column.usual != 1):
        values = [number for number in column.numbers if number is not None]
        are_stars = min(values) > 0 and max(values) <= 5 and sum(values) / len(values) > 2.5
        is_third = not choice.table.has_header and columns[2:3] == [column.name]
        if are_stars and is_third and (column is last or last.mostly(r"\d{9,10}")):
            return _take_ratings(choice, column, last)
        # An item is new on nearly each line of an order, and a till or a cashier on none.
        is_item = column.name in columns[:2] and (len(columns) < 4 or column.variety(groups) > 0.9)
        is_of_order = len(groups) > 4 and len(column.distinct) > 1 and column.steadiness(groups) > 0.95
        is_low = column.usual == 1 or (0 < column.usual <= 12 and len(choice.unknown("item")) > 2)
        if is_low and column.is_whole and not (is_item or is_of_order or column.counts_lines(groups)):
            return choice.take_by_values("quantity", column)
    return None


def _take_ratings(choice: Choice, rating: Column, stamp: Column) -> None:
    """Customer, item, rating and perhaps a time, as MovieLens has them."""
    customer, item = choice.table.columns[:2]
    if choice.named & {"order", "quantity"}:
        return
    choice.roles |= {"order": [], "customer": [customer], "item": [item], "rating": [rating.name]}
    if stamp is not rating:
        choice.take("time", stamp.name)
    choice.free, choice.rivals = [], []
    choice.notes[:] = ["The columns are read as customer, item and rating; --order and --quantity override."]
