"""`support_profile`: how the result grows as the threshold falls."""

from typing import Any

import polars as pl

from basket.data import Baskets, check_baskets
from basket.mining.itemsets import itemset_question
from basket.mining.rules import Rules
from basket.mining.thresholds import Question
from basket.settings.mining import ItemsetSettings, ProfileSettings, RuleSettings

_STEPS = (1, 1.5, 2, 3, 5, 7)


def support_profile(baskets: Baskets, **options: Any) -> pl.DataFrame:
    """The exact numbers of `frequent_items`, `itemsets` and `rules` at falling thresholds.

    A number above `max_rows` (a million by default) is null, and the table ends where both are.
    The options `kind`, `max_len`, `min_confidence` and `max_consequent` are those of the mining functions.
    """
    settings = ProfileSettings.of(options)
    check_baskets(baskets)
    itemsets = itemset_question(baskets, ItemsetSettings(kind=settings.kind, max_len=settings.max_len))
    asked = {name: getattr(settings, name) for name in ("max_len", "min_confidence", "max_consequent")}
    questions: list[Question] = [itemsets, Rules(baskets, RuleSettings(**asked))]
    sizes: list[int | None] = [0, 0]
    rows = []
    for count in _thresholds(baskets):
        sizes = [
            None if size is None else question.size(count, settings.max_rows)
            for question, size in zip(questions, sizes, strict=True)
        ]
        rows.append((count, count / len(baskets), (baskets.counts >= count).sum(), *sizes))
        if sizes == [None, None]:
            break
    schema = {
        "min_count": pl.Int64,
        "min_support": pl.Float64,
        "frequent_items": pl.Int64,
        "itemsets": pl.Int64,
        "rules": pl.Int64,
    }
    return pl.DataFrame(rows, schema, orient="row")


def _thresholds(baskets: Baskets) -> list[int]:
    """Round counts, and for dense data each twentieth of the baskets, from the best seller's count down."""
    total = len(baskets)
    counts = {int(step * 10**power) for power in range(10) for step in _STEPS if step * 10**power < total / 5}
    counts |= {-(-total * twentieths // 20) for twentieths in range(4, 21)}
    return sorted(
        (count for count in counts | {1} if 0 < count <= baskets.counts.max(initial=0)), reverse=True
    )
