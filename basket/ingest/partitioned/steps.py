"""What a worker does with one partition: the steps of `read`, on copies that leave the partition as it is."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from basket.ingest.assembly import Assembled, assemble, find_returns
from basket.ingest.cleaning.reasons import Drops, find_drops
from basket.ingest.cleaning.sales import Sales, find_items, group, parse, product_votes, understand
from basket.ingest.cleaning.values import first_of_group
from basket.ingest.lines import POSITION, SOURCE
from basket.ingest.partitioned.decisions import PartitionContext, ReadState
from basket.ingest.partitioned.input_splits import InputSplit
from basket.ingest.partitioned.products import Survey, Vocabulary
from basket.ingest.partitioned.shuffle import LinePartition, partition_of
from basket.ingest.streaming import stream
from basket.ingest.table import ROW

Opener = Callable[[Any], AbstractContextManager[Any]]

_LINE_BITS = 40


class Finished(NamedTuple):
    assembled: Assembled
    ids: pl.Series
    """Item number in this partition -> its id."""
    newcomers: pl.DataFrame | None
    guests_return: bool
    """Whether a guest's return has yet to be matched with the sales of all partitions."""
    state: ReadState


def stream_split(
    context: PartitionContext, samples: list[pl.DataFrame], opened: Opener, split: InputSplit
) -> LinePartition:
    """Tables, rows and order headers get numbers that hold in the whole input."""
    context = context.resumed(ReadState())
    with opened(split.source) as source:
        lines = stream(source, context, samples)
    first, table = split.number << 32, split.table << 32
    lines.order_headers = lines.order_headers.with_columns(
        pl.selectors.by_name(ROW, require_all=False).cast(pl.Int64) + first,
        pl.col(SOURCE).cast(pl.Int64) + table,
        pl.Series(POSITION, np.arange(first, first + lines.order_headers.height)),
    )
    modified = {table + number: time for number, time in context.modified.items()}
    return LinePartition(
        split.number,
        lines,
        replace(context.state, modified=modified, split_sizes={split.number: lines.order_headers.height}),
    )


@dataclass(frozen=True)
class PartitionSteps:
    context: PartitionContext
    count: int
    vocabulary: Vocabulary | None = None
    """Without one, the ids are taken as they are, so each partition can find its own items."""

    def after(self, state: ReadState) -> "PartitionSteps":
        """The steps with the choices that all the evidence in this state leads to."""
        return replace(self, context=replace(self.context, settled=state.settled()))

    def survey(self, part: LinePartition) -> Survey:
        parsed = self.parse(part)
        return Survey.of(part.lines.products, parsed.lines, parsed.state)

    def parse(self, part: LinePartition) -> LinePartition:
        context = self.context.resumed(part.state)
        lines = replace(part.lines) if self.vocabulary is None else self.vocabulary.shortened(part.lines)
        parse(lines, context)
        return LinePartition(part.number, lines, context.state)

    def group(self, part: LinePartition) -> LinePartition:
        lines, context = replace(part.lines), self.context.resumed(part.state)
        group(lines, context)
        if (baskets := lines.baskets) < lines.order_headers.height:
            firsts = first_of_group(lines.order_headers[POSITION], lines.basket, baskets)
            lines.order_headers = lines.order_headers.with_columns(firsts.gather(lines.basket))
        return LinePartition(part.number, lines, context.state)

    def finish(self, part: LinePartition, of_guests: pl.DataFrame | None = None) -> Finished:
        """`of_guests` has the guests' refunds, matched by `allot` across all partitions."""
        context = self.context.resumed(part.state)
        sales, drops = self._with_drops(part, context)
        refunds, guests_return = None, False
        if returns := find_returns(sales, drops):
            refunds, guests_return = returns.refunds(with_guests=False), len(returns.of_guests()) > 0
            if of_guests is not None:
                own = of_guests.with_columns(pl.col("line") - (part.number << _LINE_BITS))
                refunds = pl.concat([refunds, own.filter(pl.col("line").is_between(0, len(sales.lines) - 1))])
        if sales.events.views.any():
            context.note("On a cluster, views are left out.")
        if (newcomers := sales.newcomers) is not None:
            newcomers = newcomers.filter(partition_of(newcomers["customer"], self.count, 0) == part.number)
        return Finished(
            assemble(sales, drops, refunds),
            sales.items.table["item"],
            newcomers,
            guests_return,
            context.state,
        )

    def claims_of_guests(self, part: LinePartition) -> Iterator[tuple[int, pl.DataFrame]]:
        """Guests' sales and returns, shuffled by item, since all guests count as one customer here."""
        returns = find_returns(*self._with_drops(part, self.context.resumed(part.state)))
        assert returns is not None
        claims = returns.claims_of_guests().with_columns(pl.col("line") + (part.number << _LINE_BITS))
        for number in range(self.count):
            yield number, claims.filter(pl.col("key") % self.count == number)

    def _with_drops(self, part: LinePartition, context: PartitionContext) -> tuple[Sales, Drops]:
        if self.vocabulary is None:
            lines = replace(part.lines)
            items = find_items(lines.products, product_votes(lines), context)
        else:
            lines, items = self.vocabulary.restored(part.lines), self.vocabulary.items
        sales = understand(lines, items, context)
        return sales, find_drops(sales)
