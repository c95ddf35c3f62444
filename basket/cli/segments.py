from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from basket.cli.asking import GivenRules, Level, narrowed, read_at, read_rules
from basket.cli.mined import Reading, thresholds
from basket.cli.output import Output, Showing, progress, say
from basket.settings.analysis import CALENDAR, SegmentSettings
from basket.settings.reading import ReadSettings


def segments(
    *files: Path,
    by: str,
    level: Level = "item",
    rules: GivenRules = None,
    settings: Annotated[SegmentSettings, Parameter(name="*", group=thresholds("Mining"))] = SegmentSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List the rules of each store, country, weekday or other segment; first those that differ.

    Parameters
    ----------
    files
        The order exports, or a folder of them.
    by
        A column of the orders or customers, or hour, weekday, week, month, quarter or year.
    """
    from basket.analysis.segments import segment_rules
    from basket.ingest.cleaning.heads import SEGMENT_ROLES

    given = read_rules(rules)
    if by.lower() not in (*CALENDAR, *SEGMENT_ROLES, "customer", *map(str.lower, reading.segments)):
        reading = replace(reading, segments=(*reading.segments, by))
    baskets = read_at(level, files, reading, output.output)
    with progress("Comparing segments"):
        table = segment_rules(baskets, by, given, **settings.options())
    spared = "lift", "antecedent_count", "orders", "count_elsewhere", "q_value"
    output.show(narrowed(table, output, *spared), baskets.catalogue)
    if table.is_empty():
        say("No segment has a rule at these thresholds; try --top-k 10.")
    else:
        say(f"{table['differs'].count():,} of {table.height:,} rules differ clearly from the other segments.")
