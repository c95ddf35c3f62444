"""The item's id and name. The item changes within an order, and comes again in others."""

from basket.ingest import headers
from basket.ingest.roles.choice import Choice
from basket.ingest.sample import SampleColumn, is_flag

_MOST_IDS = 4
# A header with no other concepts than these may stand above products, or else above their kinds.
_OF_A_PRODUCT = ("product", "sku", "name", "description", "variant", "sale", "order", "line")
_OF_A_KIND = ("category", "level", "brand", "type")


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
    if not settled and choice.product is None and "item" not in choice.named:
        choice.roles.pop("item", None)  # open for a guess


def guess_items(choice: Choice) -> None:
    """Under headers that say little: the id has no spaces, and the name goes with the id."""
    if not choice["item"] and choice.product is None:
        found = likely_items(choice, choice.unknown("item", *_OF_A_PRODUCT))
        found = found or likely_items(choice, choice.unknown("item", *_OF_A_PRODUCT, *_OF_A_KIND))
        if not found:
            return
        item = min(
            found, key=lambda c: (c.is_wordy, not c.mostly(r"\S+"), _is_unlabelled(c), -len(c.distinct))
        )
        choice.take_by_values("item", item)
        unrelated = (column for column in found if column.steadiness(item.groups) < 0.5)
        choice.rivals += [("item", column.name) for column in unrelated]
    names = choice.unknown("name", *_OF_A_PRODUCT)
    if names and choice["item"] and not (item := choice.column("item")).is_wordy:
        for column in names:
            is_twin = min(column.steadiness(item.groups), item.steadiness(column.groups)) > 0.8
            if column.is_wordy and is_twin and len(column.distinct) > 0.7 * len(item.distinct) > 1:
                choice.take("name", column.name)


def likely_items(choice: Choice, columns: list[SampleColumn]) -> list[SampleColumn]:
    """Those of the columns whose values behave most like products."""
    groups = choice.groups
    found = [
        column
        for column in columns
        if column.variety(groups) > 0.6
        and column.fill > 0.5
        and (column.repeats or column.is_wordy or not _numbers_the_lines(column))
        and not (column.is_fraction or column.is_round or column.looks_like_date or column.looks_like_clock)
        and not (column.counts_lines(groups) or all(map(is_flag, column.distinct)))
    ]
    found = [column for column in found if column.recurs] or found
    # Numbers that go with no column of names are as likely to be sums or weights as products.
    if names := [column for column in found if column.is_wordy]:
        name = max(names, key=lambda column: len(column.distinct))
        found = [c for c in found if not c.is_whole or _is_code_of(c, name, choice)]
    most = max((len(column.distinct) for column in found), default=0)
    return [column for column in found if len(column.distinct) > 0.7 * most]


def _numbers_the_lines(column: SampleColumn) -> bool:
    """Of a column that never repeats. Products do not in a short file, but then their ids have gaps."""
    numbers = [number for number in column.numbers if number is not None]
    has_gaps = not numbers or max(numbers) - min(numbers) > 1.5 * len(numbers)
    is_named = "id" in headers.meaning(column.name).concepts and not headers.meaning(column.name).whole
    return not has_gaps or not (is_named or (len(column.filled) < 30 and _is_unlabelled(column)))


def _is_unlabelled(column: SampleColumn) -> bool:
    return not headers.meaning(column.name).concepts


def _is_code_of(numbers: SampleColumn, name: SampleColumn, choice: Choice) -> bool:
    """Whether the numbers are the names' codes, or those of products for which the names are only kinds."""
    if name.steadiness(numbers.groups) < 0.9 or len(numbers.distinct) < 0.95 * len(name.distinct):
        return False
    is_twin = numbers.steadiness(name.groups) > 0.8
    values = [abs(number) for number in numbers.numbers if number is not None]
    is_dense = len(numbers.distinct) > 0.5 * (max(values) - min(values))
    is_code = "id" in headers.meaning(numbers.name).concepts or is_dense or min(values) >= 1000
    return is_code if is_twin else numbers.variety(choice.groups) > name.variety(choice.groups)


def _without_line_ids(columns: list[SampleColumn], choice: Choice) -> list[SampleColumn]:
    """An `item_id` that never repeats, while the products do, numbers the lines."""
    others = columns + choice.candidates("name") + [choice.column(r) for r in ("item", "name") if choice[r]]
    if not columns or not any(column.recurs for column in others):
        return columns
    return [c for c in columns if c.repeats or not c.filled or "sku" in headers.meaning(c.name).concepts]


def _may_be_name(column: SampleColumn, choice: Choice) -> bool:
    is_coded = choice.product == "item"
    if not column.filled or (column.is_whole and is_coded) or not _may_be_item(column, "name", choice):
        return False
    if headers.tier(column.name, "name") == headers.SURE or not is_coded:
        return True
    return choice.describes_item(column) or column.variety(choice.groups) > 0.5


def _may_be_item(column: SampleColumn, role: str, choice: Choice) -> bool:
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


def _is_outdone(column: SampleColumn, choice: Choice) -> bool:
    """Whether one value of the column goes with several products of another."""
    others = [other for role in ("item", "name") for other in choice.candidates(role)]
    others += [other for other in choice.unknown("item", *_OF_A_PRODUCT) if other.is_wordy]
    return any(other.steadiness(column.groups) < 1 for other in others)


def unused_items(choice: Choice) -> list[SampleColumn]:
    """The columns without a role whose header leaves room for products."""
    allowed = {"id", *_OF_A_PRODUCT}
    free = (choice.columns[name] for name in choice.free if ("item", name) not in choice.amendments.barred)
    return [column for column in free if headers.meaning(column.name).concepts <= allowed and column.filled]
