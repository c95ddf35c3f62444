"""Each line's quantity, unit price and money."""

import polars as pl

from basket.baskets import Report
from basket.errors import InputError
from basket.ingest.lines import of_role
from basket.ingest.numbers import decimal_mark, to_numbers
from basket.ingest.sample import BLANKS
from basket.ingest.table import SURPLUS
from basket.settings.reading import ReadSettings

_ROLES = ("quantity", "returned", "price", "total", "discount", "rating")
_SIGN = r"(\p{Lu}{0,2}\p{Sc}|\b\p{Lu}{3}\b|\b(?:kr|zł|Kč|Ft|lei)\b|円|元)"
_CODES = {"€": "EUR", "£": "GBP", "US$": "USD", "円": "¥", "￥": "¥", "zł": "PLN"}


def parse_figures(figures: pl.DataFrame, clean: bool, settings: ReadSettings, report: Report) -> pl.DataFrame:
    """`ordered`, `quantity` (less what was refunded), `unit`, `money`, `negative`, `sign` and `overlong`,
    and where the source has them `rating` and the columns of conditions."""
    names = [name for role in _ROLES for name in of_role(figures, role)]
    numbers = figures.with_columns(_numbers(figures.select(names), settings, report))

    def given(role: str) -> pl.Expr:
        return pl.col(role) if role in names else pl.lit(None, pl.Float64)

    ordered = given("quantity").fill_null(1.0)
    quantity = ordered - sum(pl.col(name).abs().fill_null(0) for name in of_role(figures, "returned"))
    money = pl.coalesce(given("total"), given("price") * ordered - given("discount").abs().fill_null(0))
    surplus = pl.col(SURPLUS).str.strip_chars() if SURPLUS in figures.columns else pl.lit("")
    return numbers.with_columns(
        ordered=ordered,
        quantity=quantity,
        unit=pl.coalesce(given("price"), pl.when(ordered != 0).then(given("total") / ordered)).abs(),
        money=pl.when(ordered > 0).then(money * quantity / ordered).otherwise(money),
        # A return shows in the quantity, the money or both.
        negative=((ordered < 0) | ((money < 0) & (quantity > 0) & clean)).fill_null(False),
        sign=_currency_signs(figures),
        overlong=(surplus != "").fill_null(False),
    )


def _currency_signs(figures: pl.DataFrame) -> pl.Series:
    for role in ("total", "price"):
        if figures.schema.get(role) == pl.String and figures[role].str.contains(r"[^\d., -]").any():
            return figures[role].str.extract(_SIGN).replace(_CODES)
    return pl.Series(dtype=pl.String).clear(figures.height)


def _numbers(columns: pl.DataFrame, settings: ReadSettings, report: Report) -> list[pl.Series]:
    """A column that does not show its decimal mark takes that of the others."""
    marks = {column.name: decimal_mark(column) for column in columns if column.dtype == pl.String}
    shown = next(filter(None, marks.values()), None)
    usual = settings.decimal or shown or ("," if report.layout.get("separator") == ";" else ".")
    if marks and (shown or settings.decimal):
        report.layout["decimal"] = usual
    found = []
    for column in columns:
        numbers = to_numbers(column, settings.decimal or marks.get(column.name) or usual)
        if column.dtype == pl.String:
            _note_doubts(
                column, numbers, usual if not shown and not settings.decimal else None, settings, report
            )
        found.append(numbers.alias(column.name))
    return found


def _note_doubts(
    text: pl.Series, numbers: pl.Series, assumed: str | None, settings: ReadSettings, report: Report
) -> None:
    role = text.name.partition(":")[0]
    column = report.columns.get(role, role)
    if assumed and len(either := text.filter(text.str.contains(r"\d[.,]\d{3}(\D|$)"))):
        value, other = to_numbers(either.head(1), assumed)[0], "," if assumed == "." else "."
        report.notes.append(
            f"{either[0]} in {column} is read as {value or 0:g}; --decimal '{other}' reads it the other way."
        )
    unread = text.filter(numbers.is_null()).str.strip_chars().drop_nulls()
    unread = unread.filter(~unread.is_in([*BLANKS, column]))
    if len(unread) and not numbers.count() and getattr(settings, role, None):
        raise InputError(
            f"The column {column} holds {unread[0]!r}, which is no number; name another with --{role}."
        )
    if len(unread):
        outcome = "counts as 1" if role == "quantity" else "is passed over"
        report.notes.append(f"A value such as {unread[0][:40]!r} in {column} is no number, and {outcome}.")
