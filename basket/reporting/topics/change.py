"""How rules differ between earlier and later orders, and between segments."""

import polars as pl

from basket.analysis.findings_segments import DIFFERENCES, KINDS, LEADING_RULES
from basket.reporting.shop import REBUILD, Shop, printable
from basket.reporting.table import Column, Table
from basket.reporting.topics.rules import IF, THEN
from basket.reporting.wording import period

TRENDS = ("held", "rose", "fell", "unclear")
_COMPARED = f"the leading rules (at most {LEADING_RULES})"


def change_table(shop: Shop) -> Table:
    """The rules that both halves of the orders can judge, the largest change in orders first."""
    periods = shop.finding("periods")
    if periods is None:
        undated = "The orders have no dates, so earlier and later ones cannot be compared."
        if shop.dates is None:
            return Table("Change", undated)
        return Table("Change", "Too few orders differ in date to compare." if shop.has_findings else REBUILD)
    judged = shop.rules.filter(pl.col("trend").is_in(TRENDS))
    if judged.is_empty():
        return Table("Change", "No rule has enough earlier and later orders to compare them.")
    rows = judged.with_columns(
        (pl.col(f"{half}_count") / pl.col(f"{half}_total")).alias(half) for half in ("earlier", "later")
    )
    moved = (pl.col("later") - pl.col("earlier")).abs() * pl.min_horizontal("earlier_total", "later_total")
    earlier, later = (
        f"{row['orders']:,} orders of {period(row['first'], row['last'])}" for row in periods.rows(named=True)
    )
    return Table.of(
        "Change",
        f"Each rule's confidence in the {earlier}, against the {later}. The rules were found in all of "
        "these orders, and a change may be the season's.",
        rows.sort(pl.col("trend").is_in(["rose", "fell"]), moved, descending=True, maintain_order=True),
        IF,
        THEN,
        Column("trend", "Trend", on_page=False),
        Column("earlier", "Earlier", "share"),
        Column("earlier_total", "Of earlier orders", "count", on_page=False),
        Column("later", "Later", "share"),
        Column("later_total", "Of later orders", "count", on_page=False),
    )


def new_and_gone_table(shop: Shop) -> Table:
    """The rules whose products came or went, those that grew or shrank most first."""
    if shop.finding("periods") is None:
        return Table("New and gone", change_table(shop).note)
    rows = shop.rules.filter(pl.col("trend").is_in(["new", "gone"]))
    if rows.is_empty():
        return Table("New and gone", "No rule has a product that came or went.")
    grown = pl.col("later_count") - pl.col("earlier_count")
    return Table.of(
        "New and gone",
        f"{(rows['trend'] == 'new').sum():,} new and {(rows['trend'] == 'gone').sum():,} gone: a product of "
        "the rule was launched or dropped, or sells mostly in one half of the orders, as seasonal ones do. "
        "The figures are the orders that held the whole rule.",
        rows.sort(pl.when(pl.col("trend") == "new").then(-grown).otherwise(grown), maintain_order=True),
        IF,
        THEN,
        Column("trend", "Trend", on_page=False),
        Column("earlier_count", "Earlier", "count"),
        Column("later_count", "Later", "count"),
    )


def segment_table(shop: Shop) -> Table:
    segments = shop.finding("segments")
    if segments is None:
        why = "The orders have no segments, such as stores or countries, that are large enough to compare."
        return Table("Segments", why if shop.has_findings else REBUILD)
    band = pl.col("value").str.extract(r"^(\d{1,9})\w?\s*[-–+]").cast(pl.Int64, strict=False)  # as of ages
    segments = segments.select(pl.all().sort_by(band, maintain_order=True).over("segment"))
    return Table.of(
        "Segments",
        f"The largest segments of up to {KINDS} kinds. One with few orders or customers is never shown."
        + _hidden(segments),
        segments.with_columns(
            *map(printable, segments["segment", "value"]), share=pl.col("orders") / shop.orders
        ),
        Column("segment", "Kind"),
        Column("value", "Segment"),
        Column("orders", "Orders", "count"),
        Column("share", "Of all orders", "share"),
        Column("mean_size", "Products an order", "number"),
        Column("mean_spend", "Order value", "price"),
    )


def _hidden(segments: pl.DataFrame) -> str:
    if "values" not in segments.columns:  # an earlier release stored it
        return ""
    kinds = segments.group_by("segment", maintain_order=True).agg(
        pl.first("values") - pl.len(), all=pl.first("values")
    )
    cut = [
        f"{hidden:,} of {total:,} by {kind.replace('_', ' ')}"
        for kind, hidden, total in kinds.rows()
        if hidden
    ]
    return f" Not shown: {printable(pl.Series([', '.join(cut)]))[0]}." if cut else ""


def segment_rule_table(shop: Shop) -> Table:
    stored = shop.finding("segment_rules")
    if stored is None or stored.is_empty():
        return Table("Segment rules", f"None of {_COMPARED} differs clearly from one segment to the rest.")
    inside = stored.rename({"count": "inside_count", "total": "inside_total"})
    inside = inside.with_columns(where=printable(stored["segment"] + ": " + stored["value"]))
    rows = inside.join(shop.rules, on="rule", maintain_order="left").with_columns(
        inside=pl.col("inside_count") / pl.col("inside_total"),
        elsewhere=pl.col("other_count") / pl.col("other_total"),
    )
    return Table.of(
        "Segment rules",
        f"Of {_COMPARED}, those whose confidence in one segment differs clearly from that in all other "
        f"orders; at most {DIFFERENCES} a segment.",
        rows,
        Column("where", "Segment"),
        IF,
        THEN,
        Column("inside_count", "Together", "count"),
        Column("inside_total", "Out of", "count"),
        Column("inside", "Here", "share"),
        Column("elsewhere", "Elsewhere", "share"),
    )
