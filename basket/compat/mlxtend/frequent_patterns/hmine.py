"""mlxtend's `hmine`."""

import pandas as pd

from basket.compat.mlxtend import row_order
from basket.compat.mlxtend.search import Asked, mine
from basket.settings.mining import MAX_ROWS


def hmine(
    df: pd.DataFrame,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    *,
    max_rows: int = MAX_ROWS,
) -> pd.DataFrame:
    """As `apriori`, with each itemset ahead of those that extend it. `support` is a column of objects."""
    table = mine(df, Asked(min_support, use_colnames, max_len, max_rows), row_order.by_prefix)
    return table.astype(object) if len(table) else table
