from typing import Annotated

from basket.cli.flags import MINING, Level, Orders, Reading
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress, say
from basket.settings.reading import ReadSettings
from basket.settings.sequences import SequenceSettings


def sequences(
    *files: Orders,
    level: Level = "item",
    settings: Annotated[SequenceSettings, MINING] = SequenceSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List the patterns that many customers follow from order to order, or visitors from page to page.

    With no threshold, one is chosen. Read a log of clicks with `--shape sequences`.
    """
    from basket.mining.ranking import rank_sequences
    from basket.mining.sequences.patterns import frequent_sequences

    baskets = read_orders(files, reading, output.output, level)
    with progress("Mining sequences"):
        table = frequent_sequences(baskets, **settings.options())
        ranked = rank_sequences(table, output.wanted)
    output.show(ranked, baskets.catalogue, total=table.height)
    if table.is_empty():
        say("No sequence qualifies; --top-k 10 with no threshold shows the most frequent that there are.")
    elif output.is_printed:
        patterns = [[item for step in steps for item in step] for steps in ranked["sequence"].to_list()]
        if (ranked["sequence"].list.len() == 1).sum() > ranked.height / 2:
            say("Most of these are a single step; --min-steps 2 shows only what follows something.")
        elif sum(len(set(items)) < len(items) for items in patterns) > ranked.height / 2:
            say("Most of these hold an item twice; --no-repeats leaves such patterns out.")
