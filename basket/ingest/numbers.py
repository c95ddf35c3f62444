"""Numbers as people write them: `1.249,00 €`, `-$14.00`, `(3.50)`, `1 234,5`."""

import polars as pl

# A value that shows its decimal mark. `1,000` and `1.234` do not.
_COMMA = r",(\d{1,2}|\d{4,})$|\..*,|^0?,|^\d{4,},|^\d+\.\d{3}\.\d{3}"
_POINT = r"\.(\d{1,2}|\d{4,})$|,.*\.|^0?\.|^\d{4,}\.|^\d+,\d{2,3},\d{3}"
_NUMBER = r"^[^\d]{0,8}?([.,]?\d(?:[\d.,' ’]*\d)?)[^\d]{0,12}$"


def to_numbers(text: pl.Series, decimal: str | None = None) -> pl.Series:
    """Floats, with null for what is no number. `decimal` settles values that show no decimal mark."""
    if text.dtype != pl.String:
        return _finite(
            text.cast(pl.Float64, strict=False) if _is_number(text) else to_numbers(text.cast(pl.String))
        )
    decimal = decimal or decimal_mark(text) or "."
    plain = text.cast(pl.Float64, strict=False)
    if decimal == "." and plain.null_count() == text.null_count():
        return _finite(plain)
    value = pl.col("text").str.normalize("NFKC").str.strip_chars()
    digits = pl.col("digits")
    comma = digits.str.contains(_COMMA) | (~digits.str.contains(_POINT) & (decimal == ","))
    with_point = digits.str.replace_all(".", "", literal=True).str.replace(",", ".")
    size = (
        pl.when(comma)
        .then(with_point)
        .otherwise(digits.str.replace_all(",", ""))
        .cast(pl.Float64, strict=False)
    )
    negative = value.str.contains(r"^[^\d]*[-−–(▲△]|[\d ][-−]$")
    exponent = value.str.replace(",", ".").cast(pl.Float64, strict=False)
    number = pl.coalesce(pl.when(negative).then(-size).otherwise(size), exponent).alias(text.name)
    return _finite(_with_digits(text).select(number).to_series())


def decimal_mark(text: pl.Series) -> str | None:
    """The decimal mark that most values show, if any does."""
    marked = text.filter(text.str.contains(r"[.,]"))
    if not marked.str.contains(",", literal=True).any() and marked.str.contains(r"\d\.\d\d?$").any():
        return "."
    digits = _with_digits(marked.unique())["digits"]
    commas, points = digits.str.contains(_COMMA).sum(), digits.str.contains(_POINT).sum()
    return None if not commas and not points else "," if commas > points else "."


def likely_mark(separator: str | None) -> str:
    """Where no value shows one: semicolons stand between fields because the comma is the decimal mark."""
    return "," if separator == ";" else "."


def are_unclear(text: pl.Series) -> pl.Series:
    """Whether each value reads both ways, as 1.299 does."""
    return text.str.contains(r"\d[.,]\d{3}(\D|$)").fill_null(False)


def doubt_note(text: pl.Series, column: str, mark: str) -> str | None:
    """What to tell the user, if the mark was assumed and it matters."""
    if (unclear := text.filter(are_unclear(text)).head(1)).is_empty():
        return None
    value, other = to_numbers(unclear, mark)[0] or 0, "," if mark == "." else "."
    return f'{unclear[0]} in {column} is read as {value:g}; --decimal "{other}" reads it the other way.'


def _with_digits(text: pl.Series) -> pl.DataFrame:
    digits = pl.col("text").str.normalize("NFKC").str.strip_chars().str.extract(_NUMBER)
    return text.to_frame("text").with_columns(digits=digits.str.replace_all(r"[' ’]", ""))


def _is_number(values: pl.Series) -> bool:
    return values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null)


def _finite(numbers: pl.Series) -> pl.Series:
    return numbers.set(~numbers.is_finite().fill_null(True), None)
