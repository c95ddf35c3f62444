"""What a line's discount takes off its money. A file may give a share, a percentage or a sum."""

from collections import Counter
from functools import partial

import polars as pl

from basket.ingest import headers
from basket.ingest.context import Context

_MEANT = {"share": "a share of the line", "percent": "a percentage", "amount": "money off the line"}


def discounts(
    values: pl.DataFrame, text: pl.Series, header: str, may_be_due: bool, context: Context
) -> pl.DataFrame:
    """`all` the money that each discount takes off, and what of that is still `due`.

    `values` has the numbers `discount`, `quantity`, `price` and `total`. `text` spells the first.
    """
    discount, listed = pl.col("discount").abs(), pl.col("price").abs() * pl.col("quantity").abs()
    # A total that is not the price times the quantity has had its discount.
    total = pl.col("total").abs()
    is_due = total.is_null() | listed.is_null() | ((total - listed).abs() <= 0.006 * pl.col("quantity").abs())
    is_due &= may_be_due
    gross = pl.coalesce(total, listed)
    lines = values.with_columns(signed=text.cast(pl.String).str.contains("%")).filter(discount > 0)
    facts = lines.select(
        lines=pl.len(),
        signed=pl.col("signed").sum(),
        above_1=(discount > 1).sum(),
        above_100=(discount > 100).sum(),
        above_money=((discount > gross) & is_due).sum(),
        due=is_due.sum(),
        uneven=(discount * 2 % 1 != 0).sum(),
        fives=(discount % 5 == 0).sum(),
    )
    evidence, concepts = Counter(facts.row(0, named=True)), headers.meaning(header).concepts
    kind, is_guess = context.decide(f"discount in {header}", evidence, partial(_kind, concepts))
    kind = context.settings.discount or kind
    if is_guess and context.settings.discount is None:
        context.note(f"{header} is read as {_MEANT[kind]}; --discount says how it is meant.")
    if kind == "amount":
        off = discount * pl.col("quantity").abs() if "unit" in concepts else discount
    else:
        share = discount / (100 if kind == "percent" else 1)
        off = pl.when(is_due).then(gross * share).when(share < 1).then(gross * share / (1 - share))
    due = pl.when(is_due).then(pl.min_horizontal(off.fill_null(0), gross)).otherwise(0)
    return values.select(all=pl.when(is_due).then(due).otherwise(off.fill_null(0)), due=due)


def _kind(concepts: frozenset[str], parts: list[Counter[str]]) -> tuple[str, bool]:
    """How the discount is meant, and whether the revenue depends on a guess at that."""
    found = sum(parts, Counter[str]())
    lines, few = found["lines"], max(0.02 * found["lines"], found["lines"] > 4)  # such as a row of totals
    if 2 * found["signed"] > lines:
        return "percent", False
    if "percent" in concepts:
        return ("percent" if found["above_1"] > few else "share"), False
    if not lines or concepts & {"amount", "total", "unit"} or found["above_100"] > few:
        return "amount", False
    if found["above_1"] <= few:
        return ("amount" if "line" in concepts else "share"), found["due"] > 0
    is_percent = found["above_money"] > few or (found["fives"] >= 0.8 * lines and "line" not in concepts)
    return ("percent" if is_percent and found["uneven"] <= few else "amount"), found["due"] > 0
