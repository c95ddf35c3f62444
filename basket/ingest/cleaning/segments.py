"""A segment's value for a whole order, where the order's lines differ in it."""

import numpy as np
import polars as pl

from basket.ingest import lexicon
from basket.ingest.context import Context
from basket.ingest.numbering import Numbers
from basket.ingest.passes import shared
from basket.ingest.sample import is_flag

_MOST_FLAGS = 4


def for_whole_orders(values: pl.Series, order: Numbers, context: Context) -> pl.Series:
    """The same value for all headers of an order: yes if any says yes, or else all their values, as `a + b`.

    Headers whose order is -1 are ignored.
    """
    rows = np.flatnonzero(order >= 0)
    rows = rows[shared(order[rows])]
    found = pl.DataFrame({"row": rows, "order": order[rows], "value": values.gather(rows)})
    found = found.filter(pl.col("value").drop_nulls().n_unique().over("order") > 1)
    distinct = found["value"].drop_nulls().unique().cast(pl.String).sort().head(_MOST_FLAGS + 1).to_list()
    varies, are_flags = context.decide(f"values of {values.name}", distinct, _kind)
    if not varies:
        return values
    name = values.name.removeprefix("segment:")
    text = pl.col("value").cast(pl.String)
    if are_flags:
        context.note(f"{name} differs between the lines of some orders; an order has it if any line does.")
        is_yes = text.str.to_lowercase().is_in([*lexicon.keywords("yes"), "1.0"]).fill_null(False)
        whole = pl.col("value").sort_by(is_yes, pl.col("value").is_not_null()).last()
    else:
        context.note(
            f"{name} differs between the lines of some orders, which get all their values, as in a + b."
        )
        values, whole = values.cast(pl.String), text.drop_nulls().unique().sort().str.join(" + ")
    return values.clone().scatter(found["row"], found.select(whole.over("order")).to_series())


def _kind(parts: list[list[str]]) -> tuple[bool, bool]:
    """Whether any order has several values, and whether those only say yes or no."""
    values = {value for part in parts for value in part}
    return bool(values), all(map(is_flag, values))
