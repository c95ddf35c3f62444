"""mlxtend's `fpgrowth`."""

import pandas as pd

from basket.compat.mlxtend import row_order
from basket.compat.mlxtend.search import Asked, mine
from basket.settings.mining import MAX_ROWS


def fpgrowth(
    df: pd.DataFrame,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    *,
    max_rows: int = MAX_ROWS,
) -> pd.DataFrame:
    """As `apriori`, in FP-growth's order. With `null_values`, support is taken among the rows with no gap."""
    return mine(df, Asked(min_support, use_colnames, max_len, max_rows, null_values), row_order.by_growth)
