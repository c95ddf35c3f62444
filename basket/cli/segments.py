from typing import Annotated

from basket.cli.flags import MINING, GivenRules, Level, Orders, Reading
from basket.cli.orders import read_orders, read_saved, with_segment
from basket.cli.output import Output, Showing, progress, say
from basket.settings.analysis import SegmentSettings
from basket.settings.reading import ReadSettings


def segments(
    *files: Orders,
    by: str,
    level: Level = "item",
    rules: GivenRules = None,
    settings: Annotated[SegmentSettings, MINING] = SegmentSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List the rules of each store, country, weekday or other segment; first those that differ.

    Parameters
    ----------
    by
        A column of the orders or customers, or hour, weekday, week, month, quarter or year.
    """
    from basket.analysis.segments import segment_rules

    given = read_saved(rules)
    baskets = read_orders(files, with_segment(reading, by), output.output, level, or_records=True)
    with progress("Comparing segments"):
        table = segment_rules(baskets, by, given, **settings.options())
    unprinted = "lift", "antecedent_count", "orders", "count_elsewhere", "q_value"
    output.show(table, baskets.catalogue, unprinted=unprinted)
    if table.is_empty():
        say("No segment has a rule at these thresholds; try --top-k 10.")
    else:
        say(f"{table['differs'].count():,} of {table.height:,} rules differ clearly from the other segments.")
