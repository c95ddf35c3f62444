"""Order lines in compact form: three small tables, and three numbers a line.

An export says the same things over and over. So the stream of lines is reduced to its distinct order headers,
products and line values, still as the source spells them. All later parsing and cleaning works on those
tables, and sees every value of the source, however late it comes.
"""

from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from basket.ingest.numbering import Numbers

# Columns that the reader adds to the order headers.
SOURCE = "\x01source"
"""The number of the table."""
HAS_ORDER = "\x01has order"
"""Whether that table has an order column."""
POSITION = "\x01position"
"""Only in a partitioned read: the order header's place in the whole input, and later its basket's."""
BASKET = "\x01basket"
"""The number of the basket, in the order of first appearance."""
LABEL = "\x01label"
"""The order's id, made whole with the store, till or day where numbers restart."""
RUN = "\x01run"
"""Only where an order's lines are scattered: where this order header's run of adjacent lines starts."""
NO_ORDER = "\x01no order"
"""Whether the order header names no order."""

FORMAT = "\x01format"
"""Added to the values: what `number_format` says of their table."""


@dataclass
class Lines:
    """Line `n` is `order_headers[order_header[n]]`, `products[product[n]]` and `values[value_row[n]]`.

    An order header is what a line says of its order, such as the id, customer and time. Its values are the
    quantity, price and other numbers.

    A column is named after its role; a role's further columns are `status:1`, `status:2` and so on.
    Each step replaces what it has worked on, so that the raw form is freed.
    """

    order_headers: pl.DataFrame
    products: pl.DataFrame
    values: pl.DataFrame
    order_header: Numbers
    product: Numbers
    value_row: Numbers

    def __len__(self) -> int:
        return len(self.order_header)

    @property
    def basket(self) -> Numbers:
        """For each order header, once they are grouped."""
        return self.order_headers[BASKET].to_numpy()

    @property
    def baskets(self) -> int:
        return int(self.basket.max(initial=-1)) + 1

    @property
    def has_ratings(self) -> bool:
        return "rating" in self.values.columns


def role_of(column: str) -> str:
    return column.partition(":")[0]


def of_role(frame: pl.DataFrame, *roles: str) -> list[str]:
    return [column for role in roles for column in frame.columns if role_of(column) == role]


def stack(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """The rows of several tables, with all their columns. Where types differ, a column becomes text."""
    if len(frames) == 1:
        return frames[0]
    kinds = defaultdict(set)
    for frame in frames:
        for name, dtype in frame.schema.items():
            kinds[name].add(dtype)
    mixed = {
        name for name, found in kinds.items() if len(found) > 1 and not all(k.is_numeric() for k in found)
    }
    if mixed:
        frames = [frame.cast(dict.fromkeys(mixed & set(frame.columns), pl.String)) for frame in frames]
    alike = all(frame.schema == frames[0].schema for frame in frames[1:])
    return pl.concat(frames, how="vertical" if alike else "diagonal_relaxed")
