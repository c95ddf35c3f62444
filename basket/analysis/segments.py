"""`segment_rules`: rules by store, country, weekday or any other grouping of the orders."""

import logging
from math import log
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from basket.analysis import subgroups
from basket.analysis.differences import Floats, Panels, Rows, Shares, discoveries, log_searched
from basket.analysis.ranking import by_leverage
from basket.analysis.segmentation import Segmentation, segmented
from basket.data import Baskets, check_baskets
from basket.data.csr import starts
from basket.errors import TooManyRowsError
from basket.measures.rules import measure
from basket.mining.remeasure import as_polars
from basket.mining.rules import Rules
from basket.mining.thresholds import READABLE_ROWS, noise_floor
from basket.settings.analysis import SegmentSettings
from basket.settings.mining import SIDES

_SMALL, _ENDLESS = 100, 100_000
"""In fewer orders than this, a share or `top_k` may come down to a few large orders, with endless rules."""
_LEADING = (*SIDES, "count", "support", "confidence", "lift", "antecedent_count")
_DIFFERENCES = pl.Series(["higher", "lower", "commoner", "rarer", None])
_log = logging.getLogger("basket")


class _SegmentRules(NamedTuple):
    """One row for each rule and segment."""

    table: pl.DataFrame
    segment: Rows
    rule: Rows
    """Its row in `rules`."""
    rules: subgroups.Coded
    shares: Shares
    log_tests: Floats
    right_elsewhere: Floats


def segment_rules(
    baskets: Baskets, by: str, rules: pl.DataFrame | None = None, **options: Any
) -> pl.DataFrame:
    """The rules of each segment, with those first that clearly differ from the other segments.

    by: a column of `baskets.orders`, or "hour", "weekday", "week", "month", "quarter" or "year".
    rules: measure each of these in every segment, and mine none.
    alpha: the false-discovery rate at which `differs` says that confidence is "higher" or "lower" or,
    failing that, that the rule is "commoner" or "rarer".
    min_orders: list only segments with at least this many orders.
    The other options are those of `association_rules`, and apply to each segment by itself.
    """
    settings = SegmentSettings.of(options)
    check_baskets(baskets)
    segments = segmented(baskets, by, settings.min_orders)
    found = _mine(segments, settings) if rules is None else _measure(as_polars(rules), segments, settings)
    shares, orders = found.shares, segments.sizes[found.segment]
    tries = orders.astype(np.float64)
    support = shares._replace(tries=tries, other_tries=len(segments.baskets) - tries)
    panels = Panels(found.rules.covers)
    q_confidence = _test(shares, found.rules.left, found, segments, panels, settings.alpha)
    q_support = _test(support, None, found, segments, panels, settings.alpha)
    in_confidence, in_support = ~np.isnan(q_confidence), ~np.isnan(q_support)
    differences = [in_confidence & shares.higher, in_confidence, in_support & support.higher, in_support]
    elsewhere = shares.other_hits, shares.other_tries, found.right_elsewhere, support.other_tries
    lift_elsewhere = measure("lift", *elsewhere)
    table = found.table.with_columns(
        antecedent_count=shares.tries.astype(np.int64),
        orders=orders,
        count_elsewhere=shares.other_hits.astype(np.int64),
        antecedent_count_elsewhere=shares.other_tries.astype(np.int64),
        support_elsewhere=pl.Series(support.other_hits) / pl.Series(support.other_tries),
        confidence_elsewhere=pl.Series(shares.other_hits) / pl.Series(shares.other_tries),
        lift_elsewhere=pl.Series(lift_elsewhere).fill_nan(None),
        differs=_DIFFERENCES[np.select(differences, range(len(differences)), len(differences))],
        q_value=pl.Series(np.where(in_confidence, q_confidence, q_support), nan_to_null=True),
        segment=found.segment,
    )
    table = by_leverage(table, "q_value", "segment")
    return table.select(segments.names[table["segment"]], *_LEADING, pl.exclude("segment", *_LEADING))


def _test(
    shares: Shares,
    tried: pl.Series | None,
    found: _SegmentRules,
    segments: Segmentation,
    panels: Panels,
    alpha: float,
) -> Floats:
    """One of a row's two tests, on the share of the orders with `tried`, or of all, that hold the rule."""

    def design_effects(rows: Rows) -> Floats:
        rule = found.rule[rows]
        sets = found.rules.both[rule], None if tried is None else tried[rule]
        return panels.design_effects_by_part(segments.of_basket, found.segment[rows], *sets)

    return discoveries(shares, found.log_tests + log(2), alpha, design_effects)


def _members(segments: Segmentation) -> list[Rows]:
    """The baskets of each listed segment."""
    in_order, bounds = np.argsort(segments.of_basket, kind="stable"), starts(segments.sizes)
    return [in_order[bounds[number] : bounds[number + 1]] for number in segments.listed]


def _rules_of_each(segments: Segmentation, settings: SegmentSettings) -> dict[int, pl.DataFrame]:
    floor, rows = noise_floor(len(segments.baskets)), max(READABLE_ROWS // len(segments.listed), 1000)
    tables: dict[int, pl.DataFrame] = {}
    counts, passed_over, total = [], [], 0
    small = 0 if settings.min_count else min(_SMALL, segments.sizes.max())
    each = subgroups.split(segments.baskets, _members(segments), settings)
    for number, part in zip(segments.listed.tolist(), each, strict=True):
        min_count = settings.given_count(len(part))
        if min_count is None and settings.top_k is None:
            counts.append(min_count := subgroups.readable_count(part, settings, floor, rows))
        elif len(part) < small and _is_endless(part, settings, min_count or 1):
            passed_over.append(segments.names[number])
            continue
        with subgroups.naming(f"the segment {segments.names[number]!r} ({len(part):,} orders)"):
            tables[number] = subgroups.mined(part, settings, min_count)
        total += tables[number].height
        _check_size(total, settings)
    if counts:
        span = f"{min(counts):,}" + (f" to {max(counts):,}" if min(counts) < max(counts) else "")
        _log.warning(f"Chose min_count {span}: above chance, and at most {rows:,} rules a segment.")
    if passed_over:
        _log.warning(
            f"Passed over segments of under {_SMALL} orders with too many rules: {', '.join(passed_over)}. "
            f"min_orders={_SMALL} leaves out all small ones."
        )
    return tables


def _is_endless(part: Baskets, settings: SegmentSettings, min_count: int) -> bool:
    """Whether a small segment has too many rules at this count, or too many that tie for the top."""
    fitting = subgroups.readable_count(part, settings, min_count, _ENDLESS)
    if fitting == min_count:
        return False
    return settings.top_k is None or (Rules(part, settings).size(fitting, _ENDLESS) or 0) < settings.top_k


def _mine(segments: Segmentation, settings: SegmentSettings) -> _SegmentRules:
    baskets, is_listed = segments.baskets, np.isin(segments.of_basket, segments.listed)
    if together := subgroups.mined_together(baskets, np.where(is_listed, segments.of_basket, -1), settings):
        (table, segment), searched = together, len(segments.listed)
    else:
        tables = _rules_of_each(segments, settings)
        table, searched = subgroups.stacked(list(tables.values()), baskets), len(tables)
        segment = np.repeat(list(tables), list(map(len, tables.values())))
    rules = subgroups.coded(table, baskets)
    hits = table["count"].cast(pl.Float64).to_numpy()
    tries = np.round(hits / table["confidence"].to_numpy())
    right = np.round((table["confidence"] / table["lift"]).to_numpy() * segments.sizes[segment])
    all_hits, all_tries, all_right = rules.covers.count(
        pl.concat([rules.both, rules.left, rules.right])
    ).reshape(3, -1)
    shares = Shares(hits, tries, all_hits - hits, all_tries - tries)
    log_tests = log_searched(table, baskets, int(hits.min(initial=len(baskets)))) + log(searched)
    return _SegmentRules(table, segment, np.arange(table.height), rules, shares, log_tests, all_right - right)


def _measure(given: pl.DataFrame, segments: Segmentation, settings: SegmentSettings) -> _SegmentRules:
    settings.refuse(set(subgroups.MINING_OPTIONS) - {"max_rows"}, "on given rules")
    rules = subgroups.coded(given, segments.baskets)
    _check_size(given.height * len(segments.listed), settings)
    column = np.full(len(segments.sizes), len(segments.listed))  # the last takes all that are not listed
    column[segments.listed] = np.arange(len(segments.listed))
    counts = rules.by_part(column[segments.of_basket], len(segments.listed) + 1)
    both, left, right = counts[:, :, :-1].reshape(3, -1)
    rule = np.repeat(np.arange(given.height), len(segments.listed))
    segment = np.tile(segments.listed, given.height)
    table = given.select(SIDES)[rule].with_columns(
        **subgroups.rule_columns(both, left, right, segments.sizes[segment])
    )
    everywhere = counts.sum(2)[:, rule]
    shares = Shares(both, left, everywhere[0] - both, everywhere[1] - left)
    log_tests = np.full(len(rule), log(max(len(rule), 1)))
    return _SegmentRules(table, segment, rule, rules, shares, log_tests, everywhere[2] - right)


def _check_size(rows: int, settings: SegmentSettings) -> None:
    if rows > settings.max_rows:
        raise TooManyRowsError(
            f"The segments have over {settings.max_rows:,} rules together; "
            "ask for fewer rules, or raise min_orders or max_rows."
        )
