"""What a line's discount takes off its money. A file may give a share, a percentage or a sum."""

from collections import Counter
from functools import partial

import polars as pl

from basket.ingest import headers
from basket.ingest.context import Context

_MEANT = {"share": "a share of the line", "percent": "a percentage", "amount": "money off the line"}


def taken_off(figures: pl.DataFrame, text: pl.Series, header: str, context: Context) -> pl.Series:
    """`figures` has the numbers `discount`, `quantity`, `price` and `total`. `text` spells the first."""
    discount, listed = pl.col("discount").abs(), pl.col("price").abs() * pl.col("quantity").abs()
    # A total that is not the price times the quantity has had its discount.
    total = pl.col("total").abs()
    is_due = total.is_null() | listed.is_null() | ((total - listed).abs() <= 0.006 * pl.col("quantity").abs())
    gross = pl.coalesce(total, listed)
    lines = figures.with_columns(signed=text.cast(pl.String).str.contains("%")).filter(discount > 0, is_due)
    facts = lines.select(
        lines=pl.len(),
        signed=pl.col("signed").sum(),
        above_1=(discount > 1).sum(),
        above_100=(discount > 100).sum(),
        above_money=(discount > gross).sum(),
        uneven=(discount * 2 % 1 != 0).sum(),
        fives=(discount % 5 == 0).sum(),
    )
    evidence, concepts = Counter(facts.row(0, named=True)), headers.meaning(header).concepts
    kind, is_guess = context.decide(f"discount in {header}", evidence, partial(_kind, concepts))
    kind = context.settings.discount or kind
    if is_guess and context.settings.discount is None:
        context.note(f"{header} is read as {_MEANT[kind]}; --discount says how it is meant.")
    amount = discount * pl.col("quantity").abs() if "unit" in concepts else discount
    off = {"share": gross * discount, "percent": gross * discount / 100, "amount": amount}[kind]
    return figures.select(
        pl.when(is_due).then(pl.min_horizontal(off.fill_null(0), gross)).otherwise(0)
    ).to_series()


def _kind(concepts: frozenset[str], parts: list[Counter[str]]) -> tuple[str, bool]:
    """How the discount is meant, and whether the file leaves that in doubt."""
    found = sum(parts, Counter[str]())
    lines, few = found["lines"], 0.02 * found["lines"]
    if 2 * found["signed"] > lines:
        return "percent", False
    if "percent" in concepts:
        return ("percent" if found["above_1"] > few else "share"), False
    if not lines or concepts & {"amount", "total", "unit"} or found["above_100"] > few:
        return "amount", False
    if found["above_1"] <= few:
        return ("amount" if "line" in concepts else "share"), True
    is_percent = found["above_money"] > few or (found["fives"] >= 0.8 * lines and "line" not in concepts)
    return ("percent" if is_percent and found["uneven"] <= few else "amount"), True
