"""Checks on the column of products, and on their names."""

from basket.errors import for_shell
from basket.ingest import headers
from basket.ingest.checks.fault import Fault
from basket.ingest.roles.choice import Choice
from basket.ingest.roles.items import likely_items, unused_items
from basket.ingest.sample import EXPORT_AGAIN, ROUNDED, SampleColumn, is_flag

_ENOUGH_GROUPS = 5
_LIST_MARKS = (",", ";", "|", "\n", "\t")


def are_products(choice: Choice) -> Fault | None:
    role = choice.product or "item"
    item = choice.column(role)
    is_of_shape = role in choice.table.roles and choice.table.inner is not None
    suspects = ("shape",) if is_of_shape else (role,)
    if item.mostly(ROUNDED):
        return Fault(f"a spreadsheet has rounded the products' codes in {item.name}", suspects, EXPORT_AGAIN)
    flags = (count for value, count in item.distinct.items() if is_flag(value) and value not in "xXyY")
    is_named = choice.table.layout["shape"] == "matrix" or choice.tier(role) == headers.SURE
    if not is_named and sum(flags) > max(0.5 * len(item.filled), 10):
        fix = "read a column for each item with --shape matrix, or name the products with --item"
        return Fault("the items would be flags such as yes and no", suspects, fix)
    if _holds_lists(item) and not headers.meaning(item.name).concepts & {"sku", "id"}:
        whole = for_shell("--item", item.name, "--shape", "lines")
        fix = f"split them with --shape baskets, or keep them whole with {whole}"
        return Fault(f"the cells of {item.name} hold several products each", ("shape",), fix)
    return None


def _holds_lists(item: SampleColumn) -> bool:
    """Whether many values are nothing but other values, joined."""
    for mark in _LIST_MARKS:
        joined = [value.split(mark) for value in item.distinct if mark in value]
        lists = sum(all(piece.strip() in item.distinct for piece in pieces) for pieces in joined)
        if lists > max(0.25 * len(item.distinct), 2):
            return True
    return False


def change_within_orders(choice: Choice) -> Fault | None:
    """A till may give each unit a line, so this is asked only where the headers leave doubt."""
    if (role := choice.product) is None or len(groups := choice.groups) < _ENOUGH_GROUPS:
        return None
    item = choice.column(role)
    is_product = bool(headers.meaning(item.name).concepts & {"product", "sku"})
    is_order = bool(choice["order"]) and choice.tier("order") < headers.DOUBTFUL
    if not choice["order"] or (is_product and is_order) or item.variety(groups) > (0.3 if is_order else 0.5):
        return None
    cause = f"{item.name} seldom has a new value within an order by {choice.column('order').name}"
    return Fault(cause, (role,) if is_order else ("order",) if is_product else ("order", role))


def have_one_name(choice: Choice) -> Fault | None:
    item, name, groups = choice.column("item"), choice.column("name"), choice.groups
    if len(groups) >= _ENOUGH_GROUPS and name.variety(groups) < 0.2 * item.variety(groups):
        return Fault(f"{name.name} stays the same within an order while {item.name} changes", ("name",))
    # A category goes with the one of the two that is really the product.
    kinds = [choice.column(role) for role in ("category", "brand") if choice[role]]
    kinds += [choice.columns[other] for other in headers.fitting(choice.free, "category")]
    name_is_right = any(kind.steadiness(name.groups) > 0.9 > kind.steadiness(item.groups) for kind in kinds)
    if len(item.groups) >= _ENOUGH_GROUPS and name.steadiness(item.groups) < 0.3 and _scatters(name, item):
        suspects = ("item",) if name_is_right else ("name", "item")
        return Fault(f"one value of {item.name} has many in {name.name}", suspects)
    again = len(name.filled) - len(name.distinct)
    is_sku = "sku" in headers.meaning(item.name).concepts
    if again >= 2 * _ENOUGH_GROUPS and item.fill > 0.9 and item.variety(name.groups) > 0.97 and not is_sku:
        return Fault(f"one value of {name.name} has another in {item.name} each time", ("item",))
    return None


def _scatters(name: SampleColumn, item: SampleColumn) -> bool:
    """Whether most lines lack their item's commonest name; variants and typos leave one that leads."""
    usual = 0
    for group in item.groups:
        words = [(name.values[row] or "").casefold().split()[:1] for row in group]
        usual += max(map(words.count, words[:20])) - 1
    return usual < 0.5 * sum(len(group) - 1 for group in item.groups)


def have_no_better(choice: Choice) -> Fault | None:
    """A line's id never comes again, and a category comes again within one order."""
    if (role := choice.product) is None or len(groups := choice.groups) < _ENOUGH_GROUPS:
        return None
    item = choice.column(role)
    for other in likely_items(choice, unused_items(choice)):
        if not item.repeats and len(other.distinct) < 0.5 * len(other.filled) and len(other.distinct) > 5:
            cause = f"{item.name} never comes again in another order"
        elif 1 - item.variety(groups) > 0.25 + 3 * (1 - other.variety(groups)):
            cause = f"{item.name} repeats within orders"
        else:
            continue
        is_coded = "sku" in headers.meaning(item.name).concepts and item.variety(groups) > 0.3
        if not is_coded:
            return Fault(
                f"{other.name} behaves as a product does, while {cause}", ("item",), better=other.name
            )
    return None
