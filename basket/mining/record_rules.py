"""Rules from a table of records when no threshold is given.

Every row has a value in every column, so the frequent rules are those between common values, related or not.
A threshold high enough for a readable result would hide most real rules. So short rules are mined down to a
low count, and the strongest of those that beat chance are kept.
"""

import logging
from dataclasses import replace

from basket.data import AnyBaskets
from basket.mining.constraints import Constraints
from basket.mining.record_null import possible_rules
from basket.settings.mining import RuleSettings

STRENGTH = "phi"
"""The measure that ranks them. Lift would favour a real rule with a chance condition added."""
_FDR = 0.01
_MOST_WEIGHED = 2_000_000


def is_open(settings: RuleSettings) -> bool:
    return settings.min_support is None and settings.min_count is None and settings.top_k is None


def short_rules(baskets: AnyBaskets, settings: RuleSettings, floor: int) -> tuple[RuleSettings, bool]:
    """The settings with lengths and tests chosen, and whether they give few enough rules at the `floor`."""
    constraints, right = Constraints.of(baskets, settings), settings.max_consequent or 1
    least = max(settings.min_len, constraints.required)
    for longest in [settings.max_len] if settings.max_len else [max(4, least), max(3, least)]:
        side = min(longest, baskets.untyped_catalogue["column"].n_unique())
        possible = possible_rules(baskets, constraints, floor, side, min(right, side))
        count = sum(possible[1 : longest - size + 1, size].sum() for size in range(1, min(right, side) + 1))
        if count <= _MOST_WEIGHED:
            break
    fdr = _FDR if settings.fdr is None else settings.fdr
    chosen = replace(
        settings, max_len=longest, max_consequent=right, fdr=fdr, drop_redundant=True, max_rows=_MOST_WEIGHED
    )
    return chosen, bool(count <= _MOST_WEIGHED)


def report_choice(settings: RuleSettings, min_count: int, found: int, kept: int) -> None:
    chosen = (
        f"min_count {min_count:,}, max_len {settings.max_len}, max_consequent {settings.max_consequent}, "
        f"fdr {settings.fdr:g} and drop_redundant"
    )
    rest = f"; took the {kept:,} strongest of {found:,} rules by {STRENGTH}" if kept < found else ""
    if not found and settings.fdr != 1:
        rest = "; no rule passes, and fdr 1 gives those that may be chance"
    logging.getLogger("basket").warning(f"Chose {chosen}{rest}.")
