"""mlxtend's `fpmax`."""

import pandas as pd

from basket.compat.mlxtend import row_order
from basket.compat.mlxtend.search import Asked, mine
from basket.settings.mining import MAX_ROWS


def fpmax(
    df: pd.DataFrame,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    *,
    max_rows: int = MAX_ROWS,
) -> pd.DataFrame:
    """The frequent itemsets that have no frequent superset."""
    asked = Asked(min_support, use_colnames, max_len, max_rows, null_values, "maximal")
    return mine(df, asked, row_order.by_descent)
