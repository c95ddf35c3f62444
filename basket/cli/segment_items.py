from typing import Annotated

from basket.cli.flags import DECIDING, Level, Orders, Reading
from basket.cli.orders import read_orders, with_segment
from basket.cli.output import Output, Showing, progress, say
from basket.settings.decisions import SegmentItemSettings
from basket.settings.reading import ReadSettings


def segment_items(
    *files: Orders,
    by: str,
    level: Level = "item",
    settings: Annotated[SegmentItemSettings, DECIDING] = SegmentItemSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List the products or categories that each segment buys more of, allowing for repeat customers.

    Parameters
    ----------
    by
        A column of the orders or customers, or hour, weekday, week, month, quarter or year.
    """
    from basket.analysis import segment_items

    baskets = read_orders(files, with_segment(reading, by), output.output, or_records=True)
    with progress("Comparing segments"):
        table = segment_items.segment_items(baskets, by, level, **settings.options())
    output.show(table, baskets.catalogue if level == "item" else None)
    say(f"{table['differs'].count():,} of {table.height:,} rows differ clearly from the other segments.")
