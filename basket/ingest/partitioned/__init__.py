"""`read` for an input that comes in partitions, such as those of a cluster. The result is the same."""

from contextlib import nullcontext
from functools import partial
from typing import Any

import polars as pl

from basket.data.partitions import Partitions
from basket.data.split import SplitBaskets
from basket.errors import InputError, SettingError
from basket.ingest.cleaning.refunds import allot
from basket.ingest.context import Context
from basket.ingest.headers import PRODUCT_FACTS
from basket.ingest.partitioned.combining import Summary, combine
from basket.ingest.partitioned.decisions import PartitionContext, ReadState
from basket.ingest.partitioned.input_splits import InputSplit, list_splits
from basket.ingest.partitioned.products import Vocabulary
from basket.ingest.partitioned.shuffle import LinePartition, by_customer, by_order, join
from basket.ingest.partitioned.steps import Finished, Opener, PartitionSteps, stream_split
from basket.ingest.planning import Plan, plan_tables, record_plans
from basket.ingest.reader import log_report
from basket.ingest.sources import open_tables
from basket.settings.reading import ReadSettings

__all__ = ["InputSplit", "list_splits", "read_partitioned"]

_MOST_ROUNDS = 20


def read_partitioned(
    splits: Partitions[InputSplit], sample: Any, settings: ReadSettings, opened: Opener = nullcontext
) -> SplitBaskets:
    """`sample` is a source that shows the input's layouts: its first rows, or a file of each kind.

    A worker reads what `opened(split.source)` gives it, and the side files of orders and customers.
    """
    context = Context(settings=settings)
    samples, plans = _plan(sample, context)
    of_workers = PartitionContext(settings=settings, clean=context.clean, keeps_empty=context.keeps_empty)
    streamed = splits.map(partial(stream_split, of_workers, samples, opened))
    steps, items = PartitionSteps(of_workers, len(splits)), None
    if not _takes_ids_as_they_are(plans, context):
        streamed = streamed.kept()
        survey = streamed.total(steps.survey)
        moves = _splits_orders(plans) or _has_customers(plans, settings)
        count = splits.count_for(survey.lines) if moves else len(splits)
        vocabulary = Vocabulary.of(survey, context)
        steps, items = PartitionSteps(of_workers, count, vocabulary).after(survey.state), vocabulary.items
    baskets = combine(*_finish(streamed, steps, plans), items, context)
    log_report(baskets.report)
    return baskets


def _plan(sample: Any, context: Context) -> tuple[list[pl.DataFrame], list[Plan]]:
    with open_tables(sample, context.settings) as tables:
        planned = plan_tables(tables, context)
    plans = [plan for _, plan in planned]
    if any("rating" in plan.roles for plan in plans):
        raise SettingError("Ratings cannot be read on a cluster; read them on one machine.")
    record_plans(plans, context)
    return [table.sample for table, _ in planned], plans


def _takes_ids_as_they_are(plans: list[Plan], context: Context) -> bool:
    """Whether an item is its id alone, whatever other partitions hold."""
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


def _finish(
    streamed: Partitions[LinePartition], steps: PartitionSteps, plans: list[Plan]
) -> tuple[Partitions[Finished], list[Summary]]:
    """Runs the steps until all partitions have chosen alike, which large partitions mostly do at once."""
    for _ in range(_MOST_ROUNDS):
        partitions = _grouped(streamed, steps, plans)
        finished = partitions.map(steps.finish).kept()
        summaries = finished.gather(Summary.of)
        state = ReadState.merged(summary.state for summary in summaries)
        if state.agree():
            break
        steps = steps.after(state)
    else:
        raise InputError("The input differs each time that it is read; read a copy that stays as it is.")
    if any(summary.guests_return for summary in summaries):
        claims = partitions.regroup(steps.claims_of_guests, lambda _, blocks: pl.concat(blocks), steps.count)
        finished = partitions.map(partial(steps.finish, of_guests=pl.concat(claims.gather(allot)))).kept()
        summaries = finished.gather(Summary.of)
    return finished, summaries


def _grouped(
    streamed: Partitions[LinePartition], steps: PartitionSteps, plans: list[Plan]
) -> Partitions[LinePartition]:
    partitions = streamed.map(steps.parse)
    if _splits_orders(plans):
        partitions = partitions.regroup(partial(by_order, steps.count), join, steps.count)
    partitions = partitions.map(steps.group)
    if _has_customers(plans, steps.context.settings):
        partitions = partitions.regroup(partial(by_customer, steps.count), join, steps.count)
    return partitions
