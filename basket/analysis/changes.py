"""`rule_changes`: which rules are new, rose, held, fell or are gone from one period to another."""

import logging
from math import ceil, log
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis import subgroups
from basket.analysis.assortment import came_and_went, holding
from basket.analysis.differences import Floats, Panels, Shares, discoveries, log_searched
from basket.analysis.periods import joined, periods
from basket.data import Baskets, check_baskets
from basket.errors import SettingError
from basket.mining.ranking import SORTED
from basket.mining.remeasure import as_polars
from basket.mining.thresholds import READABLE_ROWS, noise_floor
from basket.settings.analysis import ChangeSettings
from basket.settings.mining import SIDES

_WHEN = ("before", "after")
_THRESHOLDS = {"min_support", "min_count", "min_confidence"}
_log = logging.getLogger("basket")


def rule_changes(
    baskets: Baskets, later: Baskets | None = None, rules: pl.DataFrame | None = None, **options: Any
) -> pl.DataFrame:
    """The rules of either period, measured in both, with the clearest changes first.

    Changes that come with a change in the range (`range_changed`) follow the others.

    later: the later period as baskets of its own. Otherwise `split`, or `before` and `after`, cut the periods
    from `baskets`; by default they are its two halves.
    rules: compare these, and mine none.
    alpha: the false-discovery rate at which a change is called; any other rule "held".
    The other options are those of `association_rules`, and apply to each period by itself.
    """
    settings = ChangeSettings.of(options)
    check_baskets(baskets)
    rules = as_polars(rules)
    pooled, is_later = _pooled(baskets.only(), later, settings)
    totals = np.bincount(is_later, minlength=2)
    if rules is None:
        table, min_counts = _mine(pooled, is_later, settings)
        coded, log_tests = subgroups.coded(table, pooled), log_searched(table, pooled, min(min_counts))
    else:
        settings.refuse(set(subgroups.MINING_OPTIONS) - _THRESHOLDS, "on given rules")
        table, min_counts = rules, [settings.given_count(n) or noise_floor(n) for n in totals.tolist()]
        coded, log_tests = subgroups.coded(rules, pooled), np.full(len(rules), log(max(len(rules), 1)))

    counts = coded.by_part(is_later.astype(np.int64), 2)
    crossing = _crossing(counts, totals, np.array(min_counts), settings.min_confidence)
    change, q = _classify(coded, counts, is_later, crossing, log_tests, settings.alpha)
    came, went = came_and_went(pooled, is_later.astype(np.int64))
    figures = [
        subgroups.rule_columns(both, left, right, total) | {"antecedent_count": left.astype(np.int64)}
        for (both, left, right), total in zip(counts.transpose(2, 0, 1), totals, strict=True)
    ]
    table = table.select(pl.col(SIDES).list.eval(SORTED)).with_columns(
        change=pl.Series(change, dtype=pl.String),
        **{f"{name}_{when}": figures[side][name] for name in figures[0] for side, when in enumerate(_WHEN)},
        q_value=pl.Series(q, nan_to_null=True),
        range_changed=holding(coded.both, came | went),
    )
    held, count = pl.col("q_value").is_null(), pl.col("count_before") + pl.col("count_after")
    return table.sort(held, "range_changed", "q_value", -count, *SIDES)


def _pooled(
    baskets: Baskets, later: Baskets | None, settings: ChangeSettings
) -> tuple[Baskets, NDArray[np.bool_]]:
    """The baskets of both periods, and which of them are of the later one."""
    if later is not None:
        settings.refuse(["split", *_WHEN], "when the later orders are given apart")
        check_baskets(later)
        if not len(baskets) or not len(later):
            raise SettingError("One of the periods has no order; give orders for both.")
        return joined(baskets, later), np.repeat([False, True], [len(baskets), len(later)])
    first, second = periods(baskets, settings.split, settings.before, settings.after)
    _log.info(f"Comparing {first} with {second}.")
    if undated := baskets.orders["time"].null_count():
        _log.info(f"Left out {undated:,} orders with no date.")
    rows = np.concatenate([first.rows, second.rows])
    return baskets.take(rows), np.arange(len(rows)) >= len(first.rows)


def _mine(
    pooled: Baskets, is_later: NDArray[np.bool_], settings: ChangeSettings
) -> tuple[pl.DataFrame, list[int]]:
    """The sides of the rules of either period, and the threshold that each period had."""
    halves = list(subgroups.split(pooled, map(np.flatnonzero, (~is_later, is_later)), settings))
    asked = [settings.given_count(len(half)) for half in halves]
    if asked[0] is None and settings.top_k is None:
        asked = [*_shared_threshold(halves, settings)]
    tables, min_counts = [], []
    for half, min_count, name in zip(halves, asked, ("earlier", "later"), strict=True):
        with subgroups.naming(f"the {name} period"):
            table = subgroups.mined(half, settings, min_count)
        tables.append(table.select(SIDES))
        min_counts.append(table["count"][-1] if table.height == settings.top_k else min_count or 1)
    sides = subgroups.stacked(tables, pooled).select(pl.all().list.eval(SORTED))
    return sides.unique(maintain_order=True), min_counts


def _shared_threshold(halves: list[Baskets], settings: ChangeSettings) -> list[int]:
    """One support for both periods, as a count in each."""
    support = max(
        subgroups.readable_count(half, settings, noise_floor(len(half)), READABLE_ROWS // 2) / len(half)
        for half in halves
    )
    counts = [ceil(support * len(half) - 1e-6) for half in halves]
    _log.warning(
        f"Chose min_support {support:.3g} ({counts[0]:,} and {counts[1]:,} orders): "
        f"above chance, and at most {READABLE_ROWS:,} rules."
    )
    return counts


def _crossing(
    counts: Floats, totals: NDArray[np.intp], min_counts: NDArray[np.int64], min_confidence: float
) -> NDArray[np.int64]:
    """1 where a rule meets the thresholds only in the later period, -1 only in the earlier, else 0.

    A period does not fail a rule merely for being shorter: the other's threshold may be met as a share.
    """
    both, left = counts[:2]
    frequent = (both >= min_counts) | (both * totals[::-1] >= min_counts[::-1] * totals)
    meets = frequent & (both / np.maximum(left, 1) >= min_confidence)
    return meets[:, 1].astype(np.int64) - meets[:, 0]


def _classify(
    rules: subgroups.Coded,
    counts: Floats,
    is_later: NDArray[np.bool_],
    crossing: NDArray[np.int64],
    log_tests: Floats,
    alpha: float,
) -> tuple[NDArray[np.str_], Floats]:
    """Confidence is tested for every rule, and support for those that cross a threshold."""
    (both_before, both_after), (left_before, left_after) = counts[0].T, counts[1].T
    panels, log_tests = Panels(rules.covers), log_tests + log(2)
    confidence = Shares(both_after, left_after, both_before, left_before)
    q_confidence = discoveries(
        confidence,
        log_tests,
        alpha,
        lambda rows: panels.design_effects(is_later, rules.both[rows], rules.left[rows]),
    )
    before, after = (np.full(len(crossing), float(total)) for total in np.bincount(is_later))
    support = Shares(both_after, after, both_before, before)
    q_support = discoveries(
        support,
        np.where(crossing == np.where(support.higher, 1, -1), log_tests, np.inf),
        alpha,
        lambda rows: panels.design_effects(is_later, rules.both[rows], None),
    )
    agrees = crossing == np.where(confidence.higher, 1, -1)
    q_crossing = np.fmin(q_support, np.where(agrees, q_confidence, np.nan))
    crossed, moved = ~np.isnan(q_crossing), ~np.isnan(q_confidence)
    change = np.select(
        [crossed & (crossing > 0), crossed, moved & confidence.higher, moved],
        ["new", "gone", "rose", "fell"],
        "held",
    )
    return change, np.where(crossed, q_crossing, q_confidence)
