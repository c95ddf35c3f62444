"""The order column: its id repeats over neighbouring lines, and a line's id never does."""

from basket.errors import InputError
from basket.ingest import headers
from basket.ingest.roles.choice import Choice
from basket.ingest.sample import Column, is_id_and_name

_LARGEST_USUAL_ORDER = 200


def choose_order(choice: Choice) -> None:
    named = [column for column in choice.candidates("order") if _may_be_id(column)]
    sure = [column for column in named if _tier(column) < headers.DOUBTFUL]
    if choice.table.inner is not None:  # a row is an order, whatever its id
        choice.take("order", *[column.name for column in named if column.fill > 0.5 or column in sure][:1])
        return
    fullest = max((column.fill for column in sure), default=0)
    usable = [column for column in sure if column.fill >= 0.8 * fullest]
    repeating = [column for column in usable if column.repeats and len(column.distinct) > 1]
    if repeating:
        best = min(map(_tier, repeating))
        choice.take("order", _one_of([c for c in repeating if _tier(c) == best], choice).name)
        return
    if usable and usable[0].fill < 0.9:  # given on an order's first line only
        choice.take("order", usable[0].name)
        return
    others = dict.fromkeys([column for column in named if column not in sure] + choice.unknown("order"))
    if by_values := [column for column in others if _acts_as_order(column, choice)]:
        finest = max(by_values, key=lambda column: column.runs)
        rivals = [column for column in by_values if column is finest or column.steadiness(finest.groups) < 1]
        choice.take_by_values("order", _one_of(rivals, choice))
    elif usable and not _numbers_lines(usable[0], choice):
        choice.take("order", usable[0].name)
    elif len(choice.table.columns) == len(pair := choice.unknown("order")) == 2 and is_id_and_name(*pair):
        choice.take_by_values("order", pair[0])
    elif choice["event"]:  # the sample may hold no purchase yet
        choice.take_best("order", lambda column: not column.filled, headers.SURE)
        choice.take_best("order", lambda column: "session" in headers.meaning(column.name).concepts)


def guess_others(choice: Choice) -> None:
    """Dates and customers under headers that say nothing."""
    for column in choice.unknown("time"):
        if column.looks_like_date and "time" not in choice.roles:
            choice.take_by_values("time", column)
    for column in choice.unknown("customer"):
        if "customer" in choice.roles or len(column.distinct) < 3 or not column.repeats:
            continue
        emails = column.mostly(r"\S+@\S+")
        numbered = choice.is_blind and column.mostly(r"\D{0,5}\d{3,}(\.0)?")
        if (emails or numbered) and column.steadiness(choice.groups if choice["order"] else []) > 0.95:
            choice.take_by_values("customer", column)


def _tier(column: Column) -> int:
    return headers.tier(column.name, "order")


def _may_be_id(column: Column) -> bool:
    if not column.filled or column.is_fraction or column.mostly(r"(?i)true|false|yes|no|\d+[.,]00"):
        return False
    return "id" in headers.meaning(column.name).concepts or not column.looks_like_date


def _acts_as_order(column: Column, choice: Choice) -> bool:
    if not (_may_be_id(column) and column.repeats and column.runs_in_order and column.fill > 0.5):
        return False
    if not 1 < len(column.distinct) > len(column.filled) / _LARGEST_USUAL_ORDER:
        return False
    if column.is_whole and max(column.distinct.values()) > max(0.5 * len(column.filled), 4):
        return False  # a quantity that is nearly always 1
    facts = [choice.column(role) for role in ("customer", "time") if choice[role]]
    return all(fact.steadiness(column.groups) > 0.9 for fact in facts[:1])


def _numbers_lines(column: Column, choice: Choice) -> bool:
    """A `transaction id` that never repeats, while customers buy several things at one time."""
    whole_orders = "order" in headers.meaning(column.name).concepts or column.repeats
    return not whole_orders and bool(choice["customer"] and choice["time"] and choice.groups)


def _one_of(columns: list[Column], choice: Choice) -> Column:
    """Several columns may name the order, if they group the lines alike."""
    columns = [column for column in columns if column.runs_in_order] or columns
    columns = [
        column for column in columns if len(column.filled) < _LARGEST_USUAL_ORDER * len(column.distinct)
    ] or columns
    best = columns[0]
    for other in columns[1:]:
        agreement = min(best.steadiness(other.groups), other.steadiness(best.groups))
        if agreement < 0.9:
            raise InputError(
                f"{choice.table.name} has two equally likely order columns, {best.name} and {other.name}; "
                "name one with --order."
            )
        if agreement < 1:
            choice.notes.append(
                f"{other.name} groups a few lines differently from {best.name}; --order chooses."
            )
    return best
