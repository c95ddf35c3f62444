"""The columns that tell a sale from a cancellation, a return, a charge or a mere view."""

from basket.ingest import headers
from basket.ingest.roles.choice import Choice
from basket.ingest.sample import SampleColumn, is_flag

_MOST_STATUSES = 15
_NEUTRAL = {"status", "state", "type", "order", "line", "payment", "transaction", "id"}


def choose_statuses(choice: Choice) -> None:
    """A column that is blank in the sample is read too: its first cancellation may come late."""
    kinds = [column.name for column in choice.candidates("kind", headers.SURE)]
    choice.take_best(
        "event", lambda column: column.says("purchases", "returns", "views", "browsing"), headers.SURE
    )
    choice.take("kind", *kinds)  # one `Type` may name sales, returns and shipping
    choice.take_all("cancelled", headers.SURE, lambda column: not column.is_fraction)
    choice.take_all("voided", headers.SURE, _is_mark)
    if "status" in choice.roles:
        return
    named = [column.name for column in choice.candidates("status", headers.SURE)]
    shown = [name for name in choice.free if name not in named and _shows_statuses(choice.columns[name])]
    choice.take("status", *named, *shown)
    choice.notes += [
        f"The values of {name} suggest a status; --status names another column." for name in shown
    ]


def _is_mark(column: SampleColumn) -> bool:
    """A column `Refund` may hold money instead."""
    return all(map(is_flag, column.distinct)) or not column.is_number or column.looks_like_date


def _shows_statuses(column: SampleColumn) -> bool:
    if not headers.meaning(column.name).concepts <= _NEUTRAL or not column.repeats:
        return False
    return 1 < len(column.distinct) <= _MOST_STATUSES and column.says("cancelling", "refunding")
