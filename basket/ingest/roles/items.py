"""The item's id and name. The item changes within an order, and comes again in others."""

from basket.ingest import headers
from basket.ingest.roles.choice import Choice
from basket.ingest.sample import Column

_MOST_IDS = 4


def choose_items(choice: Choice) -> None:
    """`item` gets every id column, best first: the first with any value is the id, the rest are aliases."""
    settled = bool(choice["item"])
    names = choice.candidates("name")
    ids = _without_line_ids(choice.candidates("item"), choice)
    ids = [column for column in ids if _may_be_item(column, "item", choice)]
    # Beside a column of codes that is still blank, `Item` is the name.
    sure = [column for column in ids if headers.tier(column.name, "item") == headers.SURE][:_MOST_IDS]
    filled = [column for column in ids if column.filled]
    if filled or names:
        choice.take("item", *(column.name for column in sure or filled[:1]))
    choice.take_best("name", lambda column: _may_be_name(column, choice))
    if not (settled or choice["name"] or any(choice.columns[name].filled for name in choice["item"])):
        choice.roles.pop("item", None)  # open for a guess


def _without_line_ids(columns: list[Column], choice: Choice) -> list[Column]:
    """An `item_id` that never repeats, while the products do, numbers the lines."""
    others = columns + choice.candidates("name") + [choice.column(r) for r in ("item", "name") if choice[r]]
    if not any(len(column.distinct) < 0.8 * len(column.filled) for column in others):
        return columns
    return [c for c in columns if c.repeats or not c.filled or "sku" in headers.meaning(c.name).concepts]


def _may_be_name(column: Column, choice: Choice) -> bool:
    if not column.filled or (column.is_whole and choice["item"]) or not _may_be_item(column, "name", choice):
        return False
    if headers.tier(column.name, "name") == headers.SURE or not choice["item"]:
        return True
    return choice.describes_item(column) or column.variety(choice.groups) > 0.5


def guess_items(choice: Choice) -> None:
    """Under headers that say nothing: the id has no spaces, and the name goes with the id."""
    if choice["item"] or choice["name"]:
        return
    groups = choice.groups
    found = [
        column
        for column in choice.unknown("item")
        if column.variety(groups) > 0.6
        and (column.repeats or (len(column.filled) < 30 and not headers.meaning(column.name).concepts))
        and not (column.is_fraction or column.looks_like_date or column.counts_lines(groups))
    ]
    if not found:
        return
    found = [column for column in found if column.repeats] or found
    most = max(len(column.distinct) for column in found)
    found = [column for column in found if len(column.distinct) > 0.7 * most]
    item = min(found, key=lambda column: (not column.mostly(r"\S*\d\S*"), not column.mostly(r"\S+")))
    choice.take_by_values("item", item)
    for column in found:
        if column is not item and not column.is_whole and choice.describes_item(column):
            choice.take("name", column.name)


def _may_be_item(column: Column, role: str, choice: Choice) -> bool:
    groups, concepts = choice.groups, headers.meaning(column.name).concepts
    enough = len(groups) > 2 or concepts & {"order", "line"}  # products 1 and 2 may open a short file
    if enough and column.counts_lines(groups) and _is_outdone(column, choice):
        return False
    if headers.tier(column.name, role) == headers.SURE and concepts != {"description"}:
        return True
    if choice.table.inner is not None:
        return True
    if "product" in concepts or "sku" in concepts:
        # `Items` may also be the number of them, in a list of orders.
        return not column.is_whole or not choice["order"] or column.variety(groups) > 0.3
    if role == "name" and choice["item"]:
        return True
    return column.variety(groups) > 0.3 and (role == "name" or column.repeats)


def _is_outdone(column: Column, choice: Choice) -> bool:
    """Whether one value of the column goes with several products of another."""
    others = (other for role in ("item", "name") for other in choice.candidates(role))
    return any(other.steadiness(column.groups) < 1 for other in others)
