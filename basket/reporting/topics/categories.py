"""Which categories meet in one order."""

import numpy as np
import polars as pl

from basket.analysis.affinity import FEWEST, pulls
from basket.reporting.shop import REBUILD, Shop, printable
from basket.reporting.table import Column, Table

"""A pair is judged once this many orders hold it, or are expected to."""


def category_table(shop: Shop) -> Table:
    """Every pair of the stored categories once, the one furthest above expectation first."""
    stored, categories = shop.finding("categories"), shop.products.filter(pl.col("orders") > 0)["category"]
    known = categories.drop_nulls().n_unique()
    if stored is None or known < 2:
        why = "The products have no categories to compare; a catalogue file can supply them."
        return Table("Categories", REBUILD if known > 1 else why)
    names = printable(stored["category"].unique(maintain_order=True)).fill_null("")
    counts = stored["count"].to_numpy().reshape(len(names), -1)
    alone, (first, second) = counts.diagonal(), np.triu_indices(len(names), 1)
    # Older models do not say by how much repeat customers widen the variance of a count.
    effects = stored.get_column("design_effect", default=pl.ones(stored.height, eager=True)).to_numpy()
    pull = pulls(alone, counts.sum(axis=1) - alone)
    rows = pl.DataFrame(
        {
            "category": names.gather(first),
            "other": names.gather(second),
            "count": counts[first, second],
            "category_orders": alone[first],
            "other_orders": alone[second],
            "expected": pull[first] * pull[second],
            "design_effect": effects.reshape(counts.shape)[first, second],
            "lift": counts[first, second] * shop.orders / (alone[first] * alone[second]),
        }
    )
    judged = (pl.max_horizontal("count", "expected") >= FEWEST) & (pl.col("expected") > 0)
    rows = rows.with_columns(affinity=pl.when(judged).then(pl.col("count") / pl.col("expected")))
    if not rows["affinity"].count():
        return Table("Categories", "Too few orders hold two categories to compare them.")
    scope = f"the {len(names)} largest of {known:,}" if known > len(names) else f"the {known}"
    excess = (pl.col("count") - pl.col("expected")) / (
        pl.col("expected") * pl.col("design_effect") + FEWEST
    ).sqrt()
    return Table.of(
        "Categories",
        f"Pairs among {scope} categories, those most clearly above expectation first.",
        rows.sort(excess, descending=True, maintain_order=True),
        Column("category", "Category"),
        Column("other", "With"),
        Column("count", "Together", "count"),
        Column("expected", "Expected", "count"),
        Column("affinity", "Affinity", "times"),
        Column("lift", "Lift", "times", on_page=False),
    )
