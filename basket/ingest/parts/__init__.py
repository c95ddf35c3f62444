"""`read` for an input that comes in parts, such as those of a cluster. The result is the same."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.baskets import Baskets
from basket.baskets.packing import recode
from basket.baskets.parts import Parts
from basket.baskets.split import SplitBaskets
from basket.errors import SettingError
from basket.ingest.cleaning.items import Items
from basket.ingest.cleaning.refunds import allot
from basket.ingest.cleaning.sales import find_items
from basket.ingest.context import Context
from basket.ingest.headers import PRODUCT_FACTS
from basket.ingest.lines import POSITION, stack
from basket.ingest.parts.poll import Minutes, PartContext
from basket.ingest.parts.products import Vocabulary
from basket.ingest.parts.shuffle import Part, by_customer, by_order, join
from basket.ingest.parts.steps import Finished, Opener, Steps, stream_stretch
from basket.ingest.parts.stretches import Stretch, list_stretches
from basket.ingest.planning import Plan, plan_tables, record_plans
from basket.ingest.reader import log_report
from basket.ingest.sources import open_tables
from basket.ingest.tally import Tally, add_tallies, finish_report, make_catalogue
from basket.settings.reading import ReadSettings

__all__ = ["Stretch", "list_stretches", "read_in_parts"]


class _Summary(NamedTuple):
    """What the caller gets of a finished part."""

    tally: Tally
    ids: pl.Series
    guests_return: bool
    minutes: Minutes


def read_in_parts(
    stretches: Parts[Stretch], sample: Any, settings: ReadSettings, opened: Opener = nullcontext
) -> SplitBaskets:
    """`sample` is a source that shows the input's layouts: its first rows, or a file of each kind.

    A worker reads what `opened(stretch.source)` gives it, and the side files of orders and customers.
    """
    context = Context(settings=settings)
    samples, plans = _plan(sample, context)
    steps = Steps(
        PartContext(settings=settings, clean=context.clean, keeps_empty=context.keeps_empty), len(stretches)
    )
    streamed = stretches.map(partial(stream_stretch, steps.context, samples, opened))
    if not _takes_ids_as_they_are(plans, context):
        streamed = streamed.kept()
        survey = streamed.total(steps.survey)
        count = stretches.count_for(survey.lines) if _must_regroup(plans, settings) else len(stretches)
        steps = Steps(
            replace(steps.context, settled=survey.minutes.settled()), count, Vocabulary.of(survey, context)
        )
    finished, summaries = _finish(streamed, steps, plans)
    minutes = Minutes.merged(summary.minutes for summary in summaries)
    minutes.conclude(context)

    items = steps.vocabulary.items if steps.vocabulary else _all_items(summaries, context)
    ids = items.table["item"]
    tally = add_tallies(
        [each.tally for each in summaries], [_numbers(each.ids, ids) for each in summaries], len(ids)
    )
    finish_report(items, tally, context)
    catalogue, code_of = make_catalogue(items, tally, context)
    log_report(context.report)
    firsts = np.array([0, *accumulate(minutes.heads.get(n, 0) for n in range(max(minutes.heads)))])
    parts = finished.map(partial(_as_baskets, catalogue, ids, code_of, firsts))
    return SplitBaskets(parts, catalogue, tally.baskets, tally.revenue is not None, context.report)


def _plan(sample: Any, context: Context) -> tuple[list[pl.DataFrame], list[Plan]]:
    with open_tables(sample, context.settings) as tables:
        planned = plan_tables(tables, context)
    plans = [plan for _, plan in planned]
    if any("rating" in plan.roles for plan in plans):
        raise SettingError("Ratings cannot be read on a cluster; read them on one machine.")
    record_plans(plans, context)
    return [table.sample for table, _ in planned], plans


def _takes_ids_as_they_are(plans: list[Plan], context: Context) -> bool:
    """Whether an item is its id alone, whatever other parts hold."""
    settings = context.settings
    described = any(
        {"name", *PRODUCT_FACTS} & plan.roles.keys() or len(plan.roles["item"]) > 1 for plan in plans
    )
    chosen = settings.catalogue is not None or settings.exclude_items or settings.keep_items
    return not (context.clean or described or chosen)


def _splits_orders(plans: list[Plan]) -> bool:
    return any("order" in plan.roles or plan.table.inner is None for plan in plans)


def _has_customers(plans: list[Plan], settings: ReadSettings) -> bool:
    return settings.orders is not None or any("customer" in plan.roles for plan in plans)


def _must_regroup(plans: list[Plan], settings: ReadSettings) -> bool:
    return _splits_orders(plans) or _has_customers(plans, settings)


def _finish(streamed: Parts[Part], steps: Steps, plans: list[Plan]) -> tuple[Parts[Finished], list[_Summary]]:
    """Runs the steps until all parts have chosen alike, which on large parts they do at once."""
    while True:
        parts = streamed.map(steps.parse)
        if _splits_orders(plans):
            parts = parts.regroup(partial(by_order, steps.count), join, steps.count)
        parts = parts.map(steps.group)
        if _has_customers(plans, steps.context.settings):
            parts = parts.regroup(partial(by_customer, steps.count), join, steps.count)
        finished = parts.map(steps.finish).kept()
        summaries = finished.gather(_summary)
        minutes = Minutes.merged(summary.minutes for summary in summaries)
        if minutes.agree_with(settled := minutes.settled()):
            break
        steps = replace(steps, context=replace(steps.context, settled=settled))
    if any(summary.guests_return for summary in summaries):
        claims = parts.regroup(steps.claims_of_guests, lambda _, pieces: pl.concat(pieces), steps.count)
        finished = parts.map(partial(steps.finish, of_guests=pl.concat(claims.gather(allot)))).kept()
        summaries = finished.gather(_summary)
    return finished, summaries


def _summary(part: Finished) -> _Summary:
    return _Summary(part.assembled.tally, part.ids, part.guests_return, part.minutes)


def _all_items(summaries: list[_Summary], context: Context) -> Items:
    ids = stack(
        [summary.ids.to_frame() for summary in summaries if len(summary.ids)] or [summaries[0].ids.to_frame()]
    )
    products = ids.unique()
    return find_items(products, np.ones(products.height, np.int64), context)


def _numbers(some: pl.Series, ids: pl.Series) -> NDArray[np.int32]:
    """The places of some ids among all, which are in order."""
    if not len(some) or (len(some) == len(ids) and some.dtype == ids.dtype):
        return np.arange(len(some), dtype=np.int32)
    return ids.search_sorted(some.cast(ids.dtype)).to_numpy().astype(np.int32)


def _as_baskets(
    catalogue: pl.DataFrame,
    ids: pl.Series,
    code_of: NDArray[np.int32],
    firsts: NDArray[np.int64],
    part: Finished,
) -> Baskets:
    """`firsts` counts the heads before each stretch."""
    packed, orders, _ = part.assembled
    new_code = code_of[_numbers(part.ids, ids)][packed.ranking]
    codes, amounts = packed.codes.copy(), None if packed.amounts is None else packed.amounts.copy()
    recode(packed.offsets, codes, amounts, new_code)
    counts = np.bincount(new_code, packed.counts, catalogue.height).astype(np.int64)
    position = orders[POSITION].to_numpy()
    return Baskets(
        packed.offsets,
        codes,
        catalogue.with_columns(count=counts[: catalogue.height]),
        orders.drop(POSITION),
        amounts,
        newcomers=part.newcomers,
        places=firsts[position >> 32] + (position & 0xFFFFFFFF),
    )
