"""The products of all partitions, from which the items are found once."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from basket.ingest.cleaning.items import Items
from basket.ingest.cleaning.sales import find_items, product_votes
from basket.ingest.context import Context
from basket.ingest.lines import Lines, stack
from basket.ingest.numbering import number_rows, numbered, row_hash
from basket.ingest.partitioned.decisions import ReadState

_LINES = "\x01lines"


@dataclass(frozen=True)
class Survey:
    """The distinct products of some partitions. Surveys add up, and do not grow with the lines."""

    products: list[pl.DataFrame]
    """A frame for each layout, with the `product_votes`."""
    lines: int
    state: ReadState

    @classmethod
    def of(cls, products: pl.DataFrame, parsed: Lines, state: ReadState) -> "Survey":
        return cls([products.hstack([pl.Series(_LINES, product_votes(parsed)())])], len(parsed), state)

    def __add__(self, other: "Survey") -> "Survey":
        layouts: dict[tuple[object, ...], list[pl.DataFrame]] = {}
        for frame in self.products + other.products:
            layouts.setdefault(tuple(frame.schema.items()), []).append(frame)
        products = [_distinct(pl.concat(frames)) for frames in layouts.values()]
        return Survey(products, self.lines + other.lines, ReadState.merged([self.state, other.state]))


class Vocabulary(NamedTuple):
    products: pl.DataFrame
    items: Items

    @classmethod
    def of(cls, survey: Survey, context: Context) -> "Vocabulary":
        found = _distinct(stack(survey.products))
        products = found.drop(_LINES)
        return cls(products, find_items(products, found[_LINES].to_numpy, context))

    def shortened(self, lines: Lines) -> Lines:
        """The lines with a number for each product, which is less to send."""
        own = stack([self.products.clear(), lines.products])
        key = row_hash(self.products.columns)
        numbering, _, _ = numbered(self.products.select(key).to_series().to_numpy())
        return replace(
            lines, products=pl.DataFrame({"number": numbering.find(own.select(key).to_series().to_numpy())})
        )

    def restored(self, lines: Lines) -> Lines:
        return replace(
            lines, products=self.products, product=lines.products["number"].to_numpy()[lines.product]
        )


def _distinct(products: pl.DataFrame) -> pl.DataFrame:
    number, firsts = number_rows(products.drop(_LINES))
    lines = np.bincount(number, products[_LINES].to_numpy(), len(firsts)).astype(np.int64)
    return products[firsts].with_columns(pl.Series(_LINES, lines))
