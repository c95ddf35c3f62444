from typing import Annotated

from basket.cli.flags import MINING, Level, Orders, Reading
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress, say
from basket.settings.analysis import SubstituteSettings
from basket.settings.reading import ReadSettings


def substitutes(
    *files: Orders,
    level: Level = "item",
    settings: Annotated[SubstituteSettings, MINING] = SubstituteSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List pairs that meet far less often than chance, or that customers switch between."""
    from basket.analysis import substitutes
    from basket.analysis.categories import levels

    baskets = read_orders(files, reading, output.output, level)
    with progress("Testing pairs"):
        table = substitutes.substitutes(baskets, **settings.options())
    output.show(table, baskets.catalogue)
    if table.is_empty():
        broader = ", or --level category" if "category" in levels(baskets) else ""
        say(f"No pair meets clearly less often than chance; try --max-ratio 0.8{broader}.")
