from typing import Annotated

from basket.cli.flags import MINING, Level, Orders, Reading
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress, say
from basket.settings.analysis import LaterSettings
from basket.settings.reading import ReadSettings


def later(
    *files: Orders,
    level: Level = "item",
    settings: Annotated[LaterSettings, MINING] = LaterSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List what the buyers of an item buy in a later order. Counts are of customers."""
    from basket.analysis.later import bought_later

    baskets = read_orders(files, reading, output.output, level)
    with progress("Following customers"):
        table = bought_later(baskets, **settings.options())
    output.show(table, baskets.catalogue)
    if table.is_empty():
        say("No item follows another for enough customers; try --top-k 10, with no threshold.")
    elif not (clear := table["q_value"].count()):
        say("None of these pairs stands out from chance.")
    elif clear < table.height:
        say(f"Of {table.height:,} pairs, the {clear:,} with a q_value stand out from chance.")
