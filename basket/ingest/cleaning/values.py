"""Ids and keywords in a column of the source."""

from collections.abc import Callable

import numpy as np
import polars as pl

from basket.data.series import repeated
from basket.ingest import lexicon
from basket.ingest.numbering import Numbers
from basket.ingest.sample import BLANKS, ROUNDED, THOUSANDS

_MANY = 100_000
_AS_NUMBER = r"^[0-9]+[,.' ’\u00a0\u202fEe][+0-9]"
_POWER = r"^\d(?:[.,]\d+)?[Ee]\+\d\d$"


def as_ids(values: pl.Series, clean: bool = True) -> pl.Series:
    """Blanks become null. A float such as 17850.0 is the id 17850, which a missing value made a float."""
    if isinstance(values.dtype, pl.Categorical):
        return by_value(values, lambda distinct: as_ids(distinct, clean))
    if values.dtype.is_float() or values.dtype.is_decimal():
        numbers = values.cast(pl.Float64).fill_nan(None)
        whole = ((numbers == numbers.round()) & (numbers.abs() < 2.0**63)).all()
        return values.cast(pl.Int64, strict=False) if whole else numbers
    if values.dtype != pl.String:
        return values
    if len(values) > _MANY and not _needs_tidying(values):
        return values
    if not clean:
        return blank_where(values, values.str.strip_chars() == "")
    text = values.str.strip_chars()
    if (odd := text.str.contains("^[=０-９]").fill_null(False)).any():
        # Full-width digits, and the way that exports keep a spreadsheet from reading 007 as 7.
        text = text.str.normalize("NFKC").str.replace(r'^="(.*)"$', "$1").zip_with(odd, text)
    text = blank_where(text, text.is_in(BLANKS))
    if text.str.contains(_AS_NUMBER).any():
        text = _without_number_format(text)
    return text


def _without_number_format(text: pl.Series) -> pl.Series:
    """A spreadsheet or R takes the id 100000 for a number, and saves `100,000`, `100000.00` or `1e+05`."""
    value = pl.first()
    # A dot may belong to a code: if it has another use in the column, or if all are of one form, as 100.200.
    is_number = value.str.contains(rf"^(?:{THOUSANDS}|\d+)(?:[.,]00?)?$")
    has_dot = value.str.contains(".", literal=True)
    one_form = value.str.contains(r"^\d\d\d?(\.\d{3})+$").all() & (
        value.str.len_bytes().drop_nulls().n_unique() == 1
    )
    is_number &= ~has_dot | ((is_number | ~has_dot | value.str.contains(_POWER)).all() & ~one_form)
    digits = value.str.replace(r"[.,]00?$", "").str.replace_all(r"\D", "")
    power = (
        value.str.replace(",", ".")
        .cast(pl.Float64, strict=False)
        .cast(pl.Int64, strict=False)
        .cast(pl.String)
    )
    is_power = value.str.contains(_POWER) & ~value.str.contains(f"^{ROUNDED}$")
    return (
        text.to_frame()
        .select(pl.when(is_number).then(digits).when(is_power).then(power).otherwise(value).alias(text.name))
        .to_series()
    )


def has_rounded(ids: pl.Series) -> bool:
    """Whether a spreadsheet has cut any of the ids down to `4.0063E+12`."""
    if ids.dtype != pl.String or not ids.str.contains("+", literal=True).any():
        return False
    return bool(ids.str.contains(f"^{ROUNDED}$").any())


def without_rounded(ids: pl.Series) -> pl.Series:
    return blank_where(ids, ids.str.contains(f"^{ROUNDED}$")) if has_rounded(ids) else ids


def _needs_tidying(text: pl.Series) -> bool:
    """One pass on all cores, which spares a copy of millions of ids that are fine as they are."""
    value = pl.first()
    padded = value.str.strip_chars().str.len_bytes() < value.str.len_bytes()
    odd = padded | value.str.contains(f"^[=０-９]|{_AS_NUMBER}") | value.is_in(BLANKS)
    return bool(text.to_frame().lazy().select(odd.any()).collect(engine="streaming").item())


def by_value(values: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`change(values)`. Categorical text is changed once for each value, which its rows then share."""
    if not isinstance(values.dtype, pl.Categorical):
        return change(values)
    changed = change(values.dtype.categories.to_series()).extend_constant(None, 1)
    return changed.rechunk().gather(values.to_physical()).alias(values.name)


def blank_where(values: pl.Series, mask: pl.Series) -> pl.Series:
    return values.set(mask.fill_null(False), None) if mask.any() else values


def where_value(values: pl.Series, holds: Callable[[str], bool]) -> pl.Series:
    """Tests each distinct value once. A blank fails."""
    text = values.cast(pl.String)
    return text.is_in([value for value in text.drop_nulls().unique() if holds(value)]).fill_null(False)


def is_keyword(values: pl.Series, key: str) -> pl.Series:
    """Whether a cell is one of the keywords under `key`."""
    if values.dtype.is_integer() or not (is_word := values.cast(pl.String).str.contains(r"^\D+$")).any():
        return repeated(False, pl.Boolean, len(values))
    text = values.cast(pl.String)
    suspects = text.filter(is_word & (text.str.len_chars() <= 24)).unique().to_frame("text")
    folded = lexicon.worded(pl.col("text")).str.replace_all(" ", "", literal=True)
    return text.is_in(suspects.filter(folded.is_in(list(lexicon.keywords(key))))["text"].implode())


def first_of_group(values: pl.Series, group: Numbers, groups: int) -> pl.Series:
    """Each group's first value that is not null. A row of the group -1 has no say."""
    rows = values.is_not_null().arg_true().to_numpy()[::-1]
    first = np.full(groups + 1, -1, np.int32)
    first[group[rows]] = rows
    return values.gather(blank_where(pl.Series(first[:-1]), pl.Series(first[:-1] < 0)))
