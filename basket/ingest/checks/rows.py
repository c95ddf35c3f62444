"""Checks on the shapes in which a row is a whole order."""

import re
from collections import Counter, defaultdict

from basket.ingest import headers
from basket.ingest.checks.fault import Fault
from basket.ingest.roles.choice import Choice
from basket.ingest.sample import SampleColumn
from basket.ingest.table import ROW

_ENOUGH_ROWS = 10
_MOST_ANSWERS = 12
_FIGURE = re.compile(r"\W?\d+[.,]\d\d?( ?\W)?|\d{1,4}[-/.]\d\d?[-/.]\d{2,4}([ T].*)?")


def _rows(choice: Choice) -> dict[int, list[str]]:
    """The first line of each row of the source -> its items. The sample may stop within the last row."""
    first: dict[str | None, int] = {}
    rows = defaultdict(list)
    items = choice.column(choice.product or "item").values
    for line, (row, item) in enumerate(zip(choice.columns[ROW].values, items, strict=True)):
        if item is not None:
            rows[first.setdefault(row, line)].append(item)
    return rows


def are_lists(choice: Choice) -> Fault | None:
    """In a table of records, each row has every column, and a value means nothing without its column."""
    rows = list(_rows(choice).values())
    if len(rows) < _ENOUGH_ROWS:
        return None
    fix = "name the columns with --order and --item, or make each row a basket with --shape baskets"
    width, full = Counter(map(len, rows)).most_common(1)[0]
    places = Counter(value for value, _ in {(value, n) for row in rows for n, value in enumerate(row)})
    values_repeat = sum(len(set(row)) < len(row) for row in rows) > 0.4 * len(rows)
    # Benchmark files give each value of each field a number of its own, and list the numbers in order.
    is_coded = all(map(str.isdecimal, places)) and all(sorted(row, key=int) == row for row in rows)
    keep_their_place = sum(count == 1 for count in places.values()) > 0.9 * len(places) and not is_coded
    is_sparse = len(places) > 0.5 * width * len(rows)  # few values come again at all
    is_surveyed = len(places) <= _MOST_ANSWERS and values_repeat
    is_full = full >= 0.9 * len(rows) and width > 1
    if is_surveyed or (is_full and (values_repeat or (keep_their_place and not is_sparse))):
        cause = "it is a table of records, whose values mean nothing without their columns"
        return Fault(cause, ("shape",), f"give --shape records, or {fix}")
    figures = sum(any(map(_FIGURE.fullmatch, row)) and not all(map(_FIGURE.fullmatch, row)) for row in rows)
    if figures > 0.8 * len(rows):
        return Fault("its rows hold dates or sums of money beside the items", ("shape",), fix)
    return None


def columns_are_products(choice: Choice) -> Fault | None:
    names = list(choice.column("item").distinct)
    known = [name for name in names if headers.roles_of(name) - {"order", "item", "name"} or _is_id(name)]
    if 3 * len(known) <= len(names) or len(known) < 2:
        return None
    fix = "name the columns of order lines with --order and --item, or give --shape matrix"
    return Fault(f"columns such as {known[0]} and {known[1]} are no products", ("shape",), fix)


def _is_id(name: str) -> bool:
    return "id" in headers.meaning(name).concepts and not any(map(str.isdigit, name))


def are_numbered(choice: Choice) -> bool:
    return (
        ROW in choice.columns and bool(choice["order"]) and not choice["event"] and choice.product is not None
    )


def ids_name_orders(choice: Choice) -> Fault | None:
    """Rows with one id are copies of an order, or follow each other as its parts."""
    rows, order = _rows(choice), choice.column("order")
    scopes = [choice.column(role) for role in ("store", "till", "customer") if choice[role]]
    ids = SampleColumn.joining(
        order, *scopes, *([choice.column("time").days] if choice["time"] else [])
    ).values
    counts_items = sum(order.values[line] == str(len(items)) for line, items in rows.items())
    latest: dict[str | None, tuple[int, set[str]]] = {}
    clashes = 0
    for number, (line, items) in enumerate(rows.items()):
        if ids[line] is not None and ids[line] in latest:
            before, former = latest[ids[line]]
            clashes += former != set(items) and before < number - 1
        latest[ids[line]] = number, set(items)
    if counts_items > max(0.9 * len(rows), 4):
        return Fault(f"{order.name} counts the items of its row", ("order",))
    if clashes > max(0.2 * len(rows), 2):
        return Fault(f"rows with one value in {order.name} have other items", ("order",))
    return None
