from typing import TYPE_CHECKING, Annotated

from basket.cli.flags import MINING, Level, Orders, Reading
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress, say
from basket.settings.reading import ReadSettings
from basket.settings.sequences import LaterSettings

if TYPE_CHECKING:
    import polars as pl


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
    say_how_clear(table, "pairs")


def say_how_clear(table: "pl.DataFrame", noun: str) -> None:
    if table.is_empty():
        say("No item follows another for enough customers; try --top-k 10, with no threshold.")
    elif not (clear := table["q_value"].count()):
        say(f"None of these {noun} stands out from chance.")
    elif clear < table.height:
        say(f"Of {table.height:,} {noun}, the {clear:,} with a q_value stand out from chance.")
