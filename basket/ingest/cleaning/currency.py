"""Money is counted in one currency."""

from collections import Counter
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import count_codes
from basket.errors import unknown
from basket.ingest.context import Context
from basket.ingest.lines import Lines
from basket.ingest.passes import look_up


def in_one_currency(lines: Lines, context: Context) -> None:
    """Lines in other currencies get values without money. The currency is a column, or a sign."""
    if "currency" in lines.order_headers.columns and lines.order_headers["currency"].count():
        names, number = lines.order_headers["currency"].cast(pl.String), lines.order_header
    else:
        names, number = lines.values["sign"], lines.value_row
    found, wanted = _lines_by_currency(names, number), context.settings.currency
    context.report.currency = currency = context.decide("currency", found, partial(_counted, wanted))
    context.remark("other currencies", found, partial(_others, wanted))
    if found.keys() - {currency}:
        own = [name for name in names.drop_nulls().unique() if name.upper() == currency]
        is_foreign = ~names.is_in(pl.Series(own, dtype=pl.String).implode()).fill_null(True)
        lines.value_row = np.where(
            look_up(is_foreign.to_numpy(), number), lines.values.height, lines.value_row
        )
        lines.values = pl.concat([lines.values, lines.values.clear(1)])


def _lines_by_currency(names: pl.Series, number: NDArray[np.int32]) -> Counter[str]:
    found: Counter[str] = Counter()
    if names.count():
        rows = pl.DataFrame({"name": names, "lines": count_codes(number, len(names))})
        for name, lines in rows.drop_nulls().group_by("name").sum().iter_rows():
            found[name.upper()] += lines
    return found


def _counted(wanted: str | None, parts: list[Counter[str]]) -> str | None:
    found = sum(parts, Counter[str]())
    if not found:
        return wanted
    return wanted.upper() if wanted else min(found, key=lambda name: (-found[name], name))


def _others(wanted: str | None, parts: list[Counter[str]]) -> str | None:
    found, counted = sorted(sum(parts, Counter[str]())), _counted(wanted, parts)
    if found and counted not in found:
        raise unknown("currency", wanted, found)
    if len(found) < 2:
        return None
    others = ", ".join(name for name in found[:8] if name != counted)
    return f"Money is counted in {counted}; lines in {others} add none, and --currency chooses."
