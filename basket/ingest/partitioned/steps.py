"""What a worker does with one partition: the steps of `read`, on copies that leave the partition as it is."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from basket.ingest.assembly import Assembled, assemble, find_returns
from basket.ingest.cleaning.reasons import Verdict, judge
from basket.ingest.cleaning.sales import Sales, find_items, group, parse, product_votes, understand
from basket.ingest.cleaning.values import first_of_group
from basket.ingest.lines import POSITION, SOURCE
from basket.ingest.partitioned.decisions import Minutes, PartitionContext
from basket.ingest.partitioned.input_splits import InputSplit
from basket.ingest.partitioned.products import Survey, Vocabulary
from basket.ingest.partitioned.shuffle import LinePartition, homes
from basket.ingest.streaming import stream
from basket.ingest.table import ROW

Opener = Callable[[Any], AbstractContextManager[Any]]

_LINE_BITS = 40


class Finished(NamedTuple):
    assembled: Assembled
    ids: pl.Series
    """The items that its numbers stand for."""
    newcomers: pl.DataFrame | None
    guests_return: bool
    """Whether a guest's return has yet to be matched with the sales of all partitions."""
    minutes: Minutes


def stream_stretch(
    context: PartitionContext, samples: list[pl.DataFrame], opened: Opener, stretch: InputSplit
) -> LinePartition:
    """Tables, rows and heads get numbers that hold in the whole input."""
    context = context.resumed(Minutes())
    with opened(stretch.source) as source:
        lines = stream(source, context, samples)
    first, table = stretch.number << 32, stretch.table << 32
    lines.heads = lines.heads.with_columns(
        pl.selectors.by_name(ROW, require_all=False).cast(pl.Int64) + first,
        pl.col(SOURCE).cast(pl.Int64) + table,
        pl.Series(POSITION, np.arange(first, first + lines.heads.height)),
    )
    modified = {table + number: time for number, time in context.modified.items()}
    return LinePartition(
        stretch.number,
        lines,
        replace(context.minutes, modified=modified, heads={stretch.number: lines.heads.height}),
    )


@dataclass(frozen=True)
class Steps:
    context: PartitionContext
    count: int
    vocabulary: Vocabulary | None = None
    """Without one, the ids are taken as they are, so each partition can find its own items."""

    def after(self, minutes: Minutes) -> "Steps":
        """The steps with the choices that these minutes settle."""
        return replace(self, context=replace(self.context, settled=minutes.settled()))

    def survey(self, part: LinePartition) -> Survey:
        parsed = self.parse(part)
        return Survey.of(part.lines.products, parsed.lines, parsed.minutes)

    def parse(self, part: LinePartition) -> LinePartition:
        context = self.context.resumed(part.minutes)
        lines = replace(part.lines) if self.vocabulary is None else self.vocabulary.shortened(part.lines)
        parse(lines, context)
        return LinePartition(part.number, lines, context.minutes)

    def group(self, part: LinePartition) -> LinePartition:
        lines, context = replace(part.lines), self.context.resumed(part.minutes)
        group(lines, context)
        if (baskets := lines.baskets) < lines.heads.height:
            firsts = first_of_group(lines.heads[POSITION], lines.basket, baskets)
            lines.heads = lines.heads.with_columns(firsts.gather(lines.basket))
        return LinePartition(part.number, lines, context.minutes)

    def finish(self, part: LinePartition, of_guests: pl.DataFrame | None = None) -> Finished:
        """`of_guests` is what `allot` made of the claims of all partitions."""
        context = self.context.resumed(part.minutes)
        sales, verdict = self._judged(part, context)
        refunds, guests_return = None, False
        if returns := find_returns(sales, verdict):
            refunds, guests_return = returns.refunds(with_guests=False), len(returns.of_guests()) > 0
            if of_guests is not None:
                own = of_guests.with_columns(pl.col("line") - (part.number << _LINE_BITS))
                refunds = pl.concat([refunds, own.filter(pl.col("line").is_between(0, len(sales.lines) - 1))])
        if sales.events.views.any():
            context.note("On a cluster, views are left out.")
        if (newcomers := sales.newcomers) is not None:
            newcomers = newcomers.filter(homes(newcomers["customer"], self.count, 0) == part.number)
        return Finished(
            assemble(sales, verdict, refunds),
            sales.items.table["item"],
            newcomers,
            guests_return,
            context.minutes,
        )

    def claims_of_guests(self, part: LinePartition) -> Iterator[tuple[int, pl.DataFrame]]:
        """Each item's go to one partition, as guests count as one customer."""
        returns = find_returns(*self._judged(part, self.context.resumed(part.minutes)))
        assert returns is not None
        claims = returns.claims_of_guests().with_columns(pl.col("line") + (part.number << _LINE_BITS))
        for number in range(self.count):
            yield number, claims.filter(pl.col("key") % self.count == number)

    def _judged(self, part: LinePartition, context: PartitionContext) -> tuple[Sales, Verdict]:
        if self.vocabulary is None:
            lines = replace(part.lines)
            items = find_items(lines.products, product_votes(lines), context)
        else:
            lines, items = self.vocabulary.restored(part.lines), self.vocabulary.items
        sales = understand(lines, items, context)
        return sales, judge(sales)
