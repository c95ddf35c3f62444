from typing import Annotated

from basket.cli.flags import MINING, Level, Orders, Reading
from basket.cli.later import say_how_clear
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress
from basket.settings.reading import ReadSettings
from basket.settings.sequences import SequentialRuleSettings


def sequential_rules(
    *files: Orders,
    level: Level = "item",
    settings: Annotated[SequentialRuleSettings, MINING] = SequentialRuleSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List what customers buy after a pattern of orders, and how long they wait. Counts are of customers."""
    from basket.analysis.later import sequential_rules

    baskets = read_orders(files, reading, output.output, level)
    with progress("Following customers"):
        table = sequential_rules(baskets, **settings.options())
    output.show(table, baskets.catalogue)
    say_how_clear(table, "rules")
