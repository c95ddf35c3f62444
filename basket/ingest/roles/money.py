"""Quantities, ratings and money. A unit price stays the same whatever the quantity; a total grows with it."""

from itertools import pairwise, permutations
from math import isclose, prod

from basket.ingest import headers
from basket.ingest.roles.choice import Choice
from basket.ingest.sample import SampleColumn
from basket.settings.reading import ReadSettings

_MOST_NUMBERS = 8


def choose_quantity(choice: Choice) -> None:
    def counts(column: SampleColumn) -> bool:
        if headers.meaning(column.name).concepts == {"amount"}:
            return column.mostly(r"-?\d{1,3}") and column.usual == 1
        return column.is_number and not _belongs_to_order(column, choice, unless_steady=True)

    choice.take_best("quantity", counts, headers.SURE)
    choice.take_best("quantity", counts)
    if "quantity" not in choice.roles:  # `Quantity less refunds` reads like a refunded quantity
        for column in choice.candidates("returned")[:1]:
            if column.fill > 0.9 and column.is_number and column.usual > 0:
                choice.take("quantity", column.name)


def guess_line_values(choice: Choice) -> None:
    """Under headers that say nothing, three columns of which two multiply to the third tell themselves."""
    numbers = [column for column in choice.unknown("total") if column.is_number][:_MOST_NUMBERS]
    counts = [choice.column("quantity")] if choice["quantity"] else [c for c in numbers if c.usual <= 12]
    for quantity in counts if not (choice.candidates("price") or choice.candidates("total")) else ():
        for price, total in permutations([column for column in numbers if column is not quantity], 2):
            lines = [row for row in numeric_rows(quantity, price, total) if row[0] != 1]
            if (
                quantity.is_whole
                and sum(isclose(q * p, t, rel_tol=0.01) for q, p, t in lines) > 0.8 * len(lines) > 1
            ):
                for role, column in (("quantity", quantity), ("price", price), ("total", total)):
                    choice.take_by_values(role, column)
                return
    if choice.is_blind:
        _guess_quantity(choice)


def numeric_rows(*columns: SampleColumn) -> list[tuple[float, ...]]:
    """The rows in which each of the columns has a number other than 0, without the signs."""
    rows = zip(*(column.numbers for column in columns), strict=True)
    return [tuple(abs(number or 0) for number in row) for row in rows if all(row)]


def choose_money(choice: Choice, settings: ReadSettings) -> None:
    found = {role: choice.candidates(role) for role in ("price", "total")}
    # An `Item Cost` is the price, as WooCommerce has it; but beside other money it is what the shop paid.
    costs = [column for column in choice.candidates("cost") if not _is_price(column, found, choice)]
    found = {role: [column for column in columns if column not in costs] for role, columns in found.items()}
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
    if choice["price"] or choice["total"]:
        _choose_cost(choice, costs)
        _choose_discount(choice, settings)


def _is_price(cost: SampleColumn, found: dict[str, list[SampleColumn]], choice: Choice) -> bool:
    prices, totals = (
        [
            c
            for c in [*found[role], *map(choice.columns.__getitem__, choice[role])]
            if c is not cost and c.is_number
        ]
        for role in ("price", "total")
    )
    totals = [total for total in totals if not _belongs_to_order(total, choice)]
    if cost not in found["price"] or prices:
        return False
    units = [choice.column("quantity")] if choice["quantity"] else []
    lines = numeric_rows(totals[0], cost, *units) if totals else []
    return 2 * sum(total <= 1.02 * prod(rest) for total, *rest in lines) >= len(lines)


def _choose_cost(choice: Choice, costs: list[SampleColumn]) -> None:
    """The role `cost` is for one unit, and `line_cost` for all. A `profit` tells the cost too."""
    named = [choice.column("cost")] if choice["cost"] else []
    cost = next((c for c in named or costs if c.is_number and _is_of_line(c, choice)), None)
    if cost is None:
        choice.take_best("profit", lambda column: _is_profit(column, choice), headers.SURE)
        return
    concepts = headers.meaning(cost.name).concepts
    is_summed = bool(concepts & {"total", "line"}) or cost.name.lower() == "cogs"
    role = _role_by_values(cost, choice) or ("total" if is_summed else "price")
    if role == "total" and "unit" not in concepts:
        choice.roles["cost"] = []
        choice.take("line_cost", cost.name)
    choice.take("cost", cost.name)


def _is_of_line(cost: SampleColumn, choice: Choice) -> bool:
    return bool(headers.meaning(cost.name).concepts & {"unit", "product"}) or not _belongs_to_order(
        cost, choice
    )


def _is_profit(column: SampleColumn, choice: Choice) -> bool:
    """A `Margin` may be a rate instead, which stays the same whatever the quantity."""
    if "cost" in choice.named or not column.is_number or _belongs_to_order(column, choice):
        return False
    is_rate = "margin" in column.name.lower() and _role_by_values(column, choice) != "total"
    return not is_rate and not column.mostly(r".*%")


def _choose_discount(choice: Choice, settings: ReadSettings) -> None:
    """The role `discount` is still to be taken off the money. One that is `deducted` already only informs."""
    if settings.discount == "none":
        choice.roles["discount"] = []
    elif "total" not in choice.table.roles or not choice["total"]:  # a platform knows what its total holds
        for column in choice.candidates("discount", headers.PARTIAL):
            is_bare = headers.meaning(column.name).concepts == {"discount"}
            is_flag = is_bare and set(column.numbers) - {None, 0} == {1}
            if column.is_number and not is_flag and not _is_of_whole_order(column, choice):
                is_due = settings.discount is not None or _is_due(column, choice)
                choice.take("discount" if is_due else "deducted", column.name)
                return


def _is_due(discount: SampleColumn, choice: Choice) -> bool:
    """Whether an item's price, or its total, may not show the discount yet."""
    role = "price" if choice["price"] else "total"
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


def _is_of_whole_order(discount: SampleColumn, choice: Choice) -> bool:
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


def _take_money(choice: Choice, column: SampleColumn, role: str, sure: bool) -> None:
    if (role == "total" or not sure) and _belongs_to_order(column, choice):
        return
    shown = None if sure else _role_by_values(column, choice)
    if shown not in (None, role) and shown not in choice.roles:
        what = "whole line" if shown == "total" else "unit"
        choice.notes.append(f"The values of {column.name} are money for the {what}; --{role} overrides.")
    choice.take(shown or role, column.name)


def _belongs_to_order(column: SampleColumn, choice: Choice, unless_steady: bool = False) -> bool:
    """An order's total stands on its first line, or alike on all, and differs for one item."""
    groups = choice.groups
    if choice.table.inner is not None or not groups or column.steadiness(groups) < 0.9:
        return False
    if unless_steady:
        return len(groups) > 2 and all(column.numbers[group[0]] == len(group) for group in groups)
    if all(column.values[row] is None for group in groups for row in group[1:]):
        return True
    return len(column.distinct) > 1 and (len(groups) > 2 or not choice.describes_item(column))


def _role_by_values(column: SampleColumn, choice: Choice) -> str | None:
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
    columns = choice.table.columns
    last = choice.columns[columns[-1]]
    small = [c for c in choice.unknown("quantity") if c.mostly(r"-?[0-9]{1,3}([.,][05]0*)?")]
    for column in sorted(small, key=lambda column: column.usual != 1):
        values, groups = [number for number in column.numbers if number is not None], choice.groups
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


def _take_ratings(choice: Choice, rating: SampleColumn, stamp: SampleColumn) -> None:
    """Customer, item, rating and perhaps a time, as MovieLens has them."""
    customer, item = choice.table.columns[:2]
    if choice.named & {"order", "quantity"}:
        return
    choice.roles |= {"order": [], "customer": [customer], "item": [item], "rating": [rating.name]}
    if stamp is not rating:
        choice.take("time", stamp.name)
    choice.free, choice.rivals = [], []
    choice.notes[:] = ["The columns are read as customer, item and rating; --order and --quantity override."]
