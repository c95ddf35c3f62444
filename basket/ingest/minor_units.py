"""Money that an API gives in cents, with a divisor, or in two parts."""

from collections.abc import Mapping

import polars as pl

from basket.ingest import lexicon

# ISO 4217: the currencies that have other than two decimals.
_WITHOUT_DECIMALS = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF"
_WITH_THREE = "BHD IQD JOD KWD LYD OMR TND"
_DECIMALS = dict.fromkeys(_WITHOUT_DECIMALS.split(), 0) | dict.fromkeys(_WITH_THREE.split(), 3)


def number(value: pl.Expr) -> pl.Expr:
    return value.cast(pl.Float64, strict=False)


def per_unit(currency: pl.Expr | None, exceptions: Mapping[str, int] | None = None) -> pl.Expr:
    """How many minor units make one of the currency; 100 where it is not known."""
    if currency is None:
        return pl.lit(100.0)
    sizes = {code: 10.0**decimals for code, decimals in (_DECIMALS | dict(exceptions or {})).items()}
    code = currency.cast(pl.String).str.to_uppercase()
    return code.replace_strict(sizes, default=100.0, return_dtype=pl.Float64).fill_null(100.0)


def with_plain_amount(fields: dict[str, pl.Expr]) -> dict[str, pl.Expr]:
    """The fields of a record. One that states its own scale gets an `amount` in whole units instead."""
    named = {lexicon.fold(name): name for name in fields}
    currency = next((fields[named[key]] for key in ("currencycode", "currency") if key in named), None)
    rest = dict(fields)

    def take(key: str) -> pl.Expr:
        return number(rest.pop(named[key])) if key in named else pl.lit(None, pl.Float64)

    value = "amount" if "amount" in named else "value"
    digits = next((key for key in ("fractiondigits", "exponent", "scale") if key in named), "")
    if "centamount" in named:
        amount = take("centamount") / (10.0 ** take(digits)).fill_null(per_unit(currency))
    elif value in named and "divisor" in named:
        amount = take(value) / take("divisor")
    elif {"units", "nanos"} <= named.keys() or (
        currency is not None and len(fields) == 2 and "units" in named
    ):
        units, nanos = take("units"), take("nanos")  # either is left out where it is 0
        amount = pl.coalesce(units + nanos / 1e9, units, nanos / 1e9)
    elif currency is None or len(fields) > 4:
        return fields
    elif value in named and digits:
        amount = take(value) / 10.0 ** take(digits).abs()
    else:
        return fields
    return rest | {named.get(value, "amount"): amount}
