"""Each line's quantity, unit price and money."""

from collections import Counter
from functools import cache, partial

import polars as pl

from basket.data.series import repeated
from basket.errors import InputError
from basket.ingest.cleaning.discounts import discounts
from basket.ingest.context import Context, first_given
from basket.ingest.lines import FORMAT, of_role, role_of
from basket.ingest.numbers import decimal_mark, doubt_note, likely_mark, to_numbers
from basket.ingest.sample import BLANKS
from basket.ingest.table import SURPLUS
from basket.settings.reading import ReadSettings

NUMBER_ROLES: tuple[str, ...] = ("quantity", "returned", "price", "total", "rating")
NUMBER_ROLES += ("discount", "deducted", "cost", "line_cost", "profit")
_SIGN = r"(\p{Lu}{0,2}\p{Sc}|\b\p{Lu}{3}\b|\b(?:kr|zł|Kč|Ft|lei)\b|円|元)"
_CODES = {"€": "EUR", "£": "GBP", "US$": "USD", "円": "¥", "￥": "¥", "zł": "PLN"}


def parse_line_values(values: pl.DataFrame, context: Context) -> pl.DataFrame:
    """`ordered`, `quantity` (less what was refunded), `unit`, `money`, `cost`, `discount`, `negative`,
    `sign` and `overlong`, and where the source has them `rating` and the columns of conditions."""
    if not values.height:
        return _parsed(values, "", context)
    if values.columns == [SURPLUS, FORMAT] and values.height == 1:
        return _without_numbers(values[SURPLUS][0]).clone()
    if values[FORMAT].n_unique() == 1:
        return _parsed(values, values[FORMAT][0], context)
    formats = values.with_row_index("row").partition_by(FORMAT, as_dict=True)
    known_first = sorted(formats.items(), key=lambda entry: entry[0][0].startswith("?"))
    found = [_parsed(own, name, context).hstack([own["row"]]) for (name,), own in known_first]
    return pl.concat(found).sort("row").drop("row")


@cache
def _without_numbers(is_overlong: bool) -> pl.DataFrame:
    """The one row of a source that has nothing but orders and items."""
    return _parsed(pl.DataFrame({SURPLUS: [is_overlong]}), "", Context(settings=ReadSettings()))


def _parsed(values: pl.DataFrame, format: str, context: Context) -> pl.DataFrame:
    """The line values of the tables that have one format."""
    names = of_role(values, *NUMBER_ROLES)
    numbers = values.with_columns(_numbers([values[name] for name in names], format, context))

    def given(role: str) -> pl.Expr:
        return (pl.col(role) if role in names else pl.lit(None, pl.Float64)).alias(role)

    ordered = given("quantity").fill_null(1.0)
    quantity = ordered - sum(pl.col(name).abs().fill_null(0) for name in of_role(values, "returned"))
    money = pl.coalesce(given("total"), given("price") * ordered)
    off = pl.lit(None, pl.Float64)
    if header := format[2:]:
        role = "discount" if format[1] == "-" else "deducted"
        lines = numbers.select(ordered, given("price"), given("total"), discount=role)
        found = discounts(lines, values[role], header, role == "discount", context)
        off, money = pl.lit(found["all"]), money - money.sign() * pl.lit(found["due"])
    cost = pl.coalesce(given("cost") * ordered, given("line_cost"), money - given("profit"))
    kept = pl.when(ordered > 0).then(quantity / ordered).otherwise(1)  # what was not refunded
    return numbers.select(
        *of_role(values, "rating", "line"),
        ordered=ordered,
        quantity=quantity,
        unit=pl.coalesce(given("price"), pl.when(ordered != 0).then(given("total") / ordered)).abs(),
        money=money * kept,
        cost=cost * kept,
        discount=off * kept,
        # A return shows in the quantity, the money or both.
        negative=((ordered < 0) | ((money < 0) & (quantity > 0) & context.clean)).fill_null(False),
        sign=_currency_signs(values),
        overlong=SURPLUS,
    )


def number_format(sample: pl.DataFrame, roles: dict[str, list[str]], is_alone: bool) -> str:
    """The decimal mark that a table's first rows show, or else `?`. Then the header of its discount, after
    `-` if that is still to be taken off, or else after `=`."""
    marks = []
    for name in () if is_alone else (name for role in NUMBER_ROLES for name in roles.get(role, ())):
        column = sample[name]
        marks.append(
            decimal_mark(column) if column.dtype == pl.String else "." if column.dtype.is_float() else None
        )
    discount = [
        sign + roles[role][0] for sign, role in (("-", "discount"), ("=", "deducted")) if role in roles
    ]
    return (first_given(marks) or "?") + "".join(discount[:1])


def _currency_signs(values: pl.DataFrame) -> pl.Series:
    for role in ("total", "price"):
        if values.schema.get(role) == pl.String and values[role].str.contains(r"[^\d., -]").any():
            return values[role].str.extract(_SIGN).replace(_CODES)
    return repeated(None, pl.String, values.height)


def _numbers(columns: list[pl.Series], format: str, context: Context) -> list[pl.Series]:
    """A column that does not show its decimal mark takes that of other columns, or other tables."""
    given, layout = context.settings.decimal, context.report.layout
    marks = {column.name: decimal_mark(column) for column in columns if column.dtype == pl.String}
    if marks:
        marks = context.decide(f"decimal marks {format}", marks, _commonest_marks)
    shown = next(filter(None, marks.values()), None) or layout.get("decimal")
    usual = given or shown or likely_mark(layout.get("separator"))
    if marks and (shown or given):
        layout.setdefault("decimal", usual)
    found = []
    for column in columns:
        numbers = to_numbers(column, given or marks.get(column.name) or usual)
        if column.dtype == pl.String:
            _note_doubts(column, numbers, None if shown or given else usual, context)
        found.append(numbers.alias(column.name))
    return found


def _commonest_marks(parts: list[dict[str, str | None]]) -> dict[str, str | None]:
    votes = {
        name: Counter(filter(None, (each.get(name) for each in parts))) for part in parts for name in part
    }
    return {name: max(marks, key=marks.__getitem__, default=None) for name, marks in votes.items()}


def _note_doubts(text: pl.Series, numbers: pl.Series, assumed: str | None, context: Context) -> None:
    role = role_of(text.name)
    column = context.report.columns.get(role, role)
    if assumed and (note := doubt_note(text, column, assumed)):
        context.note(note, topic=f"decimal mark of {text.name}")
    unread = None
    if numbers.null_count() > text.null_count():
        strays = text.filter(numbers.is_null()).str.strip_chars().drop_nulls()
        unread = next(iter(strays.filter(~strays.is_in([*BLANKS, column]))), None)
    rule = partial(_unread_numbers, role, column, bool(getattr(context.settings, role, None)))
    context.remark(f"unread {text.name}", (unread, numbers.count()), rule)


def _unread_numbers(
    role: str, column: str, is_named: bool, parts: list[tuple[str | None, int]]
) -> str | None:
    if (unread := first_given([example for example, _ in parts])) is None:
        return None
    if is_named and not any(numbers for _, numbers in parts):
        raise InputError(
            f"The column {column} holds {unread!r}, which is no number; name another with --{role}."
        )
    outcome = "counts as 1" if role == "quantity" else "is passed over"
    return f"A value such as {unread[:40]!r} in {column} is no number, and {outcome}."
