"""The order, its time and its customer. An order's id repeats over its lines, and a line's id never does."""

import polars as pl

from basket.ingest import headers
from basket.ingest.roles.choice import Choice
from basket.ingest.sample import Groups, SampleColumn, is_id_and_name, rows_in

_LARGEST_USUAL_ORDER = 200
_LONGEST_DELAY = pl.duration(days=90)
# A header with no other concepts than these may stand above an order's id.
_OF_AN_ID = ("sale", "order", "transaction", "session", "payment", "name", "line")


def choose_time(choice: Choice) -> None:
    dates = [column for column in choice.candidates("time") if column.is_date]
    if dates:
        is_sure = headers.tier(dates[0].name, "time") == headers.SURE
        choice.take("time", (dates[0] if is_sure else _earliest(dates)).name)
    elif dates := [c for c in choice.unknown("time", "date", "clock", *_OF_AN_ID) if c.looks_like_date]:
        choice.take_by_values("time", _earliest(dates))
    if choice["time"] and not choice.column("time").mostly(r".*[1-9]\d?:\d\d.*|.*:0?[1-9].*"):
        choice.take_best("clock", lambda column: column.mostly(r"(.* )?\d?\d:\d\d.*"), headers.SURE)
        for column in choice.unknown("clock", "clock"):
            if column.looks_like_clock:
                choice.take("clock", column.name)


def _earliest(dates: list[SampleColumn]) -> SampleColumn:
    """An order is placed shortly before it is approved, paid and shipped."""
    best = dates[0]
    for other in dates[1:]:
        delay = (best.times - other.times).drop_nulls().to_frame("delay")
        ahead = delay.filter(pl.col("delay").is_between(pl.duration(days=0), _LONGEST_DELAY, "right")).height
        level = delay.filter(pl.col("delay") == pl.duration(days=0)).height
        if other.fill >= best.fill and ahead > level and ahead + level >= 0.9 * delay.height:
            best = other
    return best


def choose_order(choice: Choice) -> None:
    if "order" in choice.roles:
        return
    named = [column for column in choice.candidates("order") if _may_be_id(column)]
    sure = [column for column in named if _tier(column) < headers.DOUBTFUL]
    if choice.table.inner is not None:  # a row is an order, whatever its id
        choice.take("order", *[column.name for column in named if column.fill > 0.5 or column in sure][:1])
        return
    fullest = max((column.fill for column in sure), default=0)
    usable = [column for column in sure if column.fill >= 0.8 * fullest]
    if repeating := [column for column in usable if column.repeats and len(column.distinct) > 1]:
        best = min(map(_tier, repeating))
        choice.take("order", _with_rivals([c for c in repeating if _tier(c) == best], choice).name)
    elif usable and usable[0].fill < 0.9:  # given on an order's first line only
        choice.take("order", usable[0].name)
    elif by_values := _by_values([column for column in named if column not in sure], choice):
        choice.take_by_values("order", _with_rivals(by_values, choice))
    elif usable and not _numbers_lines(usable[0], choice):
        choice.take("order", usable[0].name)
    elif choice["event"]:  # the sample may hold no purchase yet
        choice.take_best("order", lambda column: not column.filled, headers.SURE)
        choice.take_best("order", lambda column: "session" in headers.meaning(column.name).concepts)
    elif not choice["time"] and not choice["customer"] and (column := _only_id(choice, "order")):
        choice.take_by_values("order", column)


def guess_visitor(choice: Choice) -> None:
    """With dates and no order, the only ids beside a column of names are the customers'."""
    if not choice["order"] and choice["time"] and (column := _only_id(choice, "customer")):
        choice.take_by_values("customer", column)


def guess_customer(choice: Choice) -> None:
    """Under a header that says nothing: ids that stay the same within an order, and come again in others."""
    for column in choice.unknown("customer"):
        groups = choice.groups if choice["order"] else []
        if len(column.distinct) < 3 or not column.repeats or column.steadiness(groups) <= 0.95:
            continue
        numbered = choice.is_blind and bool(groups) and column.mostly(r"\D{0,5}\d{3,}(\.0)?")
        if column.mostly(r"\S+@\S+") or (numbered and not column.is_round):
            choice.take_by_values("customer", column)


def _by_values(doubtful: list[SampleColumn], choice: Choice) -> list[SampleColumn]:
    """The columns that group the lines as an order's id would, but for those that only join their groups."""
    columns = dict.fromkeys(doubtful + choice.unknown("order", *_OF_AN_ID))
    groups = {column: found for column in columns if (found := orders_shown_by(column, choice))}
    if not groups:
        return []

    def merit(column: SampleColumn) -> tuple[int, bool, bool]:
        orders = len(groups[column]) + choice.rows - rows_in(groups[column])
        return orders, column.counts_on, not column.is_wordy

    numbered = [column for column in groups if not column.is_wordy] or list(groups)
    finest = max(numbered, key=merit)
    # Two orders in a row may have one customer or one total, so a typo must not make those the finer.
    alike = [
        c for c in numbered if c.steadiness(groups[finest]) > 0.9 and merit(c)[0] > 0.9 * merit(finest)[0]
    ]
    best = max(alike, key=lambda column: (column.counts_on, column.runs_in_order, merit(column)))
    return [best, *(column for column in numbered if column.steadiness(groups[finest]) < 0.9)]


def orders_shown_by(column: SampleColumn, choice: Choice) -> Groups:
    """No groups, unless the values give more reason than chance would to take them for orders."""
    if not _may_be_id(column) or column.is_round or column.looks_like_clock or len(column.distinct) < 2:
        return []
    groups = choice.orders_by(column)
    if not groups or rows_in(groups) > _LARGEST_USUAL_ORDER * len(groups):
        return []
    facts = [choice.column("customer")] if choice["customer"] else []
    facts += [choice.column("time").days] if choice["time"] else []
    if any(fact.steadiness(groups) < 0.9 - 1 / (len(groups) + 3) for fact in facts):
        return []
    if not column.repeats:  # on each order's first line alone
        opens = column.values[0] is not None and len(column.filled) > 2 and column.counts_on
        return groups if opens and len(groups) > 0.2 * len(column.filled) else []
    if column.fill <= 0.5 or max(column.distinct.values()) > max(0.5 * len(column.filled), 4):
        return []  # such as a quantity that is nearly always 1
    is_common = len(groups) > 2 and rows_in(groups) > 0.2 * choice.rows
    if column.runs_in_order:
        return groups if column.counts_on or is_common else []
    if groups is not column.groups and column.counts_on and column.runs > 5:  # numbers that restart
        return groups if is_common else []
    # Lines in any order: it is no chance that those of one id have one date.
    witnesses = [choice.column("time"), choice.column("time").days] if choice["time"] else []
    is_dated = any(
        max(time.distinct.values(), default=0) < 0.7 * len(time.filled)
        and time.steadiness(column.groups) > 0.85
        for time in witnesses
    )
    return groups if is_dated and len(column.groups) > 7 and not column.is_wordy else []


def _only_id(choice: Choice, role: str) -> SampleColumn | None:
    """The one column of ids, where another has names and the rest are figures."""
    columns = [choice.columns[name] for name in choice.free] + [
        choice.column(each) for each in ("item", "name") if choice[each]
    ]
    names = [column for column in columns if column.is_wordy or len(choice.table.columns) == 2]
    ids = [
        column
        for column in choice.unknown(role)
        if any(is_id_and_name(column, name) for name in names)
        and not (column.is_whole and column.usual <= 2 and len(columns) > 2)
        and all(name.steadiness(column.groups) < 0.5 for name in names if name is not column)
    ]
    return ids[0] if len(ids) == 1 and len(columns) <= 3 and ids[0] is columns[0] else None


def _tier(column: SampleColumn) -> int:
    return headers.tier(column.name, "order")


def _may_be_id(column: SampleColumn) -> bool:
    is_labelled = "id" in headers.meaning(column.name).concepts
    if not column.filled or column.is_fraction or column.mostly(r"(?i)true|false|yes|no"):
        return False
    return is_labelled or not (column.looks_like_date or column.mostly(r"\d+[.,]00"))


def _numbers_lines(column: SampleColumn, choice: Choice) -> bool:
    """A `transaction id` that never repeats, while customers buy several things at one time."""
    whole_orders = "order" in headers.meaning(column.name).concepts or column.repeats
    return not whole_orders and bool(choice["customer"] and choice["time"] and choice.groups)


def _with_rivals(columns: list[SampleColumn], choice: Choice) -> SampleColumn:
    """The first of the columns that have an equal claim. The others' readings are weighed as well."""
    columns = [c for c in columns if len(c.filled) < _LARGEST_USUAL_ORDER * len(c.distinct)] or columns
    columns = [c for c in columns if c.runs_in_order or c.counts_on] or columns
    choice.rivals += [("order", column.name) for column in columns[1:]]
    return columns[0]
