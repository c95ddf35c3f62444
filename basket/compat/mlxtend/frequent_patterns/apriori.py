"""mlxtend's `apriori`."""

import pandas as pd

from basket.compat.mlxtend import row_order
from basket.compat.mlxtend.search import Asked, mine
from basket.settings.mining import MAX_ROWS


def apriori(
    df: pd.DataFrame,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    low_memory: bool = False,
    n_jobs: int = 1,
    *,
    max_rows: int = MAX_ROWS,
) -> pd.DataFrame:
    """The frequent `itemsets` of a one-hot frame and their `support`, by size and then by column."""
    table = mine(df, Asked(min_support, use_colnames, max_len, max_rows), row_order.by_size)
    return table if len(table) else table.astype({"itemsets": object})
