"""From stored tables to ranked lists, the same for every method. No kernel runs: a lookup never compiles.

The `scorer` adds up the source items' rows of a neighbour table. A `ranking` keeps the `top_k` of the
`candidates` that pass the filters, and backfills. `batches` takes the same steps for many lists at once.
"""

from basket.ranking.recommendation import Recommendation, Recommendations

__all__ = ["Recommendation", "Recommendations"]
